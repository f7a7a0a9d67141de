//! The catalog: the providers and models that the host can launch.

use relay_protocol::{Catalog, Error, EventKind, Provider, PublishCatalog, ReadCatalog, make};

use crate::{
    Result,
    features::sessions::{harness, records::SessionRecord},
    frame::{Actor, Input, Rule, Tx},
    limits::LABEL_CHARS,
    port::{Access, Column, Key, Table},
    text::{quote, similar},
    view::{IntoKey, Record},
};

fn not_in_catalog<'a>(
    field: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Error {
    let suggestions = similar(name, known.clone());
    let advice = match suggestions.first() {
        Some(nearest) => format!("did you mean {nearest}?"),
        None => format!("it has [{}]", known.take(20).collect::<Vec<_>>().join(", ")),
    };
    Error::invalid(field, format_args!("{} is not in the catalog; {advice}", quote(name)))
        .with(|details| details.suggestions = suggestions)
}

async fn catalog(tx: &mut Tx<'_>) -> Result<Catalog> {
    Ok(tx.get(CATALOG).await?.unwrap_or_default())
}

pub(super) async fn must_be_in_catalog(
    tx: &mut Tx<'_>,
    harness: &str,
    model: Option<&str>,
) -> Result<()> {
    let providers = catalog(tx).await?.providers;
    match (providers.iter().find(|provider| provider.name == harness), model) {
        (None, _) if !providers.is_empty() => Err(not_in_catalog(
            "provider",
            harness,
            providers.iter().map(|provider| provider.name.as_str()),
        )),
        (Some(provider), Some(model)) if !provider.models.iter().any(|known| known == model) => {
            Err(not_in_catalog("model", model, provider.models.iter().map(String::as_str)))
        }
        _ => Ok(()),
    }
}

/// The catalog says nothing of the models of a session that the host does not launch.
pub(super) async fn must_suit(tx: &mut Tx<'_>, session: &SessionRecord, model: &str) -> Result<()> {
    let providers = catalog(tx).await?.providers;
    if providers.iter().any(|provider| provider.name == session.provider()) {
        must_be_in_catalog(tx, session.provider(), Some(model)).await?;
    }
    Ok(())
}

/// The harness to launch when none is named: one that has the model, the creator's for choice.
pub(super) async fn default_harness(
    tx: &mut Tx<'_>,
    creator: &SessionRecord,
    model: Option<&String>,
) -> Result<String> {
    let providers = catalog(tx).await?.providers;
    let rank = |provider: &&Provider| {
        (
            model.is_some_and(|model| !provider.models.contains(model)),
            provider.name != creator.harness,
        )
    };
    Ok(providers
        .iter()
        .min_by_key(rank)
        .map_or(&creator.harness, |provider| &provider.name)
        .clone())
}

impl Rule for PublishCatalog {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.list("providers", &self.providers, 32)?;
        for provider in &mut self.providers {
            provider.name = harness::canonical(&provider.name);
            input.id("name", &provider.name)?;
            input.list("models", &provider.models, 200)?;
            input.ids("models", &provider.models)?;
            input.optional("usage", &mut provider.usage, LABEL_CHARS)?;
        }
        Ok(())
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Catalog> {
        let published = make!(Catalog { providers: self.providers.clone() });
        if catalog(tx).await? != published {
            tx.emit(EventKind::Configured);
            tx.put(published.clone());
        }
        Ok(published)
    }
}

impl Rule for ReadCatalog {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Catalog> {
        catalog(tx).await
    }
}

pub(crate) const CATALOG: &str = "host";

impl Record for Catalog {
    const TABLE: &'static Table = &Table::new("catalogs", &[Column::text("name")], 1, &[]);

    fn cells(&self) -> Key {
        CATALOG.key()
    }
}
