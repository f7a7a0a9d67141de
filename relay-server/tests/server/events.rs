//! The event stream.

use std::collections::BTreeMap;

use http_body_util::BodyExt;
use hyper::{body::Incoming, http::request::Builder};
use relay_core::{Ask, Check, Enrol, ReadEvents, Revoke};
use serde_json::Value;

use crate::site::{Site, open, send};

pub(crate) struct Stream {
    body: Incoming,
    unread: String,
}

#[derive(Debug)]
pub(crate) struct Frame {
    pub name: String,
    pub id: Option<u64>,
    pub data: Value,
}

pub(crate) fn request(site: &Site, token: &str, after: &str) -> Builder {
    let request = site.get(&format!("/workspaces/shop/events?after={after}"));
    request.header("authorization", format!("Bearer {token}"))
}

impl Stream {
    pub(crate) async fn open(request: Builder) -> Self {
        let response = open(request, "").await;
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let mut stream = Self { body: response.into_body(), unread: String::new() };
        assert_eq!(stream.next().await.unwrap().name, "ready");
        stream
    }

    async fn next(&mut self) -> Option<Frame> {
        loop {
            let Some(end) = self.unread.find("\n\n") else {
                let chunk = self.body.frame().await?.unwrap().into_data().unwrap();
                self.unread += str::from_utf8(&chunk).unwrap();
                continue;
            };
            let text: String = self.unread.drain(..end + 2).collect();
            let fields: BTreeMap<_, _> = text.lines().filter_map(|l| l.split_once(": ")).collect();
            if let Some(data) = fields.get("data") {
                let name = fields.get("event").copied().unwrap_or_default().to_owned();
                let id = fields.get("id").map(|id| id.parse().unwrap());
                return Some(Frame { name, id, data: data.parse().unwrap() });
            }
        }
    }

    async fn through(&mut self, last: u64) -> Vec<Frame> {
        let mut frames: Vec<Frame> = Vec::new();
        while frames.last().is_none_or(|frame| frame.id != Some(last)) {
            frames.push(self.next().await.unwrap());
        }
        frames
    }

    /// Reads to the end, and gives the code of the error that ended it.
    pub(crate) async fn ending(mut self) -> Value {
        let mut last = None;
        while let Some(frame) = self.next().await {
            last = Some(frame);
        }
        last.filter(|frame| frame.name == "end").unwrap().data["code"].take()
    }
}

async fn last_seq(site: &Site) -> u64 {
    site.team.call(ReadEvents::new()).await.unwrap().last_seq
}

#[tokio::test]
async fn a_stream_resumes_from_its_last_id_and_then_follows_with_no_gap_or_repeat() {
    let site = Site::new().await;
    let session = site.team.open(relay_core::Open::new("test", "a")).await.unwrap();
    for n in 0..150 {
        session.call(Check::new().focus(format!("step {n}"))).await.unwrap();
    }
    let mut stream =
        Stream::open(request(&site, &site.person, "0").header("last-event-id", 3)).await;
    site.team.call(Enrol::new("Bo")).await.unwrap();
    let last = last_seq(&site).await;
    let frames = stream.through(last).await;
    assert!(last > 150 && frames.iter().map(|frame| frame.id.unwrap()).eq(4..=last));
    assert_eq!(frames.last().unwrap().data["type"], "member.joined");
}

#[tokio::test]
async fn other_members_mail_moves_the_cursor_and_shows_nothing() {
    let site = Site::new().await;
    let bo = site.enrol("Bo").await.person_token.unwrap();
    for name in ["a", "b"] {
        site.agent(name).call(Check::new()).await.unwrap();
    }
    let after = last_seq(&site).await.to_string();
    let mut stream = Stream::open(request(&site, bo.expose(), &after)).await;
    site.agent("a").call(Ask::new("b", "Private?")).await.unwrap();
    let frames = stream.through(last_seq(&site).await).await;
    assert!(frames.iter().all(|frame| frame.name == "cursor"), "{frames:?}");
}

#[tokio::test]
async fn revocation_ends_an_open_stream() {
    let site = Site::new().await;
    let bo = site.enrol("Bo").await;
    let stream = Stream::open(request(&site, bo.agent_token.unwrap().expose(), "0")).await;
    site.team.call(Revoke::new(bo.member.id)).await.unwrap();
    assert_eq!(stream.ending().await, "unauthenticated");
}

#[tokio::test]
async fn a_cursor_past_the_log_is_a_gap_and_a_malformed_one_is_refused() {
    let site = Site::new().await;
    let mut stream = Stream::open(request(&site, &site.person, "9000")).await;
    let frames = stream.through(last_seq(&site).await).await;
    assert!(frames[0].name == "gap" && frames[0].data["rewound"] == true, "{frames:?}");
    assert_eq!(send(request(&site, &site.person, "-1"), "").await.json["field"], "after");
}
