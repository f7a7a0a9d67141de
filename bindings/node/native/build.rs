//! Links the library as Node expects an addon to be.

fn main() {
    napi_build::setup();
}
