//! Reading mail: the inbox, the edge of a turn, and history.

mod checking;
mod history;
mod pager;
mod turns;

pub(crate) use checking::attached_inbox;
