//! What `relay hook` and `relay mcp` share: the client that runs them, and waking it.

pub(crate) mod journal;
pub(crate) mod process;
pub(crate) mod shell;
pub(crate) mod waker;

use relay_core::Open;

use crate::checkout::Checkout;

/// Adds what this process's surroundings say about a conversation. The hooks and the tool server
/// both do, since either may be the first to open its session.
pub(crate) fn describe(conversation: Open, checkout: &Checkout) -> Open {
    let mut conversation = conversation.checkout(checkout.label());
    conversation.branch = checkout.branch();
    let grant = std::env::var("RELAY_GRANT").ok().filter(|grant| !grant.is_empty());
    conversation.grant = grant.map(Into::into);
    conversation
}
