//! The tool for asking a person.

use relay_protocol::{AskUser, ListUserQuestions, WithdrawUserQuestion};

use crate::tools::{
    ToolSet,
    spec::{OFFSET, REQUEST_ID, Spec, operation, param, plain},
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_ask_user",
    set: ToolSet::Attention,
    about: "Ask your user without stopping work. The answer comes as a notice.",
    operations: &[
        operation::<AskUser>("ask"),
        operation::<WithdrawUserQuestion>("withdraw"),
        operation::<ListUserQuestions>("list").paged("questions"),
    ],
    params: &[
        REQUEST_ID,
        param("question", "Up to 500 characters."),
        param("options", "Up to 8."),
        plain("recommendation"),
        plain("detail"),
        plain("urgency"),
        param("session", "On whose behalf."),
        param("question_id", "withdraw"),
        OFFSET,
    ],
};
