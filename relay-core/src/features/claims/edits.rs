//! Edits: the claims that stand in the way of one, and two sessions that change one file unclaimed.

use relay_protocol::{
    CheckEdits, ClaimMode, Done, Obstacle, Obstacles, ReportEdits, SessionId, make,
};

use super::{
    admitting, lookup,
    lookup::Overlapping,
    records::{Edit, RecentEdits},
};
use crate::{
    Result,
    features::{
        mail, scopes,
        scopes::machine::Occasion,
        sessions,
        sessions::{Viewpoint, records::SessionRecord},
    },
    frame::{Actor, Input, OrSkip, Rule, SessionCheck, Tx},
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

impl Rule for CheckEdits {
    const ACCESS: Access = Access::Read;
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        admit_files(input, &mut self.resources)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Obstacles> {
        let live = Overlapping::find(tx, &self.resources).await?;
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let (own, others): (Vec<_>, Vec<_>) =
            live.claims.iter().partition(|claim| actor.session_id() == Some(&claim.session));
        let mut obstacles = Vec::new();
        for claim in others {
            let shares = |file: &str| {
                claim.mode == ClaimMode::Shared
                    && own.iter().any(|own| live.overlap(&own.resource, file))
            };
            let is_covered = |file: &&String| live.overlap(&claim.resource, file) && !shares(file);
            let resources: Vec<_> = self.resources.iter().filter(is_covered).cloned().collect();
            if resources.is_empty() {
                continue;
            }
            let holder: SessionRecord = tx.need(&claim.session).await?;
            if lookup::is_in_force(tx, claim, &holder) {
                let mut shown = None;
                if viewpoint.sees(tx, &holder).await? {
                    shown = Some(lookup::view_for(tx, actor, claim.clone(), &holder).await?);
                }
                obstacles.push(make!(Obstacle {
                    resources,
                    guarded: claim.guarded,
                    fence: claim.fence,
                    claim: shown,
                }));
            }
        }
        obstacles.sort_by_key(|obstacle| !obstacle.guarded);
        Ok(make!(Obstacles { obstacles }))
    }
}

impl Rule for ReportEdits {
    // Most edits are of a file that was changed a moment ago, and then nothing is written.
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("checkout_id", &self.checkout_id)?;
        admit_files(input, &mut self.resources)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        let own = actor.session(tx).await?;
        let live = Overlapping::find(tx, &self.resources).await?;
        let before = recent(tx, &own.id).await?;
        let mut edits = before.clone();
        for resource in &self.resources {
            if !live.claims.iter().any(|claim| live.overlap(&claim.resource, resource)) {
                remember(tx, &mut edits, &self.checkout_id, resource);
            }
        }
        edits.drain(..edits.len().saturating_sub(REMEMBERED));

        let mut others = sessions::live(tx).await?.sessions;
        others.retain(|other| other.id != own.id && sessions::is_present(tx, other));
        tx.prefetch(others.iter().map(|other| RecentEdits::at(&other.id)).collect::<Vec<_>>())
            .await?;
        for other in others {
            let theirs = recent(tx, &other.id).await.or_skip()?;
            let mut shared = Vec::new();
            for edit in edits.iter_mut().filter(|edit| self.resources.contains(&edit.resource)) {
                let is_news = |their: &Edit| {
                    their.checkout == edit.checkout
                        && live.overlap(&their.resource, &edit.resource)
                        && !their.told.contains(&own.id)
                };
                if !edit.told.contains(&other.id) && theirs.iter().any(is_news) {
                    edit.told.push(other.id.clone());
                    shared.push(edit.resource.clone());
                }
            }
            if !shared.is_empty() {
                tell(tx, &own, &other, &shared).await?;
                tell(tx, &other, &own, &shared).await?;
            }
        }
        if edits != before {
            tx.put(RecentEdits { session: own.id, edits });
        }
        Ok(Done::default())
    }
}

async fn recent(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<Edit>> {
    let mut edits = tx.get::<RecentEdits>(session).await?.map(|it| it.edits).unwrap_or_default();
    edits.retain(|edit| tx.now.since(edit.at) <= seconds(tx.limits.shared_edit_seconds));
    Ok(edits)
}

fn remember(tx: &Tx<'_>, edits: &mut Vec<Edit>, checkout: &str, resource: &str) {
    let known = edits.iter().position(|it| it.checkout == checkout && it.resource == resource);
    let told = match known {
        Some(at) if tx.now.since(edits[at].at) < seconds(tx.limits.activity_stamp_seconds) => {
            return;
        }
        Some(at) => edits.remove(at).told,
        None => Vec::new(),
    };
    edits.push(Edit {
        checkout: checkout.to_owned(),
        resource: resource.to_owned(),
        at: tx.now,
        told,
    });
}

/// Tells `reader` that `other` changes these files too. It is a note, and so wakes no one.
async fn tell(
    tx: &mut Tx<'_>,
    reader: &SessionRecord,
    other: &SessionRecord,
    files: &[String],
) -> Result<()> {
    let occasion = Occasion { from_verified_person: false, reply: false };
    let may_ask = scopes::may_reach(tx, reader, other, occasion).await?;
    let name = if may_ask { other.handle.as_str() } else { "another session" };
    let mut listed: Vec<_> = files.iter().take(5).map(|file| quote(file)).collect();
    listed.extend((files.len() > 5).then(|| format!("and {} more", files.len() - 5)));
    let text = format!(
        "You and {name} have both just changed {} in one checkout. Read it afresh before you change \
         it again, and agree who claims it.",
        listed.join(", ")
    );
    mail::note_because_of(tx, &other.id, &reader.id, text).await
}

pub(crate) async fn forget(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    if tx.view.finds_any(&[RecentEdits::at(session)]).await? {
        tx.delete::<RecentEdits>(session);
    }
    Ok(())
}
