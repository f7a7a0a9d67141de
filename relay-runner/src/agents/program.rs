//! An agent that is any program: it is run, and its exit code says how the job stands.

use super::{Desk, Ending};
use crate::{
    Result,
    brief::Brief,
    git::worktree::Worktree,
    process::{AT_A_LIMIT, Launch},
};

pub(super) async fn turn(
    desk: &Desk<'_>,
    worktree: &Worktree,
    brief: &Brief<'_>,
) -> Result<Ending> {
    let relay = &desk.settings.relay;
    let mut variables = desk.variables.to_vec();
    let file = worktree.write("job.json", &format!("{:#}\n", brief.json()))?;
    variables.push(("RELAY_JOB".into(), file.into()));

    let launch = Launch::new(&desk.settings.relay, desk.place, &desk.agent.command);
    let mut process = launch.for_worker(relay, &variables).start(desk.log)?;
    let code = tokio::select! {
        code = process.wait() => code,
        ending = desk.halted() => {
            process.end().await;
            return Ok(ending);
        }
    };
    let last_line = process.tail.last_line();
    let said = if last_line.is_empty() { String::new() } else { format!(": {last_line}") };
    let words = format!("the program exited with {code}{said}");
    Ok(match code {
        0 if last_line.is_empty() => Ending::Done("The program exited with 0.".to_owned()),
        0 => Ending::Done(last_line),
        AT_A_LIMIT => Ending::Limit(words, None),
        _ => Ending::Failed(words),
    })
}
