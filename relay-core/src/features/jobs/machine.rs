//! A job's whole life: what each event makes of it, and what must follow.

use relay_protocol::{
    AttemptEnd, JobStatus,
    JobStatus::{Blocked, Cancelled, Done, Failed, Landing, Ready, Submitted, Taken, Waiting},
    JobStep,
};

use crate::features::holds::machine::Loss;

/// All that a job's next move depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JobState {
    pub status: JobStatus,
    pub waits_for: WaitsFor,
    pub review: bool,
    /// Whether the work that was handed in has to land once it is accepted.
    pub to_land: bool,
    pub accepted: bool,
    pub failures: u32,
    pub allowed_failures: u32,
    pub backs_off: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaitsFor {
    Nothing,
    BackOff,
    Time,
    Jobs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JobEvent {
    /// It was edited, or what it waits for has changed.
    Settle,
    Take,
    Step(JobStep),
    Lose(Loss),
    /// The worker that lost it is back, and no other has had it.
    Regain,
    Accept,
    /// It is sent back to the worker that handed it in.
    Revise,
    /// It is sent back, and that worker cannot have it.
    Reject,
    Cancel,
    Retry,
    /// The question that it was blocked on is settled.
    Unblock,
    /// The failure of the attempt with this number was not the job's fault.
    Forgive(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    BeginAttempt,
    /// The last attempt goes on, and no longer counts as a failure.
    ResumeAttempt,
    EndAttempt(AttemptEnd),
    CountFailure,
    Refund(u64),
    RefundAll,
    BackOff,
    MarkAccepted,
    ForgetAcceptance,
    FreeClaims,
    TellTaker,
    TellAuthor,
}

impl JobState {
    /// Its status when it is in no one's hands.
    fn open(self) -> JobStatus {
        match self.waits_for {
            WaitsFor::Nothing if self.accepted => Landing,
            WaitsFor::Nothing => Ready,
            _ => Waiting,
        }
    }

    /// From the take until the work is done, no one may start from files that are about to change.
    fn has_claims(self) -> bool {
        matches!(self.status, Taken | Submitted) || self.accepted && !self.status.is_finished()
    }

    fn is_last_attempt(self) -> bool {
        self.failures.saturating_add(1) >= self.allowed_failures
    }
}

/// The job's next status and what must follow, or `None` if that cannot happen to it now.
pub(crate) fn next(job: JobState, event: JobEvent) -> Option<(JobStatus, Vec<Effect>)> {
    use Effect::*;
    use JobEvent::*;

    let afresh = JobState { accepted: false, ..job };
    let to_be_landed = JobState { accepted: true, ..job };
    let put_down = |status, end| (status, vec![EndAttempt(end)]);
    let (status, mut effects) = match (job.status, event) {
        (Waiting | Ready | Landing, Settle) | (Blocked, Unblock) => (job.open(), vec![]),
        (Taken, Settle) if job.waits_for == WaitsFor::Jobs => {
            (Waiting, vec![EndAttempt(AttemptEnd::TakenBack), TellTaker])
        }
        (Taken | Blocked | Submitted, Settle) => (job.status, vec![]),

        (Ready | Landing, Take) => (Taken, vec![BeginAttempt]),
        (Waiting, Take) if job.waits_for == WaitsFor::BackOff => (Taken, vec![BeginAttempt]),
        (Waiting | Ready | Landing | Failed, Regain) if job.waits_for != WaitsFor::Jobs => {
            (Taken, vec![ResumeAttempt])
        }

        (Taken, Step(JobStep::Progress)) => (Taken, vec![]),
        (Taken, Step(JobStep::Submit)) => {
            let (status, acceptance) = match (job.review, job.to_land) {
                (true, _) => (Submitted, ForgetAcceptance),
                (false, true) => (to_be_landed.open(), MarkAccepted),
                (false, false) => (Done, ForgetAcceptance),
            };
            (status, vec![EndAttempt(AttemptEnd::Submitted), acceptance])
        }
        (Taken, Step(JobStep::Land)) if job.accepted => put_down(Done, AttemptEnd::Submitted),
        (Taken, Step(JobStep::Release)) => put_down(job.open(), AttemptEnd::Released),
        (Taken, Step(JobStep::Snooze)) => put_down(job.open(), AttemptEnd::Snoozed),
        (Taken, Step(JobStep::Block)) => put_down(Blocked, AttemptEnd::Blocked),
        (Taken, Step(JobStep::Split)) => {
            (afresh.open(), vec![EndAttempt(AttemptEnd::Split), ForgetAcceptance])
        }
        (Taken, Step(JobStep::Fail)) => {
            let status = match job.failures {
                _ if job.is_last_attempt() => Failed,
                // The first failure may be the worker's own, so it holds back no other.
                1.. if job.backs_off => Waiting,
                _ => afresh.open(),
            };
            (status, vec![EndAttempt(AttemptEnd::Failed), CountFailure, BackOff, ForgetAcceptance])
        }

        (Taken, Lose(loss)) => {
            let end = EndAttempt(attempt_end(loss));
            match loss {
                Loss::Left | Loss::Closed | Loss::TakenBack => (job.open(), vec![end, TellTaker]),
                // The job may be the cause.
                _ if job.is_last_attempt() => (Failed, vec![end, CountFailure, TellTaker]),
                _ => (job.open(), vec![end, CountFailure, TellTaker]),
            }
        }

        (Submitted, Accept) if job.to_land => (to_be_landed.open(), vec![MarkAccepted]),
        (Submitted, Accept) => (Done, vec![]),
        (Submitted | Landing, Revise) => (Taken, vec![ForgetAcceptance, ResumeAttempt, TellTaker]),
        (Submitted | Landing, Reject) => (afresh.open(), vec![ForgetAcceptance]),
        (Taken, Cancel) => (Cancelled, vec![EndAttempt(AttemptEnd::TakenBack), TellTaker]),
        (Waiting | Ready | Blocked | Submitted | Landing | Failed, Cancel) => (Cancelled, vec![]),
        (Failed | Cancelled, Retry) => (afresh.open(), vec![RefundAll, ForgetAcceptance]),

        (Waiting | Failed, Forgive(attempt)) => (job.open(), vec![Refund(attempt)]),
        (status, Forgive(attempt)) => (status, vec![Refund(attempt)]),
        _ => return None,
    };
    let accepted =
        effects.contains(&MarkAccepted) || job.accepted && !effects.contains(&ForgetAcceptance);
    if job.has_claims() && !(JobState { status, accepted, ..job }).has_claims() {
        effects.push(FreeClaims);
    }
    if status != job.status && (status == Submitted || status.is_finished()) {
        effects.push(TellAuthor);
    }
    Some((status, effects))
}

fn attempt_end(loss: Loss) -> AttemptEnd {
    match loss {
        Loss::Left | Loss::Closed => AttemptEnd::Left,
        Loss::Died => AttemptEnd::Died,
        Loss::Silent => AttemptEnd::Silent,
        Loss::TimedOut => AttemptEnd::TimedOut,
        Loss::TakenBack => AttemptEnd::TakenBack,
    }
}

#[cfg(test)]
mod tests {
    use super::{Effect::*, JobEvent::*, *};

    const LOSSES: [Loss; 6] =
        [Loss::Left, Loss::Closed, Loss::TakenBack, Loss::Died, Loss::Silent, Loss::TimedOut];

    fn events() -> Vec<JobEvent> {
        let mut events = vec![Settle, Take, Regain, Unblock];
        events.extend(JobStep::ALL.iter().copied().map(Step));
        events.extend(LOSSES.map(Lose));
        events.extend([Accept, Revise, Reject, Cancel, Retry, Forgive(1)]);
        events
    }

    fn plain(status: JobStatus) -> JobState {
        JobState {
            status,
            waits_for: if status == Waiting { WaitsFor::Jobs } else { WaitsFor::Nothing },
            review: false,
            to_land: false,
            accepted: status == Landing,
            failures: 0,
            allowed_failures: 3,
            backs_off: true,
        }
    }

    /// Each event's outcome, as the initial of a status, or `-` if it cannot happen.
    fn row(job: JobState) -> String {
        let initial = |status: JobStatus| status.as_str().chars().next().unwrap();
        let cell = |event| next(job, event).map_or('-', |(status, _)| initial(status));
        let mut row: String = events().into_iter().map(cell).collect();
        [18, 12, 4].into_iter().for_each(|at| row.insert(at, ' '));
        row
    }

    #[test]
    fn every_event_from_every_status() {
        let taken = plain(Taken);
        // The groups are: settle, take, regain and unblock; the steps; the losses; the decisions.
        for (job, expected) in [
            (plain(Waiting), "w--- -------- ------ ---c-w"),
            (
                JobState { waits_for: WaitsFor::Time, ..plain(Waiting) },
                "w-t- -------- ------ ---c-w",
            ),
            (
                JobState { waits_for: WaitsFor::BackOff, ..plain(Waiting) },
                "wtt- -------- ------ ---c-w",
            ),
            (
                JobState { waits_for: WaitsFor::Nothing, ..plain(Waiting) },
                "r-t- -------- ------ ---c-r",
            ),
            (plain(Ready), "rtt- -------- ------ ---c-r"),
            (taken, "t--- tdrrbrr- rrrrrr ---c-t"),
            (JobState { review: true, failures: 1, ..taken }, "t--- tswrbrr- rrrrrr ---c-t"),
            (JobState { to_land: true, failures: 2, ..taken }, "t--- tlfrbrr- rrrfff ---c-t"),
            (JobState { accepted: true, ..taken }, "t--- tdrlbrld llllll ---c-t"),
            (JobState { waits_for: WaitsFor::Jobs, ..taken }, "w--- tdwwbww- wwwwww ---c-t"),
            (plain(Blocked), "b--r -------- ------ ---c-b"),
            (plain(Submitted), "s--- -------- ------ dtrc-s"),
            (JobState { to_land: true, ..plain(Submitted) }, "s--- -------- ------ ltrc-s"),
            (plain(Landing), "ltt- -------- ------ -trc-l"),
            (plain(Done), "---- -------- ------ -----d"),
            (plain(Failed), "--t- -------- ------ ---crr"),
            (plain(Cancelled), "---- -------- ------ ----rc"),
        ] {
            assert_eq!(row(job), expected, "{job:?}");
        }
    }

    /// Every move that there is, with the state that it starts from.
    fn moves() -> Vec<(JobState, JobEvent, JobStatus, Vec<Effect>)> {
        let mut moves = Vec::new();
        for &status in JobStatus::ALL {
            for waits_for in [WaitsFor::Nothing, WaitsFor::BackOff, WaitsFor::Time, WaitsFor::Jobs]
            {
                for bits in 0..24 {
                    let [review, to_land, accepted] = [1, 2, 4].map(|bit| bits & bit != 0);
                    let failures = bits / 8;
                    let job = JobState {
                        waits_for,
                        review,
                        to_land,
                        accepted,
                        failures,
                        ..plain(status)
                    };
                    for event in events() {
                        moves.extend(
                            next(job, event).map(|(to, effects)| (job, event, to, effects)),
                        );
                    }
                }
            }
        }
        moves
    }

    #[test]
    fn a_taker_is_told_of_every_end_that_is_not_its_own_step() {
        for (job, event, to, effects) in moves() {
            let ends = job.status == Taken && to != Taken;
            assert_eq!(
                ends,
                effects.iter().any(|it| matches!(it, EndAttempt(_))),
                "{job:?} {event:?}"
            );
            if ends {
                assert_eq!(
                    effects.contains(&TellTaker),
                    !matches!(event, Step(_)),
                    "{job:?} {event:?}"
                );
            }
        }
    }

    #[test]
    fn only_a_failure_a_death_a_silence_or_the_time_limit_uses_an_attempt() {
        for (job, event, _, effects) in moves() {
            let uses_one = matches!(
                event,
                Step(JobStep::Fail) | Lose(Loss::Died | Loss::Silent | Loss::TimedOut)
            );
            assert_eq!(effects.contains(&CountFailure), uses_one, "{job:?} {event:?}");
        }
    }

    #[test]
    fn claims_last_through_review_and_landing_and_no_longer() {
        for (job, event, to, effects) in moves() {
            let had_them = matches!(job.status, Taken | Submitted);
            let is_accepted = job.accepted
                || job.to_land
                    && matches!(event, JobEvent::Accept | JobEvent::Step(JobStep::Submit));
            if matches!(to, Taken | Submitted | Landing) {
                assert!(!effects.contains(&FreeClaims), "{job:?} {event:?}");
            } else if had_them && (to.is_finished() || !is_accepted) {
                assert!(effects.contains(&FreeClaims), "{job:?} {event:?}");
            }
        }
    }
}
