//! MCP on byte streams, written by hand so that the wire is what is tested.

use relay_core::{Ask, Open, ReadMessage, ReceiptState, Relay, Workspace, tools::INSTRUCTIONS};
use relay_server::mcp::{Handler, Incoming};
use relay_store_memory::MemoryStore;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines, duplex},
    task::JoinHandle,
};

pub(crate) struct Wire {
    team: Workspace,
    input: DuplexStream,
    output: Lines<BufReader<DuplexStream>>,
    served: JoinHandle<std::io::Result<()>>,
}

impl Wire {
    pub(crate) fn new() -> Self {
        let team = Relay::new(MemoryStore::new()).workspace("shop").unwrap();
        let host = team.clone();
        let handler = Handler::new(move |request: &Incoming| {
            let thread = request.meta_text("threadId").unwrap_or("main");
            Ok(host.attach(Open::new("codex", thread).handle(thread))?.into())
        });
        let (input, reader) = duplex(1 << 16);
        let (writer, output) = duplex(1 << 16);
        let served = tokio::spawn(handler.serve(reader, writer));
        Self { team, input, output: BufReader::new(output).lines(), served }
    }

    pub(crate) async fn initialized() -> Self {
        let mut wire = Self::new();
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let reply = wire.request("initialize", hello).await;
        assert_eq!(reply["result"]["protocolVersion"], "2025-06-18");
        assert_eq!(reply["result"]["instructions"], INSTRUCTIONS);
        wire.send(json!({"method": "notifications/initialized"})).await;
        wire
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write(message.to_string()).await;
    }

    pub(crate) async fn write(&mut self, line: impl AsRef<[u8]>) {
        self.input.write_all(&[line.as_ref(), b"\n"].concat()).await.unwrap();
    }

    pub(crate) async fn receive(&mut self) -> Value {
        serde_json::from_str(&self.output.next_line().await.unwrap().unwrap()).unwrap()
    }

    pub(crate) async fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": 1, "method": method, "params": params})).await;
        let reply = self.receive().await;
        assert_eq!(reply["id"], 1);
        reply
    }

    async fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": name, "arguments": arguments})).await
    }

    /// Starts a long wait, and proves with another call that it holds nothing up.
    async fn start_waiting(&mut self) {
        let params = json!({"name": "relay_wait", "arguments": {"timeout_seconds": 50}});
        self.send(json!({"id": "wait", "method": "tools/call", "params": params})).await;
        assert_eq!(self.call("relay_check", json!({})).await["result"]["isError"], false);
    }
}

#[tokio::test]
async fn tools_are_bound_and_annotated_to_run_unprompted() {
    let listed = Wire::initialized().await.request("tools/list", json!({})).await;
    assert!(!listed.to_string().contains("session_key"));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let hints = |name| &tools.iter().find(|tool| tool["name"] == name).unwrap()["annotations"];
    let quiet = json!({"readOnlyHint": false, "destructiveHint": false, "openWorldHint": false});
    assert_eq!(hints("relay_ask"), &quiet);
    assert_eq!(hints("relay_close")["destructiveHint"], true);
}

#[tokio::test]
async fn the_newest_revision_needs_no_handshake_and_each_request_names_its_caller() {
    let mut wire = Wire::new();
    let meta = |thread: &str| {
        json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "threadId": thread,
        })
    };
    let found = wire.request("server/discover", json!({"_meta": meta("")})).await;
    assert_eq!(found["result"]["instructions"], INSTRUCTIONS);
    let mut sessions = Vec::new();
    for thread in ["parent", "child", "parent"] {
        let call = json!({"name": "relay_check", "_meta": meta(thread)});
        let reply = wire.request("tools/call", call).await;
        assert_eq!(reply["result"]["resultType"], "complete");
        sessions.push(reply["result"]["structuredContent"]["result"]["session_id"].clone());
    }
    assert!(sessions[0] == sessions[2] && sessions[0] != sessions[1], "{sessions:?}");
}

#[tokio::test]
async fn a_refusal_is_a_result_and_an_unknown_tool_is_a_protocol_error() {
    let mut wire = Wire::initialized().await;
    let refused = &wire.call("relay_ask", json!({"tool": "x"})).await["result"];
    assert_eq!(refused["isError"], true);
    assert_eq!(refused["structuredContent"]["code"], "invalid");
    let text: Value = refused["content"][0]["text"].as_str().unwrap().parse().unwrap();
    assert_eq!(text, refused["structuredContent"]);
    assert_eq!(wire.call("relay_chek", json!({})).await["error"]["code"], -32602);
}

#[tokio::test]
async fn a_wait_returns_the_mail_that_ends_it() {
    let mut wire = Wire::initialized().await;
    wire.start_waiting().await;
    let peer = wire.team.open(Open::new("codex", "peer")).await.unwrap();
    peer.call(Ask::new("main", "Ready?")).await.unwrap();
    let woken = wire.receive().await;
    assert_eq!(woken["result"]["structuredContent"]["inbox"]["messages"][0]["text"], "Ready?");
}

#[tokio::test]
async fn a_cancelled_wait_consumes_nothing() {
    let mut wire = Wire::initialized().await;
    wire.start_waiting().await;
    wire.send(json!({"method": "notifications/cancelled", "params": {"requestId": "wait"}})).await;
    wire.request("ping", json!({})).await;
    let peer = wire.team.open(Open::new("codex", "peer")).await.unwrap();
    let sent = peer.call(Ask::new("main", "Ready?")).await.unwrap();
    wire.request("ping", json!({})).await;
    let status = peer.call(ReadMessage::new(sent.message_id)).await.unwrap();
    assert_eq!(status.receipts[0].state, ReceiptState::Queued);
}

#[tokio::test]
async fn closing_the_input_ends_a_wait_and_the_server() {
    let mut wire = Wire::initialized().await;
    wire.start_waiting().await;
    wire.input.shutdown().await.unwrap();
    assert_eq!(wire.receive().await["result"]["structuredContent"]["code"], "unavailable");
    wire.served.await.unwrap().unwrap();
}

#[tokio::test]
async fn an_input_that_closes_before_any_request_is_no_error() {
    let mut wire = Wire::new();
    wire.input.shutdown().await.unwrap();
    wire.served.await.unwrap().unwrap();
}

#[tokio::test]
async fn an_oversized_request_is_refused_and_the_next_is_served() {
    let mut wire = Wire::initialized().await;
    let reply = wire.call("relay_check", json!({"task": "x".repeat(42 << 20)})).await;
    assert_eq!(reply["error"]["code"], -32600);
    assert_eq!(wire.call("relay_check", json!({})).await["result"]["isError"], false);
}

#[tokio::test]
async fn a_last_request_with_no_line_ending_is_served() {
    let mut wire = Wire::initialized().await;
    wire.input.write_all(br#"{"jsonrpc":"2.0","id":7,"method":"ping"}"#).await.unwrap();
    wire.input.shutdown().await.unwrap();
    assert_eq!(wire.receive().await["id"], 7);
}

#[tokio::test]
async fn a_request_that_reuses_the_id_of_an_open_one_is_answered_and_so_is_the_first() {
    let mut wire = Wire::initialized().await;
    wire.start_waiting().await;
    wire.send(json!({"id": "wait", "method": "ping"})).await;
    assert_eq!(wire.receive().await["id"], "wait");
    wire.input.shutdown().await.unwrap();
    assert_eq!(wire.receive().await["id"], "wait");
}
