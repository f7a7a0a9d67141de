//! A turn whose prompt is a session's mail.

use relay_core::{Happening as Turn, Inbox, ReadMessage, Report, Spend, render};

use crate::{
    Result,
    agents::{Desk, Ending, acp::Conversation},
};

/// Has the agent deal with `inbox`, which was read with a peek. `setting` says where it is.
///
/// The mail counts as read only once the agent has had its turn, so one that fails loses none.
pub(crate) async fn turn(
    desk: &Desk<'_>,
    conversation: &mut Conversation,
    inbox: &Inbox,
    setting: &str,
) -> Result<(Ending, Spend)> {
    let worker = &desk.voice.worker;
    let prompt = format!("{}\n\n{setting}", render::inbox(inbox).unwrap_or_default());
    worker.call(Report::new(Turn::TurnStarted)).await?;
    let taken = conversation.turn(desk, &prompt, &prompt).await;
    conversation.end().await;
    let (ending, spent) = taken?;

    let report = ending.report(&conversation.last_words);
    if report.happening == Turn::Error {
        worker.call(report).await?;
        worker.call(Report::new(Turn::TurnEnded)).await?;
        return Ok((ending, spent));
    }
    for message in inbox.messages.iter().filter(|it| conversation.was_prompted && !it.truncated) {
        let _it_is_shown_again_if_not = worker.call(ReadMessage::new(&message.id)).await;
    }
    worker.call(report).await?;
    Ok((ending, spent))
}
