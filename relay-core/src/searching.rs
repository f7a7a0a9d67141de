//! Searching the whole history, a bounded stretch at a time.

use relay_protocol::{Matches, SearchMessages};

use crate::{Client, Result, limits::SEARCH_PAGE, text::json_bytes};

/// The most stretches that one search goes through: two million messages, by default.
const STRETCHES: usize = 1_000;

impl Client {
    /// Goes on with a search until it has a page of matches, or has reached the first message.
    pub async fn search(&self, mut search: SearchMessages) -> Result<Matches> {
        let limit = search.limit.unwrap_or(SEARCH_PAGE) as usize;
        let budget = self.limits().inbox_bytes;
        let mut found = self.call(search.clone()).await?;
        for _ in 1..STRETCHES {
            if found.next_cursor.is_none() || found.messages.len() >= limit {
                break;
            }
            search.cursor = found.next_cursor;
            let more = self.call(search.clone()).await?;
            for next in more.messages {
                let is_full = found.messages.len() == limit
                    || json_bytes(&found) + json_bytes(&next) >= budget;
                if let Some(last) = found.messages.last()
                    && is_full
                {
                    found.next_cursor = Some(last.seq);
                    return Ok(found);
                }
                found.messages.push(next);
            }
            found.damaged.extend(more.damaged);
            found.next_cursor = more.next_cursor;
        }
        Ok(found)
    }
}
