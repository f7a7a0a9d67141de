//! Accepting connections, within a limit, until the server stops.

use std::{net::SocketAddr, pin::pin, time::Duration};

use axum::{Router, extract::ConnectInfo};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use relay_core::{Error, ErrorCode};
use tokio::{
    io::{self, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::{sleep, timeout},
};

use tokio_io_timeout::TimeoutWriter;

use super::Server;

const MAX_HEAD_BYTES: usize = 64 << 10;
/// How many connections past the limit are told so at once. The rest are just closed.
const MAX_REFUSALS: usize = 32;

impl Server {
    /// Serves `app`, which holds [`router`](Self::router), over HTTP/1.1 until
    /// [`stop`](Self::stop), and then lets open requests finish.
    ///
    /// Unlike `axum::serve`, it limits connections, the time that a request's head may take, and
    /// how long a client may leave a reply unread.
    pub async fn serve(&self, listener: TcpListener, app: Router) {
        let mut connections = JoinSet::new();
        let mut refusals = JoinSet::new();
        let metrics = &self.0.metrics;
        loop {
            metrics.connections.set(connections.len().try_into().unwrap_or(i64::MAX));
            let accepted = tokio::select! {
                biased;
                () = self.stopping() => break,
                Some(_) = connections.join_next() => continue,
                Some(_) = refusals.join_next() => continue,
                accepted = listener.accept() => accepted,
            };
            match accepted {
                Ok((stream, peer)) if connections.len() < self.0.limits.connections as usize => {
                    connections.spawn(self.clone().converse(stream, peer, app.clone()));
                }
                Ok((stream, _)) => {
                    metrics.refused_connections.inc();
                    if refusals.len() < MAX_REFUSALS {
                        refusals.spawn(timeout(Duration::from_secs(1), refuse(stream)));
                    }
                }
                // Usually there are no file descriptors left, and trying again at once would spin.
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be accepted");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
        drop(listener);
        let grace = Duration::from_secs(self.0.limits.shutdown_seconds.into());
        let drained = async { while connections.join_next().await.is_some() {} };
        if timeout(grace, drained).await.is_err() {
            tracing::warn!(
                connections = connections.len(),
                "requests were cut off by the shutdown"
            );
        }
        metrics.connections.set(0);
    }

    async fn converse(self, stream: TcpStream, peer: SocketAddr, app: Router) {
        // Only latency suffers if this fails.
        let _ = stream.set_nodelay(true);
        let app = TowerToHyperService::new(app);
        let service = service_fn(move |mut request: hyper::Request<_>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            app.call(request)
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(self.0.limits.read_time());
        http.max_buf_size(MAX_HEAD_BYTES);
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(self.0.limits.write_time()));
        let mut connection =
            pin!(http.serve_connection(TokioIo::new(Box::pin(stream)), service).with_upgrades());
        let ended = tokio::select! {
            ended = connection.as_mut() => ended,
            () = self.stopping() => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        };
        if let Err(error) = ended {
            tracing::debug!(%error, "a connection ended badly");
        }
    }
}

async fn refuse(mut stream: TcpStream) -> io::Result<()> {
    let message = "the server has too many connections; try again shortly";
    let body = serde_json::json!(Error::new(ErrorCode::Unavailable, message)).to_string();
    let response = format!(
        "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    // A client discards a reply that comes before it has asked.
    stream.readable().await?;
    stream.write_all(response.as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and the reply might be lost.
    io::copy(&mut stream, &mut io::sink()).await.map(drop)
}
