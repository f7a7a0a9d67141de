//! The rules as callers see them. Every test runs on every store.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[macro_use]
mod world;

mod materialisation;
mod wakes;
