//! Running the person's own command when one of their agents has a question that cannot wait.

use std::{convert::Infallible, process::Stdio, time::Duration};

use relay_core::{
    Client, Effect, EffectKind, EffectOutcome, LeaseEffects, ListUserQuestions, MemberId, Urgency,
    UserQuestion, UserQuestionState,
};
use tokio::{
    process::Command,
    time::{sleep, timeout},
};

/// Within the minute for which a push is leased.
const TIME_LIMIT: Duration = Duration::from_secs(30);
const BACKOFF: Duration = Duration::from_secs(2);

/// With no command, it leaves pushes to whichever other host leases them.
pub(crate) async fn run(host: Client, command: Option<String>) -> Infallible {
    let Some(command) = command else { return std::future::pending().await };
    loop {
        let lease = LeaseEffects::new().kinds([EffectKind::Push]).limit(1);
        let Ok(leased) = host.wait_for_effects(lease, Duration::from_secs(3_600)).await else {
            sleep(BACKOFF).await;
            continue;
        };
        for push in leased.effects {
            let told = tell(&host, &command, &push).await;
            let told = told.inspect_err(|why| tracing::warn!(why, "the notify command failed"));
            let outcome = told.map_or(EffectOutcome::Failed, |()| EffectOutcome::Done);
            let _its_lease_ends_anyway = host.call(push.report(outcome)).await;
        }
    }
}

async fn tell(host: &Client, command: &str, push: &Effect) -> Result<(), String> {
    let is_its_cause = |asked: &&UserQuestion| {
        let is_urgent = asked.state == UserQuestionState::Pending && asked.urgency == Urgency::Now;
        is_urgent && asked.session_id == push.session_id && asked.member_id == MemberId::owner()
    };
    let listed = host.call(ListUserQuestions::new()).await.map_err(|error| error.to_string())?;
    let Some(asked) = listed.questions.iter().rfind(is_its_cause) else { return Ok(()) };

    // An agent wrote the question, so it is never a part of the command.
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).env("RELAY_QUESTION", &asked.question);
    shell.env("RELAY_QUESTION_ID", asked.id.as_str());
    shell.stdin(Stdio::null()).stdout(Stdio::null()).kill_on_drop(true);
    match timeout(TIME_LIMIT, shell.status()).await {
        Ok(Ok(status)) if status.success() => Ok(()),
        Ok(Ok(status)) => Err(status.to_string()),
        Ok(Err(cause)) => Err(cause.to_string()),
        Err(_) => Err(format!("it was ended after {TIME_LIMIT:?}")),
    }
}
