//! `relay harness runs`.

use clap::Args;
use relay_core::{Error, ErrorCode};
use relay_harness::{
    Harness, Home,
    runs::{self, Filter, Run, Source, SourceState},
};
use serde_json::{Value, json};

use super::{homes, or_dash};
use crate::{failure::Outcome, output::Output, table::Table};

#[derive(Debug, Args)]
pub(crate) struct RunsArgs {
    /// Show this run, with the row that it was read from
    id: Option<String>,
    /// Look only in these homes [default: each harness's own]
    #[arg(long = "home", value_name = "HARNESS[=DIR]")]
    homes: Vec<Home>,
    /// Only this harness
    #[arg(long)]
    harness: Option<Harness>,
    /// Only this job
    #[arg(long, value_name = "ID")]
    job: Option<String>,
    /// At most this many runs
    #[arg(long, default_value_t = 50)]
    limit: usize,
}

pub(super) fn show(args: RunsArgs, output: &Output) -> Outcome {
    let homes = homes(args.homes, Harness::has_runs);
    let filter = args.harness.into_iter().fold(Filter::new().limit(args.limit), Filter::harness);
    let filter = args.job.into_iter().fold(filter, Filter::job);
    if let Some(id) = args.id {
        return show_one(&homes, &filter, &id, output);
    }
    let listing = runs::list(&homes, &filter)?;
    output.data(&listing, |output| {
        remark_on(&listing.sources, output);
        let mut table =
            Table::new(["FIRED (UTC)", "HARNESS", "JOB", "RUN", "STATUS", "DELIVERY", "ERROR"]);
        listing.runs.iter().for_each(|run| table.row(row(run).map(Into::into)));
        output.table(&table, "No runs.")?;
        let shown = listing.runs.len();
        let total = listing.total;
        if total > shown {
            output.remark(format!("Showing {shown} of {total} runs; raise --limit for more."));
        }
        Ok(())
    })
}

fn show_one(homes: &[Home], filter: &Filter, id: &str, output: &Output) -> Outcome {
    let lookup = runs::get(homes, filter, id)?;
    if lookup.run.is_none() {
        remark_on(&lookup.sources, output);
        return Err(Error::new(ErrorCode::NotFound, format!("no run has the id {id:?}")).into());
    }
    output.data(&lookup, |output| {
        let mut table = Table::new(["FIELD", "VALUE"]);
        flatten("", &json!(lookup.run), &mut table);
        flatten("row", &json!(lookup.row), &mut table);
        output.table(&table, "")
    })
}

fn flatten(name: &str, value: &Value, table: &mut Table<2>) {
    match value {
        Value::Object(fields) => {
            for (key, value) in fields {
                flatten(format!("{name}.{key}").trim_start_matches('.'), value, table);
            }
        }
        Value::Null => table.row([name.into(), "-".into()]),
        Value::String(text) => table.row([name.into(), text.into()]),
        other => table.row([name.into(), other.into()]),
    }
}

fn row(run: &Run) -> [String; 7] {
    [
        or_dash(run.fired_at().map(|at| at.format("%F %T"))),
        run.profile.as_ref().map_or(run.harness.to_string(), |it| format!("{}/{it}", run.harness)),
        or_dash(run.job_id.as_ref()),
        run.id.clone(),
        or_dash(run.status.as_ref()),
        or_dash(run.delivery.state.as_ref()),
        or_dash(run.error.as_ref()),
    ]
}

fn remark_on(sources: &[Source], output: &Output) {
    for source in sources {
        let state = match &source.state {
            SourceState::Read { skipped_rows: 0, .. } => continue,
            SourceState::Read { skipped_rows, .. } => format!("{skipped_rows} rows not understood"),
            SourceState::Unreadable { reason, .. } => format!("unreadable: {reason}"),
            _ => "no store".to_owned(),
        };
        output.remark(format!("{}: {state}", source.path.display()));
    }
}
