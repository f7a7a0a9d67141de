//! Trying a real edit and a real commit of a file that another session guards.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout},
};

use relay_core::hooks::Moment;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    check,
    git::lefthook,
    launch::{Choices, Launch},
};
use crate::{checkout::Checkout, retry::random_id};

type Tried = Result<(), String>;

pub(super) fn edit(launch: &Launch) -> Tried {
    let holder = Holder::start(&launch.program, &launch.globals)?;
    let top = Checkout::around(Path::new(".")).root;
    let input = json!({"file_path": top.join(&holder.file)});
    let edit = json!({"tool_name": launch.dialect.edit_tools().first(), "tool_input": input});
    let event = check::event(launch.dialect, Moment::BeforeTool, edit);
    let said = check::run(&launch.hook_words, &event, Some(holder.scratch.path()))?;
    said.contains("\"deny\"").then_some(()).ok_or_else(|| "the hook let it through".to_owned())
}

/// It is made in a scratch worktree that the repository does not know of, with the repository's own
/// config and hooks. Its editor fails, so that even one which gets through commits nothing.
pub(super) fn commit(folder: &Path, choices: &Choices) -> Tried {
    let common = Checkout::around(folder).common_folder().ok_or("this is no repository")?;
    let holder = Holder::start(&choices.program, &choices.globals)?;
    let scratch = holder.scratch.path();
    let [tree, own] = ["tree", "worktrees/trial"].map(|name| scratch.join(name));
    let has_lefthook = Checkout::around(folder).root.join(lefthook::LOCAL).exists();
    let local =
        has_lefthook.then(|| (tree.join(lefthook::LOCAL), lefthook::extends(&common, &tree)));
    for (file, text) in local.into_iter().chain([
        (own.join("commondir"), format!("{}\n", common.display())),
        (own.join("HEAD"), format!("ref: refs/heads/{}\n", holder.file)),
        (tree.join(".git"), format!("gitdir: {}\n", own.display())),
        (tree.join(&holder.file), String::new()),
    ]) {
        let made = fs::create_dir_all(file.parent().unwrap_or(scratch));
        made.and_then(|()| fs::write(file, text)).map_err(|cause| cause.to_string())?;
    }
    let git = |line: &str| {
        let mut command = check::command(&Vec::from_iter(line.split(' ').map(str::to_owned)));
        check::use_scratch(&mut command, &choices.globals, scratch);
        command.current_dir(&tree).env("GIT_EDITOR", ": >through; false");
        // It would write the repository's hooks afresh from the scratch config.
        command.env("LEFTHOOK_NO_AUTO_INSTALL", "1");
        let ran = command.output().map_err(|cause| format!("cannot run git: {cause}"))?;
        Ok::<_, String>(String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned())
    };
    git("git add --force .")?;
    let said = git("git -c user.name=Relay -c user.email=relay@localhost commit --edit -m Trial")?;
    if tree.join("through").exists() {
        Err("git let it through; run `relay setup git`".to_owned())
    } else if said.contains("Guarded") && said.contains(&holder.file) {
        Ok(())
    } else {
        Err(format!("something else stopped it: {}", said.lines().last().unwrap_or_default()))
    }
}

/// A session that guards a file which does not exist. It is in a scratch store, unless flags name one.
struct Holder {
    server: Child,
    replies: BufReader<ChildStdout>,
    file: String,
    scratch: TempDir,
}

impl Holder {
    fn start(program: &str, globals: &[String]) -> Result<Self, String> {
        let scratch = tempfile::tempdir().map_err(|cause| cause.to_string())?;
        let words =
            [&[program, "mcp", "--harness", "setup-check"].map(String::from), globals].concat();
        let mut command = check::command(&words);
        check::use_scratch(&mut command, globals, scratch.path());
        let mut server =
            command.spawn().map_err(|cause| format!("cannot run {program}: {cause}"))?;
        let replies = BufReader::new(server.stdout.take().ok_or("it has no output")?);
        let file = format!("relay-setup-check-{}", random_id());
        let mut holder = Self { server, replies, file, scratch };
        holder.exchange(&check::handshake())?;
        let resource = Checkout::around(Path::new(".")).root.join(&holder.file);
        let acquire = json!({"operation": "acquire", "resource": resource, "guarded": true});
        let reply = holder.call("relay_claim", &acquire)?;
        if reply["result"]["isError"] != false {
            return Err(format!(
                "no claim could be taken: {}",
                reply["result"]["structuredContent"]
            ));
        }
        Ok(holder)
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> Result<Value, String> {
        let params = json!({"name": tool, "arguments": arguments});
        let call = json!({"jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": params});
        self.exchange(&format!("{call}\n"))
    }

    fn exchange(&mut self, lines: &str) -> Result<Value, String> {
        let mut reply = String::new();
        let sent = self.server.stdin.as_mut().map(|input| input.write_all(lines.as_bytes()));
        let _no_reply_says_enough = (sent, self.replies.read_line(&mut reply));
        reply.parse().map_err(|_| "the tool server did not answer".to_owned())
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        let _its_claim_lapses_anyway = (self.call("relay_close", &json!({})), self.server.wait());
    }
}
