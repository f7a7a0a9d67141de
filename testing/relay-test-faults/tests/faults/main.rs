//! Real processes on real stores, and what goes wrong for them.
//!
//! `RELAY_TEST_KILLS` sets how many processes are killed on each store (30 by default), and
//! `RELAY_TEST_SEED` the moments at which they are.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

/// Runs each function, which takes a [`site::Site`], as one test for each store. Citus is
/// tried only if `RELAY_TEST_CITUS_URL` is set.
macro_rules! on_both_stores {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn sqlite() {
                super::$name(&crate::site::Site::sqlite());
            }

            #[test]
            fn postgres() {
                crate::site::Site::postgres().iter().for_each(super::$name);
            }

            #[test]
            fn citus() {
                crate::site::Site::citus().iter().for_each(super::$name);
            }
        }
    )*};
}

mod backlog;
mod damage;
#[cfg(target_os = "linux")]
mod disks;
mod histories;
mod kills;
mod servers;
mod sharing;
mod site;
mod worker;
