//! What the engine needs and users do not. None of it is covered by the promise of compatibility.

pub use crate::{
    fields::{Arguments, Field, Shape, Shaped},
    meaning::{Meaning, Named, Readers, RosterChange, Wakes, meaning_of},
};

/// A reply, which only the engine builds.
pub trait Reply {
    /// An exhaustive twin, so that the compiler still checks that every field is given.
    type Fields;

    /// Builds the reply.
    fn from_fields(fields: Self::Fields) -> Self;

    /// Where it names the records that could not be read, if it is a listing.
    fn damaged_mut(&mut self) -> Option<&mut Vec<String>> {
        None
    }
}

/// Lets a struct literal name a reply's twin.
pub type Fields<T> = <T as Reply>::Fields;

/// Builds a `#[non_exhaustive]` reply with the syntax of a struct literal.
#[doc(hidden)]
#[macro_export]
macro_rules! make {
    ($name:ident { $($fields:tt)* }) => {
        <$name as $crate::internal::Reply>::from_fields(
            $crate::internal::Fields::<$name> { $($fields)* },
        )
    };
}
