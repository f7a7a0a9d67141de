//! The one error type.

use serde::{Deserialize, Serialize};

use crate::{ApprovalId, SessionId, TaskStatus, declare::choices};

choices! {
    /// Why a call failed. The wire names never change.
    pub enum ErrorCode {
        /// A malformed, missing or over-long argument.
        Invalid = "invalid",
        /// An unknown, rotated or revoked token or key.
        Unauthenticated = "unauthenticated",
        /// The caller's role does not allow it.
        Forbidden = "forbidden",
        /// No such thing, or not the caller's to see.
        NotFound = "not_found",
        /// A stale version or expectation, an illegal step, a reused request id or a held claim.
        Conflict = "conflict",
        /// The session was handed over or replaced, so this client or key is dead.
        StaleGeneration = "stale_generation",
        /// The caller's session, or the target, is closed.
        Closed = "closed",
        /// A cap was reached.
        Limit = "limit",
        /// Too many too fast. [`Details::retry_after_ms`] says when to try again.
        RateLimited = "rate_limited",
        /// A live send found no one there. Nothing was queued.
        NotLive = "not_live",
        /// A person must allow it first.
        ApprovalRequired = "approval_required",
        /// The store could not be used. Nothing changed, so it is safe to retry.
        Unavailable = "unavailable",
        /// The change may or may not have been stored. Retry with the same request id.
        OutcomeUnknown = "outcome_unknown",
        /// The store is not one that this version can use.
        IncompatibleStore = "incompatible_store",
        /// A stored record is damaged.
        Corrupt = "corrupt",
        /// The host's own work, which was to be committed with the call, failed. Nothing was stored.
        HostFailed = "host_failed",
    }
}

/// A failed call: a stable code, a message that says what to do next, and typed details.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Error {
    code: ErrorCode,
    message: String,
    #[serde(flatten)]
    details: Box<Details>,
}

/// What a program may want from an [`Error`] without reading its message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Details {
    /// The argument at fault, by its wire name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Valid names close to the one that was given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    /// The session that holds the claim, or is selected, in a conflict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// Whether the holder of a claim is still there. If it is not, the claim can be taken over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder_present: Option<bool>,
    /// The current version of a task, attempt of a job or generation of a session, in a conflict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
    /// The current status of a task, in a conflict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<TaskStatus>,
    /// The approval that a person must give.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<ApprovalId>,
    /// How long until a rate limit lifts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
    /// Whether the key that was refused belongs to a pair that has been revoked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub revoked: bool,
    #[serde(skip)]
    source: Source,
}

/// What caused an error. It stays in this process, and is no part of what makes two errors equal.
#[derive(Clone, Debug, Default)]
struct Source(Option<std::sync::Arc<dyn std::error::Error + Send + Sync>>);

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Source {}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.details.source.0.as_deref()?)
    }
}

/// The body is the error as JSON. The status is for proxies and generic clients.
#[cfg(feature = "axum")]
impl axum_core::response::IntoResponse for Error {
    fn into_response(self) -> axum_core::response::Response {
        use ErrorCode::*;
        use http::{HeaderValue, StatusCode, header};
        let status = match self.code {
            Invalid => StatusCode::BAD_REQUEST,
            Unauthenticated => StatusCode::UNAUTHORIZED,
            Forbidden | ApprovalRequired => StatusCode::FORBIDDEN,
            NotFound => StatusCode::NOT_FOUND,
            Conflict | StaleGeneration | Closed | NotLive => StatusCode::CONFLICT,
            Limit => StatusCode::UNPROCESSABLE_ENTITY,
            RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            OutcomeUnknown | IncompatibleStore | Corrupt | HostFailed => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        let body = serde_json::to_string(&self).unwrap_or_default();
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/json")], body).into_response();
        if let Some(millis) = self.details.retry_after_ms {
            response.headers_mut().insert(header::RETRY_AFTER, millis.div_ceil(1_000).into());
        }
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl Error {
    /// An error with no details.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), details: Box::default() }
    }

    /// Refuses an argument. `problem` continues a sentence that starts with the field's name.
    pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Self {
        Self::new(ErrorCode::Invalid, format!("{field} {problem}"))
            .with(|details| details.field = Some(field.to_owned()))
    }

    /// Fills in details.
    #[must_use]
    pub fn with(mut self, fill: impl FnOnce(&mut Details)) -> Self {
        fill(&mut self.details);
        self
    }

    /// Keeps what caused it, as its [`source`](std::error::Error::source).
    #[must_use]
    pub fn caused_by(self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        self.with(|details| details.source = Source(Some(cause.into().into())))
    }

    /// Why the call failed.
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    /// What went wrong and what to do next, for a model or a person.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The typed particulars.
    pub fn details(&self) -> &Details {
        &self.details
    }

    /// Whether the same call, with the same request id, may succeed later.
    pub fn is_retryable(&self) -> bool {
        matches!(
            self.code,
            ErrorCode::Unavailable | ErrorCode::OutcomeUnknown | ErrorCode::RateLimited
        )
    }
}
