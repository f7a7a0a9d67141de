//! Measures Relay beside hand-written SQL. This crate's README explains every row.

mod baseline;
mod command;
mod figure;
mod http;
mod page;
mod rows;
mod site;
mod team;
mod timing;
mod wide;
mod worker;

use std::{path::PathBuf, process::ExitCode};

use lexopt::prelude::*;

use crate::{rows::ROWS, site::Site};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const USAGE: &str = "\
Usage: cargo run --release -p relay-benches -- [OPTIONS] [ROW]...

  --json       Print a line of JSON for each figure, instead of a table
  --page       Also rewrite the figures of docs/performance.md
  --docs DIR   Where that page is
  --redraw     Rewrite the page from docs/performance.jsonl, and measure nothing
  --wide SEED  Instead of the rows, time every feature through every interface at three sizes
  --quick      Run tiny versions, which show only that the rows work

Rows (all by default):";

#[derive(Default)]
struct Options {
    json: bool,
    page: bool,
    redraw: bool,
    quick: bool,
    wide: Option<u64>,
    docs: Option<PathBuf>,
    rows: Vec<String>,
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((first, job)) if first == worker::FLAG => rows::work(job),
        _ => parse().and_then(|options| run(&options)),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn usage() -> String {
    ROWS.iter().fold(USAGE.to_owned(), |text, (name, _)| format!("{text}\n  {name}"))
}

fn parse() -> Result<Options> {
    let mut options = Options::default();
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("json") => options.json = true,
            Long("page") => options.page = true,
            Long("redraw") => options.redraw = true,
            Long("quick") => options.quick = true,
            Long("wide") => options.wide = Some(parser.value()?.parse()?),
            Long("docs") => options.docs = Some(parser.value()?.into()),
            Long("help") | Short('h') => {
                println!("{}", usage());
                std::process::exit(0);
            }
            Value(row) if ROWS.iter().any(|(name, _)| row == *name) => {
                options.rows.push(row.string()?);
            }
            other => return Err(format!("{}\n\n{}", other.unexpected(), usage()).into()),
        }
    }
    if options.page && options.docs.is_none() && (options.quick || cfg!(debug_assertions)) {
        return Err("the page takes only full runs of a --release build".into());
    }
    Ok(options)
}

fn run(options: &Options) -> Result {
    let ours = || PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs"));
    let docs = options.docs.clone().unwrap_or_else(ours);
    if options.redraw {
        return page::update(&docs, Vec::new());
    }
    let site = Site::new(options.quick)?;
    if let Some(seed) = options.wide {
        print!("{}", wide::run(&site, seed)?);
        return Ok(());
    }
    let is_chosen = |name| options.rows.is_empty() || options.rows.iter().any(|row| row == name);
    let mut figures = Vec::new();
    for (name, measure) in ROWS.iter().filter(|(name, _)| is_chosen(*name)) {
        let started = std::time::Instant::now();
        for figure in measure(&site).map_err(|error| format!("{name}: {error}"))? {
            if options.json {
                println!("{}", serde_json::to_string(&figure)?);
            }
            figures.push(figure);
        }
        eprintln!("{name} took {:.1} s", started.elapsed().as_secs_f64());
    }
    if !options.json {
        print!("{}", page::report(&figures));
    }
    if options.page {
        figures.push(site.describe());
        page::update(&docs, figures)?;
    }
    Ok(())
}
