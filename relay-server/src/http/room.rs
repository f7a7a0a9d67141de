//! The room page, served from inside the binary. It is a client of the JSON API like any other.

use axum::{
    Router,
    http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY},
    response::{IntoResponse, Redirect},
    routing::get,
};

use super::{Server, auth::Arrival};

/// Trusted Types make the browser refuse any string that a script would have parsed as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'; \
                      trusted-types 'none'";
const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! files {
    ($($name:literal: $kind:expr,)*) => {
        [$((concat!("/room/", $name), $kind, include_str!(concat!("../../room/", $name)))),*]
    };
}

pub(super) fn routes() -> Router<Server> {
    let files = files! {
        "api.js": SCRIPT,
        "conversation.js": SCRIPT,
        "dom.js": SCRIPT,
        "door.js": SCRIPT,
        "header.js": SCRIPT,
        "inbox.js": SCRIPT,
        "main.js": SCRIPT,
        "routines.js": SCRIPT,
        "sessions.js": SCRIPT,
        "state.js": SCRIPT,
        "tasks.js": SCRIPT,
        "icon.svg": "image/svg+xml",
        "room.css": "text/css; charset=utf-8",
    };
    let mut router = Router::new()
        .route("/workspaces/{workspace}/", get(page))
        .route("/workspaces/{workspace}", get(add_slash));
    for (path, kind, text) in files {
        router = router.route(path, get(([(CONTENT_TYPE, kind)], text)));
    }
    router
}

/// The same for every name, so it does not tell which workspaces exist.
async fn page(_: Arrival) -> impl IntoResponse {
    let headers = [
        (CONTENT_TYPE, "text/html; charset=utf-8"),
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "same-origin"),
    ];
    (headers, include_str!("../../room/index.html"))
}

/// The page's paths are relative, and need the slash.
async fn add_slash(Arrival { workspace, .. }: Arrival) -> Redirect {
    Redirect::permanent(&format!("./{}/", workspace.id()))
}
