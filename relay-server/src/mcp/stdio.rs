//! MCP on a pair of byte streams.

use std::io;

use rmcp::{ServiceExt, service::ServerInitializeError, transport::io::stdio_pipes};
use tokio::io::{AsyncRead, AsyncWrite};

use super::{Handler, Resolve, Service, lines::Lines};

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
    /// five seconds to finish. A request that cannot be read is answered with an error.
    pub async fn serve(
        mut self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<()> {
        self.closing = self.closing.child_token();
        let transport = Lines::new(input, output, self.closing.clone());
        match Service(self).serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}
