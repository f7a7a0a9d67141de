//! Whatever agents do, the caps that a person set hold.

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

use super::*;

/// Sessions are picked by index among those that exist when the move is made.
#[derive(Clone, Debug)]
enum Move {
    Link(Index, Index),
    Unlink(Index),
    Rename(Index, u8),
    Scope(Index, Index, Preset, Option<Index>),
    Spawn(Index),
    Finish(Index),
    Regroup(Index, Index, bool),
    Write(Index, Index),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let any = any::<Index>;
    let preset = prop::sample::select(Preset::ALL);
    let one = prop_oneof![
        3 => (any(), any()).prop_map(|(a, b)| Move::Link(a, b)),
        1 => any().prop_map(Move::Unlink),
        1 => (any(), 0..3_u8).prop_map(|(a, name)| Move::Rename(a, name)),
        4 => (any(), any(), preset, prop::option::of(any())).prop_map(|(a, b, p, c)| Move::Scope(a, b, p, c)),
        4 => any().prop_map(Move::Spawn),
        1 => any().prop_map(Move::Finish),
        1 => (any(), any(), prop::bool::ANY).prop_map(|(a, b, out)| Move::Regroup(a, b, out)),
        2 => (any(), any()).prop_map(|(a, b)| Move::Write(a, b)),
    ];
    prop::collection::vec(one, 1..40)
}

/// Makes a move, and returns what its maker was told.
fn play(world: &World, agents: &mut Vec<SessionClient>, next: &Move) -> (SessionId, String) {
    let id = |at: &Index| at.get(agents).id().clone();
    let (by, request): (_, Request) = match next {
        Move::Link(a, b) => (a, Link::new(id(b)).into()),
        Move::Unlink(a) => (a, Unlink::new().into()),
        Move::Rename(a, name) => (a, Rename::new(format!("name-{name}")).into()),
        Move::Scope(a, b, preset, also) => {
            let out = also.iter().flat_map(|c| [id(c).to_string(), "tree".to_owned()]);
            (a, SetScope::new().session(id(b)).preset(*preset).allow_out(out).into())
        }
        Move::Spawn(a) => (a, Spawn::new("Go").into()),
        Move::Finish(a) => (a, SetStatus::new(WorkState::Done).into()),
        Move::Regroup(a, b, out) => {
            (a, UpdateSession::new(id(b)).group(if *out { "none" } else { "Ops" }).into())
        }
        Move::Write(a, b) => (a, Post::note("Hello").to([id(b)]).into()),
    };
    let named = format!("{request:?}");
    let maker = by.get(agents).clone();
    let reply = maker.call(request);
    if let Ok(Response::Spawn(spawned)) = &reply {
        agents.push(launch(world, spawned.session_id.as_str()));
        world.owner().call(UpdateSession::new(&spawned.session_id).may_spawn(true)).unwrap();
    }
    // An error may echo the name that it was given.
    let told = agents.iter().map(|agent| agent.id().as_str()).filter(|id| named.contains(id));
    (maker.id().clone(), told.fold(format!("{reply:?}"), |reply, id| reply.replace(id, "")))
}

fn ancestors(world: &World, id: &SessionId) -> Vec<SessionId> {
    let parent = |id: &SessionId| world.team.call(ReadSession::new(id)).unwrap().parent_id;
    std::iter::successors(parent(id), parent).take(100).collect()
}

fn check(world: &World, agents: &[SessionClient], told: &(SessionId, String)) {
    let capped = agents[0].id();
    let friend = agents[1].id();
    let lines: Vec<_> = agents.iter().map(|agent| ancestors(world, agent.id())).collect();
    let inside = |at: usize| at == 0 || lines[at].contains(capped);
    for (at, agent) in agents.iter().enumerate() {
        assert!(!lines[at].contains(agent.id()), "a cycle");
        let is_child = |(other, line): &(&SessionClient, &Vec<SessionId>)| {
            line.first() == Some(agent.id())
                && world.team.call(Inspect::new(other.id())).unwrap().session.working
        };
        assert!(agents.iter().zip(&lines).filter(is_child).count() <= 2, "too many at work");

        let shown = format!(
            "{:?} {}",
            (
                agent.call(Discover::new().limit(20)),
                agent.call(ListGroups::new()),
                agent.call(SetScope::new()),
                agent.call(ReadAudit::new().limit(1_000)),
                agent.call(ReadEvents::new().limit(1_000)),
            ),
            if told.0 == *agent.id() { &told.1 } else { "" }
        );
        for (other_at, other) in agents.iter().enumerate().filter(|(other_at, _)| *other_at != at) {
            let explain = Explain::new(other.id()).session(agent.id());
            let reaches = world.team.call(explain).unwrap().allowed;
            if inside(at) && reaches {
                assert!(
                    inside(other_at) || other.id() == friend,
                    "{at} escaped its cap to {other_at}"
                );
            }
            assert!(
                reaches || !shown.contains(other.id().as_str()),
                "{at} was shown {other_at}: {shown}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn no_moves_escape_a_cap_make_a_cycle_pass_the_spawn_cap_or_reveal_a_hidden_session(moves in moves()) {
        let world = World::memory().with_limits(|limits| limits.working_spawns = 2);
        allow_spawning(&world);
        let mut agents = world.agents(["capped", "friend", "x", "y"]).to_vec();
        world.owner().call(SetScope::new().session("capped").allow_out(["friend", "tree"])).unwrap();
        for next in &moves {
            let told = play(&world, &mut agents, next);
            check(&world, &agents, &told);
        }
    }
}
