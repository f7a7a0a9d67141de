//! Serves a relay over MCP. It holds no rule: every request becomes a call on a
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

mod caller;
pub mod mcp;

pub use caller::{Caller, ListedTool};
