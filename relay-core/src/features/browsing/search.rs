//! Searching the history, and reading a thread. Neither moves a receipt.

use relay_protocol::{
    Match, Matches, Message, MessageId, ReadThread, SearchMessages, SessionId, ThreadPage, make,
};

use crate::{
    Result,
    features::{
        mail,
        mail::{Visibility, records::MessageRecord},
        sessions,
    },
    frame::{Actor, Input, OrSkip, Rule, Tx},
    limits::SEARCH_PAGE,
    limits::{LABEL_CHARS, MAX_LISTING_PAGE},
    port::Access,
    query::Query,
    text::json_bytes,
    view::{Record, Scan},
};

/// How many messages are loaded at a time.
const STRETCH: usize = 100;

/// The first message of the thread that `id` is in.
pub(crate) async fn first_of_thread(
    tx: &mut Tx<'_>,
    actor: &Actor,
    id: &MessageId,
) -> Result<MessageId> {
    match mail::by_id(tx, id).await? {
        Some(named) if mail::visibility(tx, actor, &named).await?.is_some() => {
            Ok(named.thread.unwrap_or(named.id))
        }
        // One that is pruned, or was not sent to the caller, may still head what it can read.
        _ if MessageRecord::seq_of(id).is_some() => Ok(id.clone()),
        _ => Err(mail::not_found(id)),
    }
}

fn replies_to(first: &MessageId) -> Scan<MessageRecord> {
    MessageRecord::by(MessageRecord::BY_THREAD, MessageRecord::seq_of(first).unwrap_or(0), STRETCH)
}

/// A search under way.
struct Search<'a> {
    command: &'a SearchMessages,
    query: Query,
    from: Option<SessionId>,
    thread: Option<MessageId>,
    found: Vec<Match>,
    bytes: usize,
}

impl Search<'_> {
    fn as_match(&self, message: &MessageRecord) -> Option<Match> {
        let thread = message.thread.as_ref().unwrap_or(&message.id);
        let passes = self.command.kind.is_none_or(|kind| kind == message.kind)
            && self.from.as_ref().is_none_or(|from| message.sender() == Some(from))
            && self.thread.as_ref().is_none_or(|wanted| wanted == thread);
        let from = mail::sender_name(message);
        let names = message.attachments.iter().map(|attachment| attachment.name.as_str());
        let names: Vec<_> = names.chain([from.as_str()]).collect();
        let excerpt = match &message.subject {
            _ if !passes => None,
            Some(subject) => self.query.excerpt(&format!("{subject}: {}", message.text), &names),
            None => self.query.excerpt(&message.text, &names),
        }?;
        Some(make!(Match {
            id: message.id.clone(),
            seq: message.seq,
            kind: message.kind,
            from_session_id: message.sender().cloned(),
            from,
            sent_at: message.sent_at,
            thread_id: message.thread.clone(),
            excerpt,
        }))
    }

    /// Adds a message if it matches, or returns false if the page has no room for it.
    async fn consider(
        &mut self,
        tx: &mut Tx<'_>,
        actor: &Actor,
        message: &MessageRecord,
    ) -> Result<bool> {
        let Some(found) = self.as_match(message) else { return Ok(true) };
        if mail::visibility(tx, actor, message).await.or_skip()?.is_none() {
            return Ok(true);
        }
        self.bytes += json_bytes(&found) + 1;
        let is_full = self.found.len() >= self.command.limit.unwrap_or(SEARCH_PAGE) as usize
            || self.bytes > tx.limits.inbox_bytes && !self.found.is_empty();
        if !is_full {
            self.found.push(found);
        }
        Ok(!is_full)
    }

    /// Goes back through a bounded stretch of the history, and returns where to go on from.
    async fn run(&mut self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Option<u64>> {
        let mut cursor = self.command.cursor.unwrap_or(u64::MAX);
        for _ in 0..tx.limits.scan.div_ceil(STRETCH).max(1) {
            let scan = match &self.thread {
                Some(first) => replies_to(first),
                None => MessageRecord::under((), STRETCH),
            };
            let mut page = tx.scan(scan.descending().after(cursor)).await?;
            let edge = page.next_number();
            if let (Some(first), None) = (&self.thread, edge) {
                let first = mail::by_id(tx, first).await?;
                page.records.extend(first.filter(|first| first.seq < cursor));
            }
            for message in &page.records {
                if !self.consider(tx, actor, message).await? {
                    return Ok(self.found.last().map(|last| last.seq));
                }
            }
            let Some(edge) = edge else { return Ok(None) };
            cursor = edge;
        }
        Ok(Some(cursor))
    }
}

impl Rule for SearchMessages {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("query", &mut self.query, LABEL_CHARS)?;
        input.ids("from", &self.from)?;
        input.ids("thread_id", &self.thread_id)?;
        input.range("limit", self.limit, 1..=MAX_LISTING_PAGE)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Matches> {
        let mut search = Search {
            command: self,
            query: Query::new(self.query.as_deref().unwrap_or_default()),
            from: None,
            thread: None,
            found: Vec::new(),
            bytes: mail::ENVELOPE_BYTES,
        };
        if let Some(name) = &self.from {
            search.from = Some(sessions::find(tx, actor, name).await?.id);
        }
        if let Some(id) = &self.thread_id {
            search.thread = Some(first_of_thread(tx, actor, id).await?);
        }
        let next_cursor = search.run(tx, actor).await?;
        Ok(make!(Matches { messages: search.found, next_cursor }))
    }
}

impl Rule for ReadThread {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("thread_id", &self.thread_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<ThreadPage> {
        let first = first_of_thread(tx, actor, &self.thread_id).await?;
        let cursor = self.cursor.unwrap_or(0);
        let page = tx.scan(replies_to(&first).after(cursor)).await?;
        let mut next_cursor = page.next_number();
        let head = mail::by_id(tx, &first).await?.filter(|head| head.seq > cursor);
        let replies =
            page.records.into_iter().filter(|reply| reply.thread.as_ref() == Some(&first));

        let mut shown: Vec<Message> = Vec::new();
        let mut bytes = mail::ENVELOPE_BYTES;
        for message in head.into_iter().chain(replies) {
            let to = match mail::visibility(tx, actor, &message).await.or_skip()? {
                Some(Visibility::Whole) => message.to.clone(),
                Some(Visibility::As(own)) => own,
                None => continue,
            };
            let mut message = mail::message_view(tx, message, to).await?;
            mail::fit(&mut message, tx.limits.inbox_bytes.saturating_sub(mail::ENVELOPE_BYTES));
            bytes += json_bytes(&message) + 1;
            if bytes > tx.limits.inbox_bytes
                && let Some(last) = shown.last()
            {
                next_cursor = Some(last.seq);
                break;
            }
            shown.push(message);
        }
        if shown.is_empty() && self.cursor.is_none() && next_cursor.is_none() {
            return Err(mail::not_found(&self.thread_id));
        }
        Ok(make!(ThreadPage { messages: shown, next_cursor }))
    }
}
