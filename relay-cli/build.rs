//! Links `relay` at a fixed address on Linux with glibc.
//!
//! The time zone tables hold tens of thousands of pointers. In a position-independent program the
//! loader rewrites them all at every start, and a hook starts the program after every tool call.
//! The stack, the heap and the shared libraries are still placed at random. To have the program
//! placed at random too, build with `RUSTFLAGS="-C relocation-model=pie"`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    let is_glibc =
        setting("CARGO_CFG_TARGET_OS") == "linux" && setting("CARGO_CFG_TARGET_ENV") == "gnu";
    // A static build starts through other code, which `-no-pie` would contradict.
    let is_static = setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    let is_chosen = setting("CARGO_ENCODED_RUSTFLAGS").contains("relocation-model");
    if is_glibc && !is_static && !is_chosen {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
