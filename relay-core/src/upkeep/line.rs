//! The lines of an export: a header, the records table by table in key order, and a trailer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{secrets::Digest, view::Cells};

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// The version of the stored format, which the records are in.
    pub relay_export: u32,
    /// Where it came from. An import may go to any other name.
    pub workspace: String,
    #[serde(rename = "ledger")]
    pub state: Box<RawValue>,
    pub sum: Option<String>,
}

/// Any later line: a table with a record, a table with a damaged row, or the end.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExportLine {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damaged: Option<Damaged>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sum: Option<String>,
    /// How many rows of each table came before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<BTreeMap<String, u64>>,
}

/// A row that cannot be decoded. It moves as it is, since others point at it and it may be mended.
#[derive(Serialize, Deserialize)]
pub(super) struct Damaged {
    pub cells: Cells,
    pub body: String,
}

/// What a header's sum is of. From the third version on that includes the version, since records
/// that are taken for older ones would be upgraded twice.
pub(super) fn summed_in_header(version: u32, state: &RawValue) -> Box<RawValue> {
    match serde_json::value::to_raw_value(&(version, state)) {
        Ok(with_version) if version >= 3 => with_version,
        _ => state.to_owned(),
    }
}

/// A checksum of what some JSON means, so that spacing, escapes and the order of keys do not count.
///
/// It catches what still decodes, such as a 64-bit number that a script has rounded.
pub(super) fn sum(json: &RawValue) -> Option<String> {
    let mut value: serde_json::Value = serde_json::from_str(json.get()).ok()?;
    value.sort_all_objects();
    Some(Digest::checksum(value.to_string().as_bytes()))
}
