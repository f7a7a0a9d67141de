//! Storing and removing attachments.

use relay_protocol::{Attachment, AttachmentId, Data, NewAttachment, make};

use crate::{
    records::{AttachmentOwner, AttachmentPart, AttachmentRecord, MessageRecord, Stored},
    rules::frame::Tx,
};

/// Stores texts that have been admitted, and returns what their owner lists of them.
pub(crate) fn store(
    tx: &mut Tx<'_>,
    new: &[NewAttachment],
    owner: impl Fn() -> AttachmentOwner,
) -> Vec<Attachment> {
    new.iter().map(|new| store_one(tx, new, owner())).collect()
}

fn store_one(tx: &mut Tx<'_>, new: &NewAttachment, owner: AttachmentOwner) -> Attachment {
    let NewAttachment { name, text, .. } = new;
    let id: AttachmentId = tx.host.new_id("att");
    let attachment =
        make!(Attachment { id: id.clone(), name: name.clone(), bytes: text.len() as u64 });
    let start_of = |number: u64| {
        text.ceil_char_boundary(
            usize::try_from(number * AttachmentPart::BYTES).unwrap_or(usize::MAX),
        )
    };
    for number in AttachmentPart::numbers(&attachment) {
        let start = start_of(number);
        let text = text[start..start_of(number + 1)].to_owned();
        tx.put(AttachmentPart { attachment: id.clone(), number, offset: start as u64, text });
    }
    tx.head.stored.add(Stored::of_attachment(&attachment));
    tx.put(AttachmentRecord { attachment: attachment.clone(), owner });
    attachment
}

/// Gives a message its data and its attachments.
pub(crate) fn enclose(
    tx: &mut Tx<'_>,
    message: &mut MessageRecord,
    data: Option<&Data>,
    new: &[NewAttachment],
) {
    message.data = data.cloned();
    message.attachments = store(tx, new, || AttachmentOwner::Message(message.id.clone()));
}
