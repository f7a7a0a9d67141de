//! What goes with a text: `--data`, `--attach`, and `relay attachment`.

use std::{
    io,
    io::{IsTerminal, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use relay_core::{Data, NewAttachment, ReadAttachment, Secrets};

use crate::{
    context::Context,
    failure::{Failure, Outcome},
    input::read_bytes,
    output::Output,
    terminal::{Tone, printable},
};

#[derive(Debug, Args)]
pub(crate) struct Enclosures {
    /// Any JSON, for programs
    #[arg(long, value_name = "JSON", value_parser = |json: &str| json.parse::<Data>())]
    pub data: Option<Data>,
    /// A file to attach, such as a diff or a log; repeat it for several
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// What to do if an attachment seems to hold a secret: refuse, redact or keep
    #[arg(long, value_name = "WHAT", default_value_t)]
    secrets: Secrets,
}

impl Enclosures {
    pub(crate) fn attachments(&self, context: &Context) -> Outcome<Vec<NewAttachment>> {
        self.attach.iter().map(|path| attach(context, path, self.secrets)).collect()
    }
}

pub(crate) fn attach(context: &Context, path: &Path, secrets: Secrets) -> Outcome<NewAttachment> {
    let max_mib = (context.config.limits.attachment_bytes as u64).div_ceil(1 << 20);
    let bytes = read_bytes(path, max_mib).map_err(|it| Failure::file("attach", path, it))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(NewAttachment::from_bytes(name, bytes).secrets(secrets))
}

pub(crate) fn show(
    output: &Output,
    data: Option<&Data>,
    attachments: &[relay_core::Attachment],
) -> Outcome {
    if let Some(data) = data {
        output.quoted(Tone::Faint, &format!("Data: {data}"))?;
    }
    for relay_core::Attachment { id, name, bytes, redacted, .. } in attachments {
        let note = if *redacted { ", redacted" } else { "" };
        output
            .quoted(Tone::Faint, &format!("{name}, {bytes} bytes{note}: relay attachment {id}"))?;
    }
    Ok(())
}

#[derive(Debug, Args)]
pub(crate) struct Attachment {
    /// The attachment, by the id that its message, task or job shows
    id: String,
}

impl Attachment {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let caller = context.administrator()?;
        let read = ReadAttachment::new(self.id).max_bytes(1_000_000);
        let mut whole = caller.call(read.clone())?;
        let mut bytes = whole.bytes()?.into_owned();
        while let Some(offset) = whole.next_offset {
            let page = caller.call(read.clone().offset(offset))?;
            bytes.extend_from_slice(&page.bytes()?);
            whole.text += &page.text;
            whole.next_offset = page.next_offset;
        }
        if whole.attachment.binary {
            whole.base64 = NewAttachment::from_bytes("", bytes.as_slice()).base64;
        }
        if whole.attachment.redacted {
            context
                .output
                .remark("Its sender had secrets redacted, so it differs from their file.");
        }
        context.output.data(&whole, |_| {
            let mut out = io::stdout();
            if out.is_terminal() {
                bytes = printable(&whole.text).into_bytes();
            }
            Ok(out.write_all(&bytes)?)
        })
    }
}
