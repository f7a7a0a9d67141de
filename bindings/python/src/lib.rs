//! `relay_embed._native`. Each call gives JSON, and the handle that it made, if any.

use std::{path::PathBuf, pin::pin, time::Duration};

use futures_lite::FutureExt;
use futures_timer::Delay;
use pyo3::prelude::*;
use relay_core::blocking::block_on;
use relay_embed_core::{Reply, Style, in_background};

/// How often a blocked call looks for Ctrl-C, and for being cancelled.
const LOOK_EVERY: Duration = Duration::from_millis(50);

type Answer = (String, Option<Handle>);

fn answer(reply: Reply) -> Answer {
    (reply.json, reply.handle.map(Handle))
}

#[pyclass(frozen, module = "relay_embed._native")]
struct Handle(relay_embed_core::Handle);

#[pyclass(frozen, module = "relay_embed._native")]
struct Running(relay_embed_core::Cancel);

#[pymethods]
impl Running {
    fn cancel(&self) {
        self.0.cancel();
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

    fn run_now(&self, operation: &str, arguments: &str) -> Answer {
        answer(self.0.run_now(operation, arguments))
    }

    /// Blocks without the GIL, until the operation ends, a signal raises, or `is_cancelled()`.
    fn run(
        &self,
        py: Python<'_>,
        operation: String,
        arguments: String,
        is_cancelled: Option<Bound<'_, PyAny>>,
    ) -> PyResult<Answer> {
        let mut work = pin!(self.0.clone().run(operation, arguments));
        loop {
            let ended = async { Some(work.as_mut().await) };
            let time_to_look = async {
                Delay::new(LOOK_EVERY).await;
                None
            };
            if let Some(reply) = py.detach(|| block_on(ended.or(time_to_look))) {
                return Ok(answer(reply));
            }
            py.check_signals()?;
            if let Some(is_cancelled) = &is_cancelled
                && is_cancelled.call0()?.is_truthy()?
            {
                return Ok(answer(Reply::cancelled()));
            }
        }
    }

    /// Returns at once, and later calls `done(answer)` on another thread.
    fn start(&self, operation: String, arguments: String, done: Py<PyAny>) -> Running {
        let cancel = relay_embed_core::Cancel::default();
        in_background(self.0.clone(), (operation, arguments), cancel.clone(), move |reply| {
            // Once its loop has closed or the interpreter is ending, no one is left to tell.
            Python::try_attach(|py| drop(done.call1(py, (answer(reply),))));
        });
        Running(cancel)
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Handle, Running};
}
