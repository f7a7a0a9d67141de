//! The event log as server-sent events. Each id is a cursor, so a client resumes with no gap.

use std::{convert::Infallible, time::Duration};

use axum::{
    extract::State,
    http::request::Parts,
    response::{
        IntoResponse, Response,
        sse::{Event, Sse},
    },
};
use futures_util::{StreamExt, stream};
use relay_core::{Error, EventPage, ReadEvents, Result};
use serde_json::json;

use super::{Server, auth::Visitor, refusal::Refusal};

/// How long a stream stays silent. Proxies close quiet connections.
const QUIET: Duration = Duration::from_secs(15);

pub(super) async fn stream(
    State(server): State<Server>,
    visitor: Visitor,
) -> Result<Response, Refusal> {
    let after = cursor(&visitor.head)?;
    // The first page is read here so that a refusal gets its status.
    let page = visitor.client(None)?.call(ReadEvents::new().after(after)).await;
    let page = visitor.heed(&server, page).await?;
    let mut first = frames(after, &page);
    first.insert(0, named("ready", json!({"last_seq": page.last_seq})));
    let follower = Follower { server, visitor, after: page.next_cursor };
    let rest = stream::unfold(Some(follower), |follower| async {
        let mut follower = follower?;
        Some(match follower.next().await {
            Ok(frames) => (frames, Some(follower)),
            Err(error) => (vec![named("end", json!(error))], None),
        })
    });
    let frames = stream::iter([first]).chain(rest).flat_map(stream::iter).map(Ok::<_, Infallible>);
    Ok(([("x-accel-buffering", "no")], Sse::new(frames)).into_response())
}

/// A browser that reconnects repeats its URL, so the header is the newer of the two.
fn cursor(request: &Parts) -> Result<u64> {
    let header = request.headers.get("last-event-id").map(|id| id.to_str().unwrap_or("?"));
    let mut query = request.uri.query().unwrap_or_default().split('&');
    let given = header.or_else(|| query.find_map(|pair| pair.strip_prefix("after=")));
    let cursor = given.map_or(Ok(0), str::parse);
    cursor.map_err(|_| Error::invalid("after", "takes the id of the last event read, or 0"))
}

struct Follower {
    server: Server,
    visitor: Visitor,
    after: u64,
}

impl Follower {
    async fn next(&mut self) -> Result<Vec<Event>> {
        let client = self.visitor.client(None)?;
        let read = ReadEvents::new().after(self.after);
        let page = self.server.unless_stopping(client.wait_for_events(read, QUIET)).await?;
        // After the wait, so that nothing is sent to someone who lost access during it.
        self.visitor.renew(&self.server).await?;
        let mut frames = frames(self.after, &page);
        if frames.is_empty() {
            frames.push(Event::DEFAULT_KEEP_ALIVE);
        }
        self.after = page.next_cursor;
        Ok(frames)
    }
}

fn frames(after: u64, page: &EventPage) -> Vec<Event> {
    let mut frames = Vec::new();
    let rewound = after > page.last_seq;
    if page.pruned || rewound || !page.damaged.is_empty() {
        let gap = json!({"pruned": page.pruned, "rewound": rewound, "damaged": page.damaged});
        frames.push(named("gap", gap));
    }
    for event in &page.events {
        frames.push(Event::default().id(event.seq.to_string()).data(json!(event).to_string()));
    }
    // Events that the caller may not see still move the cursor.
    if page.next_cursor != page.events.last().map_or(after, |event| event.seq) {
        frames.push(named("cursor", json!({})).id(page.next_cursor.to_string()));
    }
    frames
}

fn named(name: &str, data: serde_json::Value) -> Event {
    Event::default().event(name).data(data.to_string())
}
