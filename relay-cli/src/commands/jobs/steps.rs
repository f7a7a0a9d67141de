//! What a worker says of its job, from a shell.

use clap::Args;
use relay_core::{AddJob, ErrorCode, JobStep, ReadJob, Spend, StepJob, TakeJob};

use super::{
    showing,
    taking::{self, Worker},
};
use crate::{
    caller::BlockingCaller,
    commands::enclosures::Enclosures,
    context::Context,
    failure::{Failure, Outcome},
    names::Names,
    retry::Retry,
    spans,
};

const SNOOZE_SECONDS: u32 = 15 * 60;

#[derive(Debug, Args)]
pub(super) struct Step {
    /// Jobs by id or key, if not the one in hand, and then the step's own words
    words: Vec<String>,
    /// A note for whoever has the job next
    #[arg(long, short)]
    note: Option<String>,
    /// The attempt that your take began [default: your latest]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    attempt: u64,
    /// For block: an answer to choose from; repeat it for several
    #[arg(long = "option", value_name = "ANSWER")]
    options: Vec<String>,
    /// Take the next job in the same commit
    #[arg(long)]
    next: bool,
    /// Tokens read since the last step
    #[arg(long, value_name = "TOKENS", default_value_t = 0)]
    tokens_in: u64,
    /// Tokens written since the last step
    #[arg(long, value_name = "TOKENS", default_value_t = 0)]
    tokens_out: u64,
    /// Money spent since the last step
    #[arg(long, default_value_t = 0.0)]
    cost: f64,
    #[command(flatten)]
    enclosures: Enclosures,
    #[command(flatten)]
    worker: Worker,
    #[command(flatten)]
    retry: Retry,
}

/// How many of the first words name jobs. One that is shaped like an id must.
fn count_names(caller: &BlockingCaller, words: &[String]) -> Outcome<usize> {
    for (nth, word) in words.iter().enumerate() {
        if word.contains(char::is_whitespace) {
            return Ok(nth);
        }
        let is_like_an_id = word.starts_with("job_") && word.matches('_').count() == 2;
        match caller.call(ReadJob::new(word.as_str())) {
            Ok(_) => {}
            Err(error) if is_like_an_id => return Err(error.into()),
            Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::Invalid) => {
                return Ok(nth);
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(words.len())
}

/// Puts a step's words where that step has them.
fn say(step: &mut StepJob, words: &[String]) -> Outcome {
    let text = Some(words.join(" ")).filter(|text| !text.is_empty());
    match (step.step, text) {
        (JobStep::Snooze, None) => step.seconds = Some(SNOOZE_SECONDS),
        (JobStep::Snooze, Some(when)) => {
            let until = spans::moment(&when)
                .map_err(|problem| Failure::invalid(format!("snooze {problem}")));
            step.until = Some(until?);
        }
        (JobStep::Split, _) => step.parts = words.iter().map(AddJob::new).collect(),
        (JobStep::Submit, text) => step.evidence = text,
        (JobStep::Block, text) => step.question = text,
        (_, Some(_)) if step.note.is_some() => return Err(Failure::invalid("give the note once")),
        (_, text) => step.note = text.or(step.note.take()),
    }
    Ok(())
}

impl Step {
    pub(super) fn run(self, context: &Context, kind: JobStep) -> Outcome {
        let caller = self.worker.caller(context)?;
        let (names, words) = self.words.split_at(count_names(&caller, &self.words)?);
        let mut step = StepJob::new("", self.attempt, kind).options(self.options);
        step.note = self.note;
        say(&mut step, words)?;
        step.attachments = self.enclosures.attachments(context)?;
        step.data = self.enclosures.data;
        step.usage = Some(Spend::new(self.tokens_in, self.tokens_out, self.cost));
        step.next = self.next.then(TakeJob::new);
        for nth in 0..names.len().max(1) {
            step.job_id = names.get(nth).map_or("", String::as_str).into();
            let reply =
                self.retry.call_as(&caller, nth, |request| step.clone().request_id(request))?;
            showing::changed(&context.output, &reply, names.len())?;
            if let Some(next) = &reply.next
                && context.output.is_text()
            {
                taking::show(&context.output, &mut Names::new(&caller), next)?;
            }
            // It was spent once.
            step.usage = None;
        }
        Ok(())
    }
}
