//! The attention tools: subscriptions, schedules and questions for people.

use relay_protocol::*;

use super::{
    Arguments,
    spec::{
        IDS,
        Kind::{Choice, Flag, Id, List, Object, Text, Whole},
        OFFSET, Plan, REQUEST_ID, Spec, TEXTS, list, operation, param, run,
    },
};
use crate::Result;

pub(super) const TOOLS: &[Spec] = &[
    Spec {
        name: "relay_watch",
        about: "Get notices when other sessions finish, fail, stall or ask, instead of polling. \
                Each notice costs you a turn, so prefer once or a digest.",
        params: &[
            operation(&["subscribe", "unsubscribe", "list", "transfer"]),
            REQUEST_ID,
            param("sessions", IDS, "Up to 50, or [\"all\"]."),
            param("exclude", IDS, "With all."),
            param("events", List(&Choice(WatchEvent::NAMES)), ""),
            param("once", Flag, ""),
            param("match", Text, "Text that an event must hold."),
            param("stalled_minutes", Whole, "15 by default."),
            param("heartbeat_minutes", Whole, ""),
            param("digest_minutes", Whole, ""),
            param(
                "quiet_hours",
                Object(&["from", "to", "tz"]),
                "Such as 23:00, 07:00, Europe/Berlin.",
            ),
            param("subscription_id", Id, ""),
            param("from", Id, "transfer: whose subscriptions to take."),
            param("to", Id, "transfer: or whom to give yours."),
            OFFSET,
        ],
        plan: watch,
    },
    Spec {
        name: "relay_schedule",
        about: "Put a prompt in an inbox later, once or at an interval, only at your user's request.",
        params: &[
            operation(&["create", "cancel", "list"]),
            REQUEST_ID,
            param("text", Text, ""),
            param("at", Id, "RFC 3339 with a zone."),
            param("every_minutes", Whole, "5 to 10080."),
            param("title", Text, ""),
            param("session", Id, "Yourself by default."),
            param("schedule_id", Id, ""),
            OFFSET,
        ],
        plan: schedule,
    },
    Spec {
        name: "relay_ask_user",
        about: "Ask your user without stopping work. The answer comes as a notice.",
        params: &[
            operation(&["ask", "withdraw", "list"]),
            REQUEST_ID,
            param("question", Text, "Up to 500 characters."),
            param("options", TEXTS, "Up to 8."),
            param("recommendation", Text, ""),
            param("detail", Text, ""),
            param("urgency", Choice(Urgency::NAMES), ""),
            param("session", Id, "On whose behalf."),
            param("question_id", Id, "withdraw"),
            OFFSET,
        ],
        plan: ask_user,
    },
];

fn watch(arguments: &mut Arguments) -> Result<Plan> {
    match arguments.operation()?.as_str() {
        "list" => list(ListSubscriptions::new(), arguments),
        "unsubscribe" => {
            run(Unsubscribe::new(arguments.need::<SubscriptionId>("subscription_id")?))
        }
        "transfer" => {
            let mut transfer = TransferSubscriptions::new();
            arguments.fill("from", &mut transfer.from)?;
            arguments.fill("to", &mut transfer.to)?;
            arguments.fill("subscription_id", &mut transfer.subscription_id)?;
            run(transfer)
        }
        _ => {
            let mut subscribe = Subscribe::new();
            arguments.fill("sessions", &mut subscribe.sessions)?;
            arguments.fill("exclude", &mut subscribe.exclude)?;
            arguments.fill("events", &mut subscribe.events)?;
            arguments.fill("once", &mut subscribe.once)?;
            arguments.fill("match", &mut subscribe.matching)?;
            arguments.fill("stalled_minutes", &mut subscribe.stalled_minutes)?;
            arguments.fill("heartbeat_minutes", &mut subscribe.heartbeat_minutes)?;
            arguments.fill("digest_minutes", &mut subscribe.digest_minutes)?;
            arguments.fill("quiet_hours", &mut subscribe.quiet_hours)?;
            arguments.fill("request_id", &mut subscribe.request_id)?;
            run(subscribe)
        }
    }
}

fn schedule(arguments: &mut Arguments) -> Result<Plan> {
    match arguments.operation()?.as_str() {
        "list" => list(ListSchedules::new(), arguments),
        "cancel" => run(CancelSchedule::new(arguments.need::<ScheduleId>("schedule_id")?)),
        _ => {
            let mut create = CreateSchedule::new(arguments.need::<String>("text")?);
            let no_zone = |_| {
                Error::invalid(
                    "at",
                    "takes RFC 3339 with a zone, such as 2027-03-01T09:00:00+01:00",
                )
            };
            create.at = arguments
                .take::<String>("at")?
                .map(|at| at.parse().map_err(no_zone))
                .transpose()?;
            arguments.fill("every_minutes", &mut create.every_minutes)?;
            arguments.fill("title", &mut create.title)?;
            arguments.fill("session", &mut create.session)?;
            arguments.fill("request_id", &mut create.request_id)?;
            run(create)
        }
    }
}

fn ask_user(arguments: &mut Arguments) -> Result<Plan> {
    match arguments.operation()?.as_str() {
        "list" => list(ListUserQuestions::new(), arguments),
        "withdraw" => {
            run(WithdrawUserQuestion::new(arguments.need::<UserQuestionId>("question_id")?))
        }
        _ => {
            let mut ask = AskUser::new(arguments.need::<String>("question")?);
            arguments.fill("options", &mut ask.options)?;
            arguments.fill("recommendation", &mut ask.recommendation)?;
            arguments.fill("detail", &mut ask.detail)?;
            arguments.fill("urgency", &mut ask.urgency)?;
            arguments.fill("session", &mut ask.session)?;
            arguments.fill("request_id", &mut ask.request_id)?;
            run(ask)
        }
    }
}
