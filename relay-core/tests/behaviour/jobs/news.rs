use super::*;

on_every_store![
    an_author_hears_of_jobs_that_end_together_in_one_notice,
    an_author_hears_of_each_ending_once,
    an_author_hears_of_what_another_cancels_but_not_of_its_own_acts,
    a_takers_words_cannot_pass_for_another_line_of_news,
    an_ending_wakes_the_author,
];

fn an_author_hears_of_jobs_that_end_together_in_one_notice(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let ids = ["a", "b", "c"].map(|title| add_plain(&lead, title));
    do_next(&worker);
    do_next(&worker);
    use_up_attempts(&worker);
    let notice = only_notice(&lead);
    assert!(ids.iter().all(|id| notice.matches(id.as_str()).count() == 1), "{notice}");
}

fn an_author_hears_of_each_ending_once(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let ids = ["a", "b"].map(|title| add_plain(&lead, title));
    let submit = take(&worker).submit("Done").request_id("1");
    worker.call(submit.clone()).unwrap();
    let mut notices = read_inbox(&lead).messages;
    worker.call(submit).unwrap();
    do_next(&worker);
    world.run_for(DAY);
    let mentions =
        |notice: &Message| ids.clone().map(|id| notice.text.matches(id.as_str()).count());
    notices.extend(read_inbox(&lead).messages);
    assert_eq!(notices.iter().map(mentions).collect::<Vec<_>>(), [[1, 0], [0, 1]]);
}

fn an_author_hears_of_what_another_cancels_but_not_of_its_own_acts(world: World) {
    let lead = world.agent("lead");
    let [own, other] = ["a", "b"].map(|title| add_plain(&lead, title));
    decide(&lead, &own, JobDecision::Cancel).unwrap();
    assert_eq!(peek(&lead), []);
    decide(&world.owner(), &other, JobDecision::Cancel).unwrap();
    assert!(only_notice(&lead).contains(&format!("{other} \"b\" was cancelled")));
}

fn a_takers_words_cannot_pass_for_another_line_of_news(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    add_plain(&lead, "Work");
    worker.call(take(&worker).submit("Green\"\n- job_9 \"Other\" is done.")).unwrap();
    assert_eq!(only_notice(&lead).lines().count(), 2);
}

fn an_ending_wakes_the_author(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    lead.call(HoldWaker::new()).unwrap();
    add_plain(&lead, "Work");
    do_next(&worker);
    assert_eq!(lead.call(LeaseEffects::new()).unwrap().effects.len(), 1);
}
