//! An agent's model, mode and other options: the person's, and then those of its session's updates.

use relay_core::{Identify, Inspect};
use serde_json::json;

use super::{Fault, Peer};
use crate::{Happening, Result, agents::Desk};

const MODE: &str = "mode";

/// What updates of its session have chosen, by ACP's names.
pub(super) async fn chosen(desk: &Desk<'_>) -> Result<Vec<(&'static str, String)>> {
    let worker = &desk.voice.worker;
    let Some(own) = worker.call(Identify::new()).await?.session_id else { return Ok(Vec::new()) };
    let profile = worker.call(Inspect::new(own)).await?.profile;
    let all = [("model", profile.model), ("effort", profile.effort), (MODE, profile.mode)];
    Ok(all.into_iter().filter_map(|(option, value)| Some((option, value?))).collect())
}

impl Peer {
    /// Sets an option. If the agent will not have it, this says why.
    pub(super) async fn choose(
        &mut self,
        desk: &Desk<'_>,
        session: &str,
        option: &str,
        value: &str,
    ) -> Result<Option<String>, Fault> {
        self.options.insert(option.to_owned(), value.to_owned());
        let choice = json!({"sessionId": session, "configId": option, "value": value});
        match self.ask(desk, "session/set_config_option", choice).await {
            Ok(_) => Ok(None),
            Err(Fault::Refused(refusal)) => {
                Ok(Some(format!("it refused {value} as its {option}: {}", refusal.words())))
            }
            Err(fault) => Err(fault),
        }
    }

    /// Sets what has been [`chosen`]. A choice that cannot be had costs no job its attempt.
    pub(super) async fn follow(
        &mut self,
        desk: &Desk<'_>,
        session: &str,
        chosen: Vec<(&str, String)>,
    ) -> Result<(), Fault> {
        for (option, value) in chosen {
            if self.options.get(option) == Some(&value) {
                continue;
            }
            let is_configured = desk.agent.options.get(option) == Some(&value);
            let refusal = if option == MODE && !is_configured && !desk.agent.modes.contains(&value)
            {
                self.options.insert(option.to_owned(), value.clone());
                Some(format!("{value} is not one of the modes that are listed for it"))
            } else {
                self.choose(desk, session, option, &value).await?
            };
            if let Some(refusal) = refusal {
                let words = format!("{} keeps its {option}, since {refusal}", desk.agent.name);
                desk.log.remark(&words);
                desk.voice.say(Happening::Remarks(words));
            }
        }
        Ok(())
    }
}
