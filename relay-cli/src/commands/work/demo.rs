//! `relay work --demo`: the real commands, on a sample repository that it makes.

use std::{fs, process::Command};

use crate::{
    failure::{Failure, Outcome},
    git,
    output::Output,
    terminal::{Format, Tone},
};

const FILES: [(&str, &str); 3] = [
    ("plan.toml", include_str!("../../../demo/plan.toml")),
    ("agent.sh", include_str!("../../../demo/agent.sh")),
    ("test.sh", include_str!("../../../demo/test.sh")),
];
const COMMANDS: [&[&str]; 3] = [
    &["relay", "jobs", "apply", "plan.toml"],
    &["relay", "work", "--workers", "3", "--check", "sh test.sh", "--", "sh", "agent.sh"],
    &["git", "--no-pager", "log", "--oneline", "--first-parent", "relay/done"],
];

pub(super) fn run() -> Outcome {
    let output = Output::new(Format::Text);
    let home = tempfile::Builder::new().prefix("relay-demo-").tempdir()?.keep();
    let shop = home.join("shop");
    fs::create_dir(&shop)?;
    for (name, text) in FILES {
        fs::write(shop.join(name), text)?;
    }
    let config = home.join("config.toml");
    fs::write(&config, "store = \"relay.db\"\n\n[work]\nfolder = \"work\"\n")?;
    git::run(&shop, &["init", "--quiet"])?;
    for setting in
        [["user.name", "Demo"], ["user.email", "demo@example.com"], ["commit.gpgSign", "false"]]
    {
        git::run(&shop, &[&["config"], &setting[..]].concat())?;
    }
    git::run(&shop, &["add", "."])?;
    git::run(&shop, &["commit", "--quiet", "--no-verify", "--message", "Open the shop"])?;

    for words in COMMANDS {
        let typed = shlex::try_join(words.iter().copied()).unwrap_or_default();
        output.spans(&[(Tone::Faint, "$ "), (Tone::Strong, &typed)])?;
        let program = if words[0] == "relay" { std::env::current_exe()? } else { words[0].into() };
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(&shop);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"RELAY_"))
        {
            command.env_remove(name);
        }
        if !command.env("RELAY_CONFIG", &config).status()?.success() {
            return Err(Failure::Other(format!("`{typed}` failed in {}", shop.display())));
        }
        output.line("")?;
    }
    output.line(format!("The repository and the logs are in {}.", home.display()))
}
