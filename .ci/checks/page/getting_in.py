"""Joining, signing in and out, tokens, and a server that stops answering."""

import os
import subprocess

from playwright.sync_api import expect
from stage import card, control, lose_replies, press

NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:8443 ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    location /team/relay/ {{ proxy_pass http://{address}/; proxy_set_header Host $http_host; proxy_http_version 1.1; }}
  }}
}}
"""


def test_signing_out_signs_out_every_tab(stage):
    first = stage.visit()
    second = stage.tab(first.context)
    second.goto(stage.url)
    expect(second.locator("#connection")).to_have_text("live")
    for name in "Ana", "Sign out…", "Sign out":
        press(first, name)
    for page in first, second:
        expect(page.get_by_label("Person token")).to_be_visible()


def test_on_postgres_behind_tls_with_a_prefix_an_invitation_links_to_the_public_address(stage):
    public = "https://localhost:8443/team/relay"
    stage.serve("--public-url", public, store=f"{os.environ['POSTGRES']}&schema=room{os.getpid()}")
    (stage.home / "nginx.conf").write_text(NGINX.format(address=stage.address))
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run(certify.split(), cwd=stage.home, check=True, capture_output=True)
    stage.processes.append(subprocess.Popen(["/usr/sbin/nginx", "-p", stage.home, "-c", "nginx.conf", "-e", "stderr"]))
    ana = stage.visit()
    press(ana, "Invite")
    link = ana.get_by_label("Link").input_value()
    assert link.startswith(f"{public}/workspaces/shop/#join="), link

    bo = stage.tab()
    bo.goto(link)
    bo.get_by_label("Your name").fill("Bo")
    bo.keyboard.press("Enter")
    expect(bo.locator("dialog pre")).to_contain_text(f"relay --server {public}/workspaces/shop setup")
    bo.get_by_text("With nothing installed").click()
    expect(bo.get_by_label("MCP address")).to_have_value(f"{public}/workspaces/shop/mcp")
    assert "relay_hook" in bo.get_by_label("Settings").input_value()
    stage.tokens["schema"] = bo.get_by_label("Agent token").input_value()
    press(bo, "Done")
    stage.call("schema", "ask_user", question="Run the backfill?", options=["Now", "Tonight"])
    press(bo, "Tonight")
    press(bo, "Messages")
    expect(card(bo, "conversation", "Tonight")).to_be_visible()
    bo.goto(f"{public}/")
    expect(bo.get_by_role("heading")).to_have_text("This is a Relay server")


def test_a_join_whose_reply_was_lost_gives_tokens_after_a_reload(stage):
    page = stage.tab()
    page.goto(f"{stage.url}#join={stage.call(None, 'invite')['code']}")
    lose_replies(page, "join", times=1)
    page.get_by_label("Your name").fill("Bo")
    page.keyboard.press("Enter")
    expect(page.locator(".problem")).to_contain_text("cannot be reached")
    page.reload()
    stage.tokens["schema"] = page.get_by_label("Agent token").input_value()
    assert stage.call("schema", "identify")["member"]["name"] == "Bo"


def ask_to_join(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def test_a_join_that_is_refused_says_why(stage):
    code = stage.call(None, "invite")["code"]
    page = stage.tab()
    page.goto(f"{stage.url}#join={code}")
    for name, why in ("\u200b", "one character that can be seen"), ("A\u200bna", "pick another name"):
        ask_to_join(page, name)
        expect(page.locator(".problem")).to_contain_text(why)
    stage.post("join", "none", {"code": code, "name": "Cy"})
    ask_to_join(page, "Bo")
    expect(page.locator(".problem")).to_have_text("The invitation is unknown, used or expired; ask for a new one.")
    expect(page.get_by_label("Your name")).to_have_value("Bo")


def test_a_name_that_is_corrected_after_a_failed_join_is_used_unless_it_is_too_late(stage):
    for has_arrived, first, corrected in (False, "Bp", "Bo"), (True, "Cu", "Cy"):
        page = stage.tab()
        page.goto(f"{stage.url}#join={stage.call(None, 'invite')['code']}")
        if has_arrived:
            lose_replies(page, "join", times=1)
        else:
            page.route("**/join", lambda route: route.abort())
        ask_to_join(page, first)
        expect(page.locator(".problem")).to_contain_text("cannot be reached")
        page.unroute("**/join")
        ask_to_join(page, corrected)
        expect(page.locator("#account")).to_have_text(first if has_arrived else corrected)
    expect(page.locator("#toast")).to_contain_text("already joined as Cu")


def test_replacing_your_own_tokens_shows_them_with_two_tabs_or_a_lost_reply(stage):
    bo = stage.enrol("Bo")
    page = stage.visit(bo, "#view=members")
    other = stage.tab(page.context)
    other.goto(stage.url)
    for mishap in None, "lost", "lost, and reloaded":
        expect(other.locator("#connection")).to_have_text("live")
        if mishap:
            lose_replies(page, "join")
        press(page, "New tokens")
        page.get_by_label("Replace the person token too").check()
        press(page, "Issue")
        if mishap:
            expect(other.locator("#connection")).to_have_text("reconnecting")
            lose_replies(page, "join", times=0)
        if mishap == "lost, and reloaded":
            page.reload()
        token = page.get_by_label("Person token, to sign in").input_value()
        stage.send("auth", bo["member"]["session_id"], f"After {mishap}.")
        expect(card(other, "inbox", f"After {mishap}.")).to_be_visible()
        assert stage.post("call", token, {"command": "identify", "arguments": {}})["verified"]
        press(page, "Done")


def test_a_member_gets_new_tokens_here_or_on_the_command_line(stage):
    bo = stage.enrol("Bo", "schema")
    page = stage.visit(bo, "#view=members")
    for replaces_both in False, True:
        press(page, "New tokens")
        page.get_by_label("Replace the person token too").set_checked(replaces_both)
        press(page, "Issue")
        token = page.get_by_label("Agent token").input_value()
        assert stage.refusal("schema", "identify") == "unauthenticated"
        stage.tokens["schema"] = token
        stage.open("schema")
        expect(page.get_by_label("Person token, to sign in")).to_have_count(int(replaces_both))
        page.reload()
        expect(page.locator("#connection")).to_have_text("live")
    stage.tokens["schema"] = stage.command("members", "tokens", "Bo", "--agent-only")["agent_token"]
    stage.open("schema")


def test_the_owner_confirms_promotes_and_revokes_and_the_member_is_told_why(stage):
    bo = stage.visit(stage.enrol("Bo", inviter="auth"))
    expect(bo.get_by_text("An agent invited you")).to_be_visible()
    ana = stage.visit(view="#view=members")
    entry = card(ana, "members", "Bo")
    press(entry, "Confirm")
    expect(bo.get_by_text("An agent invited you")).to_be_hidden()
    press(entry, "Change role")
    ana.get_by_role("combobox").select_option("admin")
    press(ana, "Change")
    expect(control(bo, "Invite")).to_be_visible()
    press(entry, "Revoke")
    press(ana.locator("dialog"), "Revoke")
    expect(entry).to_contain_text("revoked")
    expect(bo.locator("#door")).to_contain_text("your access was revoked")


def test_a_failing_api_is_shown_and_costs_no_token(stage):
    page = stage.visit()
    page.route("**/call", lambda route: route.fulfill(status=503, body="<h1>Bad gateway</h1>"))
    stage.send("auth", None, "While it was failing")
    expect(page.locator("#connection")).to_have_text("stale")
    expect(page.get_by_text("may be out of date")).to_be_visible()
    page.unroute("**/call")
    expect(card(page, "conversation", "While it was failing")).to_be_visible()
    expect(page.locator("#connection")).to_have_text("live")

    page.route("**/call", lambda route: route.fulfill(status=503, json={"code": "unavailable", "message": "busy"}))
    page.reload()
    expect(page.get_by_text("Reconnecting…")).to_be_visible()
    expect(page.get_by_label("Person token")).to_have_count(0)
    page.unroute("**/call")
    expect(page.locator("#connection")).to_have_text("live")
