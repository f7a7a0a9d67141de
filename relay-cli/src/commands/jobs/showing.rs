//! Jobs and queues, for a person to read.

use relay_core::{Job, JobCounts, JobId, JobNote, JobReply, JobStatus, Queue, Spend};

use crate::{
    commands::enclosures,
    failure::Outcome,
    names::Names,
    output::{Output, ago},
    spans,
    table::{Cell, Table},
    terminal::Tone,
};

pub(super) fn standing(job: &Job) -> &'static str {
    if job.stuck { "stuck" } else { job.status.as_str() }
}

/// Says how a job stands after a change to `among` jobs.
pub(super) fn changed(output: &Output, reply: &JobReply, among: usize) -> Outcome {
    let subject = if among > 1 { reply.job.name() } else { "It" };
    output.data(reply, |output| {
        output.line(format!("{subject} is {}.", standing(&reply.job)))?;
        if reply.job.status == JobStatus::Landing {
            output.remark("`relay work` lands it. Run that again if it has ended.");
        }
        Ok(())
    })
}

/// Such as `12 jobs: 8 done, 2 failed, 2 stuck`.
pub(crate) fn counted(counts: &JobCounts) -> String {
    let kinds = [
        (counts.done, "done"),
        (counts.failed, "failed"),
        (counts.cancelled, "cancelled"),
        (counts.landing, "landing"),
        (counts.submitted, "submitted"),
        (counts.blocked, "blocked"),
        (counts.taken, "taken"),
        (counts.ready, "ready"),
        (counts.waiting.saturating_sub(counts.stuck), "waiting"),
        (counts.stuck, "stuck"),
    ];
    let present = kinds.iter().filter(|(count, _)| *count > 0);
    let present: Vec<_> = present.map(|(count, name)| format!("{count} {name}")).collect();
    match counts.total() {
        0 => "No jobs".to_owned(),
        1 => format!("1 job: {}", present.join(", ")),
        total => format!("{total} jobs: {}", present.join(", ")),
    }
}

fn waits_for(job: &Job, name_of: impl FnMut(&JobId) -> String) -> String {
    if let Some(cause) = &job.stuck_behind {
        return format!("{cause}, which failed or was cancelled");
    }
    match (job.status, job.not_before) {
        (JobStatus::Waiting, Some(time)) if job.waiting_for.is_empty() => {
            format!("its time, {}", ago(time))
        }
        (JobStatus::Waiting, _) => Vec::from_iter(job.waiting_for.iter().map(name_of)).join(" "),
        (JobStatus::Ready, _) => job.held_up.clone().unwrap_or_else(|| "a taker".to_owned()),
        (JobStatus::Blocked, _) => "an answer".to_owned(),
        (JobStatus::Submitted, _) => "review".to_owned(),
        (JobStatus::Landing, _) => "its landing".to_owned(),
        _ => "-".to_owned(),
    }
}

pub(crate) fn show(output: &Output, names: &mut Names<'_>, jobs: &[Job]) -> Outcome {
    let mut table =
        Table::new(["JOB", "STATUS", "QUEUE", "PRIORITY", "TAKER", "WAITS FOR", "TITLE"]);
    names.learn_jobs(jobs);
    for job in jobs {
        let tone = match job.status {
            _ if job.stuck => Tone::Warning,
            JobStatus::Blocked | JobStatus::Submitted | JobStatus::Failed => Tone::Warning,
            JobStatus::Done => Tone::Good,
            JobStatus::Cancelled => Tone::Faint,
            _ => Tone::Plain,
        };
        table.row([
            job.name().into(),
            Cell::toned(standing(job), tone),
            (&job.queue).into(),
            job.priority.into(),
            job.taker.as_ref().map_or_else(|| "-".to_owned(), |id| names.of(id)).into(),
            waits_for(job, |id| names.of_job(id)).into(),
            (&job.title).into(),
        ]);
    }
    output.table(&table, "No jobs.")
}

/// Jobs that only a person can move on, each with the command that does.
pub(crate) fn for_a_person(output: &Output, jobs: &[Job]) -> Outcome {
    let mut table = Table::new(["JOB", "STATUS", "TITLE", "NEXT"]);
    for job in jobs {
        let name = job.name();
        let next = match job.status {
            JobStatus::Blocked => "relay questions".to_owned(),
            JobStatus::Failed => format!("relay jobs retry {name}"),
            _ if job.submission > 1 => {
                format!("relay jobs accept {name} --submission {}", job.submission)
            }
            _ => format!("relay jobs accept {name}"),
        };
        table.row([
            name.into(),
            Cell::toned(job.status, Tone::Warning),
            (&job.title).into(),
            next.into(),
        ]);
    }
    output.table(&table, "")
}

pub(super) fn tokens(usage: Spend) -> String {
    match usage.tokens_in.max(usage.tokens_out) {
        0 => "-".to_owned(),
        _ => format!("{} in, {} out", usage.tokens_in, usage.tokens_out),
    }
}

pub(crate) fn cost(usage: Spend) -> String {
    match usage.cost {
        0.0 => "-".to_owned(),
        ..0.1 => format!("{:.4}", usage.cost),
        _ => format!("{:.2}", usage.cost),
    }
}

pub(super) fn queues(output: &Output, queues: &[Queue]) -> Outcome {
    let mut table = Table::new(["QUEUE", "STATE", "LIMIT", "BUDGET", "COST", "TOKENS", "JOBS"]);
    for queue in queues {
        let state = match queue {
            queue if queue.paused => Cell::toned("paused", Tone::Warning),
            queue if queue.is_over_budget() => Cell::toned("over budget", Tone::Warning),
            _ => "open".into(),
        };
        let budgets = [
            queue.budget.map(|cost| cost.to_string()),
            queue.token_budget.map(|it| format!("{it} tokens")),
        ];
        let budgets =
            budgets.into_iter().flatten().reduce(|cost, tokens| format!("{cost} or {tokens}"));
        table.row([
            (&queue.name).into(),
            state,
            queue.max_taken.map_or("-".to_owned(), |limit| limit.to_string()).into(),
            budgets.unwrap_or("-".to_owned()).into(),
            cost(queue.usage).into(),
            tokens(queue.usage).into(),
            counted(&queue.counts).into(),
        ]);
    }
    output.table(&table, "No queues.")
}

pub(super) fn whole(output: &Output, names: &mut Names<'_>, job: &Job) -> Outcome {
    show(output, names, std::slice::from_ref(job))?;
    let submission = match job.submission {
        0 => String::new(),
        number => format!(" Submission {number}."),
    };
    output.line(format!(
        "\n{}, added {}. Attempt {}; {} failed or lost.{submission}",
        job.id,
        ago(job.added_at),
        job.attempt,
        job.failures
    ))?;
    let answers = job
        .answers
        .iter()
        .map(|it| format!("{}\n-> {}", it.question, it.answer.as_deref().unwrap_or("(dismissed)")));
    let parts = [
        ("Description", job.description.clone()),
        ("Criteria", job.criteria.clone()),
        ("Resources", Some(job.resources.join("\n"))),
        ("Labels", Some(job.labels.join(", "))),
        ("Reviewer", job.reviewer.as_ref().map(|id| names.of(id))),
        ("Answers", Some(Vec::from_iter(answers).join("\n"))),
        ("Last note", job.note.clone()),
        ("Evidence", job.evidence.clone()),
        ("Output", job.output.as_ref().map(ToString::to_string)),
    ];
    for (label, text) in parts {
        let Some(text) = text.filter(|text| !text.is_empty()) else { continue };
        output.spans(&[(Tone::Strong, label)])?;
        output.quoted(Tone::Plain, &text)?;
    }
    if job.data.is_some() || !job.attachments.is_empty() {
        output.spans(&[(Tone::Strong, "With it")])?;
    }
    enclosures::show(output, job.data.as_ref(), &job.attachments)
}

/// Each attempt, with what was said in it.
pub(super) fn history(output: &Output, job: &Job, notes: &[JobNote]) -> Outcome {
    let first = job.attempts.first().map_or(u64::MAX, |attempt| attempt.number);
    notes.iter().filter(|note| note.attempt < first).try_for_each(|note| said(output, note))?;
    for attempt in &job.attempts {
        let worker = attempt.handle.as_ref().map_or("someone", |handle| handle.as_str());
        let mut facts = vec![format!(" by {worker}, {}", ago(attempt.started_at))];
        if let Some((end, at)) = attempt.end.zip(attempt.ended_at) {
            let took = spans::spoken(at.since(attempt.started_at).as_secs());
            facts.push(format!("{} after {took}", end.as_str().replace('_', " ")));
        }
        if attempt.usage != Spend::default() {
            facts.push(format!("tokens {}; cost {}", tokens(attempt.usage), cost(attempt.usage)));
        }
        output.spans(&[
            (Tone::Strong, &format!("Attempt {}", attempt.number)),
            (Tone::Plain, &facts.join("; ")),
        ])?;
        notes
            .iter()
            .filter(|note| note.attempt == attempt.number)
            .try_for_each(|note| said(output, note))?;
    }
    Ok(())
}

fn said(output: &Output, note: &JobNote) -> Outcome {
    let by = note.handle.as_ref().map(|handle| format!(" by {handle}")).unwrap_or_default();
    let heading = format!("  {}{by}, round {}, {}", note.kind, note.round, ago(note.at));
    output.spans(&[(Tone::Faint, &heading)])?;
    output.quoted(Tone::Plain, note.text.as_deref().unwrap_or_default())?;
    if let Some(evidence) = &note.evidence {
        output.quoted(Tone::Faint, &format!("It had been handed in with: {evidence}"))?;
    }
    enclosures::show(output, None, &note.attachments)
}
