//! The core's nouns. They name no feature, and call [`seams`](super::seams) where one has a say.

mod attachment_pages;
pub(super) mod attachments;
pub(super) mod closing;
pub(super) mod coordination;
pub(super) mod discovery;
mod events;
pub(super) mod generations;
pub(super) mod inbox;
mod intents;
pub(super) mod invitations;
pub(super) mod liveness;
pub(super) mod materialisation;
pub(super) mod members;
pub(super) mod messages;
pub(super) mod opening;
pub(super) mod receipts;
pub(super) mod revocation;
pub(super) mod search;
pub(super) mod selections;
pub(super) mod sessions;
pub(super) mod settings;
mod tokens;
pub(super) mod usage;
