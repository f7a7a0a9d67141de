//! Where the manual allows more than one thing, the model says `either`, and the search tries both.

use std::cell::{Cell, RefCell};

use super::Now;

/// The answers that one pass through a rule is given, in the order in which it asks.
#[derive(Default)]
pub(super) struct Choices {
    answers: RefCell<Vec<bool>>,
    asked: Cell<usize>,
}

impl Choices {
    /// Moves on to the next way to answer, if there is one.
    fn advance(&self) -> bool {
        self.asked.set(0);
        let mut answers = self.answers.borrow_mut();
        let Some(last_no) = answers.iter().rposition(|answer| !answer) else { return false };
        answers.truncate(last_no);
        answers.push(true);
        true
    }
}

impl Now<'_> {
    pub(super) fn either(&self) -> bool {
        let nth = self.choices.asked.replace(self.choices.asked.get() + 1);
        let mut answers = self.choices.answers.borrow_mut();
        if nth == answers.len() {
            answers.push(false);
        }
        answers[nth]
    }

    /// What `rule` gives for each way to answer its [`either`](Self::either)s.
    pub(super) fn every_way<T>(&self, rule: impl Fn(&Now<'_>) -> T) -> Vec<T> {
        let choices = Choices::default();
        let now = Now { choices: &choices, span: self.span.clone(), ..*self };
        let mut results = vec![rule(&now)];
        while choices.advance() {
            results.push(rule(&now));
        }
        results
    }
}
