//! Giving every prompt an id that names it alone.

use std::collections::HashMap;

use super::{Message, Role};

/// What comes between an id that several prompts were given, and the number of each.
const COPY: char = '#';

pub(super) fn name_prompts(messages: &mut [Message]) {
    let mut prompts: Vec<_> = messages.iter_mut().filter(|it| it.role == Role::User).collect();
    let mut bearers = HashMap::<String, Vec<usize>>::new();
    for (nth, prompt) in prompts.iter().enumerate() {
        let id = prompt.id.clone().unwrap_or_else(|| format!("prompt-{}", nth + 1));
        bearers.entry(id).or_default().push(nth);
    }
    for (id, bearers) in bearers {
        for (copy, &nth) in (1..).zip(&bearers) {
            let is_alone = bearers.len() == 1;
            prompts[nth].id = Some(if is_alone { id.clone() } else { format!("{id}{COPY}{copy}") });
        }
    }
}

/// Whether a prompt is one of several that the file gave this id.
pub(super) fn shares(prompt: &Message, id: &str) -> bool {
    prompt.id.as_deref().and_then(|own| own.rsplit_once(COPY)).is_some_and(|(own, _)| own == id)
}
