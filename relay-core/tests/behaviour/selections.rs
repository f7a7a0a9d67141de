use relay_core::{blocking::Client, *};

use crate::{shorthand::*, world::*};

on_every_store![
    a_selection_takes_another_open_agent_and_sends_nothing,
    switching_needs_the_current_choice,
    sending_to_a_member_never_falls_back_to_another_session,
];

fn a_selection_takes_another_open_agent_and_sends_nothing(world: World) {
    let [me, peer, closed] = world.agents(["me", "peer", "closed"]);
    closed.call(Close::new()).unwrap();
    assert_eq!(field(me.call(Select::new("me"))), "target_session_id");
    assert_eq!(field(me.call(Select::new("owner"))), "target_session_id");
    assert_eq!(code(me.call(Select::new("closed"))), ErrorCode::Closed);
    assert_eq!(code(me.call(Select::new("nobody"))), ErrorCode::NotFound);
    assert_eq!(me.call(Select::new("peer")).unwrap(), me.call(Select::new("peer")).unwrap());
    assert!(peek(&peer).is_empty());
}

fn switching_needs_the_current_choice(world: World) {
    let [me, a, ..] = world.agents(["me", "a", "b", "c"]);
    me.call(Select::new("a")).unwrap();
    let refused = me.call(Select::new("b")).unwrap_err();
    assert_eq!(
        (refused.code(), refused.details().session_id.as_ref()),
        (ErrorCode::Conflict, Some(a.id()))
    );
    me.call(Select::new("b").expected(a.id())).unwrap();
    assert_eq!(code(me.call(Select::new("c").expected(a.id()))), ErrorCode::Conflict);
}

fn sending_to_a_member_never_falls_back_to_another_session(world: World) {
    let ana = world.member("Ana", Role::Member);
    let [me, sibling] = world.agents(["me", "sibling"]);
    let [chosen, other] = ["chosen", "other"].map(|name| world.agent_of(&ana, name));
    let ask = |from: &Client| from.call(Ask::new(&ana, "Hello?"));
    assert!(ask(&me).unwrap_err().message().contains("select"));

    me.call(Select::new("chosen")).unwrap();
    send_note(&me, "other", "Exact");
    assert_eq!(&ask(&me).unwrap().deliveries[0].session_id, chosen.id());
    assert_eq!(code(ask(&sibling)), ErrorCode::NotFound);

    chosen.call(Close::new()).unwrap();
    assert_eq!(code(ask(&me)), ErrorCode::Closed);
    assert_eq!(texts_of(&peek(&other)), ["Exact"]);
    world.owner().call(Revoke::new(&ana)).unwrap();
    assert!(ask(&me).unwrap_err().message().contains("revoked"));
    assert!(me.call(Check::new()).unwrap().selections[0].access_revoked);
}
