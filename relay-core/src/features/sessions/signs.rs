//! The one answer to whether a session is there. It is derived from signs, and never stored.

use std::time::Duration;

use relay_protocol::{AwayReason, Presence, Reach, SessionState};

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
    /// Whether someone has promised that its process runs, and the promise has not run out.
    pub lease: bool,
    /// Why it is away, if it is.
    pub departure: Option<AwayReason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Whereabouts {
    /// Its process runs, or something can wake it.
    There,
    /// Nothing shows that it is there but its calls, and the last was this long ago.
    Unheard(Duration),
    Left,
    Died,
    Closed,
}

impl Whereabouts {
    /// Whether that is certain, as it never is from silence.
    pub(crate) fn has_gone(self) -> bool {
        matches!(self, Self::Left | Self::Died | Self::Closed)
    }
}

impl Signs {
    pub(crate) fn whereabouts(&self, limits: &Limits) -> Whereabouts {
        let runs = self.process == Liveness::Alive || self.lease;
        match (self.state, self.told) {
            (SessionState::Closed, _) => Whereabouts::Closed,
            (_, Some(Presence::Online | Presence::Idle)) => Whereabouts::There,
            _ if self.waker => Whereabouts::There,
            (SessionState::Away, _) if self.departure == Some(AwayReason::ProcessEnded) => {
                Whereabouts::Died
            }
            (SessionState::Away, _) => Whereabouts::Left,
            (_, Some(_)) => Whereabouts::Unheard(Duration::MAX),
            _ if self.process == Liveness::Dead => Whereabouts::Died,
            _ if runs && self.silence < seconds(limits.offline_seconds) => Whereabouts::There,
            _ => Whereabouts::Unheard(self.silence),
        }
    }

    pub(crate) fn presence(&self, limits: &Limits) -> Presence {
        let patience = seconds(limits.offline_without_process_seconds.min(limits.offline_seconds));
        let is_calling = self.state == SessionState::Open
            && self.silence <= self.cadence * 3
            && self.silence < seconds(limits.offline_seconds);
        match (self.whereabouts(limits), self.told) {
            (whereabouts, _) if whereabouts.has_gone() => Presence::Offline,
            (Whereabouts::Unheard(silence), _) if silence >= patience => Presence::Offline,
            (_, Some(told)) => told,
            _ if is_calling => Presence::Online,
            _ => Presence::Idle,
        }
    }

    pub(crate) fn reach(&self, limits: &Limits) -> Reach {
        match self.presence(limits) {
            _ if self.state == SessionState::Starting => Reach::Starting,
            Presence::Offline if self.whereabouts(limits).has_gone() => Reach::Ended,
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
            lease: false,
            departure: None,
        }
    }

    #[test]
    fn whereabouts_from_each_sign() {
        use Whereabouts::{Died, Left, There, Unheard};

        let died = Some(AwayReason::ProcessEnded);
        for (signs, expected) in [
            (signs(Open, Alive, 86_399), There),
            (signs(Open, Alive, 86_400), Unheard(seconds(86_400))),
            (signs(Open, Unknown, 5), Unheard(seconds(5))),
            (Signs { lease: true, ..signs(Open, Unknown, 7_200) }, There),
            (Signs { lease: true, ..signs(Open, Dead, 0) }, Died),
            (Signs { departure: died, ..signs(Away, Unknown, 0) }, Died),
            (signs(Away, Unknown, 0), Left),
            (Signs { waker: true, ..signs(Away, Unknown, 0) }, There),
            (Signs { told: Some(Idle), ..signs(Open, Unknown, 86_400) }, There),
            (Signs { told: Some(Offline), ..signs(Open, Unknown, 0) }, Unheard(Duration::MAX)),
            (Signs { told: Some(Online), ..signs(Closed, Alive, 0) }, Whereabouts::Closed),
        ] {
            assert_eq!(signs.whereabouts(&Limits::default()), expected, "{signs:?}");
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
