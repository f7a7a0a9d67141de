//! What goes with a text: `--data`, `--attach`, and `relay attachment`.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use clap::Args;
use relay_core::{Data, NewAttachment, ReadAttachment};

use crate::{
    config::read_text,
    context::Context,
    failure::{Failure, Outcome},
    output::{Output, Tone, printable},
};

#[derive(Debug, Args)]
pub(crate) struct Enclosures {
    /// Any JSON, for programs
    #[arg(long, value_name = "JSON", value_parser = |json: &str| json.parse::<Data>())]
    pub data: Option<Data>,
    /// A text file to attach, such as a diff or a log; repeat it for several
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
}

impl Enclosures {
    pub(crate) fn attachments(&self, context: &Context) -> Outcome<Vec<NewAttachment>> {
        let max_mib = (context.config.limits.attachment_bytes as u64).div_ceil(1 << 20);
        let read = |path: &PathBuf| {
            let text = read_text(path, max_mib).map_err(|it| Failure::file("attach", path, it))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Ok(NewAttachment::new(name, text))
        };
        self.attach.iter().map(read).collect()
    }
}

pub(crate) fn show(
    output: &Output,
    data: Option<&Data>,
    attachments: &[relay_core::Attachment],
) -> Outcome {
    if let Some(data) = data {
        output.quoted(Tone::Faint, &format!("Data: {data}"))?;
    }
    for relay_core::Attachment { id, name, bytes, .. } in attachments {
        output.quoted(Tone::Faint, &format!("{name}, {bytes} bytes: relay attachment {id}"))?;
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
        let link = context.administrator()?;
        let read = ReadAttachment::new(self.id).max_bytes(1_000_000);
        let mut whole = link.call(read.clone())?;
        while let Some(offset) = whole.next_offset {
            let page = link.call(read.clone().offset(offset))?;
            whole.text += &page.text;
            whole.next_offset = page.next_offset;
        }
        context.output.data(&whole, |_| {
            let mut out = io::stdout();
            // A program, such as `git apply`, needs every byte as it was stored.
            let text = if out.is_terminal() { &printable(&whole.text) } else { &whole.text };
            Ok(out.write_all(text.as_bytes())?)
        })
    }
}
