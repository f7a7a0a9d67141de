//! The calls that most tests make on the way to what they are about.

use std::fmt::Debug;

use relay_core::{
    blocking::{Client, SessionClient},
    *,
};

use crate::world::*;

impl World {
    pub(crate) fn member(&self, name: &str, role: Role) -> MemberId {
        self.team.call(Enrol::new(name).role(role)).unwrap().member.id
    }

    pub(crate) fn agent_of(&self, member: &MemberId, name: &str) -> SessionClient {
        self.team.agents_of(member).open(conversation(name)).unwrap()
    }

    /// One of the owner's sessions, in a process that [`World::kill`] can end.
    pub(crate) fn mortal(&self, name: &str, pid: u32) -> SessionClient {
        self.team.open(conversation(name).process(process(pid))).unwrap()
    }

    pub(crate) fn session(&self, name: impl Into<SessionRef>) -> Session {
        self.team.call(ReadSession::new(name)).unwrap()
    }

    /// Hands one of the owner's sessions to the conversation `native_id`.
    pub(crate) fn hand_over(&self, from: &SessionClient, native_id: &str) -> Result<SessionClient> {
        self.team.open(
            Open::new("test", native_id)
                .handover(Handover::new(from.id(), from.opened().generation)),
        )
    }

    /// The receipt of a message that has one recipient.
    pub(crate) fn receipt_of(&self, message: &MessageId) -> ReceiptState {
        self.team.call(ReadMessage::new(message)).unwrap().receipts[0].state
    }

    pub(crate) fn count_events(&self, name: &str) -> usize {
        self.event_types().iter().filter(|found| *found == name).count()
    }
}

#[track_caller]
pub(crate) fn put_question(from: &Client, to: &str, text: &str) -> MessageId {
    from.call(Ask::new(to, text)).unwrap().message_id
}

#[track_caller]
pub(crate) fn send_note(from: &Client, to: &str, text: &str) -> MessageId {
    from.call(Post::note(text).to([to])).unwrap().message_id
}

#[track_caller]
pub(crate) fn offer_task(from: &Client, to: &str) -> Task {
    from.call(CreateTask::new(to, "Port the parser", "Its tests pass", "Please")).unwrap().task
}

#[track_caller]
pub(crate) fn read_inbox(client: &Client) -> Inbox {
    client.call(Check::new()).unwrap().inbox
}

pub(crate) fn texts_of(messages: &[Message]) -> Vec<&str> {
    messages.iter().map(|message| message.text.as_str()).collect()
}

/// The argument that a call must be refused for.
#[track_caller]
pub(crate) fn field<T: Debug>(result: Result<T>) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.code(), ErrorCode::Invalid, "{error}");
    let field = error.details().field.clone().unwrap();
    assert!(error.clone().for_the_wire().message().contains(&field), "{error}");
    field
}

/// Runs `act` for each number below `count`, all at once, each on its own relay.
pub(crate) fn race<T: Send>(
    world: &World,
    count: usize,
    act: impl Fn(usize, World) -> T + Sync,
) -> Vec<T> {
    let start = &std::sync::Barrier::new(count);
    let act = &act;
    std::thread::scope(|scope| {
        let run = |n| {
            scope.spawn(move || {
                start.wait();
                act(n, world.restarted())
            })
        };
        let threads: Vec<_> = (0..count).map(run).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
