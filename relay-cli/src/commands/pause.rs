//! `relay pause` and `resume`.

use clap::Args;
use relay_core::{Configure, Settings};

use crate::{
    context::Context,
    failure::{Failure, Outcome},
    output::ago,
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Pause {
    /// Why, for whoever finds it paused
    reason: Vec<String>,
    /// Pause only after this many more wakes and hook deliveries; 0 removes such a budget
    #[arg(long, value_name = "COUNT", conflicts_with = "reason")]
    budget: Option<u32>,
}

impl Pause {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let settings = match self.budget {
            // A budget can be raised as well as lowered, so it is not a script's to set.
            Some(count) => context.decide(Configure::new().request_budget(count))?,
            None => {
                let pause = relay_core::Pause::new().reason(self.reason.join(" "));
                context.administrator()?.call(pause)?
            }
        };
        show(context, &settings)
    }
}

#[derive(Debug, Args)]
pub(crate) struct Resume {
    /// The pause to lift. Without it, the command names the one in force
    pause: Option<String>,
}

impl Resume {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        if let Some(pause) = self.pause {
            return show(context, &context.decide(relay_core::Resume::new(pause))?);
        }
        let settings = context.administrator()?.call(Configure::new())?;
        let Some(pause) = &settings.pause else { return show(context, &settings) };
        let why = pause.reason.as_ref().map(|reason| format!(" ({reason:?})")).unwrap_or_default();
        let since = ago(pause.since);
        let id = &pause.id;
        Err(Failure::invalid(format!(
            "name the pause, which began {since}{why}: relay resume {id}"
        )))
    }
}

fn show(context: &Context, settings: &Settings) -> Outcome {
    context.output.data(settings, |output| {
        match &settings.pause {
            Some(pause) => {
                output.line("Wakes and hook deliveries are paused. Mail is still stored.")?;
                if let Some(reason) = &pause.reason {
                    output.quoted(Tone::Plain, reason)?;
                }
                output.line(format!("To lift the pause: relay resume {}", pause.id))?;
            }
            None => output.line("Wakes and hook deliveries are on.")?,
        }
        match settings.request_budget {
            Some(left) => output.line(format!("They pause after {left} more.")),
            None => Ok(()),
        }
    })
}
