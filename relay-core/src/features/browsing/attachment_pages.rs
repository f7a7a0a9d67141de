//! Reading an attachment a page at a time.

use base64::{Engine, prelude::BASE64_STANDARD};
use relay_protocol::{Attachment, AttachmentPage, Error, ErrorCode, ReadAttachment, make};

use crate::{
    Result,
    features::{
        attachments::records::{AttachmentOwner, AttachmentPart, AttachmentRecord},
        jobs, mail, tasks,
    },
    frame::{Actor, Input, Rule, Tx},
    port::Access,
    text::{json_bytes, quote},
};

async fn may_read(tx: &mut Tx<'_>, actor: &Actor, owner: &AttachmentOwner) -> Result<bool> {
    Ok(match owner {
        AttachmentOwner::Message(id) => match mail::by_id(tx, id).await? {
            Some(message) => mail::visibility(tx, actor, &message).await?.is_some(),
            None => false,
        },
        AttachmentOwner::Task(id) => {
            tx.get(id).await?.is_some_and(|task| tasks::may_read(actor, &task))
        }
        AttachmentOwner::Job(id) => jobs::may_see_by_id(tx, actor, id).await?,
    })
}

/// The bytes that a character takes inside a JSON string.
fn escaped_bytes(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        '\0'..='\u{1f}' => 6,
        _ => character.len_utf8(),
    }
}

/// The text from `offset` on, as far as fits in `budget` bytes of JSON, and at least a character.
async fn text_from(
    tx: &mut Tx<'_>,
    attachment: &Attachment,
    offset: u64,
    mut budget: usize,
) -> Result<String> {
    let mut text = String::new();
    for number in offset / AttachmentPart::BYTES..AttachmentPart::numbers(attachment).end {
        let part = tx.need_shared::<AttachmentPart>((attachment.id.as_str(), number)).await?;
        let skipped = (offset + text.len() as u64).checked_sub(part.offset);
        let rest = skipped.and_then(|skipped| part.text.get(usize::try_from(skipped).ok()?..));
        for character in rest.ok_or_else(bad_offset)?.chars() {
            if escaped_bytes(character) > budget && !text.is_empty() {
                return Ok(text);
            }
            budget = budget.saturating_sub(escaped_bytes(character));
            text.push(character);
        }
    }
    Ok(text)
}

/// The bytes of a binary attachment from `offset` on, as far as surely fits in `budget`.
async fn bytes_from(
    tx: &mut Tx<'_>,
    attachment: &Attachment,
    offset: u64,
    budget: usize,
) -> Result<Vec<u8>> {
    // A byte takes up to six when it is spelled out, and a third more than one in base64.
    let wanted = (budget * 3 / 22).max(1);
    let mut bytes = Vec::new();
    let mut skipped = (offset % AttachmentPart::BYTES) as usize;
    for number in offset / AttachmentPart::BYTES..AttachmentPart::numbers(attachment).end {
        let part = tx.need_shared::<AttachmentPart>((attachment.id.as_str(), number)).await?;
        let damaged = |_| crate::view::damaged(&format!("attachment_parts/{}", attachment.id));
        let content = BASE64_STANDARD.decode(&part.text).map_err(damaged)?;
        bytes.extend(content.into_iter().skip(std::mem::take(&mut skipped)));
        if bytes.len() >= wanted {
            break;
        }
    }
    bytes.truncate(wanted);
    Ok(bytes)
}

fn spelled_out(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}

fn bad_offset() -> Error {
    Error::invalid("offset", "takes 0, or the next_offset of the page before")
}

impl Rule for ReadAttachment {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("attachment_id", &self.attachment_id)?;
        input.range("max_bytes", self.max_bytes, 2_000..=1_000_000)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<AttachmentPage> {
        let id = self.attachment_id.as_str();
        let attachment = match tx.get::<AttachmentRecord>(id).await? {
            Some(record) if may_read(tx, actor, &record.owner).await? => record.attachment,
            _ => {
                let message =
                    format!("you have no attachment {}; use an id from your mail", quote(id));
                return Err(Error::new(ErrorCode::NotFound, message));
            }
        };
        if self.offset > attachment.bytes {
            return Err(bad_offset());
        }
        let budget = self.max_bytes.map_or(tx.limits.inbox_bytes, |bytes| bytes as usize);
        let budget = budget.saturating_sub(json_bytes(&attachment) + mail::ENVELOPE_BYTES);
        let (length, text, base64) = if attachment.binary {
            let bytes = bytes_from(tx, &attachment, self.offset, budget).await?;
            (bytes.len(), spelled_out(&bytes), Some(BASE64_STANDARD.encode(&bytes)))
        } else {
            let text = text_from(tx, &attachment, self.offset, budget).await?;
            (text.len(), text, None)
        };
        let next_offset = Some(self.offset + length as u64).filter(|&end| end < attachment.bytes);
        Ok(make!(AttachmentPage { attachment, text, base64, next_offset }))
    }
}
