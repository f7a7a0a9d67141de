//! MCP on a pair of byte streams.

use std::io;

use rmcp::{
    RoleServer, ServiceExt,
    service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage},
    transport::{Transport, async_rw::AsyncRwTransport, io::stdio_pipes},
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;

use super::{Handler, Resolve, Service};

/// Room for eight of the largest attachments. A longer request is refused without being held.
const MAX_LINE_BYTES: usize = 41 << 20;

impl<R: Resolve> Handler<R> {
    /// Serves on this process's standard input and output. See [`serve`](Self::serve).
    ///
    /// It needs a Tokio runtime with I/O and time enabled. A read of standard input cannot always
    /// be cancelled, so a program that drops this future should end with
    /// [`shutdown_background`](tokio::runtime::Runtime::shutdown_background).
    pub async fn serve_stdio(self) -> io::Result<()> {
        let (input, output) = stdio_pipes();
        self.serve(input, output).await
    }

    /// Serves one message a line, of at most 41 MiB, until `input` closes.
    ///
    /// Requests run side by side. When the input closes, waits end at once, and other calls get
    /// five seconds to finish.
    pub async fn serve(
        mut self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<()> {
        self.closing = self.closing.child_token();
        let lines =
            AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_LINE_BYTES);
        let transport = Watched { inner: lines, ended: self.closing.clone() };
        match Service(self).serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}

/// Says when the input ends, since rmcp would give a wait several seconds to finish.
struct Watched<T> {
    inner: T,
    ended: CancellationToken,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Watched<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = self.inner.receive().await;
        if message.is_none() {
            self.ended.cancel();
        }
        message
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
