//! `relay messages`: what everyone has written. It moves no receipt.

use std::time::Duration;

use clap::Args;
use relay_core::{
    ErrorCode, EventKind, Matches, MessageId, ReadEvents, ReadMessage, ReadThread, SearchMessages,
};

use super::mail::show_message;
use crate::{
    caller::BlockingCaller,
    context::Context,
    failure::Outcome,
    output::{Output, ago},
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Messages {
    /// Only those that hold every one of these words, each with an excerpt
    #[arg(long, value_name = "WORDS", conflicts_with = "follow")]
    search: Option<String>,
    /// Only the thread that this message is in
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// Only from this session
    #[arg(long, value_name = "SESSION", conflicts_with = "follow")]
    from: Option<String>,
    /// At most this many of the newest [default: 20, or all of a thread]
    #[arg(long)]
    limit: Option<usize>,
    /// Go on printing them as they are sent
    #[arg(long, short)]
    follow: bool,
}

impl Messages {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let caller = context.administrator()?;
        let output = &context.output.until_unread();
        if self.search.is_some() {
            let found = self.newest(&caller)?;
            return output.data(&found, |output| show_matches(output, &found));
        }
        // Read first, so that nothing falls between the history and what follows it.
        let end = caller.call(ReadEvents::new().limit(1))?.last_seq;
        let mut printer = Printer { caller: &caller, output, thread: None, last_seq: 0 };
        match &self.thread {
            Some(id) if self.from.is_none() && self.limit.is_none() => printer.whole_thread(id)?,
            _ => {
                for found in self.newest(&caller)?.messages.iter().rev() {
                    printer.by_id(&found.id)?;
                }
            }
        }
        if !self.follow {
            if printer.last_seq == 0 {
                output.remark("No messages.");
            }
            return Ok(());
        }
        if let Some(id) = self.thread {
            let named = caller.call(ReadMessage::new(id).peek(true))?.message;
            printer.thread = Some(named.thread_id.unwrap_or(named.id));
        }
        printer.follow(end)
    }

    fn newest(&self, caller: &BlockingCaller) -> Outcome<Matches> {
        let limit = self.limit.unwrap_or(20);
        let mut search = SearchMessages::new();
        search.query.clone_from(&self.search);
        search.thread_id = self.thread.as_deref().map(Into::into);
        search.from = self.from.as_deref().map(Into::into);
        let page_of =
            |wanted: usize| search.clone().limit(u32::try_from(wanted).unwrap_or(100).min(100));
        let mut all = caller.call(page_of(limit))?;
        while let Some(cursor) = all.next_cursor
            && all.messages.len() < limit
        {
            let page = caller.call(page_of(limit - all.messages.len()).cursor(cursor))?;
            all.messages.extend(page.messages);
            all.damaged.extend(page.damaged);
            all.next_cursor = page.next_cursor;
        }
        Ok(all)
    }
}

fn show_matches(output: &Output, found: &Matches) -> Outcome {
    for it in &found.messages {
        output.spans(&[
            (Tone::Strong, &it.from),
            (Tone::Plain, &format!("  {}, {}", it.kind, ago(it.sent_at))),
            (Tone::Faint, &format!("  {}", it.id)),
        ])?;
        output.quoted(Tone::Plain, &it.excerpt)?;
    }
    output.damaged(&found.damaged);
    match found.next_cursor {
        Some(_) => output.remark("There may be older ones; raise --limit."),
        None if found.messages.is_empty() => output.remark("No message holds all of those words."),
        None => {}
    }
    Ok(())
}

/// Prints whole messages, oldest first and each once. Under `--json` each is a line.
struct Printer<'a> {
    caller: &'a BlockingCaller,
    output: &'a Output,
    /// The first message of the only thread to print.
    thread: Option<MessageId>,
    last_seq: u64,
}

impl Printer<'_> {
    fn print(&mut self, message: &relay_core::Message) -> Outcome {
        let thread = message.thread_id.as_ref().unwrap_or(&message.id);
        if message.seq <= self.last_seq || self.thread.as_ref().is_some_and(|it| it != thread) {
            return Ok(());
        }
        self.last_seq = message.seq;
        self.output.data(message, |output| show_message(output, message))
    }

    fn by_id(&mut self, id: &MessageId) -> Outcome {
        match self.caller.call(ReadMessage::new(id).peek(true)) {
            // It was pruned in the meantime, or is not this caller's to read.
            Err(error) if error.code() == ErrorCode::NotFound => Ok(()),
            read => self.print(&read?.message),
        }
    }

    fn whole_thread(&mut self, id: &str) -> Outcome {
        let mut read = ReadThread::new(id);
        loop {
            let page = self.caller.call(read.clone())?;
            self.output.damaged(&page.damaged);
            for message in &page.messages {
                if message.truncated {
                    self.by_id(&message.id)?;
                } else {
                    self.print(message)?;
                }
            }
            read.cursor = page.next_cursor;
            if read.cursor.is_none() {
                return Ok(());
            }
        }
    }

    fn follow(&mut self, mut cursor: u64) -> Outcome {
        loop {
            let read = ReadEvents::new().after(cursor);
            let page = self.caller.wait_for_events(read, Duration::from_secs(60))?;
            for event in &page.events {
                if let EventKind::MessageSent { message_id, .. } = &event.kind {
                    self.by_id(message_id)?;
                }
            }
            cursor = page.next_cursor;
        }
    }
}
