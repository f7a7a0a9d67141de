//! The server's paths, and the methods that each takes. The router is called with no socket.

use axum::{
    Router,
    body::Body,
    http::{Request, StatusCode},
};
use relay_core::Relay;
use relay_server::http::Server;
use relay_store_memory::MemoryStore;
use tower_service::Service;

use super::Listing;
use crate::Outcome;

pub(super) fn list() -> Outcome<Listing> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let mut router: Router = Server::builder(Relay::new(MemoryStore::new())).build()?.router();
    // A router tells its paths in no other way. Should that change, every route shows as a break.
    let described = format!("{router:?}");
    let paths = described.split('"').filter(|text| text.starts_with('/'));
    let is_promised = |path: &&str| !path.starts_with("/room/") && !path.contains("__private__");

    let mut listing = Listing::default();
    for path in paths.filter(is_promised).filter(|path| *path != "/") {
        for method in ["DELETE", "GET", "PATCH", "POST", "PUT"] {
            let request = Request::builder().method(method).uri(path.replace(['{', '}'], ""));
            let request = request.header("host", "localhost").body(Body::empty())?;
            if runtime.block_on(router.call(request))?.status() != StatusCode::METHOD_NOT_ALLOWED {
                listing.add_all(path, [method]);
            }
        }
    }
    Ok(listing)
}
