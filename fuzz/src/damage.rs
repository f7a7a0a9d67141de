//! Damage to JSON text, most of which leaves it well formed.

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

/// Replaces some value inside `body`, so that the record often still parses.
fn tamper(input: &mut Unstructured<'_>, body: &mut Value, known: &[String]) -> Result<()> {
    let children: Vec<&mut Value> = match body {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    if !children.is_empty() && input.int_in_range(0..=15)? < 15 {
        let at = input.choose_index(children.len())?;
        return tamper(input, children.into_iter().nth(at).unwrap(), known);
    }
    *body = match input.int_in_range(0..=6)? {
        0 => json!(input.choose(known)?),
        1 => json!(input.choose(&[0, 1, 2, u32::MAX.into(), i64::MAX as u64, u64::MAX])?),
        2 => json!(input.choose(&["1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])?),
        3 => json!(input.arbitrary::<bool>()?),
        4 => json!(input.arbitrary::<&str>()?),
        _ => serde_json::from_str(input.arbitrary()?).unwrap_or_default(),
    };
    Ok(())
}

/// `body` with one value replaced, perhaps by one of the `known` words, or else any text at all.
pub fn damage(input: &mut Unstructured<'_>, body: &str, known: &[String]) -> Result<String> {
    if input.int_in_range(0..=7)? == 7 {
        return input.arbitrary();
    }
    let mut body = serde_json::from_str(body).unwrap_or_default();
    tamper(input, &mut body, known)?;
    Ok(body.to_string())
}
