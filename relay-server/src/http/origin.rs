//! Which names the server answers to, and which pages may call it.
//!
//! The Host check defeats DNS rebinding, by which a web page reaches a server on loopback under a
//! name of its own. The Origin check refuses pages that call it under its real name.

use axum::{
    extract::{OriginalUri, Request, State},
    http::{
        HeaderValue,
        header::{CACHE_CONTROL, HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS},
        request::Parts,
        uri::Authority,
    },
    middleware::Next,
    response::Response,
};
use relay_core::{Error, ErrorCode, Result, WorkspaceId};
use url::Host;

use super::{Server, refusal::Refusal};
use crate::wire::{is_loopback, web_address};

pub(super) struct Origins {
    public_url: Option<String>,
    hosts: Vec<Host>,
    origins: Vec<String>,
}

impl Origins {
    pub(super) fn new(public: Option<&str>, hosts: &[String], origins: &[String]) -> Result<Self> {
        let mut allowed = Self { public_url: None, hosts: Vec::new(), origins: Vec::new() };
        for host in hosts {
            let parsed = if host.contains('*') { None } else { Host::parse(host).ok() };
            allowed.hosts.push(parsed.ok_or_else(|| {
                let problem = format_args!("takes names with no scheme, port or *, not {host:?}");
                Error::invalid("allowed_hosts", problem)
            })?);
        }
        for origin in origins {
            let origin = web_address("allowed_origins", origin)?.origin();
            allowed.origins.push(origin.ascii_serialization());
        }
        if let Some(public) = public {
            let mut url = web_address("public_url", public)?;
            url.set_fragment(None);
            allowed.hosts.extend(url.host().map(|host| host.to_owned()));
            allowed.origins.push(url.origin().ascii_serialization());
            allowed.public_url = Some(url.as_str().trim_end_matches('/').to_owned());
        }
        Ok(allowed)
    }

    pub(super) fn has_public_url(&self) -> bool {
        self.public_url.is_some()
    }

    /// The address of a workspace's page, as the sender of this request would reach it.
    pub(super) fn room_url(&self, request: &Parts, workspace: &WorkspaceId) -> String {
        let base = self.public_url.clone().unwrap_or_else(|| {
            let whole = request.extensions.get::<OriginalUri>().map_or(&request.uri, |uri| &uri.0);
            let prefix = whole.path().strip_suffix(request.uri.path()).unwrap_or_default();
            format!("http://{}{prefix}", authority(request).unwrap_or_default())
        });
        format!("{base}/workspaces/{workspace}/")
    }

    fn admit(&self, request: &Parts) -> Result<()> {
        let authority = authority(request).unwrap_or_default();
        let host = if authority.contains('@') { None } else { authority.parse::<Authority>().ok() };
        let known = host.and_then(|host| Host::parse(host.host()).ok());
        if !known.is_some_and(|host| is_loopback(&host) || self.hosts.contains(&host)) {
            let message = "this server does not answer to that Host; set its public URL, or add \
                           the name to its allowed hosts";
            return Err(Error::new(ErrorCode::Forbidden, message));
        }
        let allowed = |origin: &str| {
            let named = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
            named.is_some_and(|named| named.eq_ignore_ascii_case(authority))
                || self.origins.iter().any(|allowed| allowed == origin)
        };
        if !request.headers.get_all(ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(allowed))
        {
            let message = "this server does not answer pages from that Origin; add it to the \
                           allowed origins";
            return Err(Error::new(ErrorCode::Forbidden, message));
        }
        Ok(())
    }
}

/// HTTP/2 has no Host header, and puts the name in the URI.
fn authority(request: &Parts) -> Option<&str> {
    match request.headers.get(HOST) {
        Some(host) => host.to_str().ok(),
        None => request.uri.authority().map(Authority::as_str),
    }
}

pub(super) async fn check(
    State(server): State<Server>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let (parts, body) = request.into_parts();
    server.0.origins.admit(&parts)?;
    let mut response = next.run(Request::from_parts(parts, body)).await;
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    Ok(response)
}
