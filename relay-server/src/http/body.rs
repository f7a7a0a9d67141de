//! Request bodies, bounded in size, time and depth before anything parses them.

use axum::{
    body::{Body, Bytes, HttpBody},
    extract::{FromRequest, Request},
    http::{StatusCode, header::CONTENT_TYPE},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use relay_core::{Error, ErrorCode};
use serde::de::DeserializeOwned;

use super::{HttpLimits, Server, refusal::Refusal};

/// A JSON body within the limits.
pub(super) struct Bounded<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Server> for Bounded<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, server: &Server) -> Result<Self, Refusal> {
        // No form can send this type, which protects hosts that authenticate by cookie.
        let kind = request.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let kind = kind.and_then(|kind| kind.split(';').next()).unwrap_or_default();
        if !kind.trim().eq_ignore_ascii_case("application/json") {
            let error = Error::invalid("Content-Type", "must be application/json");
            return Err(Refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, error));
        }
        Ok(Self(parse(&read(request.into_body(), &server.0.limits).await?)?))
    }
}

pub(super) async fn read(body: Body, limits: &HttpLimits) -> Result<Bytes, Refusal> {
    let too_large = || {
        let message = format!("a request takes at most {} bytes; send less", limits.body_bytes);
        Refusal(StatusCode::PAYLOAD_TOO_LARGE, Error::new(ErrorCode::Limit, message))
    };
    if body.size_hint().lower() > limits.body_bytes.into() {
        return Err(too_large());
    }
    let body = Limited::new(body, limits.body_bytes as usize).collect();
    let bytes = match tokio::time::timeout(limits.read_time(), body).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large()),
        Ok(Err(error)) => {
            return Err(Error::invalid("body", format_args!("broke off: {error}")).into());
        }
        Err(_) => {
            let message = format!("the body took over {} s to arrive", limits.read_seconds);
            let error = Error::new(ErrorCode::Unavailable, message);
            return Err(Refusal(StatusCode::REQUEST_TIMEOUT, error));
        }
    };
    if depth(&bytes) > limits.nesting {
        let problem = format_args!("nests more than {} deep", limits.nesting);
        return Err(Error::invalid("body", problem).into());
    }
    Ok(bytes)
}

/// Parses JSON, naming the field at fault.
pub(super) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let mut reader = serde_json::Deserializer::from_slice(json);
    let parsed = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let path = shorten(&error.path().to_string());
        let field = if matches!(path.as_str(), "." | "?") { "body" } else { &path };
        let field = field.strip_prefix("arguments.").unwrap_or(field);
        Error::invalid(field, format_args!("is wrong: {}", shorten(&error.inner().to_string())))
    })?;
    reader.end().map_err(|error| Error::invalid("body", format_args!("is wrong: {error}")))?;
    Ok(parsed)
}

/// Serde quotes what it refuses, which may be as long as the body.
fn shorten(text: &str) -> String {
    text.chars().take(400).collect()
}

fn depth(json: &[u8]) -> u32 {
    let mut depth = 0_u32;
    let mut deepest = 0;
    let mut in_text = false;
    let mut escaped = false;
    for &byte in json {
        match (in_text, byte) {
            (true, _) if escaped => escaped = false,
            (true, b'\\') => escaped = true,
            (_, b'"') => in_text = !in_text,
            (false, b'[' | b'{') => depth += 1,
            (false, b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[cfg(test)]
mod tests {
    #[test]
    fn brackets_in_text_are_not_nesting() {
        assert_eq!(super::depth(br#"{"a": "[[\"[[\\", "b": [[], [1]]}"#), 3);
    }
}
