//! Serves a relay over MCP and HTTP. It holds no rule: every request becomes a call on a
//! [`relay_core::Client`].
//!
//! ```
//! use relay_core::{Open, Relay};
//! use relay_server::mcp::Handler;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let team = Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
//! let me = team.attach(Open::new("my-harness", "conversation-1"))?;
//! # let (input, output) = (tokio::io::empty(), tokio::io::sink());
//! Handler::new(me).serve(input, output).await?;
//! # Ok(()) }
//! ```
//!
//! | To | See | Feature |
//! |---|---|---|
//! | give one client program the tools on stdio | [`mcp`] | |
//! | host workspaces, alone or inside your own service | `http::Server` | `http` |
//! | call such a server | `Remote` | `client` |
//! | pair a relay with such a server | `HttpTransport` | `client` |

mod caller;
mod heavy;
#[cfg(feature = "http")]
pub mod http;
pub mod mcp;
#[cfg(feature = "client")]
mod remote;
#[cfg(any(feature = "client", feature = "http"))]
mod wire;

pub use caller::Caller;
#[cfg(feature = "client")]
pub use remote::{HttpTransport, Remote};
