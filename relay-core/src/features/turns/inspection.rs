//! One session in full.

use relay_protocol::{Inspect, Inspection, make};

use super::background;
use crate::{
    Result,
    features::{
        discovery, scopes, seams, sessions, sessions::Viewpoint, teams::groups, user_questions,
    },
    frame::{Actor, Input, Rule, Tx},
    port::Access,
};

impl Rule for Inspect {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Inspection> {
        let mut session = sessions::find(tx, actor, &self.session).await?;
        sessions::notice_death(tx, &mut session).await?;
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let group = match scopes::group_of(tx, &session).await? {
            Some(group) => groups::view(tx, &viewpoint, &group).await?.map(|group| group.name),
            None => None,
        };
        let (mut profile, mut background_tasks, mut questions) = Default::default();
        if actor.shares_member_with(&session) {
            profile = session.place.profile.clone();
            background_tasks = background::background_tasks(tx, &session.id).await?;
        }
        if actor.shares_member_with(&session) || seams::may_look_across(tx, actor, &session).await?
        {
            questions = user_questions::pending(tx, &session.id).await?;
        }
        let native_id =
            if actor.oversees(&session.member) { session.native_id.clone() } else { None };
        let session = discovery::view_one(tx, actor, session).await?;
        Ok(make!(Inspection { session, profile, group, background_tasks, questions, native_id }))
    }
}
