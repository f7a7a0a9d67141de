//! The person, who writes the plan, changes their mind at night, and comes back in the morning.

use std::time::Duration;

use relay_core::{hooks::Dialect, *};
use relay_sim::{ActorResult, Node};
use serde_json::json;

use super::{Flaw, SEEN, TOLD, WORKSPACE, diary::Diary, terminal::Terminal};

const HOUR: Duration = Duration::from_secs(3_600);

fn person(node: &Node) -> Result<Client> {
    Ok(node.relay().workspace(WORKSPACE)?.person(MemberId::owner()))
}

pub(super) async fn evening(node: &Node) -> ActorResult {
    let job = |key: &str, path: &str| AddJob::new("Change it").key(key).resources([path]);
    let plan = ApplyPlan::new().jobs([
        job("job-cart", "src/cart.rs"),
        job("job-tax", "src/tax.rs").review(true),
        job("job-docs", "docs"),
        job("job-tidy", "src").after(["job-cart", "job-tax"]).review(true),
    ]);
    node.relay().workspace(WORKSPACE)?.call(plan).await?;
    Ok(())
}

/// Cancels the job that no other comes after. It may be done by then, and the call may fail.
pub(super) async fn night(node: &Node, diary: &Diary) -> ActorResult {
    node.sleep(Duration::from_secs(node.random(120))).await;
    let job = "job-docs";
    diary.cancelled.borrow_mut().entry(job.to_owned()).or_default();
    if person(node)?.call(DecideJob::new(job, JobDecision::Cancel)).await.is_ok() {
        diary.cancelled.borrow_mut().insert(job.to_owned(), Some(diary.now()));
    }
    Ok(())
}

/// Starts one sound agent, and deals with what the relay shows and with nothing else.
pub(super) async fn morning(node: &Node, diary: &Diary, flaw: Option<Flaw>) -> ActorResult {
    let person = person(node)?;
    let mut terminal = Terminal::new(node, Dialect::Claude, "morning", None);
    loop {
        node.sleep(HOUR).await;
        let finished = finish_jobs(&mut terminal, diary).await?;
        let mut settled = settle_jobs(&person).await?;
        if flaw != Some(Flaw::QuestionsAreHidden) {
            settled += answer_questions(&person).await?;
        }
        if finished + settled == 0 {
            break;
        }
    }

    for job in person.call(ListJobs::new()).await?.jobs {
        let name = job.name();
        match job.status {
            JobStatus::Done if diary.submitted.borrow().contains(name) => {}
            JobStatus::Cancelled if diary.cancelled.borrow().contains_key(name) => {}
            JobStatus::Done | JobStatus::Cancelled | JobStatus::Taken => {
                diary.breaks(TOLD, format!("{name} is {}, by no one's will", job.status));
            }
            _ => diary.breaks(SEEN, format!("{name} is {}, and nothing shows it", job.status)),
        }
    }
    resume_askers(node, diary).await;
    Ok(())
}

async fn finish_jobs(terminal: &mut Terminal, diary: &Diary) -> Result<usize> {
    let mut finished = 0;
    loop {
        let taken = terminal.tool("relay_job", json!({"operation": "take"})).await?;
        let Some(job) = taken["job_id"].as_str() else { return Ok(finished) };
        diary.submitted.borrow_mut().insert(job.to_owned());
        terminal.tool("relay_job", json!({"operation": "submit", "evidence": "Done"})).await?;
        finished += 1;
    }
}

async fn settle_jobs(person: &Client) -> Result<usize> {
    let mut settled = 0;
    for job in person.call(ReadBacklog::new()).await?.for_a_person {
        let decision = match job.status {
            JobStatus::Submitted => JobDecision::Accept,
            JobStatus::Failed => JobDecision::Retry,
            _ => continue,
        };
        person.call(job.decide(decision)).await?;
        settled += 1;
    }
    Ok(settled)
}

async fn answer_questions(person: &Client) -> Result<usize> {
    let mut pending = person.call(ListUserQuestions::new()).await?.questions;
    pending.retain(|question| question.state == UserQuestionState::Pending);
    for question in &pending {
        person
            .call(AnswerUserQuestion::new(&question.id).text(answer_to(&question.question)))
            .await?;
    }
    Ok(pending.len())
}

fn answer_to(question: &str) -> String {
    format!("{question} Yes, it is")
}

/// Each conversation that asked its user something is resumed, and must then read the answer.
async fn resume_askers(node: &Node, diary: &Diary) {
    let mut questions = diary.questions.take();
    while let Some((_, asker)) = questions.first_key_value() {
        let asker = asker.clone();
        let mut terminal = Terminal::new(node, asker.0, &asker.1, None);
        terminal.start("resume").await;
        // A hook shows only a few messages at a time.
        for _ in 0..3 {
            terminal.prompt().await;
            terminal.stop().await;
        }
        let read = terminal.unread.concat();
        for (question, _) in questions.extract_if(.., |_, by| *by == asker) {
            if !read.contains(&answer_to(&question)) {
                diary.breaks(SEEN, format!("{} has no answer to {question:?}", asker.1));
            }
        }
    }
}
