//! Discovery: who else is here.

pub(crate) mod records;
pub(crate) mod selections;
mod tools;

use std::cmp::Reverse;

use relay_protocol::{
    Choice, Discover, Discovery, Presence, ReadSession, Session, SessionId, make,
};

use self::records::SelectionRecord;
use crate::{
    Result,
    features::{
        members::records::MemberRecord,
        scopes, sessions,
        sessions::{
            Found, Viewpoint,
            parts::StandIn,
            records::{SessionData, SessionRecord, Shelf},
        },
    },
    frame::{Actor, Feature, Input, OrSkip, Rule, Tx, kinds, unless_damaged},
    limits::{LABEL_CHARS, MAX_DISCOVERY_PAGE, seconds},
    port::Access,
    text::count,
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![SelectionRecord: leftover], tools: tools::ALL, ..Feature::EMPTY };

pub(crate) async fn person_of(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<String> {
    Ok(match session.stand_in() {
        Some(stand_in) => stand_in.person.clone(),
        None => tx.need::<MemberRecord>(&session.member).await?.name,
    })
}

pub(crate) async fn view(
    tx: &mut Tx<'_>,
    actor: &Actor,
    mut session: SessionRecord,
    selected: &[SessionId],
) -> Result<Session> {
    sessions::notice_death(tx, &mut session).await?;
    let parent = session.parent().into_iter().collect();
    let sees_parent = Viewpoint::of(tx, actor).await?.sees_all(tx, parent).await?;
    let signs = sessions::signs(tx, &session);
    let group_id = scopes::group_of(tx, &session).await?.map(|group| group.id);
    let working = session.is_working();
    let needs_input = session.needs_input();
    let presence = signs.presence(tx.limits);
    let person = person_of(tx, &session).await?;
    let mut error = session.activity.error.clone();
    if error.is_some() && !actor.shares_member_with(&session) {
        error = Some("an error".to_owned());
    }
    Ok(make!(Session {
        error,
        recap: sessions::recap(&session),
        presence,
        status: match presence {
            Presence::Offline => sessions::status_when_offline(&session),
            _ => session.status().cloned(),
        },
        parent_id: if sees_parent { session.parent().cloned() } else { None },
        relay: session.stand_in().map(|stand_in| stand_in.relay.clone()),
        paired_parent_id: session.paired_parent().cloned(),
        group_id,
        title: session.title().map(str::to_owned),
        recent_activity: signs.is_recent(),
        own: session.member == actor.member_or_owner(),
        selected: selected.contains(&session.id),
        person,
        wakeable: signs.waker,
        working,
        needs_input,
        id: session.id,
        handle: session.handle,
        kind: session.kind,
        member_id: session.member,
        harness: session.harness,
        focus: session.focus,
        checkout: session.checkout,
        branch: session.branch,
        machine: session.process.map(|process| process.machine),
        last_seen: session.last_seen,
        state: session.state,
        generation: session.generation,
        intent: session.intent,
        enforces_claims: session.enforces_claims,
        manages_life_cycle: session.manages_life_cycle,
        data: None,
    }))
}

pub(crate) async fn view_one(
    tx: &mut Tx<'_>,
    actor: &Actor,
    session: SessionRecord,
) -> Result<Session> {
    let selected = selections::targets(tx, actor).await?;
    let mut session = view(tx, actor, session, &selected).await?;
    session.data = tx.get::<SessionData>(&session.id).await?.map(|record| record.data);
    Ok(session)
}

/// The sessions that could be listed, with at most `ended` of those that are known to have ended.
async fn candidates(
    tx: &mut Tx<'_>,
    actor: &Actor,
    search: &Discover,
    ended: usize,
) -> Result<Found> {
    let since = tx.now - seconds(tx.limits.inactive_seconds);
    let mut found = sessions::live(tx).await?;
    found.merge(sessions::ended(tx, (!search.include_inactive).then_some(since), ended).await?);
    if search.include_people {
        // However long they have been silent, as people do not go stale.
        found.merge(sessions::on_shelf(tx, Shelf::People, (None, None), usize::MAX).await?);
    }
    if search.include_closed {
        let member = actor.member_or_owner();
        found.merge(sessions::on_shelf(tx, Shelf::Closed(&member), (None, None), ended).await?);
    }
    found.sessions.retain(|session| match session.stand_in() {
        _ if !session.is_agent() => search.include_people,
        Some(StandIn { human: true, .. }) => search.include_people,
        // Its relay no longer lists it, most likely because it has closed.
        Some(StandIn { presence: None, .. }) => search.include_inactive,
        _ => search.include_inactive || session.heard_at() > since,
    });
    Ok(found)
}

/// The sessions that match, those that are there first, and each kind by when it was last seen.
async fn matches(
    tx: &mut Tx<'_>,
    actor: &Actor,
    search: &Discover,
    selected: &[SessionId],
    ended: usize,
) -> Result<Found> {
    let mut found = candidates(tx, actor, search, ended).await?;
    let mut all = std::mem::take(&mut found.sessions);
    all.retain(|session| {
        !selected.contains(&session.id) && actor.session_id() != Some(&session.id)
    });
    for id in selected {
        all.extend(tx.get(id).await.or_skip()?);
    }

    let topic = search.topic.as_deref().map(str::to_lowercase);
    let person = search.person.as_deref().map(|person| person.trim().to_lowercase());
    let viewpoint = Viewpoint::of(tx, actor).await?;
    for session in all {
        let on_topic = topic.as_ref().is_none_or(|topic| {
            let text = format!("{}\n{}", session.focus, session.checkout).to_lowercase();
            topic.split_whitespace().any(|word| text.contains(word))
        });
        if on_topic
            && (!search.active_only || sessions::signs(tx, &session).is_recent())
            && viewpoint.sees(tx, &session).await.or_skip()?
            && is_of(tx, &session, &person).await.or_skip()?
        {
            found.sessions.push(session);
        }
    }
    found.sessions.sort_by_cached_key(|session| {
        (!sessions::is_present(tx, session), Reverse(session.last_seen), session.id.clone())
    });
    found.truncate(tx.limits.scan);
    Ok(found)
}

impl Rule for Discover {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("person", &mut self.person, LABEL_CHARS)?;
        input.optional("topic", &mut self.topic, LABEL_CHARS)?;
        input.range("limit", self.limit, 1..=MAX_DISCOVERY_PAGE)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Discovery> {
        let selected = selections::targets(tx, actor).await?;
        let limit = self.limit.unwrap_or(tx.limits.discovery_page);
        let far = tx.limits.scan;
        let ahead = tx.limits.ended_sessions.max(limit as usize + 1);
        let near = (self.offset as usize).saturating_add(ahead).min(far);
        let is_search = self.topic.is_some() || self.person.is_some();
        let wants_old = is_search && (self.include_inactive || self.include_closed);
        let mut found =
            matches(tx, actor, self, &selected, if wants_old { far } else { near }).await?;
        // Only a search that has found nothing else pays for going through those that have ended.
        if found.capped && found.sessions.len() <= self.offset as usize && !self.active_only {
            found = matches(tx, actor, self, &selected, far).await?;
        }

        let total = count(found.sessions.len());
        // No one can be crowded out of a single page.
        if total <= limit && !found.capped {
            found.sessions.sort_by_key(|session| (Reverse(session.last_seen), session.id.clone()));
        }
        let mut sessions = Vec::new();
        for session in found.sessions.into_iter().skip(self.offset as usize).take(limit as usize) {
            sessions.extend(unless_damaged!(tx, view(tx, actor, session, &selected)));
        }
        let choice = match total {
            0 => Choice::NoMatch,
            1 => Choice::OneMatch,
            _ => Choice::ChooseSession,
        };
        let next_offset = self.offset.checked_add(limit).filter(|&next| next < total);
        let capped = found.capped;

        Ok(make!(Discovery { sessions, total, next_offset, choice, capped }))
    }
}

async fn is_of(tx: &mut Tx<'_>, session: &SessionRecord, person: &Option<String>) -> Result<bool> {
    let Some(person) = person else { return Ok(true) };
    let name = person_of(tx, session).await?.to_lowercase();
    Ok(session.member.as_str() == person || name.contains(person))
}

impl Rule for ReadSession {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Session> {
        let session = sessions::find(tx, actor, &self.session).await?;
        view_one(tx, actor, session).await
    }
}
