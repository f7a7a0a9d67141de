//! Who may do what, and who pays for it.

mod bounds;
mod charges;
mod invitations;
mod links;
mod properties;
mod settling;
mod table;
mod tokens;

use relay_core::{blocking::Client, *};

pub(crate) use table::sample_calls;

use crate::{shorthand::*, teams::supervised, world::*};

fn note(from: &Client, to: &str) -> Result<Sent> {
    from.call(Post::note("Hello").to([to]))
}

/// Joins as `name` by an invitation that `inviter` makes.
fn invited_by(world: &World, inviter: &Client, name: &str) -> Enrolled {
    let code = inviter.call(Invite::new()).unwrap().code;
    world.team.call(Redeem::new(code, name)).unwrap()
}

fn in_person(world: &World, enrolled: &Enrolled) -> Client {
    world.team.with_token(enrolled.person_token.clone().unwrap())
}
