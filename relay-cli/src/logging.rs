//! The log on standard error.

use std::{env, io};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use crate::failure::{Failure, Outcome};

/// Starts it at the level that `RELAY_LOG` names, or else at `usual`.
pub(crate) fn start(usual: LevelFilter) -> Outcome {
    let level = env::var("RELAY_LOG").ok().filter(|level| !level.is_empty());
    let level = level.map_or(Ok(usual), |level| level.parse());
    let level = level
        .map_err(|_| Failure::invalid("RELAY_LOG takes off, error, warn, info, debug or trace"))?;
    // Other crates log whole requests, session keys included, so they are never turned on.
    let ours = Targets::new().with_target("relay", level);
    let log = tracing_subscriber::registry().with(fmt::layer().with_writer(io::stderr)).with(ours);
    log.try_init().map_err(|error| Failure::Other(error.to_string()))
}
