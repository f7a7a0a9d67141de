//! `relay_embed._native`. Each call gives JSON, and the handle that it made, if any.
//!
//! Nothing here calls back into Python. An interpreter that is ending kills any thread that asks for
//! the GIL, by unwinding it, and that aborts the process if Rust is on its stack.

use std::{collections::VecDeque, path::PathBuf, pin::Pin, time::Duration};

use event_listener::Event;
use futures_lite::FutureExt;
use futures_timer::Delay;
use parking_lot::Mutex;
use pyo3::prelude::*;
use relay_core::blocking::block_on;
use relay_embed_core::{Reply, Style, drive_until, in_background};

/// How often a blocked call returns to Python, to look for Ctrl-C and for being cancelled.
const LOOK_EVERY: Duration = Duration::from_millis(50);

type Answer = (String, Option<Handle>);
type Work = Pin<Box<dyn Future<Output = Reply> + Send>>;

/// The replies to calls in the background, each with its number, until Python fetches them.
static REPLIES: Mutex<VecDeque<(u64, Reply)>> = Mutex::new(VecDeque::new());
static REPLIED: Event = Event::new();

fn answer(reply: Reply) -> Answer {
    (reply.json, reply.handle.map(Handle))
}

#[pyclass(frozen, module = "relay_embed._native")]
struct Handle(relay_embed_core::Handle);

/// A call in the background.
#[pyclass(frozen, module = "relay_embed._native")]
struct Running(relay_embed_core::Cancel);

/// A call that runs on its caller's thread.
#[pyclass(frozen, module = "relay_embed._native")]
struct Call(Mutex<Option<Work>>);

#[pymethods]
impl Running {
    fn cancel(&self) {
        self.0.cancel();
    }
}

#[pymethods]
impl Call {
    /// Blocks without the GIL until the call ends, or for a short while.
    fn advance(&self, py: Python<'_>) -> Option<Answer> {
        let reply = py.detach(|| {
            let mut work = self.0.lock().take()?;
            let time_to_look = async {
                Delay::new(LOOK_EVERY).await;
                None
            };
            let reply = block_on(async { Some(work.as_mut().await) }.or(time_to_look));
            if reply.is_none() {
                *self.0.lock() = Some(work);
            }
            reply
        });
        reply.map(answer)
    }

    fn cancel(&self) {
        self.0.lock().take();
    }
}

#[pymethods]
impl Handle {
    #[staticmethod]
    fn open(py: Python<'_>, store: PathBuf, options: &str) -> Answer {
        answer(
            py.detach(|| relay_embed_core::Handle::open(Style::Python, store.as_os_str(), options)),
        )
    }

    #[staticmethod]
    fn sweep(options: &str) -> Answer {
        answer(relay_embed_core::Handle::sweep(Style::Python, options))
    }

    fn run_now(&self, operation: &str, arguments: &str) -> Answer {
        answer(self.0.run_now(operation, arguments))
    }

    fn call(&self, operation: String, arguments: String) -> Call {
        Call(Mutex::new(Some(Box::pin(self.0.clone().run(operation, arguments)))))
    }

    /// Why nothing can be run in this process, if that is so.
    fn refusal(&self) -> Option<Answer> {
        self.0.refusal().map(answer)
    }

    /// Returns at once. The answer comes from `next_answer`, with `number`.
    fn start(&self, operation: String, arguments: String, number: u64) -> Running {
        let cancel = relay_embed_core::Cancel::default();
        in_background(self.0.clone(), (operation, arguments), cancel.clone(), move |reply| {
            REPLIES.lock().push_back((number, reply));
            REPLIED.notify(1);
        });
        Running(cancel)
    }
}

/// Runs the calls in the background, on this thread and without the GIL, until one has ended.
#[pyfunction]
fn next_answer(py: Python<'_>) -> (u64, Answer) {
    let next = async {
        loop {
            let replied = REPLIED.listen();
            if let Some(next) = REPLIES.lock().pop_front() {
                return next;
            }
            replied.await;
        }
    };
    let (number, reply) = py.detach(|| drive_until(next));
    (number, answer(reply))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    use super::{Call, Handle, Running, next_answer};
}
