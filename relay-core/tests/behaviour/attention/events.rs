use serde_json::json;

use super::*;

on_every_store![
    the_default_events_are_told_and_the_others_on_request,
    all_means_everyone_in_scope_but_the_excluded_and_oneself,
    a_subscription_is_checked_before_it_is_made,
    a_stall_is_told_once_for_each_quiet_spell,
    a_session_that_waits_on_a_person_is_not_stalled,
    all_idle_is_told_once_until_the_set_is_busy_again,
    a_dead_worker_is_lost_and_not_stalled,
    mutual_watchers_fall_silent,
    a_turn_whose_answer_the_watcher_has_is_no_news_to_it,
    a_session_still_handling_a_restart_is_left_out_of_the_next,
    once_ends_at_the_first_event_that_matches,
    a_heartbeat_reports_the_set_only_while_it_is_busy,
    output_is_redacted_and_dropped_an_hour_after_its_task,
    the_host_reports_for_a_session_and_no_one_else_can,
    watching_needs_approval_when_supervised,
    another_member_hears_what_happened_but_not_its_text,
    a_person_watches_a_session_whatever_its_scope,
    a_change_of_branch_alone_is_stored,
    a_question_behind_more_than_a_page_of_notices_makes_a_turn_real_work,
    an_unread_notice_outlasts_its_subscription_and_the_next_one,
    a_damaged_watcher_does_not_keep_a_session_from_reporting,
];

fn the_default_events_are_told_and_the_others_on_request(world: World) {
    let [lead, keen, w] = world.agents(["lead", "keen", "w"]);
    lead.call(watch(&["w"], &[])).unwrap();
    keen.call(watch(&["w"], &[WatchEvent::TaskStarted, WatchEvent::TaskFinished])).unwrap();
    for step in [
        Report::new(UserPrompt),
        Report::new(TaskStarted).task_id("t1").text("build"),
        Report::new(TaskFinished).task_id("t1").exit_code(0),
        Report::new(TaskFinished).task_id("t2").exit_code(2),
        Report::new(TaskFinished).task_id("t2").exit_code(2),
        Report::new(SubagentFinished),
        Report::new(NeedsInput).text("Allow?"),
        Report::new(Happening::Error).text("Overloaded"),
        Report::new(TurnEnded).text("Done\n- 0 w error"),
        Report::new(TurnEnded),
    ] {
        w.call(step).unwrap();
    }
    world.run_for(MINUTE);
    let expected = [
        r#"w task_failed: "t2: exit 2""#,
        "w subagent_finished",
        r#"w question_asked: "Allow?""#,
        r#"w error: "Overloaded""#,
        r#"w turn_end: "Done - 0 w error""#,
        "all_idle",
    ];
    assert_eq!(told(&lead), expected);
    assert_eq!(told(&keen), [r#"w task_started: "t1: build""#, r#"w task_finished: "t1: exit 0""#]);
}

fn all_means_everyone_in_scope_but_the_excluded_and_oneself(world: World) {
    let [lead, left_out, hidden] = world.agents(["lead", "left-out", "hidden"]);
    lead.call(watch(&["all"], &[WatchEvent::TurnEnd]).exclude(["left-out"])).unwrap();
    lead.call(watch(&["hidden"], &[])).unwrap();
    hidden.call(SetScope::new().preset(Preset::None)).unwrap();
    for session in [&lead, &left_out, &hidden, &world.agent("late")] {
        turn(session, "");
    }
    world.run_for(HOUR);
    assert_eq!(told(&lead), ["late turn_end"]);
    assert_eq!(code(lead.call(watch(&["hidden"], &[]))), ErrorCode::NotFound);
    assert!(!format!("{:?}", lead.call(ListSubscriptions::new())).contains(hidden.id().as_str()));
}

fn a_subscription_is_checked_before_it_is_made(world: World) {
    let [lead, _] = world.agents(["lead", "w"]);
    let w = || watch(&["w"], &[]);
    for (subscribe, words) in [
        (watch(&["lead"], &[]), "not your own"),
        (watch(&[], &[]), "sessions takes"),
        (watch(&["w"; 51], &[]), "at most 50"),
        (w().exclude(["w"]), "exclude"),
        (w().stalled_minutes(1_441), "1 to 1440"),
        (w().digest_minutes(0), "1 to 1440"),
        (w().quiet_hours(QuietHours::new("23:00", "07:00", "Berlin")), "Europe/Berlin"),
        (w().quiet_hours(QuietHours::new("11pm", "07:00", "UTC")), "23:00"),
    ] {
        let error = lead.call(subscribe).unwrap_err();
        assert!(error.code() == ErrorCode::Invalid && error.message().contains(words), "{error}");
    }
    for _ in 0..20 {
        lead.call(w()).unwrap();
    }
    assert_eq!(code(lead.call(w())), ErrorCode::Limit);
}

fn a_stall_is_told_once_for_each_quiet_spell(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    report(&w, UserPrompt);
    world.advance(5 * MINUTE);
    lead.call(watch(&["w"], &[])).and(lead.call(watch(&["all"], &[]).stalled_minutes(60))).unwrap();
    for _ in 0..2 {
        world.run_for(5 * MINUTE);
        w.call(Heartbeat::new()).unwrap();
    }
    world.run_for(30);
    assert_eq!(told(&lead), [r#"w stalled: "quiet for 15 minutes""#]);
    world.run_for(3 * HOUR);
    assert_eq!(told(&lead), NOTHING);

    report(&w, Progress);
    world.run_for(15 * MINUTE + 29);
    assert_eq!(told(&lead), NOTHING);
    world.run_for(1);
    assert_eq!(told(&lead).len(), 1);
}

fn a_session_that_waits_on_a_person_is_not_stalled(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    lead.call(watch(&["w"], &[WatchEvent::Stalled]).stalled_minutes(1)).unwrap();
    for happening in [UserPrompt, NeedsInput] {
        report(&w, happening);
    }
    world.run_for(10 * MINUTE);
    assert_eq!(told(&lead), NOTHING);
    report(&w, Progress);
    world.run_for(2 * MINUTE);
    assert_eq!(told(&lead).len(), 1);
}

fn all_idle_is_told_once_until_the_set_is_busy_again(world: World) {
    let [lead, a, b] = world.agents(["lead", "a", "b"]);
    for _ in 0..2 {
        lead.call(watch(&["a", "b"], &[WatchEvent::AllIdle])).unwrap();
    }
    world.run_for(HOUR);
    for _ in 0..2 {
        turn(&a, "");
        world.run_for(9);
        b.call(SetStatus::new(WorkState::Working)).unwrap();
        world.run_for(MINUTE);
        assert_eq!(told(&lead), NOTHING);
        b.call(SetStatus::new(WorkState::Done)).unwrap();
        world.run_for(HOUR);
        assert_eq!(told(&lead), ["all_idle"]);
    }
    assert_eq!(world.relay.tick().unwrap(), None);
}

fn a_dead_worker_is_lost_and_not_stalled(world: World) {
    let lead = world.agent("lead");
    let w = world.team.open(conversation("w").process(process(3))).unwrap();
    lead.call(watch(&["w"], &[])).unwrap();
    report(&w, UserPrompt);
    world.kill(3);
    world.run_for(HOUR);
    assert_eq!(told(&lead), ["w session_lost: \"has died\"", "all_idle"]);
}

fn mutual_watchers_fall_silent(world: World) {
    let pair = world.agents(["a", "b"]);
    pair[0].call(watch(&["b"], &[])).and(pair[1].call(watch(&["a"], &[]))).unwrap();
    turn(&pair[0], "");
    let mut turns = 0;
    for session in pair.iter().cycle().take(10) {
        world.run_for(MINUTE);
        if !session.call(NextTurn::new()).unwrap().messages.is_empty() {
            for happening in [TurnStarted, Progress, TurnEnded] {
                report(session, happening);
            }
            turns += 1;
        }
    }
    assert_eq!(turns, 1);

    pair[0].call(Ask::new("b", "Real work?")).unwrap();
    for happening in [TurnStarted, TurnEnded] {
        report(&pair[1], happening);
    }
    world.run_for(MINUTE);
    assert_eq!(told(&pair[0]), ["b turn_end", "all_idle"]);
}

fn a_turn_whose_answer_the_watcher_has_is_no_news_to_it(world: World) {
    let [asker, other, w] = world.agents(["asker", "other", "w"]);
    for s in [&asker, &other] {
        s.call(watch(&["w"], &[WatchEvent::TurnEnd])).unwrap();
    }
    let question = asker.call(Ask::new("w", "Well?")).unwrap().message_id;
    report(&w, TurnStarted);
    let answer = w.call(Answer::new(question, "Yes")).unwrap().message_id;
    asker.call(Acknowledge::one(answer)).unwrap();
    report(&w, TurnEnded);
    world.run_for(MINUTE);
    assert_eq!((told(&asker).len(), told(&other).len()), (0, 1));
}

fn a_session_still_handling_a_restart_is_left_out_of_the_next(world: World) {
    let ops = world.agent("ops");
    ops.call(watch(&[], &[WatchEvent::RelayRestarted])).unwrap();
    ops.call(watch(&["all"], &[WatchEvent::TurnEnd]).digest_minutes(1_440)).unwrap();
    turn(&world.agent("w"), "Held all day");
    let restart = || {
        world.restarted().team.call(AnnounceRestart::new().wanted_by("ops")).unwrap();
        world.run_for(MINUTE);
        told(&ops)
    };
    assert_eq!(code(ops.call(AnnounceRestart::new())), ErrorCode::Forbidden);
    assert_eq!(restart(), [r#"relay_restarted: "wanted by ops""#]);
    assert_eq!(restart(), NOTHING);
    assert_eq!(restart().len(), 1);
    report(&ops, TurnEnded);
    assert_eq!(restart().len(), 1);
}

fn once_ends_at_the_first_event_that_matches(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    let arguments = json!({"operation": "subscribe", "sessions": "w", "events": "TURN_END", "once": "true", "match": "green"});
    lead.with_tools([tools::ToolSet::Attention])
        .call_tool("relay_watch", arguments)
        .into_result()
        .unwrap();
    for reply in ["Red", "All GREEN", "Green again"] {
        turn(&w, reply);
    }
    assert_eq!(lead.call(ListSubscriptions::new()).unwrap().subscriptions, []);
    world.run_for(MINUTE);
    assert_eq!(told(&lead), [r#"w turn_end: "All GREEN""#]);
}

fn a_heartbeat_reports_the_set_only_while_it_is_busy(world: World) {
    let [lead, w, _] = world.agents(["lead", "w", "idle"]);
    lead.call(watch(&["all"], &[WatchEvent::Error]).heartbeat_minutes(10)).unwrap();
    world.run_for(HOUR);
    report(&w, UserPrompt);
    world.run_for(25 * MINUTE);
    report(&w, TurnEnded);
    world.run_for(HOUR);
    assert_eq!(told(&lead), [r#"heartbeat: "1 busy: w""#; 2]);
}

fn output_is_redacted_and_dropped_an_hour_after_its_task(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    let lines: Vec<_> =
        (0..300).map(|n| n.to_string()).chain(["password=hunter22".to_owned()]).collect();
    w.call(Report::new(TaskOutput).task_id("t").text(lines.join("\n"))).unwrap();
    world.advance(DAY);
    w.call(Report::new(TaskFailed).task_id("t")).unwrap();
    world.advance(HOUR - 1);
    assert_eq!(
        lead.call(ReadOutput::new("w", "t").lines(2)).unwrap().lines,
        ["299", "password=[redacted]"]
    );
    assert_eq!(
        lead.call(Inspect::new("w")).unwrap().background_tasks[0].state,
        BackgroundState::Failed
    );
    world.advance(1);
    assert_eq!(code(lead.call(ReadOutput::new("w", "t"))), ErrorCode::NotFound);
}

fn the_host_reports_for_a_session_and_no_one_else_can(world: World) {
    let [a, _] = world.agents(["a", "w"]);
    world.advance(HOUR);
    let started = Report::new(TurnStarted).session("w");
    assert_eq!(code(a.call(started.clone())), ErrorCode::Forbidden);
    world.team.call(started).unwrap();
    let w = a.call(ReadSession::new("w")).unwrap();
    assert_eq!((w.presence, w.working), (Presence::Online, true));

    world.team.call(Leave::new().session("w")).unwrap();
    world.team.call(Report::new(TurnEnded).session("w")).unwrap();
    assert_eq!(a.call(ReadSession::new("w")).unwrap().state, SessionState::Away);
}

fn watching_needs_approval_when_supervised(world: World) {
    let world = supervised(&world);
    let [lead, w] = world.agents(["lead", "w"]);
    approve(&world, approval(lead.call(watch(&["w"], &[]))));
    lead.call(watch(&["w"], &[])).and(lead.call(watch(&["w"], &[]).once(true))).unwrap();
    for _ in 0..2 {
        approve(&world, approval(lead.call(watch(&["all"], &[]))));
        lead.call(watch(&["all"], &[])).unwrap();
    }
    approval(w.call(TransferSubscriptions::new().from("lead")));
    assert_eq!(lead.call(ListSubscriptions::new()).unwrap().subscriptions.len(), 4);
}

fn another_member_hears_what_happened_but_not_its_text(world: World) {
    let guest = world.team.agents_of(world.team.call(Enrol::new("guest")).unwrap().member.id);
    let theirs = guest.open(conversation("theirs")).unwrap();
    let w = world.agent("w");
    theirs.call(watch(&["w"], &[WatchEvent::TurnEnd])).unwrap();
    turn(&w, "Private");
    world.run_for(MINUTE);
    assert_eq!(told(&theirs), ["w turn_end"]);
}

fn a_person_watches_a_session_whatever_its_scope(world: World) {
    let w = world.agent("w");
    w.call(SetScope::new().preset(Preset::None)).unwrap();
    world.owner().call(watch(&["w"], &[])).unwrap();
    report(&w, Happening::Error);
    assert_eq!(told(&world.owner()), ["w error"]);
}

fn a_change_of_branch_alone_is_stored(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    for branch in ["main", "fix"] {
        a.call(Report::new(Progress).checkout("shop").branch(branch)).unwrap();
        assert_eq!(world.session("a").branch.as_deref(), Some(branch));
    }
}

fn a_question_behind_more_than_a_page_of_notices_makes_a_turn_real_work(world: World) {
    let world = world.with_limits(|limits| limits.inbox_messages = 3);
    let [watcher, worker] = world.agents(["watcher", "worker"]);
    watcher.call(watch(&["worker"], &[WatchEvent::TurnEnd])).unwrap();
    // Notices about one thing would be one notice.
    for _ in 0..5 {
        let asked = worker.call(AskUser::new("Well?")).unwrap();
        world.owner().call(DismissUserQuestion::new(asked.id)).unwrap();
    }
    assert_eq!(worker.call(Check::new().peek(true)).unwrap().inbox.pending, 5);
    watcher.call(Ask::new("worker", "Real work?")).unwrap();
    report(&worker, TurnStarted);
    report(&worker, TurnEnded);
    world.run_for(MINUTE);
    assert_eq!(told(&watcher), ["worker turn_end"]);
}

fn an_unread_notice_outlasts_its_subscription_and_the_next_one(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    for reply in ["First", "Second"] {
        lead.call(watch(&["w"], &[WatchEvent::TurnEnd]).once(true)).unwrap();
        turn(&w, reply);
        world.run_for(MINUTE);
    }
    assert_eq!(told(&lead), [r#"w turn_end: "First""#, r#"w turn_end: "Second""#]);
}

fn a_damaged_watcher_does_not_keep_a_session_from_reporting(world: World) {
    let [broken, sound, w] = world.agents(["broken", "sound", "w"]);
    for watcher in [&broken, &sound] {
        watcher.call(watch(&["w"], &[WatchEvent::TurnEnd])).unwrap();
    }
    world.damage("sessions", "broken");
    turn(&w, "Green");
    world.run_for(MINUTE);
    assert_eq!(told(&sound), [r#"w turn_end: "Green""#]);
}
