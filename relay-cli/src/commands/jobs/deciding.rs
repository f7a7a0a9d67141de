//! What whoever is in charge decides about jobs and queues.

use clap::Args;
use relay_core::{
    Command, ConfigureQueue, DecideJob, ErrorCode, JobDecision, JobReply, ReadBacklog, ReadJob,
};

use super::showing;
use crate::{
    context::{Context, at_terminal},
    failure::{Failure, Outcome},
    retry::Retry,
};

#[derive(Debug, Args)]
pub(super) struct Decide {
    /// By id or key. A last argument of several words, in quotes, is the note
    #[arg(value_name = "JOB", required = true)]
    words: Vec<String>,
    /// Why
    #[arg(long, short)]
    note: Option<String>,
    /// The submission that you read. It is needed if the work has been handed in again since
    #[arg(long, value_name = "NUMBER")]
    submission: Option<u64>,
    #[command(flatten)]
    retry: Retry,
}

impl Decide {
    pub(super) fn run(mut self, context: &Context, decision: JobDecision) -> Outcome {
        // No id or key has a space in it.
        if self.note.is_none() && self.words.len() > 1 {
            self.note = self.words.pop_if(|last| last.trim().contains(char::is_whitespace));
        }
        for_each(context, &self.words, &self.retry, |name, request| {
            let mut decide = DecideJob::new(name, decision).request_id(request);
            decide.note.clone_from(&self.note);
            decide.submission = self.submission;
            decide
        })
    }
}

/// Changes each job in turn, once all of them are known to exist.
pub(super) fn for_each<C: Command<Reply = JobReply>>(
    context: &Context,
    names: &[String],
    retry: &Retry,
    command: impl Fn(&str, &str) -> C,
) -> Outcome {
    let caller = context.caller()?;
    for name in names.iter().skip(1) {
        let is_known = caller.call(ReadJob::new(name.as_str()));
        if is_known.as_ref().is_err_and(|error| error.code() == ErrorCode::NotFound) {
            context.output.remark("Nothing was changed. Give a note with --note.");
        }
        is_known?;
    }
    for (nth, name) in names.iter().enumerate() {
        let changed = retry.call_as(&caller, nth, |request| command(name, request));
        if let Err(Failure::Relay(error)) = &changed
            && error.code() == ErrorCode::Forbidden
            && context.server().is_none()
            && !at_terminal()
        {
            context.output.remark("To decide as a person, run this at a terminal.");
        }
        showing::changed(&context.output, &changed?, names.len())?;
    }
    Ok(())
}

#[derive(Debug, Args)]
pub(super) struct Queue {
    /// The queue to change [default: default]
    name: Option<String>,
    /// Give out no more of its jobs. Work in hand goes on
    #[arg(long, conflicts_with = "resume")]
    pause: bool,
    /// Lift a pause
    #[arg(long)]
    resume: bool,
    /// The most of its jobs that are taken at once, or 0 for no limit
    #[arg(long, value_name = "JOBS")]
    limit: Option<u32>,
    /// The cost at which takes stop, or 0 for none
    #[arg(long, value_name = "COST")]
    budget: Option<f64>,
    /// The tokens at which takes stop, or 0 for none
    #[arg(long, value_name = "TOKENS")]
    token_budget: Option<u64>,
}

impl Queue {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let caller = context.administrator()?;
        let unchanged =
            ConfigureQueue::new(self.name.as_deref().unwrap_or(relay_core::DEFAULT_QUEUE));
        let mut change = unchanged.clone();
        change.paused = (self.pause || self.resume).then_some(self.pause);
        change.max_taken = self.limit;
        change.budget = self.budget;
        change.token_budget = self.token_budget;
        if change != unchanged {
            let queue = caller.call(change)?;
            let shown = std::slice::from_ref(&queue);
            return context.output.data(&queue, |output| showing::queues(output, shown));
        }
        let mut queues = caller.call(ReadBacklog::new())?.queues;
        if let Some(name) = &self.name {
            queues.retain(|queue| queue.name == name.trim().to_lowercase());
        }
        context
            .output
            .data(&serde_json::json!({"queues": queues}), |output| showing::queues(output, &queues))
    }
}
