//! `relay serve`.

mod activity;
mod dialler;
pub(super) mod launcher;

use std::{io, time::Duration};

use activity::Feed;
use clap::Args;
use relay_core::{AnnounceRestart, Configure, Relay};
use relay_server::http::{Server, front_page};
use serde_json::json;
use tokio::net::TcpListener;
use tracing::level_filters::LevelFilter;

use crate::{
    config::serve::ServeConfig,
    context::Context,
    failure::{Failure, Outcome},
};

const DEFAULT_ADDRESS: &str = "127.0.0.1:7420";

#[derive(Debug, Args)]
pub(crate) struct Serve {
    /// The address and port to listen on; port 0 picks a free one [default: 127.0.0.1:7420]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Where others reach this server, such as https://relay.example.com
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// Tell sessions that watch for relay_restarted that this start is one, and who wanted it
    #[arg(long, value_name = "WHO")]
    restarted_by: Option<String>,
}

impl Serve {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        crate::logging::start(LevelFilter::INFO)?;
        let mut settings = context.config.serve.clone();
        settings.listen = self.listen.or(settings.listen);
        settings.public_url = self.public_url.or(settings.public_url);
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        let relay = runtime.block_on(async { context.relay() })?;
        let outcome = runtime.block_on(serve(context, &settings, relay, self.restarted_by));
        runtime.shutdown_timeout(Duration::from_secs(1));
        outcome
    }
}

async fn serve(
    context: &Context,
    settings: &ServeConfig,
    relay: Relay,
    restarted_by: Option<String>,
) -> Outcome {
    let server = settings.server(relay.clone())?;
    let address = settings.listen.as_deref().unwrap_or(DEFAULT_ADDRESS);
    let listener = TcpListener::bind(address).await.map_err(|cause| match cause.kind() {
        io::ErrorKind::InvalidInput => {
            Failure::invalid(format!("listen takes an address and a port, as in {DEFAULT_ADDRESS}"))
        }
        _ => Failure::Other(format!("cannot listen on {address}: {cause}")),
    })?;
    relay.prepare().await?;
    // Only this workspace, since the others in a shared store are other people's.
    let own = relay.workspace(context.workspace_id()?)?;
    if let Some(url) = &settings.public_url {
        let base = url.split('#').next().unwrap_or(url).trim_end_matches('/');
        own.call(Configure::new().public_url(format!("{base}/workspaces/{}", own.id()))).await?;
    }
    if let Some(sources) = &settings.activity {
        tokio::spawn(Feed::start(context, sources, own.clone())?);
    }
    if let Some(who) = restarted_by {
        own.call(AnnounceRestart::new().wanted_by(who)).await?;
    }
    tokio::spawn(crate::notify::run(own.as_host(), context.config.notify.clone()));
    tokio::spawn(dialler::run(relay.clone(), context.config.clone()));
    let launcher = match &settings.launch {
        Some(recipes) => Some(launcher::new(context, recipes, own).await?),
        None => None,
    };
    // Before the address is printed, so that whoever reads it can signal at once.
    stop_on_signal(&server)?;
    announce(context, settings, &listener)?;
    let launching = async {
        if let Some(launcher) = launcher {
            tokio::select! {
                never = launcher.run() => match never {},
                () = server.stopping() => {}
            }
        }
    };
    let router = server.router().merge(front_page());
    tokio::join!(server.serve(listener, router), server.run_timers(), launching);
    Ok(())
}

fn announce(context: &Context, settings: &ServeConfig, listener: &TcpListener) -> Outcome {
    let address = listener.local_addr()?;
    let url = format!("http://{address}");
    let base = settings.public_url.as_deref().unwrap_or(&url).trim_end_matches('/');
    let workspace = format!("{base}/workspaces/{}", context.workspace_id()?);
    let store = context.store()?;
    context.output.data(&json!({"url": url, "workspace_url": workspace}), |output| {
        output.line(format_args!("Serving {store} on {url}"))?;
        output.line(format_args!("This workspace and its room page are at {workspace}/"))
    })?;
    if !address.ip().is_loopback() {
        context.output.remark("This is plain HTTP. Put TLS in front, or tokens can be overheard.");
        if settings.public_url.is_none() && settings.allowed_hosts.is_empty() {
            context.output.remark("Only loopback names are answered until you give --public-url.");
        }
    }
    Ok(())
}

#[cfg(unix)]
fn stop_on_signal(server: &Server) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let mut signals = signal(kind)?;
        let server = server.clone();
        tokio::spawn(async move { signals.recv().await.map(|()| server.stop()) });
    }
    Ok(())
}

#[cfg(not(unix))]
fn stop_on_signal(server: &Server) -> io::Result<()> {
    let server = server.clone();
    tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| server.stop()) });
    Ok(())
}
