//! `relay init`, `invite` and `members`.

use clap::{Args, Subcommand};
use relay_core::{
    CancelInvitation, ConfirmMember, Enrol, Enrolled, Error, ErrorCode, Identify, Invite,
    IssueTokens, ListMembers, Member, Revoke, Role, SetRole,
};
use serde_json::json;

use crate::{
    context::Context,
    failure::Outcome,
    output::{Output, ago},
    table::{Cell, Table},
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Init {
    /// What to call the owner [default: the config's name, else your login]
    #[arg(long)]
    name: Option<String>,
    /// Issue the owner's tokens for a server. Any earlier ones stop working
    #[arg(long)]
    tokens: bool,
}

impl Init {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let workspace = context.workspace()?;
        let owner = workspace.agents_of(relay_core::MemberId::owner());
        let name = match self.name {
            Some(name) => name,
            None => owner.call(Identify::new())?.member.map(|owner| owner.name).unwrap_or_default(),
        };
        let enrolled = workspace.call(Enrol::new(name).role(Role::Owner).tokens(self.tokens))?;
        let id = context.workspace_id()?;
        let store = context.store()?.to_string();
        let mut data = json!(enrolled);
        data["workspace"] = json!(id);
        data["store"] = json!(store);
        context.output.data(&data, |output| {
            field(output, "Workspace", id.as_str())?;
            field(output, "Store", &store)?;
            show_enrolled(output, &enrolled)
        })
    }
}

pub(super) fn field(output: &Output, label: &str, value: &str) -> Outcome {
    output.spans(&[(Tone::Faint, &format!("{label:<14}")), (Tone::Plain, value)])
}

pub(super) fn show_enrolled(output: &Output, enrolled: &Enrolled) -> Outcome {
    let Enrolled { member, agent_token, person_token, .. } = enrolled;
    show_member(output, member)?;
    if let Some(agent) = agent_token {
        field(output, "Agent token", agent.expose())?;
    }
    if let Some(person) = person_token {
        field(output, "Person token", person.expose())?;
        output.remark(
            "The tokens are shown only now, and replace any earlier ones. \
             Keep the person token away from agents.",
        );
    }
    Ok(())
}

pub(super) fn show_member(output: &Output, member: &Member) -> Outcome {
    field(output, "Member", &format!("{} ({})", member.name, member.role))?;
    if member.unconfirmed {
        output.remark(
            "An agent invited you, so you cannot approve or answer for your agents until the \
             owner or an admin runs `relay members confirm`.",
        );
    }
    Ok(())
}

#[derive(Debug, Args)]
pub(crate) struct Invitations {
    /// List the invitations that no one has used
    #[arg(long)]
    list: bool,
    /// Make one of those useless
    #[arg(long, value_name = "ID", conflicts_with = "list")]
    cancel: Option<String>,
}

impl Invitations {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        match self.cancel {
            Some(id) => {
                let done = context.administrator()?.call(CancelInvitation::new(id))?;
                context.output.data(&done, |output| output.line("Cancelled."))
            }
            None if self.list => list_invitations(context),
            None => invite(context),
        }
    }
}

fn invite(context: &Context) -> Outcome {
    let invitation = context.administrator()?.call(Invite::new())?;
    let code = invitation.code.expose();
    let id = context.workspace_id()?;
    let public = context.config.serve.public_url.as_deref();
    let public = public.map(|url| format!("{}/workspaces/{id}", url.trim_end_matches('/')));
    let link_at = |url: &str| format!("{}/#join={code}", url.trim_end_matches('/'));
    let link = invitation.join_url.as_ref().map(|link| link.expose().to_owned());
    let link = link.or_else(|| context.server().or(public.as_deref()).map(link_at));
    let mut data = json!(invitation);
    if let Some(link) = &link {
        data["join_url"] = json!(link);
    }
    context.output.data(&data, |output| {
        output.line(link.as_deref().unwrap_or(code))?;
        if link.is_none() {
            output.remark(format!(
                "Its link is SERVER/workspaces/{id}/#join=CODE. Once `relay serve` has been given \
                 --public-url, this prints the link."
            ));
        }
        output.remark(format!("It works once, and expires {}.", ago(invitation.expires_at)));
        Ok(())
    })
}

fn list_invitations(context: &Context) -> Outcome {
    let listed = context.administrator()?.call(ListMembers::new())?;
    let mut table = Table::new(["ID", "MADE BY", "EXPIRES"]);
    for invitation in &listed.invitations {
        let made_it = |member: &&Member| Some(&member.id) == invitation.member_id.as_ref();
        let name = listed.members.iter().find(made_it).map_or("the host", |member| &member.name);
        let by = if invitation.by_agent { format!("an agent of {name}") } else { name.to_owned() };
        table.row([(&invitation.id).into(), by.into(), ago(invitation.expires_at).into()]);
    }
    let data = json!({"invitations": listed.invitations});
    context.output.data(&data, |output| output.table(&table, "No open invitations."))
}

#[derive(Debug, Args)]
pub(crate) struct Members {
    #[command(subcommand)]
    change: Option<Change>,
}

#[derive(Debug, Subcommand)]
enum Change {
    /// Make a member an admin, or an admin a member
    Role {
        /// The member's name or id
        member: String,
        /// admin or member
        role: Role,
    },
    /// Vouch that someone whom an agent invited is a person
    Confirm {
        /// The member's name or id
        member: String,
    },
    /// Issue new tokens for a member. Their old ones stop working
    Tokens {
        /// The member's name or id
        member: String,
        /// Replace only the token of their agents
        #[arg(long)]
        agent_only: bool,
    },
    /// End a member's access and close their sessions
    Revoke {
        /// The member's name or id
        member: String,
    },
}

impl Members {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let listed = context.administrator()?.call(ListMembers::new())?;
        let changed = match self.change {
            Some(Change::Role { member, role }) => {
                context.decide(SetRole::new(&find(&listed.members, &member)?.id, role))?
            }
            Some(Change::Confirm { member }) => {
                context.decide(ConfirmMember::new(&find(&listed.members, &member)?.id))?
            }
            Some(Change::Tokens { member, agent_only }) => {
                let issue = IssueTokens::new(&find(&listed.members, &member)?.id);
                let enrolled = context.decide(issue.agent_only(agent_only))?;
                return context.output.data(&enrolled, |output| show_enrolled(output, &enrolled));
            }
            Some(Change::Revoke { member }) => {
                context.decide(Revoke::new(&find(&listed.members, &member)?.id))?
            }
            None => {
                context.output.damaged(&listed.damaged);
                return context.output.data(&listed, |output| show(output, &listed.members));
            }
        };
        context.output.data(&changed, |output| show(output, std::slice::from_ref(&changed)))
    }
}

/// A revoked member's name is free again, so the one in good standing is meant.
fn find<'a>(members: &'a [Member], wanted: &str) -> Result<&'a Member, Error> {
    let named = |member: &&Member| {
        member.id.as_str() == wanted || member.name.to_lowercase() == wanted.to_lowercase()
    };
    members.iter().filter(named).min_by_key(|member| member.revoked).ok_or_else(|| {
        let message = format!("there is no member {wanted:?}; `relay members` lists them");
        Error::new(ErrorCode::NotFound, message)
    })
}

fn show(output: &Output, members: &[Member]) -> Outcome {
    let mut table = Table::new(["NAME", "ROLE", "ID"]);
    for member in members {
        let role = if member.revoked {
            Cell::toned("revoked", Tone::Faint)
        } else if member.unconfirmed {
            Cell::toned("unconfirmed", Tone::Strong)
        } else {
            member.role.into()
        };
        table.row([Cell::toned(&member.name, Tone::Strong), role, (&member.id).into()]);
    }
    output.table(&table, "No members.")
}
