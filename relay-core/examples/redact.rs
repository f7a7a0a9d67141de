//! Redacts each line of standard input, which is a JSON string, and prints the result or `null`.
//! `scripts/measure-redaction` drives it.

use std::{
    error::Error,
    io::{self, BufWriter, Write},
};

use relay_core::host::{Redactor, StandardRedactor};

fn main() -> Result<(), Box<dyn Error>> {
    let mut out = BufWriter::new(io::stdout().lock());
    for line in io::stdin().lines() {
        let text: String = serde_json::from_str(&line?)?;
        writeln!(out, "{}", serde_json::json!(StandardRedactor.redact(&text)))?;
    }
    Ok(out.flush()?)
}
