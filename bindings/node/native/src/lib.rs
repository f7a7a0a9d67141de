//! `relay.node`. Each call gives JSON, and the handle that it made, if any.

use std::{ffi::OsStr, future::pending, sync::Once, thread};

use napi::{
    Env, Result,
    bindgen_prelude::{External, Object},
};
use napi_derive::napi;
use relay_embed_core::{Cancel, Handle, Reply, Style, drive_until, drop_later, in_background};

/// A handle that the garbage collector owns.
pub struct Held(Handle);

impl Drop for Held {
    fn drop(&mut self) {
        drop_later(self.0.clone());
    }
}

type Answer = (String, Option<External<Held>>);

fn answer(reply: Reply) -> Answer {
    (reply.json, reply.handle.map(|handle| External::new(Held(handle))))
}

/// A promise, and what settles it from any thread. It keeps the process alive only until then.
fn promise(env: &Env) -> Result<(impl FnOnce(Reply) + Send + 'static, Object<'_>)> {
    let (deferred, promise) =
        env.create_deferred::<Answer, Box<dyn FnOnce(Env) -> Result<Answer> + Send>>()?;
    Ok((move |reply| deferred.resolve(Box::new(|_| Ok(answer(reply)))), promise))
}

fn start_background() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| drop(thread::spawn(|| drive_until(pending::<()>()))));
}

/// The package's version.
#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Begins a sweep of seeds in the simulator.
#[napi(catch_unwind)]
pub fn sweep(options: String) -> Answer {
    start_background();
    answer(Handle::sweep(Style::JavaScript, &options))
}

/// Opens a relay, on a thread of its own since that may wait for a lock or a server.
#[napi(catch_unwind)]
pub fn open(env: &Env, store: String, options: String) -> Result<Object<'_>> {
    start_background();
    let (settle, promise) = promise(env)?;
    thread::spawn(move || settle(Handle::open(Style::JavaScript, OsStr::new(&store), &options)));
    Ok(promise)
}

/// Runs an operation that does not touch the store.
#[napi(catch_unwind)]
pub fn run_now(held: &External<Held>, operation: String, arguments: String) -> Answer {
    answer(held.0.run_now(&operation, &arguments))
}

/// Something with which to call one operation off.
#[napi(catch_unwind)]
pub fn canceller() -> External<Cancel> {
    External::new(Cancel::default())
}

/// Calls its operation off.
#[napi(catch_unwind)]
pub fn cancel(canceller: &External<Cancel>) {
    canceller.cancel();
}

/// Runs an operation in the background.
#[napi(catch_unwind)]
pub fn run<'env>(
    env: &'env Env,
    held: &External<Held>,
    operation: String,
    arguments: String,
    canceller: Option<&External<Cancel>>,
) -> Result<Object<'env>> {
    let (settle, promise) = promise(env)?;
    let cancel = canceller.map(|canceller| Cancel::clone(canceller)).unwrap_or_default();
    in_background(held.0.clone(), (operation, arguments), cancel, settle);
    Ok(promise)
}
