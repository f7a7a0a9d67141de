//! All the handles that came of one relay, which are closed together.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use relay_core::{Error, ErrorCode, Result};

use crate::{Cancel, handle::Target, simulation::Calls};

/// Empty once its family is closed.
pub(crate) type Slot = Mutex<Option<Target>>;

#[derive(Debug, Default)]
pub(crate) struct Family {
    slots: Mutex<Vec<Weak<Slot>>>,
    pub closed: Cancel,
    /// Where its operations go, if it is a simulated actor's.
    pub simulator: Option<Calls>,
}

pub(crate) fn closed() -> Error {
    Error::new(ErrorCode::Closed, "the relay has been closed; open it again")
}

impl Family {
    pub(crate) fn simulated(calls: Calls) -> Self {
        Self { simulator: Some(calls), ..Self::default() }
    }

    pub(crate) fn adopt(&self, target: Target) -> Result<Arc<Slot>> {
        let mut slots = self.slots.lock();
        if self.closed.is_cancelled() {
            return Err(closed());
        }
        if slots.len() == slots.capacity() {
            slots.retain(|slot| slot.strong_count() > 0);
        }
        let slot = Arc::new(Mutex::new(Some(target)));
        slots.push(Arc::downgrade(&slot));
        Ok(slot)
    }

    /// Ends its waits and empties its handles. The store is closed once what they held is dropped.
    pub(crate) fn close(&self) -> Vec<Target> {
        self.closed.cancel();
        let slots = std::mem::take(&mut *self.slots.lock());
        slots.iter().filter_map(|slot| slot.upgrade()?.lock().take()).collect()
    }
}
