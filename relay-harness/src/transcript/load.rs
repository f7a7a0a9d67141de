use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Omission, Records, Transcript};
use crate::file::{self, Stamp};
use crate::{Error, Harness, Unreadable};

/// How a harness's transcripts are told from others and read.
pub(crate) struct Format {
    /// Whether only this harness would write such a record.
    pub(crate) recognises: fn(&Value) -> bool,
    /// Takes every record. The path, if there is one, leads to history that is kept elsewhere.
    pub(crate) read: fn(&mut Records<'_>, Option<&Path>) -> Result<Transcript, Unreadable>,
    /// Adds the subagents that have files of their own.
    pub(crate) add_subagents: fn(&mut Transcript, &Path, &mut Family),
    /// The file of the conversation with this id, in a home.
    pub(crate) find: fn(&Path, &str) -> Option<std::path::PathBuf>,
}

impl Transcript {
    /// The most that is read from one file, after decompression: 4 GiB.
    pub const BYTE_LIMIT: u64 = 4 << 30;
    /// The most subagent files that one load reads. Any more are reported as skipped.
    pub const SUBAGENT_LIMIT: usize = 1024;

    /// Loads a file, plain or compressed with Zstandard, and its subagents. The format is detected.
    ///
    /// A damaged line is never an error: see [`Transcript::skipped`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let given = path.as_ref();
        let path = &given.canonicalize().map_err(|cause| Unreadable::new(given, cause))?;
        let (mut transcript, format) = load_alone(path)?;
        (format.add_subagents)(&mut transcript, path, &mut Family(BTreeSet::from([path.clone()])));
        Ok(transcript)
    }

    /// Reads one file's bytes, and so finds no subagent or history that is kept in another.
    pub fn read(reader: impl Read) -> Result<Self, Error> {
        Ok(parse(Records::new(Path::new("the input"), reader)?, None)?.0)
    }
}

/// The files that one load has read, so that no cycle or crowd of subagents can make it endless.
pub(crate) struct Family(BTreeSet<PathBuf>);

impl Family {
    pub(crate) fn load(&mut self, path: &Path, parent: &mut Transcript) -> Option<Transcript> {
        let outcome = if self.0.len() > Transcript::SUBAGENT_LIMIT {
            Err(Unreadable::new(path, "it is past the limit of 1,024 subagents"))
        } else if self.0.insert(path.to_owned()) {
            load_alone(path)
        } else {
            return None;
        };
        outcome.map_err(|unreadable| parent.skipped.files.push(unreadable)).ok().map(|(it, _)| it)
    }
}

fn load_alone(path: &Path) -> Result<(Transcript, &'static Format), Unreadable> {
    if Stamp::at(path).is_ok_and(|stamp| stamp.size > Transcript::BYTE_LIMIT) {
        return Err(Unreadable::new(path, "it holds more than the limit of 4 GiB"));
    }
    let (mut transcript, format) = parse(Records::open(path)?, Some(path))?;
    transcript.locator.path = Some(path.to_owned());
    if transcript.locator.native_id.is_empty() {
        transcript.locator.native_id = file::name(path).split('.').take(1).collect();
    }
    Ok((transcript, format))
}

fn parse(
    mut records: Records<'_>,
    path: Option<&Path>,
) -> Result<(Transcript, &'static Format), Unreadable> {
    let format = detect(&mut records)?;
    let mut transcript = (format.read)(&mut records, path)?;
    super::ids::name_prompts(&mut transcript.messages);
    transcript.lines = records.lines();
    transcript.skipped = records.skipped;
    Ok((transcript, format))
}

fn detect(records: &mut Records<'_>) -> Result<&'static Format, Unreadable> {
    let formats = || Harness::all().filter_map(|it| Some((it, it.adapter().transcripts.as_ref()?)));
    while let Some((line, record)) = records.next()? {
        if let Some((_, format)) = formats().find(|(_, format)| (format.recognises)(&record)) {
            records.put_back(line, record);
            return Ok(format);
        }
        match record["type"].as_str() {
            kind @ Some("file-history-snapshot" | "summary") => {
                records.skipped.count(kind, None, 1);
            }
            kind => records.skipped.omit(Omission::Unknown, kind, None),
        }
    }
    let names: Vec<&str> = formats().map(|(harness, _)| harness.name()).collect();
    let detail = match records.skipped.damage.first() {
        Some(first) => format!("line {}: {}", first.line, first.cause),
        None if records.skipped.records.is_empty() => "it is empty".into(),
        None => "its records are of another kind".into(),
    };
    Err(records.unreadable(format!(
        "it is not a {} transcript in JSON Lines ({detail})",
        names.join(" or ")
    )))
}
