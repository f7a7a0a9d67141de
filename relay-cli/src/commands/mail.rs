//! `relay send`, `reply`, `inbox` and `ack`.

use std::{
    io::{self, Read},
    time::Duration,
};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use relay_core::{
    Acknowledge, Answer, Check, Message, MessageKind, Phase, Post, Reach, ReadMessage, Sent,
    Standing,
};

use super::enclosures::{self, Enclosures};
use crate::{
    context::Context,
    failure::{Failure, Outcome},
    input::without_bom,
    names::Names,
    output::{Output, ago},
    retry::Retry,
    table::Table,
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Send {
    /// The text, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
    /// A session's handle or id; repeat it for several [default: the room]
    #[arg(long, short, value_name = "SESSION", value_delimiter = ',')]
    to: Vec<String>,
    /// A note waits for the agent's next turn. The others wake it, if they are addressed
    #[arg(long, short, default_value = "note", ignore_case = true, value_parser = kinds())]
    kind: MessageKind,
    /// One line on what it is about
    #[arg(long, short)]
    subject: Option<String>,
    /// A file, commit or page that it refers to
    #[arg(long = "artifact", value_name = "REFERENCE")]
    artifacts: Vec<String>,
    /// An earlier decision that this one replaces
    #[arg(long, value_name = "ID")]
    supersedes: Vec<String>,
    /// How long it stays pending
    #[arg(long, value_name = "SECONDS")]
    ttl: Option<u32>,
    /// Fail, and queue nothing, if a recipient is not there
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    enclosures: Enclosures,
    #[command(flatten)]
    retry: Retry,
}

fn kinds() -> impl TypedValueParser<Value = MessageKind> {
    PossibleValuesParser::new(["note", "question", "request", "decision"])
        .try_map(|kind| kind.parse())
}

impl Send {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let mut post = Post::new(self.kind, text(&self.text, context)?).to(self.to);
        post = post.artifacts(self.artifacts).supersedes(self.supersedes).live(self.live);
        post.subject = self.subject;
        post.ttl_seconds = self.ttl;
        post.attachments = self.enclosures.attachments(context)?;
        post.data = self.enclosures.data;
        let sent = self.retry.call(context, |id| post.clone().request_id(id))?;
        show_sent(context, &sent)
    }
}

#[derive(Debug, Args)]
pub(crate) struct Reply {
    /// The question or request, by the id that `relay inbox` shows
    id: String,
    /// The answer, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
    /// Say that more will follow
    #[arg(long)]
    progress: bool,
    /// A file, commit or page that it refers to
    #[arg(long = "artifact", value_name = "REFERENCE")]
    artifacts: Vec<String>,
    #[command(flatten)]
    enclosures: Enclosures,
    #[command(flatten)]
    retry: Retry,
}

impl Reply {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let phase = if self.progress { Phase::Progress } else { Phase::Final };
        let answer = Answer::new(self.id, text(&self.text, context)?);
        let mut answer = answer.phase(phase).artifacts(self.artifacts);
        answer.attachments = self.enclosures.attachments(context)?;
        answer.data = self.enclosures.data;
        let sent = self.retry.call(context, |id| answer.clone().request_id(id))?;
        show_sent(context, &sent)
    }
}

fn text(words: &[String], context: &Context) -> Outcome<String> {
    if words != ["-"] {
        return Ok(words.join(" "));
    }
    let chars = context.config.limits.message_chars;
    let mut bytes = Vec::new();
    let most = (chars as u64).saturating_add(2).saturating_mul(4);
    if io::stdin().take(most).read_to_end(&mut bytes)? as u64 == most {
        let problem = format!("text takes at most {chars} characters; shorten it, or use --attach");
        return Err(Failure::invalid(problem));
    }
    let text = String::from_utf8(bytes).map_err(|_| Failure::invalid("the input is not UTF-8"))?;
    Ok(without_bom(&text).trim_end().to_owned())
}

fn show_sent(context: &Context, sent: &Sent) -> Outcome {
    context.output.data(sent, |output| {
        output.line(&sent.message_id)?;
        let absent = sent.deliveries.iter().filter(|to| to.reach != Reach::Running).count();
        let mut remark = match sent.deliveries.len() {
            0 => "No one is here now. It is in the room's history.".to_owned(),
            1 => "Queued for 1 session.".to_owned(),
            count => format!("Queued for {count} sessions."),
        };
        if absent > 0 {
            remark += &format!(" Not there now: {absent}.");
        }
        if sent.skipped > 0 {
            remark += &format!(" Skipped, as full or out of scope: {}.", sent.skipped);
        }
        if sent.redacted {
            remark += " A secret was removed from the text.";
        }
        output.remark(remark);
        Ok(())
    })
}

#[derive(Debug, Args)]
pub(crate) struct Inbox {
    /// Show this one message, and how far it has got with each recipient
    #[arg(conflicts_with_all = ["after", "wait"])]
    id: Option<String>,
    /// Read the history after this cursor, from 0, instead of what is pending
    #[arg(long, value_name = "CURSOR")]
    after: Option<u64>,
    /// Do not mark anything as read
    #[arg(long)]
    peek: bool,
    /// First wait this long for new mail
    #[arg(long, value_name = "SECONDS")]
    wait: Option<u32>,
}

impl Inbox {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let person = context.caller()?;
        if let Some(id) = self.id {
            let status = person.call(ReadMessage::new(id).peek(self.peek))?;
            return context.output.data(&status, |output| {
                show_message(output, &status.message)?;
                let mut table = Table::new(["TO", "STATE", "SINCE"]);
                let mut names = Names::new(&person);
                for to in &status.receipts {
                    table.row([
                        names.of(&to.session_id).into(),
                        to.state.into(),
                        ago(to.at).into(),
                    ]);
                }
                output.table(&table, "It has no recipients that you may see.")
            });
        }
        if let Some(seconds) = self.wait {
            person.wait(Duration::from_secs(seconds.into()))?;
        }
        let mut check = Check::new().peek(self.peek);
        check.after = self.after;
        let inbox = person.call(check)?.inbox;
        context.output.data(&inbox, |output| {
            for message in &inbox.messages {
                show_message(output, message)?;
            }
            output.damaged(&inbox.damaged);
            match (inbox.has_more, inbox.next_cursor) {
                (true, Some(cursor)) => {
                    output.remark(format!("More: relay inbox --after {cursor}"));
                }
                (true, None) => output.remark(format!("{} more pending.", inbox.omitted)),
                _ if inbox.messages.is_empty() => output.remark("No messages."),
                _ => {}
            }
            Ok(())
        })
    }
}

pub(super) fn show_message(output: &Output, message: &Message) -> Outcome {
    let mut heading = format!("  {}, {}", message.kind, ago(message.sent_at));
    let rivals: Vec<_> = message.conflicts_with.iter().map(ToString::to_string).collect();
    let marks = [
        message.from_person.then(|| "in person".to_owned()),
        message.room.then(|| "to the room".to_owned()),
        message.reply_to.as_ref().map(|question| format!("to {question}")),
        (message.phase == Some(Phase::Progress)).then(|| "more to come".to_owned()),
        (message.standing != Standing::Current).then(|| message.standing.to_string()),
        (!rivals.is_empty()).then(|| format!("in conflict with {}", rivals.join(" and "))),
        message.truncated.then(|| format!("cut (see relay inbox {})", message.id)),
    ];
    for mark in marks.iter().flatten() {
        heading += &format!(", {mark}");
    }
    let id = format!("  {}", message.id);
    output.spans(&[(Tone::Strong, &message.from), (Tone::Plain, &heading), (Tone::Faint, &id)])?;
    if let Some(subject) = &message.subject {
        output.quoted(Tone::Strong, subject)?;
    }
    output.quoted(Tone::Plain, &message.text)?;
    for artifact in &message.artifacts {
        output.quoted(Tone::Faint, artifact)?;
    }
    enclosures::show(output, message.data.as_ref(), &message.attachments)?;
    output.line("")
}

#[derive(Debug, Args)]
pub(crate) struct Ack {
    /// The messages, by the ids that `relay inbox` shows
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

impl Ack {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let done = context.caller()?.call(Acknowledge::new().message_ids(self.ids))?;
        context.output.data(&done, |output| {
            let line = |to: &relay_core::Receipt| format!("{} {}", to.message_id, to.state);
            for line in done.receipts.iter().map(line) {
                output.line(line)?;
            }
            Ok(())
        })
    }
}
