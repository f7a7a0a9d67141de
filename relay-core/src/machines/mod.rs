//! State machines: plain functions on values, which know nothing of stores, clocks or callers.

pub(crate) mod harness;
pub(crate) mod job;
pub(crate) mod pair;
pub(crate) mod presence;
pub(crate) mod quiet;
pub(crate) mod receipt;
pub(crate) mod resource;
pub(crate) mod schedule;
pub(crate) mod scope;
pub(crate) mod search;
pub(crate) mod selector;
pub(crate) mod session;
pub(crate) mod task;
pub(crate) mod user_question;
pub(crate) mod wake;
pub(crate) mod watch;
pub(crate) mod window;
