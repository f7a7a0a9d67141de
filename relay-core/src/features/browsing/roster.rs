//! Listing sessions: the current ones as they are arranged, and all of them by handle.

use std::collections::BTreeSet;

use relay_protocol::{AgentCounts, BrowseSessions, Error, SessionEntries, SessionEntry, make};

use super::pages;
use crate::{
    Result,
    features::{
        claims,
        claims::records::ClaimRecord,
        discovery, jobs, scopes,
        scopes::records::GroupRecord,
        sessions,
        sessions::{
            Viewpoint,
            records::{SessionRecord, Shelf},
        },
        teams::groups,
    },
    frame::{Actor, Input, OrSkip, PAGE, Rule, Tx},
    limits::{LABEL_CHARS, seconds},
    port::{Access, Key},
    query::Query,
    text::count,
    view::{IntoKey, Record},
};

/// How many of the agents that have ended lately are among the current ones.
const ENDED: usize = 200;

async fn entry(
    tx: &mut Tx<'_>,
    actor: &Actor,
    viewpoint: &Viewpoint<'_>,
    session: SessionRecord,
) -> Result<SessionEntry> {
    let mut claims = Vec::new();
    for claim in claims::held_by(tx, &session.id).await? {
        claims.push(claims::view_for(tx, actor, claim, &session).await?);
    }
    let group = match scopes::group_of(tx, &session).await? {
        Some(group) => Some(groups::name_of(tx, viewpoint, &group).await?),
        None => None,
    };
    let mut jobs = Vec::new();
    for job in jobs::briefs(tx, &session).await? {
        if jobs::may_see_by_id(tx, actor, &job.id).await.or_skip()? {
            jobs.push(job);
        }
    }
    let session = discovery::view(tx, actor, session, &[]).await?;
    Ok(make!(SessionEntry { session, group, claims, jobs }))
}

fn is_listed(actor: &Actor, session: &SessionRecord) -> bool {
    actor.session_id() != Some(&session.id)
        && (!session.is_closed() || actor.shares_member_with(session))
}

/// One page of a whole listing, and the cursor of the next: how many come before it.
fn page_of(
    listed: Vec<SessionRecord>,
    browse: &BrowseSessions,
) -> Result<(Vec<SessionRecord>, Option<String>)> {
    let skipped: usize =
        browse.cursor.as_deref().map_or(Ok(0), str::parse).map_err(|_| bad_cursor())?;
    let end = skipped.saturating_add(pages::page_size(browse.limit));
    let next = (end < listed.len()).then(|| end.to_string());
    Ok((listed.into_iter().take(end).skip(skipped).collect(), next))
}

/// What an agent is doing, from what most needs a person.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doing {
    NeedsInput,
    InError,
    Working,
    Idle,
}

/// The agents that are there, by what they are doing.
async fn busy_first(
    tx: &mut Tx<'_>,
    actor: &Actor,
    viewpoint: &Viewpoint<'_>,
) -> Result<(Vec<SessionRecord>, AgentCounts)> {
    let mut agents = sessions::live(tx).await?.sessions;
    agents.retain(|session| {
        let is_a_paired_person = session.stand_in().is_some_and(|stand_in| stand_in.human);
        is_listed(actor, session) && !is_a_paired_person && sessions::is_present(tx, session)
    });
    let mut agents = viewpoint.filter(tx, agents).await?;
    let takers = BTreeSet::from_iter(jobs::takers(tx).await?);
    let doing = |session: &SessionRecord| match session.activity.error {
        _ if session.needs_input() => Doing::NeedsInput,
        Some(_) => Doing::InError,
        None if session.is_working() || takers.contains(&session.id) => Doing::Working,
        None => Doing::Idle,
    };
    agents.sort_by_cached_key(|it| (doing(it), it.handle.clone(), it.id.clone()));
    let those = |wanted| count(agents.iter().filter(|session| doing(session) == wanted).count());
    let counts = make!(AgentCounts {
        needs_input: those(Doing::NeedsInput),
        in_error: those(Doing::InError),
        working: those(Doing::Working),
        idle: those(Doing::Idle),
    });
    Ok((agents, counts))
}

/// The current sessions, in their order.
async fn current(
    tx: &mut Tx<'_>,
    actor: &Actor,
    viewpoint: &Viewpoint<'_>,
) -> Result<Vec<SessionRecord>> {
    let since = tx.now - seconds(tx.limits.inactive_seconds);
    let mut found = sessions::live(tx).await?;
    found.merge(sessions::ended(tx, Some(since), ENDED).await?);
    found.merge(sessions::on_shelf(tx, Shelf::People, (None, None), usize::MAX).await?);
    found.sessions.retain(|session| is_listed(actor, session));
    let mut listed = viewpoint.filter(tx, found.sessions).await?;

    let groups = groups::all(tx).await?;
    listed.sort_by_cached_key(|session| {
        let is_its =
            |(_, group): &(_, &GroupRecord)| session.place.group.as_ref() == Some(&group.id);
        let place = groups.iter().enumerate().find(is_its).map(|(position, group)| {
            let placed = group.order.iter().position(|id| *id == session.id);
            (position, group.head.as_ref() != Some(&session.id), placed.unwrap_or(usize::MAX))
        });
        let is_person = session.shelf() == Shelf::People;
        let is_there = sessions::is_present(tx, session);
        let tier = (!is_person && !is_there, !(is_there && session.needs_input()), is_person);
        (tier, place.is_none(), place, session.handle.clone(), session.id.clone())
    });
    Ok(listed)
}

fn bad_cursor() -> Error {
    Error::invalid("cursor", "takes the next_cursor of the same listing")
}

/// All that a search looks through.
async fn words_of(
    tx: &mut Tx<'_>,
    viewpoint: &Viewpoint<'_>,
    session: &SessionRecord,
    claims: &[ClaimRecord],
) -> Result<String> {
    let person = discovery::person_of(tx, session).await?;
    let group = match scopes::group_of(tx, session).await? {
        Some(group) => groups::name_of(tx, viewpoint, &group).await?,
        None => String::new(),
    };
    let SessionRecord { id, handle, harness, focus, checkout, .. } = session;
    let mut words = vec![id.as_str(), handle.as_str(), harness, focus, checkout, &person, &group];
    words.extend(session.title());
    words.extend(session.branch.as_deref());
    if let Some(status) = session.status() {
        words.push(status.state.as_str());
        words.extend(status.note.as_deref());
    }
    if let Some(intent) = &session.intent {
        words.extend([intent.state.as_str(), &intent.summary]);
    }
    for claim in claims.iter().filter(|claim| claim.session == session.id) {
        words.push(&claim.resource);
        words.extend(claim.reason.as_deref());
    }
    Ok(words.join("\n"))
}

/// One page of all sessions that match, and the cursor of the next: the last handle and id read.
async fn by_handle(
    tx: &mut Tx<'_>,
    actor: &Actor,
    viewpoint: &Viewpoint<'_>,
    browse: &BrowseSessions,
) -> Result<(Vec<SessionRecord>, Option<String>)> {
    let mut after = Key::new();
    if let Some(cursor) = &browse.cursor {
        after = cursor.split_once(' ').ok_or_else(bad_cursor)?.key();
    }
    let query = browse.query.as_deref().map(Query::new);
    let claims = tx.scan(ClaimRecord::under((), tx.limits.claims)).await?.records;
    let limit = pages::page_size(browse.limit);
    let size = if query.is_some() { PAGE } else { limit + 1 };
    let mut found: Vec<SessionRecord> = Vec::new();
    for _ in 0..tx.limits.scan.div_ceil(size).max(1) {
        let page =
            tx.scan(SessionRecord::by(SessionRecord::BY_HANDLE, (), size).after(after)).await?;
        for session in page.records {
            if !is_listed(actor, &session) || !viewpoint.sees(tx, &session).await.or_skip()? {
                continue;
            }
            if let Some(query) = &query
                && !words_of(tx, viewpoint, &session, &claims)
                    .await
                    .map(|all| query.matches(&all))
                    .or_skip()?
            {
                continue;
            }
            if found.len() == limit
                && let Some(last) = found.last()
            {
                let next = format!("{} {}", last.handle, last.id);
                return Ok((found, Some(next)));
            }
            found.push(session);
        }
        let Some(next) = page.next else { return Ok((found, None)) };
        after = next;
    }
    let next: Vec<_> = after.iter().map(ToString::to_string).collect();
    Ok((found, Some(next.join(" "))))
}

impl Rule for BrowseSessions {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("query", &mut self.query, LABEL_CHARS)?;
        if self.cursor.as_ref().is_some_and(|cursor| cursor.len() > 500 || cursor.contains('\0')) {
            return Err(bad_cursor());
        }
        pages::admit_limit(input, self.limit)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<SessionEntries> {
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let mut counts = None;
        let (sessions, next_cursor) = if self.older || self.query.is_some() {
            by_handle(tx, actor, &viewpoint, self).await?
        } else if self.busy_first {
            let (agents, all) = busy_first(tx, actor, &viewpoint).await?;
            counts = Some(all);
            page_of(agents, self)?
        } else {
            page_of(current(tx, actor, &viewpoint).await?, self)?
        };
        let claims_of = |session: &SessionRecord| {
            ClaimRecord::by(ClaimRecord::BY_HOLDER, &session.id, tx.limits.claims).into()
        };
        let reads: Vec<_> = sessions.iter().map(claims_of).collect();
        tx.prefetch(reads).await?;
        let mut entries = Vec::new();
        for session in sessions {
            entries.extend(entry(tx, actor, &viewpoint, session).await.map(Some).or_skip()?);
        }
        Ok(make!(SessionEntries { entries, counts, next_cursor }))
    }
}
