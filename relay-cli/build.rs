//! Gives the main thread on Windows the stack that it has on Linux and macOS.
//!
//! Calls run in place on that thread, and Windows' linkers reserve only one or two MiB for it.

use std::env;

const STACK: usize = 8 << 20;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |variable, value| env::var(variable).is_ok_and(|given| given == value);
    if is("CARGO_CFG_TARGET_ENV", "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{STACK}");
    } else if is("CARGO_CFG_TARGET_OS", "windows") {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK}");
    }
}
