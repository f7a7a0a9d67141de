//! Stands in for a coding client: it runs hooks, and speaks MCP to a tool server.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command},
};

use serde_json::{Value, json};

use crate::machine::{Machine, Ran, Running, finish};

pub(crate) fn event(name: &str, id: &str, more: Value) -> String {
    let mut event = json!({"session_id": id, "hook_event_name": name, "transcript_path": null});
    for (key, value) in more.as_object().into_iter().flatten() {
        event[key] = value.clone();
    }
    event.to_string()
}

impl Machine {
    /// What a hook prints, or null. It must have had nothing to complain of.
    #[track_caller]
    pub(crate) fn hook(&self, client: &str, name: &str, id: &str, more: Value) -> Value {
        let ran: Ran = finish(&mut self.relay(&["hook", client]), &event(name, id, more));
        assert_eq!((ran.code, ran.err.as_str()), (0, ""));
        if ran.out.is_empty() { Value::Null } else { ran.json() }
    }

    /// Starts a conversation with a hook, and returns its handle.
    pub(crate) fn start(&self, client: &str, id: &str) -> String {
        let before = self.handles();
        let name = if client == "cursor" { "sessionStart" } else { "SessionStart" };
        self.hook(client, name, id, json!({"source": "startup"}));
        self.handles().into_iter().find(|handle| !before.contains(handle)).unwrap()
    }

    pub(crate) fn handles(&self) -> Vec<String> {
        let sessions = self.json(&["who"])["sessions"].take();
        sessions.as_array().unwrap().iter().map(|session| text(&session["handle"])).collect()
    }

    /// A session as others see it, by handle or id.
    pub(crate) fn session(&self, name: &str) -> Value {
        let sessions = self.json(&["who", "--all"])["sessions"].take();
        let named = |session: &&Value| session["handle"] == name || session["id"] == name;
        sessions.as_array().unwrap().iter().find(named).unwrap().clone()
    }

    /// Asks as the person, and returns the question's id.
    pub(crate) fn ask(&self, session: &str, question: &str) -> String {
        text(&self.json(&["send", "--to", session, "--kind", "question", question])["event_id"])
    }

    pub(crate) fn receipt(&self, message: &str) -> String {
        text(&self.json(&["inbox", message, "--peek"])["receipts"][0]["state"])
    }

    pub(crate) fn tool_server(&self, flags: &[&str]) -> ToolServer {
        ToolServer::start(self.relay(&["mcp"]).args(flags), "test-client")
    }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

pub(crate) struct ToolServer {
    process: Running,
    replies: BufReader<ChildStdout>,
    /// Everything that the server has said.
    pub transcript: String,
    /// The `_meta` of each call.
    pub meta: Value,
}

impl ToolServer {
    pub(crate) fn start(command: &mut Command, client_name: &str) -> Self {
        let mut process = Running::start(command);
        let replies = BufReader::new(process.0.stdout.take().unwrap());
        let mut server = Self { process, replies, transcript: String::new(), meta: json!({}) };
        let client = json!({"name": client_name, "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        server.request("initialize", hello);
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.transcript.len();
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        self.replies.read_line(&mut self.transcript).unwrap();
        serde_json::from_str::<Value>(&self.transcript[id..]).unwrap()["result"].take()
    }

    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let call = json!({"name": tool, "arguments": arguments, "_meta": self.meta});
        let mut result = self.request("tools/call", call);
        assert_eq!(result["isError"], false, "{}", self.transcript);
        result["structuredContent"].take()
    }

    pub(crate) fn session_id(&mut self) -> String {
        text(&self.call("relay_check", json!({}))["result"]["session_id"])
    }

    pub(crate) fn process(&mut self) -> &mut Child {
        &mut self.process.0
    }
}
