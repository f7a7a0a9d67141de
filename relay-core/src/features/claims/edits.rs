//! Edits: the claims that stand in the way of one, and two sessions that change one file unclaimed.

use std::time::Duration;

use relay_protocol::{
    CheckEdits, ClaimMode, Obstacle, Obstacles, ReportEdits, SessionId, Timestamp, make,
};

use super::{
    admitting, lookup,
    lookup::Overlapping,
    records::{ClaimRecord, Edit, RecentEdits},
};
use crate::{
    Result,
    features::{
        mail, scopes,
        scopes::machine::Occasion,
        sessions,
        sessions::{Viewpoint, records::SessionRecord},
    },
    frame::{Actor, Input, OrSkip, PAGE, Rule, SessionCheck, Tx},
    limits::seconds,
    port::Access,
    text::quote,
    view::Record,
};

/// The most files in one call.
const FILES: usize = 200;
/// The most files that are remembered of one session.
const REMEMBERED: usize = 64;

fn admit_files(input: &mut Input<'_>, resources: &mut [String]) -> Result<()> {
    input.list("resources", resources, FILES)?;
    resources.iter_mut().try_for_each(|it| admitting::admit_resource(input, "resources", it))
}

/// How the claims on some files stand to whoever edits them.
struct Standing<'a> {
    /// The editor's own, its parent's and its subagents'.
    own: Vec<&'a ClaimRecord>,
    in_the_way: Vec<InTheWay<'a>>,
}

struct InTheWay<'a> {
    claim: &'a ClaimRecord,
    holder: SessionRecord,
    files: Vec<String>,
}

impl<'a> Standing<'a> {
    async fn of(
        tx: &mut Tx<'_>,
        actor: &Actor,
        subagent: Option<&String>,
        live: &'a Overlapping,
        files: &[String],
    ) -> Result<Self> {
        let mut editor = None;
        if actor.session_id().is_some() && !live.claims.is_empty() {
            editor = Some(actor.session(tx).await?);
        }
        let is_on_its_side = |editor: &SessionRecord, holder: &SessionRecord| {
            let is_sibling = holder.place.subagent_of.as_ref() == Some(&editor.id)
                && subagent.is_some_and(|id| holder.native_id.as_ref() != Some(id));
            holder.id == editor.id || lookup::are_kin(editor, holder) && !is_sibling
        };
        let mut own = Vec::new();
        let mut in_the_way = Vec::new();
        for claim in &live.claims {
            let holder: SessionRecord = tx.need(&claim.session).await?;
            if editor.as_ref().is_some_and(|editor| is_on_its_side(editor, &holder)) {
                own.push(claim);
            } else if lookup::is_in_force(tx, claim, &holder) {
                in_the_way.push(InTheWay { claim, holder, files: Vec::new() });
            }
        }
        for InTheWay { claim, files: covered, .. } in &mut in_the_way {
            let shares = |file: &str| {
                claim.mode == ClaimMode::Shared
                    && own.iter().any(|own| live.overlap(&own.resource, file))
            };
            let is_covered = |file: &&String| live.overlap(&claim.resource, file) && !shares(file);
            covered.extend(files.iter().filter(is_covered).cloned());
        }
        Ok(Self { own, in_the_way })
    }

    async fn into_reply(self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Obstacles> {
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let mut obstacles = Vec::new();
        for InTheWay { claim, holder, files } in self.in_the_way {
            if files.is_empty() {
                continue;
            }
            let mut shown = None;
            if viewpoint.sees(tx, &holder).await? {
                shown = Some(lookup::view_for(tx, actor, claim.clone(), &holder).await?);
            }
            obstacles.push(make!(Obstacle {
                resources: files,
                guarded: claim.guarded,
                fence: claim.fence,
                claim: shown,
            }));
        }
        obstacles.sort_by_key(|obstacle| !obstacle.guarded);
        let own = self.own.iter().filter(|claim| claim.guarded);
        let own = own.map(|claim| claim.resource.clone()).collect();
        Ok(make!(Obstacles { obstacles, own }))
    }
}

impl Rule for CheckEdits {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("subagent", &self.subagent)?;
        admit_files(input, &mut self.resources)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Obstacles> {
        let live = Overlapping::find(tx, &self.resources).await?;
        let standing =
            Standing::of(tx, actor, self.subagent.as_ref(), &live, &self.resources).await?;
        standing.into_reply(tx, actor).await
    }
}

impl Rule for ReportEdits {
    // Most edits are of a file that was changed a moment ago, and then nothing is written.
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("checkout_id", &self.checkout_id)?;
        input.ids("subagent", &self.subagent)?;
        admit_files(input, &mut self.resources)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Obstacles> {
        let editor = actor.session(tx).await?;
        let live = Overlapping::find(tx, &self.resources).await?;
        let mut standing =
            Standing::of(tx, actor, self.subagent.as_ref(), &live, &self.resources).await?;
        standing.in_the_way.retain(|it| it.claim.guarded);

        let before = recent(tx, &editor.id).await?;
        let mut edits = before.clone();
        let mut unclaimed = Vec::new();
        for file in &self.resources {
            let is_on = |claim: &ClaimRecord| live.overlap(&claim.resource, file);
            let is_guarded = standing.own.iter().any(|claim| claim.guarded && is_on(claim));
            let is_unclaimed = self.within_ms.is_none() && !live.claims.iter().any(is_on);
            if is_guarded || is_unclaimed {
                let edit = Edit {
                    checkout: self.checkout_id.clone(),
                    resource: file.clone(),
                    at: tx.now,
                    is_guarded,
                    told: Vec::new(),
                };
                remember(tx, &mut edits, edit);
            }
            if is_unclaimed {
                unclaimed.push(file);
            }
        }
        for broken in &mut standing.in_the_way {
            tell_holder(tx, &editor, self, broken).await?;
        }
        if !unclaimed.is_empty() {
            let others = editing_in(tx, &self.checkout_id).await?;
            tell_of_shared(tx, &editor, others, &live, &unclaimed, &mut edits).await?;
        }
        edits.drain(..edits.len().saturating_sub(REMEMBERED));
        if edits != before {
            tx.put(RecentEdits { session: editor.id, edits });
        }
        standing.into_reply(tx, actor).await
    }
}

/// Tells a holder that its guarded files were changed, but for those that it changed itself.
async fn tell_holder(
    tx: &mut Tx<'_>,
    editor: &SessionRecord,
    report: &ReportEdits,
    broken: &mut InTheWay<'_>,
) -> Result<()> {
    let InTheWay { holder, files, .. } = broken;
    if let Some(within) = report.within_ms {
        // A subagent's hooks report as its parent.
        let reporter = holder.place.subagent_of.as_ref().unwrap_or(&holder.id);
        let mut theirs = recent(tx, reporter).await.or_skip()?;
        theirs.retain(|edit| {
            edit.checkout == report.checkout_id
                && tx.now.since(edit.at) < Duration::from_millis(within.into())
        });
        files.retain(|file| !theirs.iter().any(|edit| edit.resource == *file));
    }
    if files.is_empty() || holder.is_closed() {
        return Ok(());
    }
    let name = name_for(tx, holder, editor).await?;
    let files = listed(files);
    let what = match report.within_ms {
        Some(_) => format!("{files}, which you guard, changed while a shell command of {name} ran"),
        None => format!("{files}, which you guard, was changed by {name}"),
    };
    let text = format!("{what}. Read it afresh before you change it again.");
    mail::note_because_of(tx, &editor.id, &holder.id, text).await
}

/// The sessions that may lately have changed a file of this checkout.
async fn editing_in(tx: &mut Tx<'_>, checkout: &str) -> Result<Vec<SessionId>> {
    let span = i64::from(tx.limits.shared_edit_seconds) * 1_000;
    let too_old = Timestamp::from_millis(tx.now.millis() - span - 1);
    let mut sessions = Vec::new();
    for checkout in [checkout, RecentEdits::SEVERAL] {
        let scan = RecentEdits::by(RecentEdits::BY_CHECKOUT, checkout, PAGE).after(too_old);
        sessions.extend(tx.scan_all(scan).await?.records.into_iter().map(|it| it.session));
    }
    Ok(sessions)
}

/// Tells the editor, and each other session that has just changed one of these files, of each other.
async fn tell_of_shared(
    tx: &mut Tx<'_>,
    editor: &SessionRecord,
    others: Vec<SessionId>,
    live: &Overlapping,
    files: &[&String],
    edits: &mut [Edit],
) -> Result<()> {
    for other in others.into_iter().filter(|other| *other != editor.id) {
        let theirs = recent(tx, &other).await?;
        let is_common = |edit: &Edit| files.iter().any(|file| live.overlap(&edit.resource, file));
        if !theirs.iter().any(is_common) {
            continue;
        }
        let other = tx.get::<SessionRecord>(&other).await.or_skip()?;
        let Some(other) = other.filter(|other| sessions::is_present(tx, other)) else { continue };
        let mut shared = Vec::new();
        for edit in edits.iter_mut().filter(|edit| files.contains(&&edit.resource)) {
            let is_news = |their: &Edit| {
                !their.is_guarded
                    && their.checkout == edit.checkout
                    && live.overlap(&their.resource, &edit.resource)
                    && !their.told.contains(&editor.id)
            };
            if !edit.told.contains(&other.id) && theirs.iter().any(is_news) {
                edit.told.push(other.id.clone());
                shared.push(edit.resource.clone());
            }
        }
        if !shared.is_empty() {
            tell(tx, editor, &other, &shared).await?;
            tell(tx, &other, editor, &shared).await?;
        }
    }
    Ok(())
}

async fn recent(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<Edit>> {
    let mut edits = tx.get::<RecentEdits>(session).await?.map(|it| it.edits).unwrap_or_default();
    edits.retain(|edit| tx.now.since(edit.at) <= seconds(tx.limits.shared_edit_seconds));
    Ok(edits)
}

fn remember(tx: &Tx<'_>, edits: &mut Vec<Edit>, mut edit: Edit) {
    let is_same = |it: &Edit| it.checkout == edit.checkout && it.resource == edit.resource;
    if let Some(at) = edits.iter().position(is_same) {
        // The exact time of a holder's edit tells it from the work of another's command.
        let is_exact = edit.is_guarded || edits[at].is_guarded;
        if !is_exact && tx.now.since(edits[at].at) < seconds(tx.limits.activity_stamp_seconds) {
            return;
        }
        edit.told = edits.remove(at).told;
    }
    edits.push(edit);
}

/// What `reader` may know `other` as.
async fn name_for<'a>(
    tx: &mut Tx<'_>,
    reader: &SessionRecord,
    other: &'a SessionRecord,
) -> Result<&'a str> {
    let occasion = Occasion { from_verified_person: false, reply: false };
    let may_ask = scopes::may_reach(tx, reader, other, occasion).await?;
    Ok(if may_ask { other.handle.as_str() } else { "another session" })
}

fn listed(files: &[String]) -> String {
    let mut listed: Vec<_> = files.iter().take(5).map(|file| quote(file)).collect();
    listed.extend((files.len() > 5).then(|| format!("and {} more", files.len() - 5)));
    listed.join(", ")
}

/// Tells `reader` that `other` changes these files too. It is a note, and so wakes no one.
async fn tell(
    tx: &mut Tx<'_>,
    reader: &SessionRecord,
    other: &SessionRecord,
    files: &[String],
) -> Result<()> {
    let name = name_for(tx, reader, other).await?;
    let text = format!(
        "You and {name} have both just changed {} in one checkout. Read it afresh before you change \
         it again, and agree who claims it.",
        listed(files)
    );
    mail::note_because_of(tx, &other.id, &reader.id, text).await
}

pub(crate) async fn forget(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    if tx.view.finds_any(&[RecentEdits::at(session)]).await? {
        tx.delete::<RecentEdits>(session);
    }
    Ok(())
}
