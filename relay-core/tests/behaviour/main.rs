//! The rules as callers see them. Every test runs on every store.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[macro_use]
mod world;

mod ageing;
mod alongside;
mod arguments;
mod attachments;
mod attention;
mod authority;
mod briefings;
mod browsing;
mod caching;
mod claim_holds;
mod claims;
mod clock_steps;
mod coordination;
mod damage;
mod data;
mod discovery;
mod doctor;
mod edits;
mod engine;
mod events;
mod faulty;
mod fences;
mod generations;
mod guard;
mod hooks;
mod hosting;
mod intents;
mod jobs;
mod lost_peers;
mod materialisation;
mod members;
mod messages;
mod moving;
mod observing;
mod operations;
mod pages;
mod pairs;
mod receipts;
mod rendering;
mod restoring;
mod retention;
mod retries;
mod rows;
mod search;
mod secrets;
mod selections;
mod sessions;
mod shorthand;
mod small_tools;
mod teams;
mod tenants;
mod tools;
mod waiting;
mod wakes;
mod workers;
