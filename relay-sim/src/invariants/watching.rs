//! Subscriptions. The workload gives each report a text of its own, which is also its request id.

use std::{collections::BTreeMap, time::Duration};

use relay_core::{Request, Timestamp};
use serde_json::Value;

use super::{Check::Whole, Finding, Invariant, ensure};
use crate::{
    history::{Action, Call, Change, Commit, History, Text},
    workload::RESTLESS_TURNS,
};

pub(super) const INVARIANTS: &[Invariant] = &[
    ("each_event_reaches_each_watcher_once", Whole(each_event_reaches_each_watcher_once)),
    ("quiet_hours_are_kept", Whole(quiet_hours_are_kept)),
    ("mutual_watchers_fall_silent", Whole(mutual_watchers_fall_silent)),
];

/// Longer than any digest or quiet hours of the workload can hold an event.
const PATIENCE: Duration = Duration::from_secs(12 * 3_600);

fn subscriptions(watcher: &Value) -> &[Value] {
    watcher["watch"]["subscriptions"].as_array().map_or(&[], Vec::as_slice)
}

/// The lines that a commit added to notices, each with its reader.
fn told(commit: &Commit) -> impl Iterator<Item = (&str, &str)> {
    let notices = commit.changed("messages").filter_map(|change| {
        let notice = change.after.as_deref().filter(|message| message["kind"] == "notice")?;
        Some((change.before.as_ref().map_or("", |row| row.text("text")), notice))
    });
    notices.flat_map(|(before, notice)| {
        let mut old: Vec<_> = before.lines().collect();
        let is_new = move |line: &&str| {
            let known = old.iter().position(|old| old == line).map(|at| old.swap_remove(at));
            line.starts_with("- ") && known.is_none()
        };
        let reader = notice["to"][0].as_str().unwrap_or_default();
        notice.text("text").lines().filter(is_new).map(move |line| (reader, line))
    })
}

/// The readers of the full notices that a commit wrote, which count what they have no room to list.
fn told_a_count(commit: &Commit) -> impl Iterator<Item = &str> {
    let is_full = |text: &str| text.lines().last().is_some_and(|line| line.starts_with("And "));
    commit.changed("messages").filter_map(move |change| {
        let notice = change.after.as_deref().filter(|message| message["kind"] == "notice")?;
        let before = change.before.as_ref().map_or("", |row| row.text("text"));
        let has_grown = before != notice.text("text");
        notice["to"][0].as_str().filter(|_| has_grown && is_full(notice.text("text")))
    })
}

/// Scopes and transfers change who is owed what, and tools may bring either about.
fn is_plain(history: &History) -> bool {
    history
        .calls
        .iter()
        .all(|call| !matches!(call.action, Action::Tool(..)) && call.name() != "set_scope")
}

fn each_event_reaches_each_watcher_once(history: &History) -> Finding {
    if !is_plain(history) {
        return Ok(());
    }
    let is_news = |id: &str| {
        let is_it = |request: &Request| matches!(request, Request::Report(r) if r.text.as_deref() == Some(id));
        history.calls.iter().filter_map(Call::request).any(is_it)
    };
    // For each piece of news how often it was reported, and for each watcher how often it is owed
    // (since when) and has been told.
    let mut reported = BTreeMap::new();
    let mut owed = BTreeMap::new();
    let mut heard = BTreeMap::new();
    let mut counted_at = BTreeMap::new();
    let mut watchers: BTreeMap<_, &Value> = BTreeMap::new();
    for commit in &history.commits {
        for request in commit.inserted("requests").filter(|request| is_news(request.text("id"))) {
            let news = request.text("id");
            let subject = &request["caller"];
            *reported.entry(news).or_insert(0) += 1;
            let covers = |subscription: &Value| {
                let named =
                    subscription["sessions"].as_array().is_some_and(|ids| ids.contains(subject));
                named != (subscription["all"] == true)
            };
            for (watcher, row) in watchers.iter().filter(|(watcher, _)| **watcher != *subject) {
                if subscriptions(row).iter().any(covers) {
                    owed.entry((*watcher, news)).or_insert((0, commit.moment)).0 += 1;
                }
            }
        }
        for Change { before, after, .. } in commit.changed("watchers") {
            match (after.as_deref(), before.as_deref()) {
                (Some(row), _) => drop(watchers.insert(row.text("session"), row)),
                (None, Some(closed)) => {
                    watchers.remove(closed.text("session"));
                    owed.retain(|(watcher, _), _| *watcher != closed.text("session"));
                }
                (None, None) => {}
            }
        }
        counted_at.extend(told_a_count(commit).map(|watcher| (watcher, commit.moment)));
        for (watcher, line) in told(commit) {
            let Some((news, &times)) = reported.iter().find(|(news, _)| line.contains(**news))
            else {
                continue;
            };
            let count = heard.entry((watcher, *news)).or_insert(0);
            *count += 1;
            ensure!(*count <= times, at commit.moment, "{watcher} was told of {news} again");
        }
    }
    let end = history.time_at(history.moment());
    for ((watcher, news), (times, since)) in owed {
        let is_told = heard.get(&(watcher, news)).is_some_and(|&count| count >= times);
        let is_excused = end.since(history.time_at(since)) < PATIENCE
            || counted_at.get(watcher).is_some_and(|&at| at >= since);
        ensure!(is_told || is_excused, at since, "{watcher} was never told of {news}");
    }
    Ok(())
}

/// Whether a window in UTC that lies within one day is in force.
fn is_quiet(hours: &Value, at: Timestamp) -> bool {
    let time = at.to_string();
    let window = hours.text("from")..hours.text("to");
    hours["tz"] == "UTC" && time.get(11..16).is_some_and(|minute| window.contains(&minute))
}

fn quiet_hours_are_kept(history: &History) -> Finding {
    if !is_plain(history) {
        return Ok(());
    }
    // The quiet hours of every subscription that each watcher has ever had.
    let mut windows: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for commit in &history.commits {
        for row in commit.stored("watchers") {
            let hours = subscriptions(row).iter().map(|s| &s["quiet_hours"]);
            windows.entry(row.text("session")).or_default().extend(hours);
        }
        let is_urgent = |line: &str| {
            [" error", " question_", " session_lost"].iter().any(|it| line.contains(it))
        };
        for (watcher, line) in told(commit).filter(|(_, line)| !is_urgent(line)) {
            let all_quiet =
                |hours: &Vec<&Value>| hours.iter().all(|hours| is_quiet(hours, commit.at));
            let quiet = windows.get(watcher).is_some_and(all_quiet);
            let at = commit.at;
            ensure!(!quiet, at commit.moment, "at {at}, in its quiet hours, {watcher} was told {line}");
        }
    }
    Ok(())
}

fn mutual_watchers_fall_silent(history: &History) -> Finding {
    let mut turns = BTreeMap::new();
    for call in history.calls.iter().filter(|call| matches!(call.action, Action::Wait)) {
        let in_a_row = turns.entry(call.actor).or_insert(0);
        *in_a_row = if call.reply().is_some_and(|reply| reply["reason"] == "message") {
            *in_a_row + 1
        } else {
            0
        };
        // A schedule wakes its session for as long as it serves, and rightly so.
        let has_schedule = || history.calls.iter().any(|call| call.name().contains("schedule"));
        ensure!(
            *in_a_row < RESTLESS_TURNS || has_schedule(),
            at call.began,
            "agent {} was woken {RESTLESS_TURNS} times in a row",
            call.actor
        );
    }
    Ok(())
}
