//! Going back through the messages, by whichever indexes hold all that is wanted.

use relay_protocol::{
    BrowseMessages, MessageEntries, MessageEntry, MessageId, MessageKind, Role, SessionId,
};

use super::{pages, pages::MessageList, search};
use crate::{
    Result,
    features::{
        mail::{
            SeqRange,
            records::{MessageRecord, ReceiptRecord},
        },
        sessions,
        sessions::records::{SessionRecord, Shelf},
    },
    frame::{Actor, Input, OrSkip, Rule, Tx},
    limits::LABEL_CHARS,
    port::{Access, Direction, Read},
    query::Query,
    view::Record,
};

/// With more sessions than this, a member's mail is found by going through everyone's.
const MOST_SESSIONS: usize = 64;

enum Indexes {
    Everything,
    /// The thread that this message heads.
    Thread(MessageId),
    /// What these sessions sent or were sent.
    Sessions(Vec<SessionId>),
    /// The same, and the room's.
    SessionsAndRoom(Vec<SessionId>),
}

/// Where everything that the caller may read is.
async fn readable(tx: &mut Tx<'_>, actor: &Actor) -> Result<Indexes> {
    if actor.administers(Role::Admin) {
        return Ok(Indexes::Everything);
    }
    let mut sessions: Vec<_> = actor.session_id().cloned().into_iter().collect();
    if actor.verified
        && let Some(member) = actor.member.as_ref()
    {
        let open = SessionRecord::by(SessionRecord::BY_MEMBER, member, MOST_SESSIONS);
        let closed = Shelf::Closed(member).name();
        let closed = SessionRecord::by(SessionRecord::BY_ACTIVITY, closed, MOST_SESSIONS);
        for scan in [open, closed] {
            sessions.extend(tx.scan(scan).await?.records.into_iter().map(|session| session.id));
        }
    }
    Ok(if sessions.len() > MOST_SESSIONS {
        Indexes::Everything
    } else {
        Indexes::SessionsAndRoom(sessions)
    })
}

impl Indexes {
    /// Up to `size` from each index, before `cursor`.
    async fn stretch(&self, tx: &mut Tx<'_>, cursor: u64, size: usize) -> Result<SeqRange> {
        let mut range = SeqRange::new(cursor, Direction::Descending);
        let by = |index, value: &str| MessageRecord::by(index, value, size);
        let mut received = Vec::new();
        let mut sent = Vec::new();
        match self {
            Self::Everything => sent.push(MessageRecord::under((), size)),
            Self::Thread(first) => {
                let first = MessageRecord::seq_of(first).unwrap_or(0);
                sent.push(MessageRecord::by(MessageRecord::BY_THREAD, first, size));
                range.add(first);
            }
            Self::Sessions(sessions) | Self::SessionsAndRoom(sessions) => {
                received.extend(sessions.iter().map(|id| ReceiptRecord::under(id, size)));
                sent.extend(sessions.iter().map(|id| by(MessageRecord::BY_ORIGIN, id.as_str())));
            }
        }
        match self {
            Self::Sessions(sessions) => {
                sent.extend(
                    sessions.iter().map(|id| by(MessageRecord::BY_ROOM_SENDER, id.as_str())),
                );
            }
            Self::SessionsAndRoom(_) => {
                sent.push(by(MessageRecord::BY_ORIGIN, MessageRecord::ROOM));
            }
            _ => {}
        }
        let mut reads: Vec<_> = sent.iter().map(|scan| range.bound(scan.clone()).into()).collect();
        reads.extend(received.iter().map(|scan| Read::from(range.bound(scan.clone()))));
        tx.prefetch(reads).await?;
        for scan in sent {
            range.include(tx, scan, |message| message.seq).await?;
        }
        for scan in received {
            range.include(tx, scan, |receipt| receipt.seq).await?;
        }
        Ok(range)
    }
}

struct Filter {
    query: Query,
    session: Option<SessionId>,
    thread: Option<MessageId>,
    kind: Option<MessageKind>,
}

impl Filter {
    fn passes(&self, message: &MessageRecord) -> bool {
        let thread = message.thread.as_ref().unwrap_or(&message.id);
        let subject = message.subject.as_deref().unwrap_or_default();
        self.kind.is_none_or(|kind| kind == message.kind)
            && self.thread.as_ref().is_none_or(|wanted| wanted == thread)
            && self.query.matches(&format!("{subject}\n{}", message.text))
    }

    /// Judged by what the caller is shown, or the filter would tell who else a message went to.
    fn takes_part(&self, entry: &MessageEntry) -> bool {
        self.session.as_ref().is_none_or(|id| {
            entry.message.from_session_id.as_ref() == Some(id)
                || entry.receipts.iter().any(|receipt| receipt.session_id == *id)
        })
    }
}

impl Rule for BrowseMessages {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("query", &mut self.query, LABEL_CHARS)?;
        input.ids("session", &self.session)?;
        input.ids("thread_id", &self.thread_id)?;
        pages::admit_limit(input, self.limit)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<MessageEntries> {
        let query = Query::new(self.query.as_deref().unwrap_or_default());
        let mut filter = Filter { query, session: None, thread: None, kind: self.kind };
        if let Some(name) = &self.session {
            filter.session = Some(sessions::find(tx, actor, name).await?.id);
        }
        if let Some(id) = &self.thread_id {
            filter.thread = Some(search::first_of_thread(tx, actor, id).await?);
        }
        let is_overseen = !sessions::own_or_overseen(tx, actor, filter.session.iter().collect())
            .await?
            .is_empty();
        let indexes = match (&filter.thread, &filter.session) {
            (Some(first), _) => Indexes::Thread(first.clone()),
            (None, Some(session)) if is_overseen || actor.is_host() => {
                Indexes::Sessions(vec![session.clone()])
            }
            _ => readable(tx, actor).await?,
        };

        let mut list = MessageList::new(self.limit);
        let mut cursor = self.cursor.unwrap_or(u64::MAX);
        let mut size = pages::page_size(self.limit) + 1;
        let mut examined = 0;
        while examined < tx.limits.scan.max(1) {
            let range = indexes.stretch(tx, cursor, size).await?;
            let (seqs, edge) = range.ordered();
            examined += range.len().max(size);
            for chunk in seqs.chunks(size) {
                tx.prefetch(chunk.iter().map(|&seq| MessageRecord::at(seq)).collect::<Vec<_>>())
                    .await?;
                for &seq in chunk {
                    if list.is_full() {
                        return Ok(list.finish(Some(seq + 1)));
                    }
                    consider(tx, actor, &filter, seq, &mut list).await.or_skip()?;
                }
            }
            let Some(edge) = edge else { return Ok(list.finish(None)) };
            cursor = edge;
            size = 101;
        }
        Ok(list.finish(Some(cursor)))
    }
}

async fn consider(
    tx: &mut Tx<'_>,
    actor: &Actor,
    filter: &Filter,
    seq: u64,
    list: &mut MessageList,
) -> Result<()> {
    let Some(message) = tx.get(seq).await?.filter(|message| filter.passes(message)) else {
        return Ok(());
    };
    list.add(tx, actor, message, |entry| filter.takes_part(entry)).await
}
