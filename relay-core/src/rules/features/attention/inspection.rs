//! One session in full.

use relay_protocol::{Inspect, Inspection, make};

use super::{background, user_questions};
use crate::{
    Result,
    port::Access,
    rules::{
        base::{
            discovery,
            sessions::{self, Viewpoint},
        },
        features::teams::groups,
        frame::{Actor, Input, Rule, Tx},
    },
};

impl Rule for Inspect {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("session", &self.session)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Inspection> {
        let mut session = sessions::find(tx, actor, &self.session).await?;
        sessions::notice_death(tx, &mut session).await?;
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let group = match groups::of(tx, &session).await? {
            Some(group) => groups::view(tx, &viewpoint, &group).await?.map(|group| group.name),
            None => None,
        };
        let (mut profile, mut background_tasks, mut questions) = Default::default();
        if actor.shares_member_with(&session) {
            profile = session.place().profile.clone();
            background_tasks = background::background_tasks(tx, &session.id).await?;
            questions = user_questions::pending(tx, &session.id).await?;
        }
        let native_id = session.native_id.clone().filter(|_| actor.oversees(&session.member));
        let session = discovery::view_one(tx, actor, session).await?;
        Ok(make!(Inspection { session, profile, group, background_tasks, questions, native_id }))
    }
}
