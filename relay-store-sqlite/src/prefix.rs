//! The start of the relay's names in a file that it shares with an application.

use relay_core::port::StoreError;
use rusqlite::Connection;

const MAX_CHARS: usize = 32;

/// Empty in a file that is the relay's own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prefix(String);

impl Prefix {
    pub(crate) const NONE: &Self = &Self(String::new());

    pub(crate) fn new(text: &str) -> Result<Self, StoreError> {
        let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let text = text.to_ascii_lowercase();
        if !is_plain || text.len() > MAX_CHARS || text.starts_with("sqlite_") {
            let message = format!(
                "a table prefix is up to {MAX_CHARS} letters, digits and underscores, such as relay_"
            );
            return Err(StoreError::Incompatible(message));
        }
        Ok(Self(text))
    }

    /// That of the one relay in an application's file.
    pub(crate) fn found_in(connection: &Connection) -> rusqlite::Result<Option<Self>> {
        let sql = "SELECT substr(name, 1, length(name) - 5) FROM sqlite_master WHERE type = 'table' \
                   AND sql LIKE 'CREATE TABLE \"%store\" /* relay ' || substr(name, 1, length(name) - 5) || ' */%'";
        let mut statement = connection.prepare(sql)?;
        let found: Vec<String> =
            statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(match found.as_slice() {
            [only] => Self::new(only).ok(),
            _ => None,
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How one of the relay's tables starts. The comment tells it from the application's, and from
    /// those of a relay whose prefix starts with this one.
    pub(crate) fn create_table(&self, name: &str) -> String {
        let mark = if self.is_empty() { String::new() } else { format!(" /* relay {self} */") };
        format!("CREATE TABLE \"{name}\"{mark}")
    }
}

impl std::fmt::Display for Prefix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
