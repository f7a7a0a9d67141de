//! Errors as HTTP responses.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use relay_core::Error;

/// An error, with the status that HTTP has for it if that is not its code's own.
#[derive(Debug)]
pub(super) struct Refusal(pub Option<StatusCode>, pub Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(None, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(status, error) = self;
        let mut response = error.clone().into_response();
        *response.status_mut() = status.unwrap_or(response.status());
        if response.status() == StatusCode::INTERNAL_SERVER_ERROR {
            tracing::warn!(%error, "a request failed");
        }
        response
    }
}
