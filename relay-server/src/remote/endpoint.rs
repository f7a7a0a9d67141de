//! The HTTP under a remote client, and what its failures mean.

use std::{
    iter::successors,
    sync::{Arc, OnceLock},
    time::Duration,
};

use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    HeaderMap, Request, StatusCode,
    body::Bytes,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue},
};
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use relay_core::{Error, ErrorCode, Result, Secret, WorkspaceId};
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use serde::Serialize;
use url::Url;

use crate::wire::SESSION_KEY;

const MAX_REPLY_BYTES: usize = 64 << 20;
/// Shorter than a server keeps an idle connection, so that a request never races its closing.
const IDLE: Duration = Duration::from_secs(4);

type Pool = Client<HttpsConnector<HttpConnector>, Full<Bytes>>;

#[derive(Clone)]
pub(super) struct Endpoint {
    /// The workspace's URL, with no slash at the end.
    pub base: Arc<str>,
    token: Option<Secret>,
    pub key: Option<Secret>,
    pub headers: HeaderMap,
    pub timeout: Duration,
    pool: Arc<OnceLock<Result<Pool>>>,
}

impl Endpoint {
    pub(super) fn new(mut url: Url, token: Option<Secret>) -> Result<Self> {
        url.set_fragment(None);
        let base = url.as_str().trim_end_matches('/');
        let workspace = base.rsplit_once("/workspaces/").map(|(_, id)| WorkspaceId::new(id));
        if !matches!(workspace, Some(Ok(_))) {
            return Err(Error::invalid("server", "takes a URL that ends in /workspaces/NAME"));
        }
        let timeout = Duration::from_secs(30);
        Ok(Self {
            base: base.into(),
            token,
            key: None,
            headers: HeaderMap::new(),
            timeout,
            pool: Arc::default(),
        })
    }

    pub(super) fn trusting(&self, pem: &[u8]) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
        if roots.is_empty() {
            return Err(Error::invalid("roots", "holds no PEM certificate"));
        }
        Ok(Self { pool: Arc::new(pool(Some(roots)).into()), ..self.clone() })
    }

    /// The reply's text, or the server's own error. `wait` is how long it may rightly stay silent.
    pub(super) async fn post(
        &self,
        path: &str,
        body: &impl Serialize,
        wait: Duration,
    ) -> Result<String> {
        let body =
            serde_json::to_string(body).map_err(|error| Error::invalid("arguments", error))?;
        self.post_text(path, body, wait).await
    }

    pub(super) async fn post_text(
        &self,
        path: &str,
        body: String,
        wait: Duration,
    ) -> Result<String> {
        let patience = self.timeout.saturating_add(wait);
        let exchange = tokio::time::timeout(patience, self.exchange(self.request(path, body)?));
        let (status, reply) = exchange.await.map_err(|_| {
            self.failed(ErrorCode::OutcomeUnknown, format_args!("did not answer in {patience:?}"))
        })??;
        if status.is_success() {
            return Ok(String::from_utf8_lossy(&reply).into_owned());
        }
        Err(serde_json::from_slice(&reply).unwrap_or_else(|_| {
            // A gateway cannot know whether the server behind it carried the request out.
            let code = match status.as_u16() {
                401 => ErrorCode::Unauthenticated,
                429 => ErrorCode::RateLimited,
                500.. => ErrorCode::OutcomeUnknown,
                _ => ErrorCode::Invalid,
            };
            self.failed(code, format_args!("answered {status}, and not as a relay does"))
        }))
    }

    fn request(&self, path: &str, body: String) -> Result<Request<Full<Bytes>>> {
        let mut request =
            Request::post(format!("{}/{path}", self.base)).header(CONTENT_TYPE, "application/json");
        if let Some(token) = self.token.as_ref().filter(|token| !token.expose().is_empty()) {
            request = request.header(AUTHORIZATION, secret_header("token", "Bearer ", token)?);
        }
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        if let Some(key) = &self.key {
            request = request.header(SESSION_KEY, secret_header("session_key", "", key)?);
        }

        request.body(body.into()).map_err(|error| Error::invalid("server", error))
    }

    async fn exchange(&self, request: Request<Full<Bytes>>) -> Result<(StatusCode, Bytes)> {
        let plain = self.base.starts_with("http:");
        let pool = self.pool.get_or_init(|| pool(plain.then(RootCertStore::empty)));
        let lost = |error: &dyn std::error::Error| {
            let cause = root_cause(error);
            self.failed(
                ErrorCode::OutcomeUnknown,
                format_args!("did not finish its reply: {cause}"),
            )
        };
        let response = match pool.as_ref().map_err(Clone::clone)?.request(request).await {
            Ok(response) => response,
            Err(error) if error.is_connect() => {
                let problem = format_args!("cannot be reached: {}", root_cause(&error));
                return Err(self.failed(ErrorCode::Unavailable, problem));
            }
            Err(error) => return Err(lost(&error)),
        };
        let status = response.status();
        let reply = Limited::new(response.into_body(), MAX_REPLY_BYTES).collect().await;
        Ok((status, reply.map_err(|error| lost(&*error))?.to_bytes()))
    }

    fn failed(&self, code: ErrorCode, problem: std::fmt::Arguments<'_>) -> Error {
        Error::new(code, format!("{} {problem}", self.base))
    }
}

/// Connections that trust `roots`, or else the system's.
fn pool(roots: Option<RootCertStore>) -> Result<Pool> {
    let no_tls = |error: &dyn std::error::Error| {
        Error::new(ErrorCode::Unavailable, format!("TLS cannot be set up: {error}"))
    };
    #[allow(deprecated, reason = "the PostgreSQL driver brings ring, and one provider is enough")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let tls = tls.map_err(|error| no_tls(&error))?;
    let tls = match roots {
        Some(roots) => tls.with_root_certificates(roots),
        None => tls.with_native_roots().map_err(|error| no_tls(&error))?,
    };
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(Duration::from_secs(10)));
    let connector = HttpsConnectorBuilder::new().with_tls_config(tls.with_no_client_auth());
    let connector = connector.https_or_http().enable_http1().wrap_connector(tcp);
    let mut pool = Client::builder(TokioExecutor::new());
    Ok(pool.pool_idle_timeout(IDLE).pool_timer(TokioTimer::new()).build(connector))
}

pub(super) fn secret_header(field: &str, prefix: &str, secret: &Secret) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(format!("{prefix}{}", secret.expose()))
        .map_err(|_| Error::invalid(field, "holds a control character; copy it again"))?;
    value.set_sensitive(true);
    Ok(value)
}

fn root_cause(error: &dyn std::error::Error) -> String {
    let deepest = successors(error.source(), |cause| cause.source()).last();
    deepest.map_or_else(|| error.to_string(), ToString::to_string)
}
