//! `relay questions` and `answer`.

use clap::{ArgGroup, Args};
use relay_core::{
    AnswerUserQuestion, ApprovalState, DismissUserQuestion, ListApprovals, ListUserQuestions,
    Urgency, UserQuestion, UserQuestionState,
};
use serde_json::json;

use super::approvals;
use crate::{
    context::Context,
    failure::Outcome,
    names::Names,
    output::{Output, ago},
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Questions {
    /// Also those that were settled in the last day
    #[arg(long, short)]
    all: bool,
}

impl Questions {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let caller = context.administrator()?;
        let mut questions = caller.call(ListUserQuestions::new())?.questions;
        questions.retain(|question| self.all || question.state == UserQuestionState::Pending);
        let mut approvals = caller.call(ListApprovals::new())?.approvals;
        approvals.retain(|approval| self.all || approval.state == ApprovalState::Pending);

        context.output.data(&json!({"questions": questions, "approvals": approvals}), |output| {
            let mut names = Names::new(&caller);
            for question in questions.iter() {
                show(output, &mut names, question)?;
            }
            approvals::show(output, &caller, &approvals)?;
            output.remark(match questions.len() + approvals.len() {
                0 => "Nothing is waiting for you.",
                _ => "Settle them with `relay answer`, `relay approve` and `relay deny`.",
            });
            Ok(())
        })
    }
}

fn show(output: &Output, names: &mut Names<'_>, question: &UserQuestion) -> Outcome {
    let behalf = if question.session_id == question.asker_id {
        String::new()
    } else {
        format!(" for {}", names.of(&question.session_id))
    };
    let state = match (question.state, question.urgency) {
        (UserQuestionState::Pending, Urgency::Now) => ", urgent".to_owned(),
        (UserQuestionState::Pending, _) => String::new(),
        (state, _) => format!(", {state}"),
    };
    output.spans(&[
        (Tone::Strong, &names.of(&question.asker_id)),
        (Tone::Plain, &format!("  asks{behalf}, {}", ago(question.asked_at))),
        (Tone::Warning, &state),
        (Tone::Faint, &format!("  {}", question.id)),
    ])?;
    output.quoted(Tone::Strong, &question.question)?;
    if let Some(detail) = &question.detail {
        output.quoted(Tone::Plain, detail)?;
    }
    // The numbers stand outside the bar, so that no text can renumber an option.
    for (number, option) in (1..).zip(&question.options) {
        output.line(format!(
            "  {number}. {}",
            option.split_whitespace().collect::<Vec<_>>().join(" ")
        ))?;
    }
    let notes = [
        ("Recommends", &question.recommendation),
        ("Picked", &question.option),
        ("Answer", &question.answer),
    ];
    for (label, text) in notes {
        if let Some(text) = &text {
            output.quoted(Tone::Plain, &format!("{label}: {text}"))?;
        }
    }
    output.line("")
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("what").args(["text", "option", "dismiss"]).multiple(true).required(true))]
pub(crate) struct Answer {
    /// The question, by the id that `relay questions` shows
    id: String,
    /// Your own words
    text: Vec<String>,
    /// One of its options, by number or by text
    #[arg(long, short)]
    option: Option<String>,
    /// Decline to answer
    #[arg(long, conflicts_with_all = ["text", "option"])]
    dismiss: bool,
}

impl Answer {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let settled = if self.dismiss {
            context.decide(DismissUserQuestion::new(self.id))?
        } else {
            let mut answer = AnswerUserQuestion::new(self.id).text(self.text.join(" "));
            answer.option = self.option;
            context.decide(answer)?
        };
        context
            .output
            .data(&settled, |output| output.line(format!("{} {}", settled.id, settled.state)))
    }
}
