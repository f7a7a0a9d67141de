//! The config's `[serve]` table.

use std::{fmt::Display, str::FromStr};

use relay_core::{Relay, tools::ToolSet};
use relay_harness::Home;
use relay_server::http::{HttpLimits, Server, ServerBuilder};
use serde::{Deserialize, Deserializer, de::Error};

use super::recipes::Recipes;
use crate::failure::Outcome;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServeConfig {
    pub listen: Option<String>,
    pub public_url: Option<String>,
    pub allowed_hosts: Vec<String>,
    allowed_origins: Vec<String>,
    tools: Option<Vec<Parsed<ToolSet>>>,
    metrics: Option<bool>,
    limits: HttpLimits,
    pub activity: Option<ActivitySources>,
    pub launch: Option<Recipes>,
}

impl ServeConfig {
    pub(crate) fn server(&self, relay: Relay) -> Outcome<Server> {
        let mut server = Server::builder(relay).limits(self.limits.clone());
        if let Some(url) = &self.public_url {
            server = server.public_url(url);
        }
        if let Some(sets) = &self.tools {
            server = server.tools(sets.iter().map(|set| set.0));
        }
        if self.metrics == Some(false) {
            server = server.without_metrics_route();
        }
        server = self.allowed_hosts.iter().fold(server, ServerBuilder::allow_host);
        Ok(self.allowed_origins.iter().fold(server, ServerBuilder::allow_origin).build()?)
    }
}

/// The `[serve.activity]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ActivitySources {
    pub homes: Vec<Parsed<Home>>,
    /// Whose sessions belong in the workspace. The default is where the server started.
    pub folders: Option<Vec<String>>,
}

/// Text that is parsed as the file is read, so that an error gets its line.
#[derive(Clone, Debug)]
pub(crate) struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        String::deserialize(reader)?.parse().map(Self).map_err(D::Error::custom)
    }
}
