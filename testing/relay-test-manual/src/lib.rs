//! Each Rust block of these pages is a test, unless it is marked `ignore`.

macro_rules! pages {
    ($($page:ident),*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../../docs/", stringify!($page), ".md"))]
        mod $page {}
    )*};
}

pages!(adapters, attention, commands, guide, harness, teams);
