//! The names of harnesses. They are open-ended, but one that has two must still be one harness.

/// The spelling under which a harness's conversations are bound, selected and launched.
pub(crate) fn canonical(name: &str) -> String {
    match name.trim().to_lowercase().as_str() {
        "claude-code" => "claude".to_owned(),
        "codex-mcp-client" => "codex".to_owned(),
        "gemini-cli" | "gemini-cli-mcp-client" => "gemini".to_owned(),
        other => other.to_owned(),
    }
}
