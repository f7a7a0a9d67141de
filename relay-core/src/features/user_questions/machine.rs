//! How a user question is settled.

use relay_protocol::UserQuestionState::{self, Pending};

/// Whether a question moves to `to`. `Ok(false)` is a harmless repeat, and `Err` is too late.
pub(crate) fn settles(
    state: UserQuestionState,
    to: UserQuestionState,
) -> Result<bool, UserQuestionState> {
    match state {
        _ if state == to => Ok(false),
        Pending => Ok(true),
        settled => Err(settled),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pending_question_moves() {
        let row = |&state| {
            let cell = |&to| settles(state, to).map_or('!', |moves| if moves { '>' } else { '=' });
            UserQuestionState::ALL.iter().map(cell).collect::<String>()
        };
        let table: Vec<_> = UserQuestionState::ALL.iter().map(row).collect();
        assert_eq!(table, ["=>>>>", "!=!!!", "!!=!!", "!!!=!", "!!!!="]);
    }
}
