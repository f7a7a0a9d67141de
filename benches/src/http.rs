//! The least that calls the JSON API, since the client shares its cores with the server.

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::{
    Result,
    team::{TEXT, request_id},
};

/// A conversation that has been opened, and its member's token.
#[derive(Clone)]
pub(crate) struct Agent {
    pub workspace: String,
    pub token: String,
    pub name: String,
}

/// One connection that is kept alive.
pub(crate) struct Connection(BufReader<TcpStream>);

impl Connection {
    pub(crate) async fn to(address: &str) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    pub(crate) async fn send(&mut self, from: &Agent, to: &str) -> Result {
        let id = request_id();
        let note = format!(
            r#""command":"post","arguments":{{"kind":"note","text":"{TEXT}","to":[{{"session":"{to}"}}],"request_id":"{id}"}}"#
        );
        self.call(from, &note).await.map(drop)
    }

    /// Makes a call whose body has these fields. Any refusal is an error.
    pub(crate) async fn call(&mut self, from: &Agent, fields: &str) -> Result<String> {
        let Agent { workspace, token, name } = from;
        let body = format!(
            r#"{{{fields},"conversation":{{"provider":"benchmark","native_session_id":"{name}","handle":"{name}"}}}}"#
        );
        let request = format!(
            "POST /workspaces/{workspace}/call HTTP/1.1\r\nHost: localhost\r\n\
             Authorization: Bearer {token}\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        self.exchange(&request).await
    }

    pub(crate) async fn metrics(&mut self) -> Result<String> {
        self.exchange("GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n").await
    }

    async fn exchange(&mut self, request: &str) -> Result<String> {
        self.0.write_all(request.as_bytes()).await?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head).await? == 0 {
                return Err("the server closed the connection".into());
            }
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut reply = vec![0; length.ok_or("a reply has no length")?.parse()?];
        self.0.read_exact(&mut reply).await?;
        let reply = String::from_utf8(reply)?;
        if head.starts_with("HTTP/1.1 200") { Ok(reply) } else { Err(reply.into()) }
    }
}
