//! Checking and cleaning arguments.

use std::{fmt::Display, ops::RangeInclusive};

use relay_protocol::{Data, Error, Handle, NewAttachment, RequestId, Secrets, Target};

use crate::{
    Limits, Result,
    host::{Host, redactor::files},
    limits::LABEL_CHARS,
    text::{json_bytes, one_line, quote},
};

/// The longest id. Ids become keys, which every store must be able to index.
const ID_CHARS: usize = 200;

/// How deeply data nests. With what a request wraps around it, this stays within a server's limit.
const DATA_DEPTH: usize = 24;

/// Admits one command's arguments. Each method names the field, by its wire name, if it refuses.
pub(crate) struct Input<'a> {
    host: &'a Host,
    pub limits: &'a Limits,
    pub redacted: bool,
    pub request_id: Option<RequestId>,
}

impl<'a> Input<'a> {
    pub(crate) fn new(host: &'a Host, limits: &'a Limits) -> Self {
        Self { host, limits, redacted: false, request_id: None }
    }

    /// Text that others will read: bounded, without control characters, and without secrets.
    pub(crate) fn text(&mut self, field: &str, text: &mut String, max: usize) -> Result<()> {
        self.maybe_blank(field, text, max)?;
        if text.trim().is_empty() {
            return Err(Error::invalid(field, format_args!("takes 1 to {max} characters of text")));
        }
        Ok(())
    }

    pub(crate) fn optional(
        &mut self,
        field: &str,
        text: &mut Option<String>,
        max: usize,
    ) -> Result<()> {
        text.iter_mut().try_for_each(|text| self.maybe_blank(field, text, max))?;
        text.take_if(|text| text.trim().is_empty());
        Ok(())
    }

    fn maybe_blank(&mut self, field: &str, text: &mut String, max: usize) -> Result<()> {
        if text.len() > max && text.chars().nth(max).is_some() {
            return Err(Error::invalid(
                field,
                format_args!("takes at most {max} characters; shorten it, or point to a file"),
            ));
        }
        self.clean(text);
        Ok(())
    }

    fn clean(&mut self, text: &mut String) {
        // Strip first, or a colour code could split a secret and hide it.
        crate::escapes::strip(text, &['\t', '\n', '\r']);
        self.redact(text);
    }

    fn redact(&mut self, text: &mut String) {
        if let Some(clean) = self.host.redactor.redact(text) {
            *text = clean;
            self.redacted = true;
        }
    }

    /// Puts admitted text on one line, where a secret may now follow the name that gives it away.
    pub(crate) fn join_lines(&mut self, text: &mut String, max: usize) {
        *text = one_line(text, usize::MAX);
        self.redact(text);
        *text = one_line(text, max);
    }

    /// Makes admitted text a name that people tell things by: one line, of which something shows.
    pub(crate) fn name(&mut self, field: &str, text: &mut String, max: usize) -> Result<()> {
        self.join_lines(text, max);
        if crate::names::look_of(text).is_empty() {
            return Err(Error::invalid(field, "takes at least one character that can be seen"));
        }
        Ok(())
    }

    /// Cleans text that cannot be refused, and cuts it if it must.
    pub(crate) fn salvage(&mut self, text: &str, max: usize) -> String {
        let mut text = text.to_owned();
        self.clean(&mut text);
        crate::text::first_chars(&text, max).to_owned()
    }

    /// JSON that is kept as it is, but for the secrets in its strings.
    pub(crate) fn data(&mut self, data: &mut Option<Data>) -> Result<()> {
        // A stored null would come back as none.
        data.take_if(|data| data.is_null());
        let Some(data) = data else { return Ok(()) };
        let max = self.limits.data_bytes;
        if !nests_within(data, DATA_DEPTH) {
            return Err(Error::invalid("data", format_args!("nests at most {DATA_DEPTH} deep")));
        }
        if json_bytes(data) > max {
            let problem = format_args!("takes at most {max} bytes of JSON; attach it instead");
            return Err(Error::invalid("data", problem));
        }
        self.redact_within(data)
    }

    fn redact_within(&mut self, data: &mut Data) -> Result<()> {
        match data {
            Data::String(text) => self.redact(text),
            Data::Array(items) => items.iter_mut().try_for_each(|item| self.redact_within(item))?,
            Data::Object(fields) => {
                for (mut name, mut value) in std::mem::take(fields) {
                    self.redact(&mut name);
                    self.redact_within(&mut value)?;
                    if fields.insert(name, value).is_some() {
                        return Err(Error::invalid("data", "has several keys that are secrets"));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn attachments(&mut self, attachments: &mut [NewAttachment]) -> Result<()> {
        self.list("attachments", attachments, self.limits.attachments)?;
        attachments.iter_mut().try_for_each(|attachment| self.attachment(attachment))
    }

    fn attachment(&mut self, given: &mut NewAttachment) -> Result<()> {
        self.text("attachments.name", &mut given.name, ID_CHARS)?;
        self.join_lines(&mut given.name, ID_CHARS);
        let name = quote(&given.name);
        if given.base64.is_some() && !given.text.is_empty() {
            return Err(Error::invalid("attachments", "take text or base64, not both"));
        }
        let max = self.limits.attachment_bytes;
        let too_large = || {
            Error::invalid("attachments", format!("take at most {max} bytes each; split {name}"))
        };
        if given.base64.as_ref().is_some_and(|base64| base64.len() / 4 * 3 > max + 2) {
            return Err(too_large());
        }
        let mut bytes = given.bytes()?.into_owned();
        if bytes.len() > max {
            return Err(too_large());
        }
        let redactor = &*self.host.redactor;
        let mut was_redacted = false;
        if given.secrets != Secrets::Keep
            && let Some(line) = files::line_of_secret(redactor, &bytes)
        {
            if given.secrets == Secrets::Refuse {
                let problem = format!(
                    "seem to hold a secret, on line {line} of {name}; take it out, or set secrets to \
                     redact or to keep"
                );
                return Err(Error::invalid("attachments", problem));
            }
            bytes = files::redacted(redactor, &bytes);
            was_redacted = true;
        }
        self.redacted |= was_redacted;
        *given = NewAttachment::from_bytes(&given.name, bytes).secrets(given.secrets);
        given.was_redacted = was_redacted;
        Ok(())
    }

    /// A list of short texts.
    pub(crate) fn labels(&mut self, field: &str, labels: &mut [String], max: usize) -> Result<()> {
        self.list(field, labels, max)?;
        labels.iter_mut().try_for_each(|label| self.text(field, label, LABEL_CHARS))
    }

    pub(crate) fn list<T>(&self, field: &str, items: &[T], max: usize) -> Result<()> {
        if items.len() > max {
            return Err(Error::invalid(field, format_args!("takes at most {max} items")));
        }
        Ok(())
    }

    /// A name that is stored or echoed as it is. It cannot be redacted, so a secret is refused.
    pub(crate) fn id(&self, field: &str, id: &impl AsRef<str>) -> Result<()> {
        let id = id.as_ref();
        if id.is_empty() || id.chars().nth(ID_CHARS).is_some() || id.contains(char::is_control) {
            return Err(Error::invalid(
                field,
                format_args!("takes 1 to {ID_CHARS} characters on one line"),
            ));
        }
        if crate::secrets::appears_in(id) {
            return Err(Error::invalid(field, "takes a name, and was given a secret"));
        }
        Ok(())
    }

    pub(crate) fn ids<'i, T: AsRef<str> + 'i>(
        &self,
        field: &str,
        ids: impl IntoIterator<Item = &'i T>,
    ) -> Result<()> {
        ids.into_iter().try_for_each(|id| self.id(field, id))
    }

    pub(crate) fn target(&self, target: &Target) -> Result<()> {
        match target {
            Target::Member(member) => self.id("target_member_id", member),
            Target::Session(session) => self.id("target_session_id", session),
            _ => Err(Error::invalid("to", "takes a session or a member")),
        }
    }

    pub(crate) fn handle(&self, field: &str, handle: &Handle) -> Result<()> {
        let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-');
        match handle.as_str() {
            "relay" | "all" | "none" => {
                Err(Error::invalid(field, format_args!("cannot be {handle}")))
            }
            text if (1..=63).contains(&text.len()) && text.bytes().all(allowed) => {
                self.id(field, handle)
            }
            _ => Err(Error::invalid(field, "takes 1 to 63 of a-z 0-9 . _ -")),
        }
    }

    pub(crate) fn range<N: PartialOrd + Display>(
        &self,
        field: &str,
        number: Option<N>,
        range: RangeInclusive<N>,
    ) -> Result<()> {
        match number {
            Some(number) if !range.contains(&number) => Err(Error::invalid(
                field,
                format_args!("takes {} to {}, not {number}", range.start(), range.end()),
            )),
            _ => Ok(()),
        }
    }

    /// Makes the command safe to retry, if the caller gave an id.
    pub(crate) fn request(&mut self, id: &Option<RequestId>) -> Result<()> {
        self.ids("request_id", id)?;
        self.request_id.clone_from(id);
        Ok(())
    }
}

fn nests_within(data: &Data, levels: usize) -> bool {
    match data {
        Data::Array(_) | Data::Object(_) if levels == 0 => false,
        Data::Array(items) => items.iter().all(|item| nests_within(item, levels - 1)),
        Data::Object(fields) => fields.values().all(|value| nests_within(value, levels - 1)),
        _ => true,
    }
}
