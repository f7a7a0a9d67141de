//! `relay log`.

use std::time::Duration;

use clap::Args;
use relay_core::{Event, ReadEvents, Timestamp};
use serde_json::{Value, json};

use crate::{context::Context, failure::Outcome, names::Names, output::Output, terminal::Tone};

const PAGE: u32 = 1_000;
const WAIT: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_secs(1);

#[derive(Debug, Args)]
pub(crate) struct Log {
    /// Keep running, and print events as they happen
    #[arg(long, short)]
    follow: bool,
    /// Start this many events before the end
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 50)]
    last: u64,
    /// Start after the event with this number, or at the beginning with 0
    #[arg(long, value_name = "SEQ", conflicts_with = "last")]
    after: Option<u64>,
}

impl Log {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let caller = context.administrator()?;
        let output = &context.output.until_unread();
        let end = caller.call(ReadEvents::new().limit(1))?.last_seq;
        let mut cursor = self.after.unwrap_or(end.saturating_sub(self.last));
        if end == 0 {
            output
                .remark("No events yet. The log starts with a second session or a first message.");
        }
        let mut names = Names::new(&caller);
        let mut failing = false;
        while self.follow || cursor < end {
            let page =
                match caller.wait_for_events(ReadEvents::new().after(cursor).limit(PAGE), WAIT) {
                    Err(error) if self.follow && error.is_retryable() => {
                        if !std::mem::replace(&mut failing, true) {
                            output.remark(format!("Trying again: {error}"));
                        }
                        std::thread::sleep(RETRY);
                        continue;
                    }
                    page => page?,
                };
            if page.pruned {
                output.remark("Earlier events have been pruned.");
            }
            output.damaged(&page.damaged);
            for event in &page.events {
                output.data(event, |output| show(output, &mut names, event))?;
            }
            if !self.follow && page.next_cursor <= cursor {
                break;
            }
            cursor = page.next_cursor;
            failing = false;
        }
        Ok(())
    }
}

/// Goes by the event's JSON, so that a new kind of event needs nothing here.
fn show(output: &Output, names: &mut Names<'_>, event: &Event) -> Outcome {
    let fields = json!(event.kind);
    let mut details = String::new();
    for (name, value) in fields.as_object().into_iter().flatten() {
        if name != "type" && !value.is_null() && *value != json!([]) {
            details += &format!(" {}={}", name.trim_end_matches("_id"), word(names, value));
        }
    }
    let second = Timestamp::from_millis(event.at.millis() / 1_000 * 1_000);
    output.spans(&[
        (Tone::Faint, &format!("{:>5} {second} ", event.seq)),
        (Tone::Strong, &format!("{:<22}", fields["type"].as_str().unwrap_or_default())),
        (Tone::Plain, &details),
    ])
}

fn word(names: &mut Names<'_>, value: &Value) -> String {
    match value {
        Value::Array(items) => {
            items.iter().map(|item| word(names, item)).collect::<Vec<_>>().join(",")
        }
        Value::String(text) if text.contains(char::is_whitespace) => value.to_string(),
        Value::String(text) => names.in_place_of(text),
        _ => value.to_string(),
    }
}
