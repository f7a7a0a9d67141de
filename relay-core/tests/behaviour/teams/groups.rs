use super::*;

on_every_store![
    a_spawn_joins_its_creators_group_a_new_one_or_a_named_one,
    an_unnamed_group_keeps_its_heads_title_when_the_head_leaves,
    an_emptied_group_goes_only_if_an_agent_made_it,
    only_people_rename_reorder_and_dissolve,
    a_groups_lists_bind_its_members_and_no_agent_can_shed_them,
];

fn groups(world: &World) -> Vec<(String, u32)> {
    world
        .team
        .call(ListGroups::new())
        .unwrap()
        .groups
        .into_iter()
        .map(|group| (group.name, group.size))
        .collect()
}

fn put(by: &Client, session: &str, group: &str) -> Result<Updated> {
    by.call(UpdateSession::new(session).group(group))
}

fn a_spawn_joins_its_creators_group_a_new_one_or_a_named_one(world: World) {
    allow_spawning(&world);
    let [lead, _] = world.agents(["lead", "ops"]);
    put(&lead, "ops", "Ops").unwrap();
    let error = lead.call(Spawn::new("Go").group("Dev")).unwrap_err();
    assert_eq!(
        (error.code(), &error.details().suggestions[..]),
        (ErrorCode::NotFound, &["Ops".to_owned()][..])
    );

    let spawned = [Spawn::new("Go"), Spawn::new("Go"), Spawn::new("Go").group("OPS")]
        .map(|spawn| lead.call(spawn).unwrap());
    assert_eq!(spawned[0].group_id, spawned[1].group_id);
    assert_eq!(groups(&world), [("Ops".into(), 2), ("The work of lead".into(), 3)]);
}

fn an_unnamed_group_keeps_its_heads_title_when_the_head_leaves(world: World) {
    allow_spawning(&world);
    let lead = world.agent("lead");
    lead.call(Spawn::new("Go")).unwrap();
    lead.call(Check::new().focus("Ship it")).unwrap();
    lead.call(Close::new()).unwrap();
    assert_eq!(groups(&world), [("Ship it".into(), 1)]);
}

fn an_emptied_group_goes_only_if_an_agent_made_it(world: World) {
    let [a, _] = world.agents(["a", "b"]);
    put(&world.owner(), "b", "Kept").unwrap();
    assert_eq!(put(&a, "b", "Passing").unwrap().changed, ["group"]);
    assert_eq!(put(&a, "b", "passing").unwrap().changed, [""; 0]);
    assert_eq!(groups(&world), [("Kept".into(), 0), ("Passing".into(), 1)]);
    put(&a, "b", "none").unwrap();
    assert_eq!(groups(&world), [("Kept".into(), 0)]);
    assert_eq!(code(put(&a, "b", &"x".repeat(61))), ErrorCode::Invalid);
}

fn only_people_rename_reorder_and_dissolve(world: World) {
    allow_spawning(&world);
    let [head, old, new, placed] = world.agents(["head", "old", "new", "placed"]);
    let owner = world.owner();
    put(&owner, "old", "First").unwrap();
    let spawned = head.call(Spawn::new("Go")).unwrap();
    let id = spawned.group_id.as_str();
    head.call(Archive::new(spawned.session_id)).unwrap();
    for name in ["old", "new", "placed"] {
        put(&owner, name, id).unwrap();
    }
    world.advance(MINUTE);
    new.call(Heartbeat::new()).unwrap();

    let arrange = ArrangeGroup::new(id).name("Core").order(["placed"]).position(0);
    assert_eq!(code(head.call(arrange.clone())), ErrorCode::Forbidden);
    let group = owner.call(arrange).unwrap().groups.remove(0);
    assert_eq!(group.name, "Core");
    assert_eq!(group.sessions, [head, placed, new, old].map(|session| session.id().clone()));
    assert_eq!(code(owner.call(ArrangeGroup::new("core").name("FIRST"))), ErrorCode::Conflict);

    owner.call(ArrangeGroup::new("core").dissolve(true)).unwrap();
    assert_eq!(groups(&world), [("First".into(), 0)]);
    assert_eq!(owner.call(ReadSession::new("old")).unwrap().group_id, None);
}

fn a_groups_lists_bind_its_members_and_no_agent_can_shed_them(world: World) {
    let [a, b, _] = world.agents(["a", "b", "x"]);
    let owner = world.owner();
    put(&owner, "a", "Ops").and(put(&owner, "b", "Ops")).unwrap();
    let scope = SetScope::new().group("ops").allow_out(["group:Ops"]);
    assert_eq!(code(a.call(scope.clone())), ErrorCode::Forbidden);
    owner.call(scope).unwrap();
    assert_eq!(visible(&a), ["b"]);
    assert_eq!(code(put(&a, "b", "none")), ErrorCode::Forbidden);
    b.call(Close::new()).unwrap();
    assert_eq!(
        visible(
            &world.team.open(Open::new("test", "again").handover(Handover::new("b", 0))).unwrap()
        ),
        ["a"]
    );
}
