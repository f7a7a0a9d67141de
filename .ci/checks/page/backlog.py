"""The backlog says how each job stands, and a decision falls on the work that was read."""

import re
import subprocess

from playwright.sync_api import expect
from reading import DIFF
from stage import card, control, cut_stream, delaying, press

BOARD = "#view=board"


def column(page, title):
    return page.get_by_role("region", name=title, exact=True).locator("article")


def hand_in(evidence, new="new"):
    return {"evidence": evidence, "attachments": [{"name": "work.diff", "text": DIFF.replace("new", new)}]}


def test_a_person_adds_sends_back_accepts_retries_cancels_and_reopens(stage):
    page = stage.visit(view=BOARD)
    for title, earlier in ("Add the column", None), ("Expose it", "Add the column"), ("Announce it", "Expose it"):
        press(page, "Add a job")
        page.get_by_label("Title").fill(title)
        if earlier:
            page.get_by_text("Comes after other jobs").click()
            page.get_by_role("checkbox", name=earlier).check()
        else:
            page.get_by_label("Review the work").check()
        press(page, "Add")
        expect(page.get_by_role("article", name=title)).to_be_visible()
    expect(column(page, "Waiting").first).to_contain_text("Waits for Add the column")

    job = stage.take("schema", None, ("progress", {"note": "Half way"}))
    expect(column(page, "In progress")).to_contain_text([re.compile("With schema.*Half way")])
    stage.step("schema", job, "submit", evidence="It runs")
    press(column(page, "In review"), "Add the column")
    press(page, "Send back")
    page.get_by_label("What should change").fill("Add an index")
    press(page.locator("dialog"), "Send back")
    expect(page.locator("#history")).to_contain_text(re.compile("yousent it back.*Add an index"))
    page.keyboard.press("Escape")
    expect(column(page, "In progress")).to_contain_text(["you: Add an index"])
    stage.step("schema", job, "submit", evidence="Indexed")
    press(column(page, "In review").filter(has_text="Indexed"), "Add the column")
    press(page, "Accept")
    expect(page.locator("#toast")).to_have_text("Accepted “Add the column”.")
    press(page, "← Back")
    expect(column(page, "Done")).to_contain_text(["Add the column"])

    for agent in "api", "schema", "spare":
        stage.take(agent, None, ("fail", {"note": "No route"}))
    expect(column(page, "Stuck")).to_contain_text([re.compile("spare gave up.*No route"), "Stuck behind Expose it"])
    press(page, "Overview")
    press(card(page, "inbox", "3 failed attempts"), "Retry")
    expect(page.locator("#toast")).to_have_text("Retrying “Expose it”.")
    page.go_back()
    press(column(page, "Ready"), "Expose it")
    page.reload()
    press(page, "Cancel job")
    press(page, "Cancel the job")
    press(page, "Reopen")
    expect(page.locator("#job .tag").first).to_have_text("ready")


def test_work_that_was_handed_in_again_unseen_is_neither_accepted_nor_sent_back(stage):
    job = stage.take("schema", stage.add("Backfill", review=True), ("submit", hand_in("First try")))

    def resubmit(seen, evidence):
        stage.call(None, "decide_job", job_id=job, decision="revise", submission=seen, note="Again")
        stage.step("schema", job, "submit", **hand_in(evidence))

    page = stage.visit(view=f"#job={job}")
    press(page, "Send back")
    page.get_by_label("What should change").fill("My remarks")
    resubmit(1, "Second try")
    press(page.locator("dialog"), "Send back")
    expect(page.locator("dialog .problem")).to_have_text("That job has been handed in again.")
    expect(page.get_by_label("What should change")).to_have_value("My remarks")
    page.keyboard.press("Escape")
    expect(page.locator("#job footer")).to_contain_text("You are now looking at submission 2")

    cut_stream(page)
    resubmit(2, "Third try")
    press(page, "Accept")
    expect(page.locator("#warning span")).to_have_text("That job has been handed in again.")
    assert stage.job(job)["status"] == "submitted"
    expect(page.get_by_role("region", name="Submission 3")).to_contain_text("Third try")


def test_the_work_under_review_comes_first_and_what_was_sent_back_says_so(stage):
    job = stage.take("schema", stage.add("Backfill", review=True), ("submit", hand_in("First try", "wrong")))
    stage.call(None, "decide_job", job_id=job, decision="revise", note="Not like that")
    stage.step("schema", job, "submit", **hand_in("Second try", "right"), usage={"cost": 0.25})
    page = stage.visit(view=f"#job={job}")
    expect(page.locator("#job ins")).to_have_text(["+    right();"])
    assert page.locator("#job ins").bounding_box()["width"] > 700
    expect(page.get_by_role("region", name="Submission 2")).to_contain_text("Not like that")
    old = page.locator("#history .outdated")
    expect(old.locator(".tag")).to_have_text(["submission 1", "sent back"])
    old.get_by_text("work.diff").click()
    expect(old.locator("ins")).to_have_text(["+    wrong();"])
    expect(page.locator("#history")).to_contain_text("cost 0.25")


def test_a_job_says_what_holds_it_up_and_who_lost_it(stage):
    stage.hook("worker", "SessionStart", "UserPromptSubmit")
    stage.take("worker", stage.add("Port the parser"))
    stage.add("Split the module", resources=["src/auth/**"])
    page = stage.visit(view=BOARD)
    held = card(page, "board", "Split the module")
    stage.call("auth", "acquire_claim", resource="src/auth/login.rs")
    expect(held).to_contain_text("Held up: auth holds file:src/auth/login.rs")
    stage.call("auth", "release_claim", resource="src/auth/login.rs")
    expect(held).not_to_contain_text("Held up")
    stage.kill("worker")
    expect(column(page, "Ready").first).to_contain_text("worker died with it in hand · 1 failed attempt")


def test_a_blocked_jobs_question_is_answered_on_its_page(stage):
    job = stage.take("schema", stage.add("Backfill"), ("block", {"question": "Tonight?", "options": ["Yes", "No"]}))
    page = stage.visit(view=BOARD)
    press(column(page, "Stuck").filter(has_text="needs an answer"), "Backfill")
    page.get_by_label("Your answer").fill("After ten")
    press(page, "Yes")
    expect(page.locator("#history")).to_contain_text("Yes; After ten")
    assert (stage.job(job)["status"], stage.job(job)["answers"][0]["answer"]) == ("ready", "Yes; After ten")


def test_the_runners_work_is_reviewed_by_its_diff_and_its_landing_shows_the_checks_output(stage):
    repository = stage.home / "repository"
    repository.mkdir()
    start = "git init -q && git config user.name Ana && git config user.email ana@example.com"
    subprocess.run(f"{start} && git commit -qm Start --allow-empty", shell=True, cwd=repository, check=True)

    def work(agent, exits_with):
        check = "! grep -qs wrong a.txt || { echo 'test login ... FAILED'; exit 1; }"
        command = [stage.relay, "work", "--check", check, "--", "sh", "-c", agent]
        ran = subprocess.run(command, cwd=repository, env=stage.environment, capture_output=True, text=True)
        assert ran.returncode == exits_with, ran

    job = stage.add("Scope logins", review=True)
    page = stage.visit(view=f"#job={job}")
    landing = page.get_by_role("region", name="Landing")
    work("echo wrong >a.txt", exits_with=5)
    expect(landing.locator("pre")).to_contain_text("test login ... FAILED")
    press(page.locator("#job"), "Retry")
    expect(page.locator("#job .tag").first).to_have_text("ready")

    work("echo right >a.txt", exits_with=5)
    expect(page.locator("#job ins")).to_have_text(["+right"])
    expect(landing).to_contain_text("Earlier: The check failed.")
    press(page, "Accept")
    expect(landing.locator(".tag")).to_have_text(["✓ Handed in", "✓ Accepted", "Landed"])
    work("false", exits_with=0)
    expect(landing).to_contain_text("✓ Landed")
    expect(page.get_by_role("region", name="The work")).to_contain_text("work.diff")
    expect(page.locator(".attempt").first).to_contain_text("landed it")


def test_three_hundred_jobs_are_counted_ordered_searched_and_chosen_from(stage):
    plan = [{"key": f"p{number}", "title": f"Part {number}.", "priority": 2} for number in range(300)]
    plan[250] |= {"priority": 0}
    plan[280] |= {"description": "About the quokka"}
    stage.call(None, "apply_plan", jobs=plan)
    for number in [*range(100, 125), 7]:
        stage.take("worker", f"p{number}", ("submit", {"evidence": "It runs"}))
    page = stage.visit(view=BOARD)
    expect(page.locator(".lane:visible .total")).to_have_text(["0", "274", "0", "0", "0", "26"])
    expect(column(page, "Ready").first).to_contain_text("Part 250.")
    expect(column(page, "Done").first).to_contain_text("Part 7.")

    with delaying(page, "browse_jobs"):
        press(page, "Add a job")
        page.keyboard.type("The last")
    page.get_by_text("Comes after other jobs").click()
    page.get_by_label("Find an unfinished job").fill("299")
    page.get_by_role("checkbox", name="Part 299.").check()
    press(page, "Add")
    expect(column(page, "Waiting")).to_contain_text([re.compile("The last.*Waits for Part 299.")])
    press(page, "Add a job")
    page.get_by_label("Title").fill("Out of sight")
    press(page, "Add")
    expect(page.locator("#toast")).to_have_text("Added Out of sight, which is ready.")

    page.get_by_label("Search jobs").fill("QUOKKA")
    expect(page.locator("#board article")).to_have_text(["Part 280."])


def test_an_edit_changes_only_what_was_touched_and_overwrites_no_one_elses(stage):
    job = stage.add("Backfill", description="All rows", labels=["db"])
    page = stage.visit(view=f"#job={job}")
    press(page, "Edit")
    page.get_by_label("Title").fill("Backfill orders")
    page.get_by_label("Priority").select_option(label="high")
    stage.call(None, "edit_job", job_id=job, description="Only this year's")
    press(page, "Save")
    expect(page.locator("dialog .problem")).to_have_text("That job has been edited since.")
    press(page.locator("dialog"), "Back")
    press(page, "Edit")
    expect(page.get_by_label("Description")).to_have_value("Only this year's")
    press(page, "Save")
    expect(page.locator("#job h2")).to_have_text("Backfill orders")
    saved = stage.job(job)
    assert (saved["description"], saved["priority"], saved["labels"]) == ("Only this year's", 1, ["db"])


def test_the_graph_puts_each_job_after_what_it_waits_for(stage):
    after = {"schema": [], "api": ["schema"], "docs": ["schema"], "ship": ["api", "docs"], "alone": []}
    stage.call(None, "apply_plan", jobs=[{"key": key, "title": key, "after": it} for key, it in after.items()])
    stage.take("worker", "schema", ("submit", {"evidence": "It runs"}))
    page = stage.visit(view=f"{BOARD}&mode=graph")
    expect(page.locator(".cluster path")).to_have_count(4)
    expect(page.locator(".loose a")).to_have_text(["alone ready"])
    left = {key: page.get_by_title(key, exact=True).bounding_box()["x"] for key in after}
    assert left["schema"] < left["api"] == left["docs"] < left["ship"]
    page.get_by_title("api", exact=True).hover()
    expect(page.locator(".node.aside")).to_have_text(["docs ready"])
    page.get_by_title("ship", exact=True).click()
    expect(page.locator("#job")).to_contain_text("Waits for api, docs")


def test_a_queue_is_paused_and_its_budget_is_set_reached_and_raised(stage):
    for title in "First", "Second":
        stage.add(title)
    page = stage.visit(view=f"{BOARD}&mode=queues")
    queue = card(page, "queues", "default")
    press(queue, "Pause")
    expect(queue).to_contain_text("paused")
    assert stage.call("worker", "take_job")["reason"] == "paused"
    press(queue, "Resume")
    press(queue, "Change limits")
    page.get_by_label("Budget, in cost").fill("2.5")
    press(page, "Save")
    expect(queue).to_contain_text("0.00 of its budget of 2.50")
    stage.take("worker", None, ("submit", {"evidence": "It runs", "usage": {"cost": 3}}))
    expect(page.locator("#queues li")).to_have_text("workercost 3.00")
    press(page, "Overview")
    press(card(page, "inbox", "over budget"), "Change limits")
    page.get_by_label("Budget, in cost").fill("")
    press(page, "Save")
    expect(page.locator("#inbox").get_by_text("Nothing is waiting")).to_be_visible()
    assert stage.call("worker", "take_job")["job"]["title"] == "Second"


def test_a_member_is_offered_only_what_they_may_do(stage):
    bo = stage.enrol("Bo", "bos")
    anas = stage.take("worker", stage.add("Ana's", review=True), ("submit", {"evidence": "It runs"}))
    own = stage.call("bos", "add_job", title="Bo's")["job"]["id"]
    page = stage.visit(bo, f"#job={anas}")
    expect(page.locator("#job")).to_contain_text("It runs")
    expect(page.locator("#job footer button")).to_have_count(0)
    expect(page.get_by_text("Nothing is waiting").first).to_be_attached()
    page.goto(f"{stage.url}#job={own}")
    expect(page.locator("#job footer button")).to_have_text(["Edit", "Cancel job"])
    page.goto(f"{stage.url}{BOARD}&mode=queues")
    expect(card(page, "queues", "default")).to_be_visible()
    expect(control(page, "Pause")).to_have_count(0)
