//! Lists for a person's screen. They change nothing, and hold no rule of who may see what.

mod history;
mod pages;
mod roster;
