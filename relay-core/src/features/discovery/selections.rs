//! Selections: which of a member's sessions a session means when it writes to that member.

use relay_protocol::{
    Error, ErrorCode, EventKind, MemberId, Select, Selection, SessionId, SessionRef, Target,
    Timestamp, make,
};

use super::records::SelectionRecord;
use crate::{
    Result,
    features::{
        members, members::records::MemberRecord, pairs::machine, scopes, scopes::machine::Occasion,
        seams, sessions, sessions::records::SessionRecord,
    },
    frame::{Actor, History, Input, OrSkip, Pass, Rule, Tx},
    text::quote,
    view::Record,
};

async fn stored(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<SelectionRecord>> {
    Ok(tx.scan(SelectionRecord::under(session, tx.limits.selections)).await?.records)
}

/// A session's choice among a member's sessions, unless that has since been pruned.
async fn choice(
    tx: &mut Tx<'_>,
    own: &SessionId,
    member: &MemberId,
) -> Result<Option<SessionRecord>> {
    match tx.get::<SelectionRecord>((own, member)).await? {
        Some(selection) if tx.head.has_pruned_sessions => tx.get(&selection.target).await,
        Some(selection) => tx.need(&selection.target).await.map(Some),
        None => Ok(None),
    }
}

/// The sessions that the caller has selected.
pub(super) async fn targets(tx: &mut Tx<'_>, actor: &Actor) -> Result<Vec<SessionId>> {
    let Some(own) = actor.session_id() else { return Ok(Vec::new()) };
    Ok(stored(tx, own).await?.into_iter().map(|selection| selection.target).collect())
}

/// A session's selections, without those that its scope has since come to hide.
pub(crate) async fn of(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Vec<Selection>> {
    let mut selections = Vec::new();
    for selection in stored(tx, &session.id).await? {
        // A damaged target is reported when it is used, and must not block a check or an open.
        if let Some(target) = tx.get(&selection.target).await.or_skip()?
            && scopes::may_reach(tx, session, &target, Occasion::default()).await.or_skip()?
        {
            selections.extend(view(tx, &target).await.map(Some).or_skip()?);
        }
    }
    Ok(selections)
}

async fn view(tx: &mut Tx<'_>, target: &SessionRecord) -> Result<Selection> {
    Ok(make!(Selection {
        member_id: target.member.clone(),
        session_id: target.id.clone(),
        recap: sessions::recap(target),
        state: target.state,
        access_revoked: tx.need::<MemberRecord>(&target.member).await?.revoked,
    }))
}

/// The session that a target names, if it is another one that the caller can send new mail.
///
/// Scope does not stand between the caller and `replying_to`.
pub(crate) async fn resolve(
    tx: &mut Tx<'_>,
    actor: &Actor,
    target: &Target,
    replying_to: Option<&SessionId>,
) -> Result<SessionRecord> {
    let own = actor.own_id()?;
    let (name, session): (_, SessionRecord) = match target {
        Target::Session(name) => match sessions::by_handle(tx, name.as_str()).await? {
            Some(session) => (name.as_str(), session),
            None => return Err(Box::pin(sessions::not_found(tx, actor, name.as_str())).await?),
        },
        Target::Member(member) => match choice(tx, own, member).await? {
            // Never another of the member's sessions: the caller chose this conversation.
            Some(session) => (member.as_str(), session),
            None => {
                let name = quote(&members::find(tx, member).await?.name);
                let message = format!("no session of {name} is selected; discover and select one");
                return Err(Error::new(ErrorCode::NotFound, message));
            }
        },
        _ => return Err(Error::invalid("to", "takes a session or a member")),
    };
    if session.id == *own {
        return Err(Error::invalid("target_session_id", "names your own session; name another"));
    }
    let reply = replying_to == Some(&session.id);
    let occasion = Occasion { from_verified_person: actor.verified, reply };
    seams::must_be_addressable(tx, actor, name, &session, occasion).await?;
    must_take_mail(tx, &session).await?;
    Ok(session)
}

pub(crate) async fn must_take_mail(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    if !session.is_closed() {
        return Ok(());
    }
    let revoked = tx.need::<MemberRecord>(&session.member).await?.revoked;
    if revoked && let Some(relay) = session.relay() {
        return Err(machine::revoked(relay));
    }
    let why = if revoked { "its member's access was revoked" } else { "it is closed" };
    let message =
        format!("{} ({}) takes no mail: {why}; pick another session", session.handle, session.id);
    Err(Error::new(ErrorCode::Closed, message))
}

impl Rule for Select {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("target_session_id", &self.target)?;
        input.ids("expected_session_id", &self.expected)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Selection> {
        let target = resolve(tx, actor, &Target::Session(self.target.clone()), None).await?;
        sessions::must_be_local(&target, "select it; name it in each message")?;
        if !target.is_agent() {
            return Err(Error::invalid(
                "target_session_id",
                "takes an agent's session, not a person's",
            ));
        }
        let own = actor.own_id()?;
        let mut current = tx.get::<SelectionRecord>((own, &target.member)).await?.map(|s| s.target);
        let has_been_pruned =
            choice(tx, own, &target.member).await.map(|it| it.is_none()).or_skip()?;
        if has_been_pruned {
            current = None;
        }
        if current.as_ref() == Some(&target.id) {
            return view(tx, &target).await;
        }
        let as_expected = match &self.expected {
            Some(name) => {
                current.is_some()
                    && sessions::by_handle(tx, name.as_str()).await?.map(|s| s.id) == current
            }
            None => current.is_none(),
        };
        if !as_expected {
            let message = match &current {
                Some(id) => format!("{id} is selected; to switch, give it as expected_session_id"),
                None => "nothing is selected for that member; leave out expected_session_id".into(),
            };
            return Err(Error::new(ErrorCode::Conflict, message).with(|d| d.session_id = current));
        }
        let max = tx.limits.selections;
        if current.is_none() && stored(tx, own).await?.len() >= max {
            let message = format!("a session has at most {max} selections; name sessions exactly");
            return Err(Error::new(ErrorCode::Limit, message));
        }
        let member = target.member.clone();
        let target_id = target.id.clone();
        tx.put(SelectionRecord { session: own.clone(), member, target: target_id.clone() });
        tx.emit(EventKind::Selected { session_id: own.clone(), target_id });
        view(tx, &target).await
    }
}

/// The agent session that the caller names, if the caller may prompt it.
pub(crate) async fn promptable(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: &SessionRef,
) -> Result<SessionRecord> {
    let session = sessions::other_agent(tx, actor, name, "prompt").await?;
    resolve(tx, actor, &Target::from(&session.id), None).await
}

/// The caller's own session, unless it names another that it may prompt.
pub(crate) async fn own_or_promptable(
    tx: &mut Tx<'_>,
    actor: &Actor,
    name: Option<&SessionRef>,
) -> Result<SessionRecord> {
    let session = sessions::named_or_own(tx, actor, name).await?;
    sessions::must_be_local(&session, "do this for it; send it a prompt")?;
    match name {
        Some(other) if actor.session_id() != Some(&session.id) => {
            promptable(tx, actor, other).await
        }
        _ => Ok(session),
    }
}

impl History for SelectionRecord {
    fn changed_at(&self) -> Timestamp {
        Timestamp::default()
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        sessions::prune_if_outlived(tx, pass, &self, &[&self.session, &self.target]).await
    }
}
