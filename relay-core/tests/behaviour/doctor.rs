use relay_core::{
    port::{Value, Write},
    *,
};

use crate::{shorthand::*, world::*};

on_every_store![
    a_sound_workspace_has_no_problem_and_is_left_as_it_was,
    any_row_that_is_damaged_or_missing_is_found,
    a_ring_of_parents_is_found,
    a_timer_that_was_set_aside_is_reported,
    the_list_of_problems_is_bounded,
];

fn populate(world: &World) {
    let [a, _b] = world.agents(["a", "b"]);
    world.team.open(conversation("b").keyed(true)).unwrap();
    put_question(&a, "b", "Well?");
    a.call(AcquireClaim::new("src/**")).unwrap();
    offer_task(&a, "b");
    a.call(CreateSchedule::new("Look again").every_minutes(60)).unwrap();
    world.team.call(Configure::new().retention_seconds(86_400)).unwrap();
}

#[track_caller]
fn assert_found(world: &World, fault: &str) {
    let problems = world.team.doctor().unwrap().problems;
    let said = |problem: &upkeep::Problem| format!("{} {}", problem.record, problem.fault);
    assert!(problems.iter().any(|problem| said(problem).contains(fault)), "{fault}: {problems:?}");
}

fn a_sound_workspace_has_no_problem_and_is_left_as_it_was(world: World) {
    assert_eq!(code(world.team.doctor()), ErrorCode::NotFound);
    populate(&world);
    world.advance(DAY);
    let before = world.dump();
    let diagnosis = world.team.doctor().unwrap();
    assert_eq!(diagnosis.problems, []);
    assert_eq!(diagnosis.records.values().sum::<u64>(), world.row_count() as u64);
    assert_eq!(world.dump(), before);
}

fn any_row_that_is_damaged_or_missing_is_found(world: World) {
    populate(&world);
    for table in world.tables() {
        for row in world.rows(table.name) {
            let torn = port::Row { body: "torn".into(), ..row.clone() };
            world.tamper(vec![Write::Put(table, torn)], str::to_owned);
            assert_found(&world, &format!("{}/{}", table.name, row.cells[0]));

            world.tamper(vec![Write::Delete(table, table.key_of(&row).to_vec())], str::to_owned);
            assert!(!world.team.doctor().unwrap().problems.is_empty(), "{row:?}");
            world.tamper(vec![Write::Put(table, row)], str::to_owned);
        }
    }
}

#[test]
fn records_that_disagree_are_found() {
    for (table, from, to, fault) in [
        ("mailboxes", r#""pending":2"#, r#""pending":0"#, "counts 0 pending messages, but has 2"),
        ("members", r#""agents":2"#, r#""agents":3"#, "counts 3 agent sessions, but has 2"),
        ("members", r#""role":"owner""#, r#""role":"admin""#, "owners, but has 0"),
        ("sessions", r#""handle":"a""#, r#""handle":"b""#, "columns that disagree"),
        ("receipts", r#""state":"queued""#, r#""state":"answered""#, "pending though answered"),
        ("", r#""last_message":2"#, r#""last_message":1"#, "messages/2 is numbered past"),
        ("", r#""last_event":"#, r#""last_event":1,"was":"#, "events/2 is outside the log"),
        ("", r#""next_timer""#, r#""was""#, "would run late or never"),
    ] {
        let world = World::memory();
        populate(&world);
        match table {
            "" => world.tamper(Vec::new(), |head| head.replace(from, to)),
            _ => world.edit_row(table, from, |body| body.replace(from, to)),
        }
        assert_found(&world, fault);
    }
}

fn a_ring_of_parents_is_found(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    for (child, parent) in [("a", &b), ("b", &a)] {
        let place = format!(r#"{{"place":{{"parent":"{}"}},"#, parent.id());
        world.edit_row("sessions", &format!("work of {child}"), |body| {
            body.replacen('{', &place, 1)
        });
    }
    assert_found(&world, "is its own ancestor");
}

fn a_timer_that_was_set_aside_is_reported(world: World) {
    populate(&world);
    world.damage("tasks", "tsk_");
    world.run_for(HOUR);
    assert_found(&world, "timers_set_aside/tasks/tsk_");
}

fn the_list_of_problems_is_bounded(world: World) {
    populate(&world);
    let table = world.table("messages");
    let torn = |seq| {
        let mut cells = vec![Value::Null; table.columns.len()];
        cells[0] = Value::Int(seq);
        port::Row { cells, body: "torn".into() }
    };
    world.tamper((10..1_210).map(|seq| Write::Put(table, torn(seq))).collect(), str::to_owned);
    let diagnosis = world.team.doctor().unwrap();
    assert_eq!((diagnosis.problems.len(), diagnosis.omitted), (100, 1_100));
}

#[test]
fn a_record_that_names_one_that_is_missing_is_found() {
    for (missing, naming) in [
        ("attachments", "attachment_parts"),
        ("attachment_parts", "attachments"),
        ("sessions", "selections"),
        ("sessions", "bindings"),
        ("jobs", "job_dependencies"),
        ("jobs", "job_notes"),
        ("jobs", "job_queues"),
        ("invitations", "credentials"),
        ("credentials", "invitations"),
        ("task_steps", "tasks"),
        ("tasks", "task_steps"),
        ("effects", "wakes"),
        ("watch_links", "watchers"),
        ("watchers", "watch_links"),
    ] {
        let world = World::memory();
        populate(&world);
        let [a, c] = world.agents(["a", "c"]);
        a.call(Post::note("See").attachments([NewAttachment::new("log", "Text")])).unwrap();
        a.call(Select::new("c")).unwrap();
        a.call(Subscribe::new().sessions(["c"])).unwrap();
        a.call(AddJob::new("First").key("first")).unwrap();
        a.call(AddJob::new("Second").after(["first"])).unwrap();
        let job = c.call(TakeJob::new()).unwrap().job.unwrap();
        c.call(job.step(JobStep::Progress).note("Begun")).unwrap();
        c.call(HoldWaker::new()).unwrap();
        put_question(&a, "c", "Awake?");
        world.owner().call(Invite::new()).unwrap();

        let table = world.table(missing);
        let delete = |row| Write::Delete(table, table.key_of(&row).to_vec());
        world.tamper(world.rows(missing).into_iter().map(delete).collect(), str::to_owned);
        let problems = world.team.doctor().unwrap().problems;
        let is_named =
            problems.iter().any(|it| format!("{} {}", it.record, it.fault).contains(naming));
        assert!(is_named, "{naming} without {missing}: {problems:?}");
    }
}
