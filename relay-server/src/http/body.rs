//! Request bodies, bounded in size, time and depth before anything parses them.

use axum::{
    body::{Body, Bytes, HttpBody},
    extract::{FromRequest, Request},
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
};
use http_body_util::BodyExt;
use relay_core::{
    Error, ErrorCode,
    json::{Extent, readable},
};
use serde::de::DeserializeOwned;
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, timeout_at},
};

use super::{HttpLimits, Server, refusal::Refusal};
use crate::heavy;

/// A JSON body within the limits.
pub(super) struct Bounded<T>(pub T);

/// A member's JSON body, which may be larger if it has attachments.
pub(super) struct WithAttachments<T>(pub T, pub LargeSlot);

/// A large request's place among the few that the server holds. A small one needs none.
pub(super) type LargeSlot = Option<OwnedSemaphorePermit>;

pub(super) fn is_json(headers: &HeaderMap) -> bool {
    let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let kind = kind.and_then(|kind| kind.split(';').next()).unwrap_or_default();
    kind.trim().eq_ignore_ascii_case("application/json")
}

fn must_be_json(request: &Request) -> Result<(), Refusal> {
    // No form can send this type, which protects hosts that authenticate by cookie.
    if !is_json(request.headers()) {
        let error = Error::invalid("Content-Type", "must be application/json");
        return Err(Refusal(Some(StatusCode::UNSUPPORTED_MEDIA_TYPE), error));
    }
    Ok(())
}

impl<T: DeserializeOwned> FromRequest<Server> for Bounded<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, server: &Server) -> Result<Self, Refusal> {
        must_be_json(&request)?;
        Ok(Self(parse(&read(request.into_body(), server).await?)?))
    }
}

impl<T: DeserializeOwned + Send + 'static> FromRequest<Server> for WithAttachments<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, server: &Server) -> Result<Self, Refusal> {
        must_be_json(&request)?;
        let (bytes, slot) = read_with_attachments(request.into_body(), server).await?;
        let server = server.clone();
        let parsed = heavy::run(bytes.len(), async move {
            check_nesting(&bytes, &server.0.limits)?;
            parse(&bytes)
        });
        Ok(Self(parsed.await?, slot))
    }
}

fn too_large(limits: &HttpLimits) -> Refusal {
    let HttpLimits { body_bytes, attachment_bytes, .. } = limits;
    let message = format!(
        "a request takes at most {body_bytes} bytes, and {attachment_bytes} more for attachments; \
         send less"
    );
    Refusal(Some(StatusCode::PAYLOAD_TOO_LARGE), Error::new(ErrorCode::Limit, message))
}

pub(super) async fn read(body: Body, server: &Server) -> Result<Bytes, Refusal> {
    let (bytes, _) = read_up_to(body, server, server.0.limits.body_bytes as usize).await?;
    check_nesting(&bytes, &server.0.limits)?;
    Ok(bytes)
}

/// Its caller checks the nesting.
pub(super) async fn read_with_attachments(
    body: Body,
    server: &Server,
) -> Result<(Bytes, LargeSlot), TooMuch> {
    let limits = &server.0.limits;
    let read = read_up_to(body, server, limits.large_body_bytes()).await;
    let (bytes, slot) = read.map_err(|refusal| TooMuch { refusal, read: Bytes::new() })?;
    let has_attachments = || str::from_utf8(&bytes).is_ok_and(|it| it.contains("\"attachments\""));
    if slot.is_some() && !has_attachments() {
        return Err(TooMuch { refusal: too_large(limits), read: bytes });
    }
    Ok((bytes, slot))
}

/// A body that was refused, and as much of it as had been read.
pub(super) struct TooMuch {
    pub refusal: Refusal,
    pub read: Bytes,
}

impl From<TooMuch> for Refusal {
    fn from(refused: TooMuch) -> Self {
        refused.refusal
    }
}

async fn read_up_to(
    mut body: Body,
    server: &Server,
    most: usize,
) -> Result<(Bytes, LargeSlot), Refusal> {
    let limits = &server.0.limits;
    if body.size_hint().lower() > most as u64 {
        return Err(too_large(limits));
    }
    let started = Instant::now();
    let mut allowed = limits.read_time();
    let mut bytes = Vec::new();
    let mut slot = None;
    while let Some(frame) = timeout_at(started + allowed, body.frame()).await.map_err(|_| {
        let message = format!("the body took over {} s to arrive", allowed.as_secs());
        Refusal(Some(StatusCode::REQUEST_TIMEOUT), Error::new(ErrorCode::Unavailable, message))
    })? {
        let frame = frame.map_err(|it| Error::invalid("body", format_args!("broke off: {it}")))?;
        let Ok(data) = frame.into_data() else { continue };
        if bytes.len() + data.len() > most {
            return Err(too_large(limits));
        }
        bytes.extend_from_slice(&data);
        if bytes.len() > limits.body_bytes as usize && slot.is_none() {
            slot = Some(server.0.large_requests.clone().try_acquire_owned().map_err(|_| {
                let message = "the server holds as many large requests as it can; try again";
                Error::new(ErrorCode::Unavailable, message)
            })?);
            allowed *= 6;
        }
    }
    Ok((bytes.into(), slot))
}

pub(super) fn check_nesting(json: &[u8], limits: &HttpLimits) -> Result<(), Error> {
    if Extent::of(json).depth > limits.nesting {
        return Err(Error::invalid(
            "body",
            format_args!("nests more than {} deep", limits.nesting),
        ));
    }
    Ok(())
}

/// Parses JSON, naming the field at fault.
pub(super) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    let json = readable(json).map_err(|problem| Error::invalid("body", problem))?;
    let mut reader = serde_json::Deserializer::from_slice(&json);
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
