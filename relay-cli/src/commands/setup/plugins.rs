//! The plugins through which opencode and pi run the relay's hooks.

use relay_core::hooks::Dialect;
use serde_json::json;

use super::launch::Launch;

const HEADING: &str = "// Written by `relay setup`, which will replace any change.\n";
const RUNNER: &str = include_str!("../../../plugins/hook.ts");
const IMPORT: &str = "import { hook } from \"./hook.js\";\n";

/// The client loads one file, and takes all that it exports for plugins.
pub(super) fn plugin(text: &str, launch: &Launch) -> Result<String, String> {
    match (text.is_empty() || text.starts_with(HEADING), launch.remove) {
        (false, false) => return Err("it is not the relay's; move it out of the way".to_owned()),
        (false, true) => return Ok(text.to_owned()),
        (true, true) => return Ok(String::new()),
        (true, false) => {}
    }
    let source = match launch.dialect {
        Dialect::Pi => include_str!("../../../plugins/pi.ts"),
        _ => include_str!("../../../plugins/opencode.ts"),
    };
    let runner = RUNNER.replace("export function", "function");
    let runner =
        runner.replace("string[] = []", &format!("string[] = {}", json!(launch.hook_words)));
    Ok(format!("{HEADING}{runner}{}", source.replace("\r\n", "\n").replace(IMPORT, "")))
}
