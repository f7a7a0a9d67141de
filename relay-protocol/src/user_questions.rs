//! Questions that an agent puts to a person without stopping its work.

use crate::{
    JobId, MemberId, RequestId, SessionId, SessionRef, Timestamp, UserQuestionId,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// How soon the agent needs the person.
    #[derive(Default)]
    pub enum Urgency {
        /// When they next look.
        #[default]
        Normal = "normal",
        /// At once, so the host is asked to get their attention.
        Now = "now",
    }

    /// Where a user question stands. All but the first are final.
    pub enum UserQuestionState {
        /// Waiting for a person.
        Pending = "pending",
        /// A person answered it.
        Answered = "answered",
        /// A person chose not to.
        Dismissed = "dismissed",
        /// Its asker took it back.
        Withdrawn = "withdrawn",
        /// Its session closed.
        Cancelled = "cancelled",
    }
}

commands! {
    /// Asks the caller's user. The answer arrives as a notice.
    pub struct AskUser {
        fn new(
            /// The question.
            question: String,
        );
        /// Up to 8 answers to pick from.
        options: Vec<String>,
        /// What the agent would do.
        recommendation: Option<String>,
        /// What the person needs to know to decide.
        detail: Option<String>,
        /// How soon.
        urgency: Urgency,
        /// A session that the caller may prompt, on whose behalf it asks.
        session: Option<SessionRef>,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Takes back a pending user question that the caller asked.
    pub struct WithdrawUserQuestion {
        fn new(
            /// The question.
            question_id: UserQuestionId,
        );
    }

    /// Answers with an option, with text or with both. Only a verified person can.
    pub struct AnswerUserQuestion {
        fn new(
            /// The question.
            question_id: UserQuestionId,
        );
        /// One of its options: its text in any letter case, or its number from 1.
        option: Option<String>,
        /// The person's own words.
        text: Option<String>,
    }

    /// Declines to answer. Only a verified person can.
    pub struct DismissUserQuestion {
        fn new(
            /// The question.
            question_id: UserQuestionId,
        );
    }

    /// Lists the user questions that are pending, and up to 500 settled in the last day: the caller's,
    /// or those that a person may answer.
    pub struct ListUserQuestions {
        fn new();
    }
}

replies! {
    /// A question put to a person.
    pub struct UserQuestion {
        /// Its id.
        #[serde(rename = "question_id")]
        pub id: UserQuestionId,
        /// Where it stands.
        pub state: UserQuestionState,
        /// Who asked.
        pub asker_id: SessionId,
        /// On whose behalf, which is usually the asker's own.
        pub session_id: SessionId,
        /// Whose sessions those are.
        pub member_id: MemberId,
        /// The job that it is about, which keeps the answer.
        #[serde(default, skip_serializing_if = "is_default")]
        pub job_id: Option<JobId>,
        /// The question.
        pub question: String,
        /// Answers to pick from.
        pub options: Vec<String>,
        /// What the agent would do.
        pub recommendation: Option<String>,
        /// What the person needs to know to decide.
        pub detail: Option<String>,
        /// How soon.
        pub urgency: Urgency,
        /// The option that the person picked.
        pub option: Option<String>,
        /// The person's own words.
        pub answer: Option<String>,
        /// When it was asked.
        pub asked_at: Timestamp,
        /// When it stopped being pending.
        pub settled_at: Option<Timestamp>,
        /// Whether a secret was removed from the question or, in the reply to an answer, from that.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// Some user questions.
    pub struct UserQuestions with damaged {
        /// Pending ones oldest first, and then settled ones newest first.
        pub questions: Vec<UserQuestion>,
    }
}
