//! What may cross between paired relays, and how far.

use relay_protocol::{Error, ErrorCode, MessageKind, PairLevel, SessionId};

/// Whether an id or a handle names a session of a paired relay. No local one has a slash.
pub(crate) fn is_remote(name: &impl AsRef<str>) -> bool {
    name.as_ref().contains('/')
}

/// After a relay's name, or a pair's id, it stands for all of that relay's sessions.
pub(crate) const EVERY: &str = "/*";

/// What stands for all the sessions of a stand-in's relay.
pub(crate) fn every_session_beside(stand_in: &SessionId) -> Option<SessionId> {
    let (pair, _) = stand_in.as_str().split_once('/')?;
    Some(format!("{pair}{EVERY}").into())
}

/// How a local session stands to one session of a paired relay.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ties {
    /// A person has opened the pair to this conversation, or is the session.
    pub unlocked: bool,
    /// The remote session has written to this one, other than in reply.
    pub called: bool,
    /// One is the other's parent.
    pub linked: bool,
}

/// Why a message cannot cross.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bar {
    Locked,
    Level,
    Distance,
}

impl Ties {
    fn is_reply(self, kind: MessageKind) -> bool {
        kind == MessageKind::Answer || self.called && !self.linked && kind != MessageKind::Prompt
    }

    /// The crossings that a message arrives with, if `so_far` led to it. A reply has none.
    pub(crate) fn crossings(self, kind: MessageKind, so_far: u32, max: u32) -> u32 {
        match so_far.saturating_add(1) {
            _ if self.is_reply(kind) => 0,
            next if self.linked => next.min(max),
            next => next,
        }
    }

    /// What keeps a message from a relay that grants `level`, if anything does.
    pub(crate) fn bar(
        self,
        kind: MessageKind,
        level: PairLevel,
        so_far: u32,
        max: u32,
    ) -> Option<Bar> {
        match self {
            _ if self.linked || self.is_reply(kind) => None,
            Self { unlocked: false, .. } => Some(Bar::Locked),
            _ if level < PairLevel::Prompt => Some(Bar::Level),
            _ if so_far >= max => Some(Bar::Distance),
            _ => None,
        }
    }
}

/// Whether text has a relay's name as a word of its own, in any letter case.
pub(crate) fn names(text: &str, relay: &str) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_' | '-'));
    words.into_iter().any(|word| {
        word.eq_ignore_ascii_case(relay) || word.trim_matches('.').eq_ignore_ascii_case(relay)
    })
}

pub(crate) fn revoked(relay: &str) -> Error {
    Error::new(ErrorCode::Closed, format!("the pair with {relay} was revoked; tell your user"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_may_cross_goes_further_than_the_limit() {
        for bits in 0..8 {
            let ties = Ties { unlocked: bits & 1 > 0, called: bits & 2 > 0, linked: bits & 4 > 0 };
            for (&kind, so_far) in MessageKind::ALL.iter().flat_map(|k| (0..4).map(move |n| (k, n)))
            {
                let passes = ties.bar(kind, PairLevel::Full, so_far, 2).is_none();
                assert!(
                    !passes || ties.crossings(kind, so_far, 2) <= 2,
                    "{ties:?} {kind} {so_far}"
                );
            }
        }
    }

    #[test]
    fn a_reply_needs_neither_an_unlock_nor_a_level_but_a_prompt_is_no_reply() {
        let called = Ties { called: true, ..Ties::default() };
        assert_eq!(called.bar(MessageKind::Note, PairLevel::Read, 9, 2), None);
        assert_eq!(called.bar(MessageKind::Prompt, PairLevel::Full, 0, 2), Some(Bar::Locked));
    }

    #[test]
    fn a_relay_is_named_only_by_a_whole_word() {
        for text in ["Ask Rack-7.", "rack-7/api knows", "(on rack-7)"] {
            assert!(names(text, "rack-7"), "{text}");
        }
        for text in ["rack-70", "my-rack-7", "rack-7.example.com", "rack 7"] {
            assert!(!names(text, "rack-7"), "{text}");
        }
    }

    #[test]
    fn only_a_link_holds_a_chain_at_the_limit() {
        let crossings =
            |linked| Ties { linked, ..Ties::default() }.crossings(MessageKind::Note, 2, 2);
        assert_eq!([true, false].map(crossings), [2, 3]);
    }
}
