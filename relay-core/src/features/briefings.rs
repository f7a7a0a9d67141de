//! The briefing: what an agent should know of its team, in little space.

use relay_protocol::{Brief, Briefing, Job, TaskBrief, make};

use crate::{
    Result,
    features::{
        claims::records::ClaimRecord,
        jobs,
        jobs::records::JobRecord,
        mail, sessions,
        sessions::{Viewpoint, records::SessionRecord},
        tasks, user_questions,
    },
    frame::{Actor, Feature, Rule, Tx},
    port::Access,
    render,
    text::{first_bytes, one_line},
    view::Record,
};

pub(super) static FEATURE: Feature = Feature::EMPTY;

const BYTES: usize = 1_500;
const SECTIONS: usize = 8;
/// The most that is shown of any one text.
const TEXT_BYTES: usize = 90;

struct Section {
    heading: &'static str,
    /// The tool that lists what does not fit.
    tool: &'static str,
    lines: Vec<String>,
}

fn excerpt(text: &str) -> String {
    render::quote(first_bytes(&one_line(text, TEXT_BYTES), TEXT_BYTES))
}

impl Rule for Brief {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Briefing> {
        let own = actor.session(tx).await?;
        let mut peers = sessions::live(tx).await?.sessions;
        peers.retain(|peer| peer.id != own.id && sessions::is_present(tx, peer));
        let peers = Viewpoint::of(tx, actor).await?.filter(tx, peers).await?;
        let sections = [
            Section {
                heading: "Also here",
                tool: "relay_discover",
                lines: peers.iter().map(peer).collect(),
            },
            Section {
                heading: "Claims",
                tool: "relay_claim",
                lines: claim_lines(tx, &own, &peers).await?,
            },
            Section {
                heading: "Your jobs (end each with relay_job: submit, fail, release, block, split or snooze)",
                tool: "relay_job",
                lines: job_lines(tx, &own).await?,
            },
            Section {
                heading: "Jobs that are ready",
                tool: "relay_job",
                lines: ready_lines(tx, actor).await?,
            },
            Section { heading: "Paused", tool: "relay_job", lines: pause_lines(tx).await? },
            Section {
                heading: "Waiting for your review",
                tool: "relay_job",
                lines: review_lines(tx, &own).await?,
            },
            Section {
                heading: "Your tasks",
                tool: "relay_coordinate",
                lines: task_lines(tx, &own).await?,
            },
            Section {
                heading: "Your open questions",
                tool: "relay_send",
                lines: question_lines(tx, &own).await?,
            },
        ];
        Ok(make!(Briefing { text: compose(&own, &sections) }))
    }
}

fn peer(session: &SessionRecord) -> String {
    let state = match session.is_working() {
        _ if session.needs_input() => "waiting for a person",
        true => "working",
        false => "idle",
    };
    let intent = session.intent.as_ref().map(|intent| intent.summary.as_str());
    match intent.unwrap_or(&session.focus) {
        "" => format!("{}, {state}", session.handle),
        work => format!("{}, {state}: {}", session.handle, excerpt(work)),
    }
}

async fn claim_lines(
    tx: &mut Tx<'_>,
    own: &SessionRecord,
    peers: &[SessionRecord],
) -> Result<Vec<String>> {
    let mut claims = tx.scan(ClaimRecord::under((), tx.limits.claims)).await?.records;
    claims.sort_by_key(|claim| (claim.session == own.id, !claim.guarded));
    let line = |claim: &ClaimRecord| {
        let holder = match peers.iter().find(|peer| peer.id == claim.session) {
            Some(peer) => peer.handle.as_str(),
            None if claim.session == own.id => "you",
            None => return None,
        };
        let guarded = if claim.guarded { ", guarded" } else { "" };
        Some(format!("{} by {holder}{guarded}", excerpt(&claim.resource)))
    };
    Ok(claims.iter().filter_map(line).collect())
}

async fn job_lines(tx: &mut Tx<'_>, own: &SessionRecord) -> Result<Vec<String>> {
    let line =
        |job: &Job| format!("{}, attempt {}: {}", job.name(), job.attempt, excerpt(&job.title));
    Ok(jobs::briefs(tx, own).await?.iter().map(line).collect())
}

async fn ready_lines(tx: &mut Tx<'_>, actor: &Actor) -> Result<Vec<String>> {
    const NAMED: usize = 3;
    let ready = jobs::ready_for(tx, actor).await?;
    let line = |job: &JobRecord| format!("{}: {}", job.name(), excerpt(&job.title));
    let mut lines: Vec<_> = ready.iter().take(NAMED).map(line).collect();
    if ready.len() > NAMED {
        lines.push("and more; see relay_job".to_owned());
    }
    Ok(lines)
}

async fn pause_lines(tx: &mut Tx<'_>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    if let Some(pause) = &crate::features::settings::current(tx).await?.pause {
        let reason = pause.reason.as_deref().map(|reason| format!(": {}", excerpt(reason)));
        lines.push(format!("All wakes and deliveries of mail{}", reason.unwrap_or_default()));
    }
    for (queue, why) in jobs::stopped_queues(tx).await? {
        lines.push(format!("The queue {} is {}", excerpt(&queue), why.as_str().replace('_', " ")));
    }
    Ok(lines)
}

async fn review_lines(tx: &mut Tx<'_>, own: &SessionRecord) -> Result<Vec<String>> {
    let line = |job: &JobRecord| {
        format!("{}, submission {}: {}", job.name(), job.submission, excerpt(&job.title))
    };
    Ok(jobs::reviews_owed(tx, &own.id).await?.iter().map(line).collect())
}

async fn task_lines(tx: &mut Tx<'_>, own: &SessionRecord) -> Result<Vec<String>> {
    let line = |task: &TaskBrief| {
        let TaskBrief { id, status, version, role, .. } = task;
        format!("{id}, {status}, version {version}, as {role}: {}", excerpt(&task.objective))
    };
    Ok(tasks::briefs(tx, &own.id).await?.0.iter().map(line).collect())
}

/// Those that it owes an answer to are repeated with its mail.
async fn question_lines(tx: &mut Tx<'_>, own: &SessionRecord) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for question in user_questions::pending(tx, &own.id).await? {
        lines.push(format!("{}, to a person: {}", question.id, excerpt(&question.question)));
    }
    for question in mail::unanswered(tx, &own.id).await? {
        lines.push(format!("{}: {}", question.id, excerpt(&question.text)));
    }
    Ok(lines)
}

/// The sections take a line each in turn, so that a long one cannot push out a short one.
fn compose(own: &SessionRecord, sections: &[Section; SECTIONS]) -> Option<String> {
    if sections.iter().all(|section| section.lines.is_empty()) {
        return None;
    }
    let mut shown = [0; SECTIONS];
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (nth, section) in sections.iter().enumerate() {
            let mut more = shown;
            more[nth] += 1;
            if more[nth] <= section.lines.len() && write(own, sections, more).len() <= BYTES {
                shown = more;
                has_grown = true;
            }
        }
    }
    Some(write(own, sections, shown))
}

fn write(own: &SessionRecord, sections: &[Section; SECTIONS], shown: [usize; SECTIONS]) -> String {
    let opening = format!("On the relay you are {}. {}", own.handle, render::UNTRUSTED);
    let mut lines = vec!["<relay-briefing>".to_owned(), opening];
    for (section, shown) in sections.iter().zip(shown).filter(|(it, _)| !it.lines.is_empty()) {
        lines.push(format!("{}:", section.heading));
        lines.extend(section.lines[..shown].iter().map(|line| format!("- {line}")));
        let left = section.lines.len() - shown;
        if left > 0 {
            lines.push(format!("- {left} more; see {}", section.tool));
        }
    }
    lines.push("</relay-briefing>".to_owned());
    lines.join("\n")
}
