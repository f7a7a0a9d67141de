//! The features, each with its records, its machine, its rules and its tools.
//!
//! They are listed once, in `relay-protocol/src/lib.rs`. Each may use those before it, and reaches a
//! later one only through [`seams`]. Records and machines, which touch no transaction, are open to all.

mod seams;

use crate::frame::{Feature, Kind};

macro_rules! declare {
    ($($feature:ident { $($commands:tt)* })*) => {
        $(pub(crate) mod $feature;)*

        pub(crate) static ALL: &[&Feature] = &[$(&$feature::FEATURE),*];
    };
}

relay_protocol::with_features!(declare);

/// Every kind of record, in the order of the features.
pub(crate) fn kinds() -> impl Iterator<Item = &'static Kind> {
    ALL.iter().flat_map(|feature| feature.records)
}
