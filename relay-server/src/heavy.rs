//! Keeping the work of a large request off the threads that serve everyone else.

use serde_json::Value;
use tokio::{runtime::Handle, task};

/// Parsing so many bytes, or looking for secrets in them, can take a millisecond.
const LARGE: usize = 64 << 10;

/// Runs work on so many bytes: in place, or on a thread of its own if they are many.
pub(crate) async fn run<T: Send + 'static>(
    bytes: usize,
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    if bytes < LARGE {
        return work.await;
    }
    let runtime = Handle::current();
    match task::spawn_blocking(move || runtime.block_on(work)).await {
        Ok(outcome) => outcome,
        Err(cause) if cause.is_panic() => std::panic::resume_unwind(cause.into_panic()),
        // The runtime is stopping, and is about to drop this task too.
        Err(_) => std::future::pending().await,
    }
}

/// The bytes of all the strings in a value.
pub(crate) fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::Object(fields) => fields.values().map(text_bytes).sum(),
        _ => 0,
    }
}
