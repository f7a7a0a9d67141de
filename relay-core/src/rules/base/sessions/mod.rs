//! Sessions: finding them, seeing them, and storing them.

mod activity;
mod binding;
mod listing;
mod lookup;
mod names;
mod people;
mod presence;
mod visibility;
mod writer;

pub(crate) use activity::{
    Grain, Sign, arrive, come_back, end_silence, go_away, note_activity, notice_death,
};
pub(crate) use binding::{bind, bind_late, bound, describe};
pub(crate) use listing::{Found, ended, live, next_of_pass, on_shelf, present, recap};
pub(crate) use lookup::{find, find_from, must_be_local, named_or_own, not_found};
pub(crate) use names::{by_handle, generate_handle, taken};
pub(crate) use people::{create_human, rename_human};
pub(crate) use presence::{is_dead, is_gone, is_present, liveness, signs, status_when_offline};
pub(crate) use visibility::{Viewpoint, own_or_overseen};
pub(crate) use writer::{Change, store};
