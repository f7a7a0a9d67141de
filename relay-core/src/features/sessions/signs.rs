//! Presence and reach, which are derived and never stored.

use std::time::Duration;

use relay_protocol::{Presence, Reach, SessionState};

use crate::{
    Limits,
    host::Liveness,
    limits::{LIVE_SECONDS, RECENT_SECONDS, seconds},
};

/// What is known about a session at one moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Signs {
    pub state: SessionState,
    pub process: Liveness,
    pub silence: Duration,
    pub cadence: Duration,
    /// Whether something can wake it.
    pub waker: bool,
    /// For a session of a paired relay, that relay's word.
    pub told: Option<Presence>,
}

impl Signs {
    fn has_ended(&self) -> bool {
        matches!(self.state, SessionState::Closed | SessionState::Away)
            || self.process == Liveness::Dead
    }

    pub(crate) fn presence(&self, limits: &Limits) -> Presence {
        let patience = match self.process {
            Liveness::Alive => limits.offline_seconds,
            _ => limits.offline_without_process_seconds.min(limits.offline_seconds),
        };
        if self.state != SessionState::Closed
            && let Some(told) = self.told
        {
            told
        } else if self.has_ended() || self.silence >= seconds(patience) {
            if self.waker { Presence::Idle } else { Presence::Offline }
        } else if self.silence <= self.cadence * 3 && self.state == SessionState::Open {
            Presence::Online
        } else {
            Presence::Idle
        }
    }

    pub(crate) fn reach(&self, limits: &Limits) -> Reach {
        match self.presence(limits) {
            _ if self.state == SessionState::Starting => Reach::Starting,
            Presence::Offline if self.has_ended() => Reach::Ended,
            Presence::Offline => Reach::Offline,
            _ => Reach::Running,
        }
    }

    pub(crate) fn is_recent(&self) -> bool {
        self.silence <= seconds(RECENT_SECONDS)
    }

    /// Whether a live send may go. A process that only just died may be restarting.
    pub(crate) fn is_live(&self, limits: &Limits) -> bool {
        match self.state {
            SessionState::Away | SessionState::Closed => false,
            _ if self.presence(limits) != Presence::Offline => true,
            _ => self.silence < seconds(LIVE_SECONDS),
        }
    }
}

#[cfg(test)]
mod tests {
    use Liveness::{Alive, Dead, Unknown};
    use Presence::{Idle, Offline, Online};
    use SessionState::{Away, Closed, Open, Starting};

    use super::*;

    const SILENCES: [u32; 7] = [0, 90, 91, 1_799, 1_800, 86_399, 86_400];

    fn signs(state: SessionState, process: Liveness, silence: u32) -> Signs {
        Signs {
            state,
            process,
            silence: seconds(silence),
            cadence: seconds(30),
            waker: false,
            told: None,
        }
    }

    #[test]
    fn presence_at_every_boundary() {
        let row = |state, process| {
            SILENCES.map(|silence| signs(state, process, silence).presence(&Limits::default()))
        };
        assert_eq!(row(Open, Alive), [Online, Online, Idle, Idle, Idle, Idle, Offline]);
        assert_eq!(row(Open, Unknown), [Online, Online, Idle, Idle, Offline, Offline, Offline]);
        assert_eq!(row(Starting, Unknown), [Idle, Idle, Idle, Idle, Offline, Offline, Offline]);
        assert_eq!(row(Open, Dead), [Offline; 7]);
        let wakeable = Signs { waker: true, ..signs(Away, Alive, 86_400) };
        assert_eq!(wakeable.presence(&Limits::default()), Idle);
        for process in [Alive, Dead, Unknown] {
            assert_eq!(row(Away, process), [Offline; 7]);
            assert_eq!(row(Closed, process), [Offline; 7]);
        }
    }

    #[test]
    fn reach_and_liveness_follow_presence() {
        let limits = Limits::default();
        for (signs, reach, live) in [
            (signs(Starting, Unknown, 0), Reach::Starting, true),
            (signs(Open, Unknown, 600), Reach::Running, true),
            (signs(Open, Unknown, 1_800), Reach::Offline, false),
            (signs(Open, Dead, 9), Reach::Ended, true),
            (signs(Open, Dead, 10), Reach::Ended, false),
            (signs(Away, Alive, 0), Reach::Ended, false),
            (signs(Closed, Alive, 0), Reach::Ended, false),
        ] {
            assert_eq!((signs.reach(&limits), signs.is_live(&limits)), (reach, live), "{signs:?}");
        }
    }

    #[test]
    fn activity_is_recent_for_ninety_seconds() {
        let is_recent = |silence| signs(Open, Alive, silence).is_recent();
        assert_eq!([90, 91].map(is_recent), [true, false]);
    }
}
