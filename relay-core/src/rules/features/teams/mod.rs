//! Teams. With nothing configured none of this reads or writes anything.

pub(crate) mod approvals;
pub(crate) mod audit;
mod catalog;
pub(crate) mod groups;
pub(crate) mod guards;
pub(crate) mod launches;
mod lists;
pub(crate) mod reach;
pub(crate) mod scopes;
pub(crate) mod spawns;
pub(crate) mod steering;
pub(crate) mod trees;
