//! What several fuzz targets share.

mod damage;
mod fixture;

pub use damage::damage;
pub use fixture::Fixture;
