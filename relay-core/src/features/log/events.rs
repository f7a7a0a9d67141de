//! Reading the event log.

use relay_protocol::{
    Event, EventKind, EventPage, ReadEvents, Role,
    internal::{Readers, meaning_of},
    make,
};

use crate::{
    Result,
    features::{approvals, mail, sessions, sessions::Viewpoint},
    frame::{Actor, Input, OrSkip, Rule, Tx},
    port::Access,
    view::Record,
};

async fn may_read(tx: &mut Tx<'_>, actor: &Actor, readers: Readers<'_>) -> Result<bool> {
    let parties = match readers {
        Readers::Admins => return Ok(false),
        Readers::Everyone => return Ok(true),
        Readers::Parties(parties)
        | Readers::OfMessage(parties, _)
        | Readers::OfApproval(parties, _) => parties,
    };
    if !sessions::own_or_overseen(tx, actor, parties.iter().collect()).await?.is_empty() {
        return Ok(true);
    }
    Ok(match readers {
        Readers::OfMessage(_, id) => match mail::by_id(tx, id).await.or_skip()? {
            Some(message) => mail::visibility(tx, actor, &message).await.or_skip()?.is_some(),
            None => false,
        },
        Readers::OfApproval(_, id) => {
            approvals::for_decider(tx, actor, id).await.or_skip()?.is_some()
        }
        _ => false,
    })
}

/// The event as this caller may see it, if at all.
async fn visible_part(tx: &mut Tx<'_>, actor: &Actor, mut event: Event) -> Result<Option<Event>> {
    if actor.administers(Role::Admin) {
        return Ok(Some(event));
    }
    if !may_read(tx, actor, meaning_of(&event.kind).readers).await? {
        return Ok(None);
    }
    // A recipient sees only itself as the addressee.
    if let EventKind::MessageSent { from, to, .. } = &mut event.kind
        && sessions::own_or_overseen(tx, actor, from.iter().collect()).await?.is_empty()
    {
        *to = sessions::own_or_overseen(tx, actor, to.iter().collect()).await?;
    }
    let subjects = meaning_of(&event.kind).subjects.iter().collect();
    let visible = Viewpoint::of(tx, actor).await?.sees_all(tx, subjects).await?;
    Ok(visible.then_some(event))
}

impl Rule for ReadEvents {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.range("limit", self.limit, 1..=1_000)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<EventPage> {
        let last_seq = tx.head.last_event;
        let pruned = self.after < tx.head.pruned_event;
        let limit = self.limit.unwrap_or(100) as usize;
        let page = tx.scan(Event::under((), limit).after(self.after)).await?;
        let next_cursor = page.next_number().unwrap_or(last_seq);
        let mut events = Vec::new();
        for event in page.records {
            events.extend(visible_part(tx, actor, event).await?);
        }
        Ok(make!(EventPage { events, next_cursor, last_seq, pruned }))
    }
}
