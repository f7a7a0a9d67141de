//! `relay jobs apply`: a plan in a TOML file.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use clap::Args;
use relay_core::{AddJob, AppliedPlan, ApplyPlan, Error, ErrorCode, PlanChange, Secrets};
use serde_json::{Map, Value as Json};
use toml_edit::{Document, Item, TableLike, Value};

use crate::{
    commands::enclosures::attach,
    config::at_line,
    context::Context,
    failure::{Failure, Outcome},
    input::{read_text, without_bom},
    output::Output,
    paths::Paths,
    retry::Retry,
    table::{Cell, Table},
    terminal::Tone,
};

const MAX_MIB: u64 = 32;

#[derive(Debug, Args)]
pub(super) struct Apply {
    /// A TOML file with a [[job]] table for each job
    file: PathBuf,
    /// Only say what would change
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    retry: Retry,
}

/// The file, so that an error can name its line.
struct PlanFile<'a> {
    path: &'a Path,
    text: &'a str,
}

/// One job's table.
struct Entry<'a> {
    fields: &'a dyn TableLike,
    span: Option<Range<usize>>,
}

impl Apply {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let path = self.file.as_path();
        let text = read_text(path, MAX_MIB).map_err(|cause| Failure::file("read", path, cause))?;
        let file = PlanFile { path, text: without_bom(&text) };
        let document = Document::parse(file.text)
            .map_err(|error| file.invalid(error.span(), error.message()))?;
        let entries = file.entries(&document)?;
        let paths = context.paths()?;
        let mut plan = ApplyPlan::new().dry_run(self.dry_run);
        for (nth, entry) in entries.iter().enumerate() {
            let job = entry.read(context, &paths, path.parent().unwrap_or(path));
            plan.jobs.push(job.map_err(|(field, problem)| {
                file.invalid(entry.span_of(&field), &format!("job {}: {problem}", entry.name(nth)))
            })?);
        }
        let applied = match self.retry.call(context, |request| plan.clone().request_id(request)) {
            Err(Failure::Relay(error)) => return Err(file.locate(error, &entries).into()),
            outcome => outcome?,
        };
        context.output.data(&applied, |output| show(output, &applied, self.dry_run))
    }
}

impl PlanFile<'_> {
    fn at(&self, span: Option<Range<usize>>, problem: &str) -> String {
        format!("{}, {}", self.path.display(), at_line(self.text, span, problem))
    }

    fn invalid(&self, span: Option<Range<usize>>, problem: &str) -> Failure {
        Failure::invalid(self.at(span, problem))
    }

    fn entries<'a>(&self, document: &'a Document<&str>) -> Outcome<Vec<Entry<'a>>> {
        const ADVICE: &str = "a plan is a [[job]] table for each job";
        let mut entries = Vec::new();
        for (name, item) in document.iter() {
            let misplaced = || {
                let span = document.key(name).and_then(toml_edit::Key::span);
                self.invalid(span, &format!("{name:?} does not belong here; {ADVICE}"))
            };
            match item {
                Item::ArrayOfTables(tables) if name == "job" => {
                    entries.extend(
                        tables.iter().map(|table| Entry { fields: table, span: table.span() }),
                    );
                }
                Item::Value(Value::Array(tables)) if name == "job" => {
                    for table in tables {
                        let fields = table.as_inline_table().ok_or_else(misplaced)?;
                        entries.push(Entry { fields, span: table.span() });
                    }
                }
                _ => return Err(misplaced()),
            }
        }
        if entries.is_empty() {
            return Err(self.invalid(None, &format!("there is no job; {ADVICE}")));
        }
        Ok(entries)
    }

    /// Adds its line to the relay's refusal of a field such as `jobs[3].after`.
    fn locate(&self, error: Error, entries: &[Entry<'_>]) -> Error {
        let span = || {
            let (nth, field) =
                error.details().field.as_ref()?.strip_prefix("jobs[")?.split_once(']')?;
            entries.get(nth.parse::<usize>().ok()?)?.span_of(field.trim_start_matches('.'))
        };
        let Some(span) = span() else { return error };
        // What the file names and the relay lacks is a fault of the file.
        let code =
            if error.code() == ErrorCode::NotFound { ErrorCode::Invalid } else { error.code() };
        Error::new(code, self.at(Some(span), error.message()))
            .with(|details| details.clone_from(error.details()))
    }
}

impl Entry<'_> {
    fn name(&self, nth: usize) -> String {
        match self.fields.get("key").and_then(Item::as_str) {
            Some(key) => format!("{:?}", key.chars().take(100).collect::<String>()),
            None => (nth + 1).to_string(),
        }
    }

    /// Where a field is, or else where the table starts.
    fn span_of(&self, field: &str) -> Option<Range<usize>> {
        let name = field.split(['.', '[']).next().unwrap_or_default();
        self.fields.key(name).and_then(toml_edit::Key::span).or(self.span.clone())
    }

    /// The job, or the field that is wrong and what is wrong with it.
    fn read(
        &self,
        context: &Context,
        paths: &Paths,
        folder: &Path,
    ) -> Result<AddJob, (String, String)> {
        let mut fields = object(self.fields);
        for list in ["after", "resources", "labels", "attach"] {
            if let Some(one @ Json::String(_)) = fields.get_mut(list) {
                *one = Json::Array(vec![one.take()]);
            }
        }
        let in_attach = |problem: String| ("attach".to_owned(), format!("attach: {problem}"));
        let files = fields.remove("attach").unwrap_or(Json::Array(Vec::new()));
        let files: Vec<PathBuf> =
            serde_json::from_value(files).map_err(|error| in_attach(error.to_string()))?;
        let mut job: AddJob = serde_path_to_error::deserialize(Json::Object(fields))
            .map_err(|error| (error.path().to_string(), error.to_string()))?;
        for file in files {
            let attachment = attach(context, &folder.join(file), Secrets::default());
            job.attachments.push(attachment.map_err(|failure| in_attach(failure.to_string()))?);
        }
        for resource in &mut job.resources {
            *resource = paths.tool_argument(resource).resource;
        }
        Ok(job)
    }
}

fn object(table: &dyn TableLike) -> Map<String, Json> {
    let value = |item: &Item| item.clone().into_value().map_or(Json::Null, |value| json(&value));
    table.iter().map(|(name, item)| (name.to_owned(), value(item))).collect()
}

/// JSON has no dates, so one becomes its text.
fn json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().replace("\r\n", "\n").into(),
        Value::Integer(number) => (*number.value()).into(),
        Value::Float(number) => (*number.value()).into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(time) => time.value().to_string().into(),
        Value::Array(values) => values.iter().map(json).collect(),
        Value::InlineTable(table) => object(table).into(),
    }
}

fn show(output: &Output, applied: &AppliedPlan, is_dry_run: bool) -> Outcome {
    let mut table = Table::new(["JOB", "CHANGE", "FIELDS"]);
    for job in applied.jobs.iter().filter(|job| job.change != PlanChange::Unchanged) {
        let tone = if job.change == PlanChange::Finished { Tone::Faint } else { Tone::Good };
        table.row([(&job.key).into(), Cell::toned(job.change, tone), job.fields.join(", ").into()]);
    }
    output.table(&table, "Nothing differs.")?;
    let count = |change: &PlanChange| {
        let count = applied.jobs.iter().filter(|job| job.change == *change).count();
        (count > 0).then(|| format!("{count} {change}"))
    };
    let counts: Vec<_> = PlanChange::ALL.iter().filter_map(count).collect();
    let dry = if is_dry_run { " This was a dry run, and nothing was stored." } else { "" };
    let secret = if applied.redacted { " A secret was removed from the text." } else { "" };
    output.line(format!("{}.{dry}{secret}", counts.join(", ")))
}
