mod approvals;
mod groups;
mod guards;
mod properties;
mod relaunches;
mod scopes;
mod spawns;
mod trees;

use relay_core::{
    blocking::{Client, SessionClient},
    *,
};

use crate::world::*;

/// Opens the sessions of paths such as `lead/api`, each linked under the name before its own.
fn tree<const N: usize>(world: &World, paths: [&str; N]) -> [SessionClient; N] {
    paths.map(|path| {
        let mut names = path.rsplit('/');
        let session = world.agent(names.next().unwrap());
        if let Some(parent) = names.next() {
            session.call(Link::new(parent)).unwrap();
        }
        session
    })
}

fn note(from: &Client, to: &str) -> Result<Sent> {
    from.call(Post::note("Hello").to([to]))
}

/// The handles that discovery shows, in alphabetical order.
fn visible(client: &Client) -> Vec<String> {
    let found = client.call(Discover::new().limit(20)).unwrap().sessions;
    let mut handles: Vec<_> = found.iter().map(|session| session.handle.to_string()).collect();
    handles.sort();
    handles
}

fn with_policy(world: &World, change: impl FnOnce(&mut Policy)) -> World {
    let mut policy = Policy::default();
    change(&mut policy);
    world.with(|builder| builder.policy(policy))
}

pub(crate) fn supervised(world: &World) -> World {
    world.with(|builder| builder.limits(Limits::supervised()))
}

fn allow_spawning(world: &World) {
    world.owner().call(Configure::new().spawning(true)).unwrap();
}

/// Plays the host and the launched agent for the oldest launch.
fn launch(world: &World, native_id: &str) -> SessionClient {
    let lease = LeaseEffects::new().kinds([EffectKind::Launch]).limit(1);
    let effect = world.team.call(lease).unwrap().effects.remove(0);
    world.team.call(effect.report(EffectOutcome::Done)).unwrap();
    world
        .team
        .open(Open::new(effect.harness, native_id).grant(effect.launch.unwrap().grant))
        .unwrap()
}

/// The approval that a call must be waiting for.
#[track_caller]
pub(crate) fn approval<T: std::fmt::Debug>(result: Result<T>) -> ApprovalId {
    let error = result.unwrap_err();
    assert_eq!(error.code(), ErrorCode::ApprovalRequired, "{error}");
    error.details().approval_id.clone().unwrap()
}

pub(crate) fn approve(world: &World, id: ApprovalId) {
    world.owner().call(SettleApproval::new(id, true)).unwrap();
}
