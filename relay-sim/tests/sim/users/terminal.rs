//! A coding client in a terminal. It writes the JSON of real hook events, and passes on what the
//! hooks print and the tools return. Its model learns of the relay in no other way.

use relay_core::{
    Client, Process, Result,
    hooks::{Dialect, HookEvent, HookMemory, Moment},
    tools::ToolSet,
};
use relay_sim::Node;
use serde_json::{Value, json};

use super::{Flaw, WORKSPACE};

/// What came of the check before an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Leave {
    Given,
    Refused,
    /// The relay could not answer, and the model is told so.
    Unchecked,
}

pub(super) struct Terminal {
    node: Node,
    dialect: Dialect,
    conversation: String,
    process: Process,
    memory: HookMemory,
    flaw: Option<Flaw>,
    /// All that the model has been given, since it last looked.
    pub unread: Vec<String>,
    pub failed_hooks: u32,
}

impl Terminal {
    pub(super) fn new(node: &Node, dialect: Dialect, id: &str, flaw: Option<Flaw>) -> Self {
        Self {
            node: node.clone(),
            dialect,
            conversation: id.to_owned(),
            process: node.start_process(),
            memory: HookMemory::default(),
            flaw,
            unread: Vec::new(),
            failed_hooks: 0,
        }
    }

    pub(super) fn process(&self) -> &Process {
        &self.process
    }

    pub(super) async fn start(&mut self, source: &str) {
        self.hook(Moment::Start, json!({"source": source})).await;
    }

    pub(super) async fn prompt(&mut self) {
        self.hook(Moment::Prompt, json!({"prompt": "Go on"})).await;
    }

    /// A stop hook that prints something continues the turn, which then stops again.
    pub(super) async fn stop(&mut self) {
        if self.hook(Moment::Stop, json!({"stop_hook_active": false})).await.is_some() {
            self.hook(Moment::Stop, json!({"stop_hook_active": true})).await;
        }
    }

    pub(super) async fn quit(mut self) {
        self.hook(Moment::End, json!({"reason": "exit"})).await;
        self.node.end_process(&self.process);
    }

    pub(super) async fn before_edit(&mut self, file: &str) -> Leave {
        if self.flaw == Some(Flaw::NoHookBeforeEdits) {
            return Leave::Given;
        }
        let failed_before = self.failed_hooks;
        let output = self.hook(Moment::BeforeTool, self.edit_of(file)).await;
        match output {
            _ if self.failed_hooks > failed_before => Leave::Unchecked,
            Some(output) if output.contains(r#""deny""#) => Leave::Refused,
            _ => Leave::Given,
        }
    }

    pub(super) async fn after_edit(&mut self, file: &str) {
        self.hook(Moment::AfterTool, self.edit_of(file)).await;
    }

    pub(super) async fn tool(&mut self, name: &str, arguments: Value) -> Result<Value> {
        let event = HookEvent::new(self.dialect, "", &self.conversation);
        let client = self.client(&event).with_tools([ToolSet::Small]);
        let output = client.call_tool(name, arguments.clone()).await;
        self.unread.push(output.to_string());
        let used = json!({"tool_name": format!("mcp__relay__{name}"), "tool_input": arguments});
        self.hook(Moment::AfterTool, used).await;
        output.into_result()
    }

    fn edit_of(&self, file: &str) -> Value {
        let patch = format!("*** Begin Patch\n*** Update File: {file}\n*** End Patch");
        let input = match self.dialect {
            Dialect::Codex => json!({"command": patch}),
            Dialect::Opencode => json!({"filePath": format!("/shop/{file}")}),
            Dialect::Pi => json!({"path": file}),
            _ => json!({"file_path": format!("/shop/{file}")}),
        };
        json!({"tool_name": self.dialect.edit_tools().last(), "tool_input": input})
    }

    fn client(&self, event: &HookEvent) -> Client {
        let team = self.node.relay().workspace(WORKSPACE).unwrap();
        team.attach(event.conversation().process(self.process.clone())).unwrap()
    }

    /// Runs one hook as `relay hook` does, and returns what it printed.
    async fn hook(&mut self, moment: Moment, mut input: Value) -> Option<String> {
        let (name, _) = self.dialect.events().iter().find(|(_, it)| *it == moment)?;
        input["hook_event_name"] = json!(name);
        input["session_id"] = json!(self.conversation);
        input["cwd"] = json!("/shop");
        let mut event = HookEvent::read(self.dialect, input.to_string().as_bytes()).unwrap();
        event.checkout_id = Some("/shop".to_owned());

        let client = self.client(&event);
        let outcome = event.respond_with(&mut self.memory, |request| client.call(request)).await;
        let output = outcome.unwrap_or_else(|cause| {
            self.failed_hooks += 1;
            event.unchecked(&self.memory, cause)
        });
        let output = output?.to_string();
        self.node.note(format!("{name} prints {output}"));
        if self.flaw != Some(Flaw::HooksReachNoModel) {
            self.unread.push(output.clone());
        }
        Some(output)
    }
}
