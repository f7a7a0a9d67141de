//! Storing and removing attachments.

pub(crate) mod records;

use base64::{Engine, prelude::BASE64_STANDARD};
use relay_protocol::{Attachment, AttachmentId, Data, NewAttachment, make};

use self::records::{AttachmentOwner, AttachmentPart, AttachmentRecord};
use crate::{
    Result,
    features::mail::records::MessageRecord,
    frame::{Feature, Pass, Pruner, Tx, kinds},
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![AttachmentRecord, AttachmentPart], ..Feature::EMPTY };

/// Stores files that have been admitted, and returns what their owner lists of them.
pub(crate) fn store(
    tx: &mut Tx<'_>,
    new: &[NewAttachment],
    owner: impl Fn() -> AttachmentOwner,
) -> Result<Vec<Attachment>> {
    new.iter().map(|new| store_one(tx, new, owner())).collect()
}

fn store_one(tx: &mut Tx<'_>, new: &NewAttachment, owner: AttachmentOwner) -> Result<Attachment> {
    let content = new.bytes()?;
    let id: AttachmentId = tx.host.new_id("att");
    let attachment = make!(Attachment {
        id: id.clone(),
        name: new.name.clone(),
        bytes: content.len() as u64,
        binary: new.base64.is_some(),
        redacted: new.was_redacted,
    });
    let start_of = |number: u64| {
        let at = usize::try_from(number * AttachmentPart::BYTES).unwrap_or(usize::MAX);
        if attachment.binary { at.min(content.len()) } else { new.text.ceil_char_boundary(at) }
    };
    for number in AttachmentPart::numbers(&attachment) {
        let range = start_of(number)..start_of(number + 1);
        let offset = range.start as u64;
        let text = if attachment.binary {
            BASE64_STANDARD.encode(&content[range])
        } else {
            new.text[range].to_owned()
        };
        tx.put(AttachmentPart { attachment: id.clone(), number, offset, text });
    }
    tx.put(AttachmentRecord { attachment: attachment.clone(), owner });
    Ok(attachment)
}

/// Gives a message its data and its attachments.
pub(crate) fn enclose(
    tx: &mut Tx<'_>,
    message: &mut MessageRecord,
    data: Option<&Data>,
    new: &[NewAttachment],
) -> Result<()> {
    message.data = data.cloned();
    message.attachments = store(tx, new, || AttachmentOwner::Message(message.id.clone()))?;
    Ok(())
}

pub(crate) fn remove(tx: &mut Tx<'_>, attachments: &[Attachment]) {
    prune(tx, &mut Pass::new(Pruner::Command, tx.now, None), attachments);
}

pub(crate) fn prune(tx: &mut Tx<'_>, pass: &mut Pass, attachments: &[Attachment]) {
    for attachment in attachments {
        for number in AttachmentPart::numbers(attachment) {
            pass.rows += 1;
            pass.delete::<AttachmentPart>(tx, (attachment.id.as_str(), number));
        }
        pass.delete::<AttachmentRecord>(tx, attachment.id.as_str());
    }
}
