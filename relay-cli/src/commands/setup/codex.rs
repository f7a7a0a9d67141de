//! The edit to Codex's `config.toml`, which keeps its comments, order and layout.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::launch::{Launch, NAME_TAKEN};
use crate::config::at_line;

/// Codex gives its hooks its whole environment and a server almost none. Without these the two
/// could end up in different stores.
const VARIABLES: &[&str] = &[
    "RELAY_STORE",
    "RELAY_WORKSPACE",
    "RELAY_CONFIG",
    "RELAY_SERVER",
    "RELAY_TOKEN",
    "RELAY_GRANT",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "CODEX_HOME",
    "PGHOST",
    "PGHOSTADDR",
    "PGPORT",
    "PGUSER",
    "PGDATABASE",
    "PGPASSWORD",
    "PGPASSFILE",
    "PGOPTIONS",
    "PGSSLMODE",
    "PGSSLROOTCERT",
    "PGSSLCERT",
    "PGSSLKEY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

pub(super) fn server(text: &str, launch: &Launch) -> Result<String, String> {
    let parsed = text.parse::<DocumentMut>();
    let mut document = parsed.map_err(|error| at_line(text, error.span(), error.message()))?;
    let untouched = document.to_string();

    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(implicit.into());
    let new = if servers.is_inline_table() {
        Value::InlineTable(Default::default()).into()
    } else {
        toml_edit::table()
    };
    let servers = servers.as_table_like_mut().ok_or("mcp_servers is not a table")?;
    let ours = |entry: &Item| launch.is_our_server(&words(entry));
    let mut comments = String::new();
    match (servers.get("relay").map(ours), launch.remove) {
        (Some(false), false) => return Err(NAME_TAKEN.to_owned()),
        (Some(false) | None, true) => {}
        (Some(true), true) => {
            comments.extend(servers.remove("relay").as_ref().and_then(comments_above));
        }
        (_, false) => {
            let entry = servers.entry("relay").or_insert(new).as_table_like_mut();
            describe(entry.ok_or("mcp_servers.relay is not a table")?, launch)?;
        }
    }
    let edited = document.to_string();
    Ok(if edited == untouched { text.to_owned() } else { edited + &comments })
}

/// Opens the store's folder to Codex's sandbox, if that was asked for.
pub(super) fn sandbox(text: &str, launch: &Launch) -> Result<String, String> {
    const SECTION: &str = "sandbox_workspace_write";
    const ROOTS: &str = "writable_roots";

    let Some(folder) = launch.writable.as_deref() else { return Ok(text.to_owned()) };
    let parsed = text.parse::<DocumentMut>();
    let mut document = parsed.map_err(|error| at_line(text, error.span(), error.message()))?;
    let section = document.entry(SECTION).or_insert(toml_edit::table()).as_table_like_mut();
    let section = section.ok_or_else(|| format!("{SECTION} is not a table"))?;
    let roots = section.entry(ROOTS).or_insert(Array::new().into()).as_array_mut();
    let roots = roots.ok_or_else(|| format!("{SECTION}.{ROOTS} is not a list"))?;
    let ours = roots.iter().position(|root| root.as_str() == Some(folder));
    match (ours, launch.remove) {
        (None, false) => roots.push(folder),
        (Some(at), true) => drop(roots.remove(at)),
        _ => return Ok(text.to_owned()),
    }
    if roots.is_empty() {
        section.remove(ROOTS);
    }
    let mut comments = String::new();
    if section.is_empty() {
        comments.extend(document.remove(SECTION).as_ref().and_then(comments_above));
    }
    Ok(document.to_string() + &comments)
}

pub(super) fn server_arguments(text: &str) -> Option<Vec<String>> {
    Some(words(text.parse::<DocumentMut>().ok()?.get("mcp_servers")?.get("relay")?))
}

/// A server's program and arguments.
fn words(entry: &Item) -> Vec<String> {
    let arguments = entry.get("args").and_then(Item::as_array).into_iter().flatten();
    let program = entry.get("command").and_then(Item::as_str);
    program.into_iter().chain(arguments.filter_map(Value::as_str)).map(str::to_owned).collect()
}

/// The parser counts whatever stands above a table as that table's, though a person wrote it.
fn comments_above(entry: &Item) -> Option<&str> {
    entry.as_table()?.decor().prefix()?.as_str().filter(|above| above.contains('#'))
}

fn describe(entry: &mut dyn TableLike, launch: &Launch) -> Result<(), String> {
    if entry.get("command").and_then(Item::as_str) != Some(&launch.program) {
        replace(entry, "command", launch.program.as_str().into());
    }
    let arguments = entry.get("args").and_then(Item::as_array);
    let wanted = launch.server_arguments.iter().map(|argument| Some(argument.as_str()));
    if !arguments.is_some_and(|arguments| arguments.iter().map(Value::as_str).eq(wanted)) {
        replace(entry, "args", Array::from_iter(&launch.server_arguments).into());
    }
    // The tools run without a question and are shown from the start, unless the user has said otherwise.
    entry.entry("default_tools_approval_mode").or_insert("approve".into());
    entry.entry("omit_tools_from").or_insert(Array::from_iter(["deferred"]).into());
    let passed = entry.entry("env_vars").or_insert(Array::new().into()).as_array_mut();
    let passed = passed.ok_or("mcp_servers.relay.env_vars is not a list")?;
    for &variable in VARIABLES {
        if !passed.iter().any(|name| name.as_str() == Some(variable)) {
            passed.push(variable);
        }
    }
    Ok(())
}

/// Sets a value, and keeps the comments around the old one.
fn replace(entry: &mut dyn TableLike, key: &str, mut new: Value) {
    match entry.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => drop(entry.insert(key, new.into())),
    }
}
