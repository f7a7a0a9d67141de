//! Many healthy processes on one store.

use std::{thread, time::Duration};

use relay_core::{Check, CreateTask, EventKind, MessageKind, Post, TaskStatus};

use crate::site::{Site, follow, notes_in, until};

on_both_stores!(
    sixteen_processes_create_one_store_and_write_to_it_with_no_error,
    a_cursor_that_follows_many_writers_skips_nothing,
    a_timer_that_many_processes_find_due_fires_once,
    a_wait_is_woken_by_another_process,
);

fn sixteen_processes_create_one_store_and_write_to_it_with_no_error(site: &Site) {
    let mut workers = Vec::from_iter((0..16).map(|at| site.worker(&format!("w{at}"))));
    for worker in workers.iter_mut() {
        worker.send(20);
    }
    for worker in &mut workers {
        worker.answer().unwrap();
        assert_eq!(worker.confirmed.len(), 20);
    }
    site.assert_holds_exactly(&workers);
    let events = site.events();
    let count = |is: fn(&EventKind) -> bool| events.iter().filter(|it| is(&it.kind)).count();
    assert_eq!(count(|kind| matches!(kind, EventKind::Materialised { .. })), 1);
    assert_eq!(count(|kind| matches!(kind, EventKind::SessionOpened { .. })), 17);
}

fn a_cursor_that_follows_many_writers_skips_nothing(site: &Site) {
    let team = site.team();
    let mut seen = Vec::new();
    let mut workers = Vec::from_iter((0..4).map(|at| site.worker(&format!("w{at}"))));
    workers[0].ask("open").unwrap();
    for worker in workers.iter_mut() {
        worker.send(50);
    }
    until(|| follow(&team, &mut seen) && notes_in(&seen) == 200);
    assert_eq!(seen, site.events());
}

fn a_timer_that_many_processes_find_due_fires_once(site: &Site) {
    let sides = [site.session("lead"), site.session("peer")];
    let offer = || sides[0].call(CreateTask::new("peer", "Port it", "Tests pass", "Please"));
    let mut tasks = Vec::from_iter((0..10).map(|_| offer().unwrap().task.id));
    let mut workers = Vec::from_iter((0..8).map(|at| site.worker(&format!("w{at}"))));
    for worker in workers.iter_mut() {
        worker.ask("tick 0").unwrap();
    }
    let before = site.events().len();
    for worker in workers.iter_mut() {
        worker.order("tick 2");
    }
    for worker in workers.iter_mut() {
        worker.answer().unwrap();
    }

    let mut blocked = Vec::new();
    let mut told = Vec::new();
    for event in site.events().split_off(before) {
        match event.kind {
            EventKind::TaskChanged { task_id, status: TaskStatus::Blocked, .. } => {
                blocked.push(task_id);
            }
            EventKind::MessageSent { kind: MessageKind::Notice, to, .. } => told.extend(to),
            _ => {}
        }
    }
    tasks.sort();
    blocked.sort();
    assert_eq!(blocked, tasks);
    assert_eq!(sides.map(|side| told.iter().filter(|id| *id == side.id()).count()), [10, 10]);
}

fn a_wait_is_woken_by_another_process(site: &Site) {
    let sender = site.session("sender");
    let mut waiter = site.worker("w0");
    waiter.ask("open").unwrap();
    for _ in 0..3 {
        waiter.order("wait");
        // Long enough for it to fall asleep. If it has not, the test only proves less.
        thread::sleep(Duration::from_millis(150));
        let sent = std::time::Instant::now();
        sender.call(Post::note("Wake up").to(["w0"])).unwrap();
        assert_eq!(waiter.answer().unwrap(), "message");
        // A wait that nothing wakes also finds the note, but only as its two minutes end.
        assert!(sent.elapsed() < Duration::from_secs(100));
        assert_eq!(site.session("w0").call(Check::new()).unwrap().inbox.messages.len(), 1);
    }
}
