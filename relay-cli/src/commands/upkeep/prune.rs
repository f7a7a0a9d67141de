//! `relay prune`.

use clap::{ArgGroup, Args};
use relay_core::{Configure, Pruned, blocking::Workspace};

use super::{existing, progress::Progress, records};
use crate::{context::Context, failure::Outcome, spans, table::Table};

const UNITS: [(&str, u32); 4] = [("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1)];

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("when").required(true))]
pub(crate) struct Prune {
    /// Remove settled history older than this now, such as 30d, 12h or 4w
    #[arg(long, group = "when", value_name = "AGE", value_parser = spans::seconds)]
    older_than: Option<u32>,
    /// Have that done by itself from now on, or with `forever` no longer
    #[arg(long, group = "when", value_name = "AGE", value_parser = retention)]
    keep: Option<u32>,
    /// Only count what would go
    #[arg(long, conflicts_with = "keep")]
    dry_run: bool,
}

fn retention(text: &str) -> Result<u32, &'static str> {
    match spans::seconds(text) {
        _ if text.eq_ignore_ascii_case("forever") => Ok(0),
        // To the library 0 means for ever, which is the opposite of what this says.
        Ok(0) => Err("takes an age of 1h or more, or `forever`"),
        parsed => parsed,
    }
}

fn in_units(age: u32) -> String {
    let whole = UNITS.iter().find(|(_, seconds)| age.is_multiple_of(*seconds));
    whole.map(|(unit, seconds)| format!("{}{unit}", age / seconds)).unwrap_or_default()
}

impl Prune {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let Some(age) = self.older_than else { return keep(context, self.keep.unwrap_or(0)) };
        let workspace = existing(context)?.workspace(context.workspace_id()?)?;
        let verb = if self.dry_run { "Would remove" } else { "Removed" };
        let total = prune(&workspace, relay_core::Prune::new(age).dry_run(self.dry_run), verb)?;
        context.output.data(&total, |output| {
            let id = workspace.as_async().id();
            output.line(format!("{verb} {} of {id}.", records(&total.removed)))?;
            let mut table = Table::new(["TABLE", "RECORDS"]);
            for (name, rows) in &total.removed {
                table.row([name.into(), rows.into()]);
            }
            output.table(&table, "Nothing is both that old and settled.")?;
            output.damaged(&total.damaged);
            Ok(())
        })
    }
}

/// Takes every step, and adds them up.
fn prune(workspace: &Workspace, mut prune: relay_core::Prune, verb: &str) -> Outcome<Pruned> {
    let mut total = Pruned::default();
    let mut progress = Progress::new();
    loop {
        let step = workspace.call(prune.clone())?;
        for (table, rows) in step.removed {
            *total.removed.entry(table).or_default() += rows;
        }
        total.damaged.extend(step.damaged);
        total.damaged.truncate(100);
        progress.show(|| format!("{verb} {}", records(&total.removed)));
        let Some(cursor) = step.next_cursor else { return Ok(total) };
        prune = prune.cursor(cursor);
    }
}

fn keep(context: &Context, seconds: u32) -> Outcome {
    let workspace = context.workspace()?;
    let settings = workspace.call(Configure::new().retention_seconds(seconds))?;
    context.output.data(&settings, |output| {
        let span = settings.retention_seconds.map_or("ever".to_owned(), in_units);
        output.line(format!("{} keeps settled history for {span}.", workspace.as_async().id()))
    })
}
