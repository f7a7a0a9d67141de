//! `relay join`: from an invitation's link to clients that work on its server.

use std::io::{self, BufRead, Read};

use clap::Args;
use relay_core::Enrolled;
use relay_server::Remote;
use serde_json::json;

use super::{
    members::{field, show_enrolled, show_member},
    setup,
};
use crate::{
    caller,
    context::{Context, at_terminal},
    failure::{Failure, Outcome},
    joined::{Joined, Place},
    retry::{persist, random_id},
};

#[derive(Debug, Args)]
pub(crate) struct Join {
    /// The link, which ends in #join=CODE
    #[arg(required_unless_present = "leave")]
    link: Option<String>,
    /// What to call you [default: the config's name, else your login]
    #[arg(long)]
    name: Option<String>,
    /// Set up the coding clients that are installed, without asking
    #[arg(long)]
    setup: bool,
    /// Do not offer to set them up
    #[arg(long, conflicts_with = "setup")]
    no_setup: bool,
    /// After an outcome that was unknown, the id that the error named
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,
    /// Stop using the server that this repository has joined
    #[arg(long, conflicts_with_all = ["link", "name", "setup", "no_setup", "request_id"])]
    leave: bool,
}

impl Join {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        // First, since an invitation works once.
        let place = Place::make(&context.folder)?;
        let Some(link) = self.link.as_deref().map(str::trim) else {
            let tokens = place.leave()?.display();
            context.output.remark(format!("Left. Your tokens are still in {tokens}."));
            return Ok(());
        };
        let name = self.name.clone().unwrap_or_else(|| context.own_name());
        let runtime = caller::runtime()?;
        let id = self.request_id.clone().unwrap_or_else(random_id);
        let enrolled = persist(&id, || runtime.block_on(Remote::join(link, &name, &*id)))?;
        let joined = save(&place, link, &enrolled).inspect_err(|_| {
            let _they_are_the_only_copy =
                context.output.data(&enrolled, |output| show_enrolled(output, &enrolled));
        })?;
        let mut data = json!(enrolled);
        data["connection"] = json!(joined);
        context.output.data(&data, |output| {
            field(output, "Server", &joined.server)?;
            show_member(output, &enrolled.member)?;
            field(output, "Agent token", &joined.token_file.display().to_string())?;
            field(output, "Person token", &joined.person_token_file.display().to_string())
        })?;
        self.offer_setup(context)
    }

    fn offer_setup(&self, context: &Context) -> Outcome {
        let clients = setup::installed_clients();
        let names: Vec<_> = clients.iter().map(|client| client.harness()).collect();
        if self.no_setup {
            return Ok(());
        }
        let may_ask = !clients.is_empty() && at_terminal() && context.output.is_text();
        let is_wanted = self.setup || may_ask && confirm(context, &names.join(", "))?;
        if clients.is_empty() || !is_wanted {
            let name = names.first().unwrap_or(&"CLIENT");
            context.output.remark(format!("To connect your agents, run `relay setup {name}`."));
            return Ok(());
        }
        let context = context.as_a_client_starts(&[])?;
        clients.into_iter().try_for_each(|client| setup::Setup::of(client).run(&context))
    }
}

fn save(place: &Place, link: &str, enrolled: &Enrolled) -> Outcome<Joined> {
    let (Some(agent), Some(person)) = (&enrolled.agent_token, &enrolled.person_token) else {
        return Err(Failure::Other("the server gave no tokens".to_owned()));
    };
    let server = link.split('#').next().unwrap_or(link).trim_end_matches('/');
    place.save(server, agent, person)
}

fn confirm(context: &Context, clients: &str) -> Outcome<bool> {
    context.output.remark(format!("Set up {clients} now? [Y/n]"));
    let mut answer = String::new();
    let is_over = io::stdin().lock().take(100).read_line(&mut answer)? == 0;
    Ok(!is_over && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}
