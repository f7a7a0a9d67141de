//! The room page, served from inside the binary. It is a client of the JSON API like any other.

use axum::{
    Json, Router,
    extract::State,
    http::{
        header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, HeaderName, REFERRER_POLICY},
        request::Parts,
    },
    response::{IntoResponse, Redirect},
    routing::get,
};

use serde_json::{Value, json};

use super::{Server, auth::Arrival};

/// Trusted Types make the browser refuse any string that a script would have parsed as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'; \
                      trusted-types 'none'";
const HEADERS: [(HeaderName, &str); 3] = [
    (CONTENT_TYPE, "text/html; charset=utf-8"),
    (CONTENT_SECURITY_POLICY, POLICY),
    (REFERRER_POLICY, "same-origin"),
];
const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";

macro_rules! files {
    ($($name:literal: $kind:expr,)*) => {
        [$((concat!("/room/", $name), $kind, include_str!(concat!("../../room/", $name)))),*]
    };
}

pub(super) fn routes() -> Router<Server> {
    let files = files! {
        "acts.js": SCRIPT,
        "api.js": SCRIPT,
        "asks.js": SCRIPT,
        "attachments.js": SCRIPT,
        "board.js": SCRIPT,
        "composer.js": SCRIPT,
        "connecting.js": SCRIPT,
        "controls.js": SCRIPT,
        "conversation.js": SCRIPT,
        "dialogs.js": SCRIPT,
        "dom.js": SCRIPT,
        "door.js": SCRIPT,
        "drafts.js": SCRIPT,
        "feed.js": SCRIPT,
        "forms.js": SCRIPT,
        "graph.js": SCRIPT,
        "groups.js": SCRIPT,
        "guard.js": SCRIPT,
        "header.js": SCRIPT,
        "inbox.js": SCRIPT,
        "job-acts.js": SCRIPT,
        "job-form.js": SCRIPT,
        "job-history.js": SCRIPT,
        "job-page.js": SCRIPT,
        "jobs.js": SCRIPT,
        "listings.js": SCRIPT,
        "live.js": SCRIPT,
        "main.js": SCRIPT,
        "markdown.js": SCRIPT,
        "marks.js": SCRIPT,
        "members.js": SCRIPT,
        "names.js": SCRIPT,
        "needs.js": SCRIPT,
        "notify.js": SCRIPT,
        "outbox.js": SCRIPT,
        "overview.js": SCRIPT,
        "progress.js": SCRIPT,
        "queues.js": SCRIPT,
        "route.js": SCRIPT,
        "routines.js": SCRIPT,
        "sessions.js": SCRIPT,
        "state.js": SCRIPT,
        "storage.js": SCRIPT,
        "tabs.js": SCRIPT,
        "tasks.js": SCRIPT,
        "toasts.js": SCRIPT,
        "wording.js": SCRIPT,
        "vendor/dagre.js": SCRIPT,
        "vendor/diff.js": SCRIPT,
        "vendor/entities.js": SCRIPT,
        "vendor/hooks.js": SCRIPT,
        "vendor/marked.js": SCRIPT,
        "vendor/preact.js": SCRIPT,
        "icon.svg": "image/svg+xml",
        "room.css": STYLE,
        "views.css": STYLE,
    };
    let mut router = Router::new()
        .route("/workspaces/{workspace}/", get(page))
        .route("/workspaces/{workspace}/address", get(address))
        .route("/workspaces/{workspace}", get(add_slash));
    for (path, kind, text) in files {
        router = router.route(path, get(([(CONTENT_TYPE, kind)], text)));
    }
    router
}

/// A page at `/` that says where the workspaces' pages are. [`Server::router`] leaves that path to its
/// host, so merge this in if you have no use for it.
pub fn front_page<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new().route("/", get((HEADERS, include_str!("../../room/front.html"))))
}

/// The same for every name, so it does not tell which workspaces exist.
async fn page(_: Arrival) -> impl IntoResponse {
    (HEADERS, include_str!("../../room/index.html"))
}

/// Where others reach the page, if the server has been told. Otherwise the browser knows better.
async fn address(State(server): State<Server>, arrival: Arrival, request: Parts) -> Json<Value> {
    let origins = &server.0.origins;
    let url = origins.has_public_url().then(|| origins.room_url(&request, arrival.workspace.id()));
    Json(json!({"url": url}))
}

/// The page's paths are relative, and need the slash.
async fn add_slash(Arrival { workspace, .. }: Arrival) -> Redirect {
    Redirect::permanent(&format!("./{}/", workspace.id()))
}
