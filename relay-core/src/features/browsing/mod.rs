//! Looking back, and lists for a screen. They move no receipt, and hold no rule of who may see what.

mod attachment_pages;
mod audit_trail;
mod history;
mod pages;
mod roster;
mod search;

use crate::frame::Feature;

pub(super) static FEATURE: Feature = Feature::EMPTY;
