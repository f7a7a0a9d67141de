//! `relay jobs add` and `edit`.

use clap::Args;
use relay_core::{AddJob, Data, EditJob, Timestamp};

use super::showing::standing;
use crate::{
    commands::enclosures::Enclosures, context::Context, failure::Outcome, paths::Paths,
    retry::Retry, spans,
};

/// What both commands say of a job.
#[derive(Debug, Args)]
struct Terms {
    /// What is to be done
    #[arg(long, short)]
    description: Option<String>,
    /// How to tell that it is done
    #[arg(long)]
    criteria: Option<String>,
    /// The queue that it waits in, which at first is `default`
    #[arg(long)]
    queue: Option<String>,
    /// From 0, which is taken first, to 4. At first it is 2
    #[arg(long, short)]
    priority: Option<u32>,
    /// A job that must be done first; repeat it for several
    #[arg(long, value_name = "JOB", value_delimiter = ',')]
    after: Option<Vec<String>>,
    /// What its taker claims with it, such as src/auth/**; repeat it for several
    #[arg(long = "resource", value_name = "RESOURCE")]
    resources: Option<Vec<String>>,
    /// A word to find it by; repeat it for several
    #[arg(long = "label", value_name = "LABEL")]
    labels: Option<Vec<String>>,
    /// The session that accepts its work, in place of its author
    #[arg(long, value_name = "SESSION")]
    reviewer: Option<String>,
    /// When it may begin: a span such as 2h, or a time with its zone
    #[arg(long, value_name = "WHEN", value_parser = spans::moment)]
    not_before: Option<Timestamp>,
}

/// An empty word stands for an empty list.
fn listed<T>(words: Option<Vec<String>>, read: impl Fn(&str) -> T) -> Option<Vec<T>> {
    Some(words?.iter().filter(|word| !word.is_empty()).map(|word| read(word)).collect())
}

impl Terms {
    fn into_edit(self, paths: &Paths, id: &str) -> EditJob {
        let mut edit = EditJob::new(id);
        edit.description = self.description;
        edit.criteria = self.criteria;
        edit.queue = self.queue;
        edit.priority = self.priority;
        edit.after = listed(self.after, |name| name.into());
        edit.resources = listed(self.resources, |word| paths.of_argument(word));
        edit.labels = listed(self.labels, str::to_owned);
        edit.reviewer = self.reviewer.map(Into::into);
        edit.not_before = self.not_before;
        edit
    }
}

#[derive(Debug, Args)]
pub(super) struct Add {
    /// One line on what it is
    #[arg(required = true)]
    title: Vec<String>,
    /// A name of your choice, which works wherever its id does
    #[arg(long, short)]
    key: Option<String>,
    #[command(flatten)]
    terms: Terms,
    /// Have submitted work wait until it is accepted
    #[arg(long)]
    review: bool,
    #[command(flatten)]
    enclosures: Enclosures,
    #[command(flatten)]
    retry: Retry,
}

impl Add {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let terms = self.terms.into_edit(&context.paths()?, "");
        let mut add = AddJob::new(self.title.join(" ")).review(self.review);
        add.key = self.key;
        add.description = terms.description;
        add.criteria = terms.criteria;
        add.queue = terms.queue;
        add.priority = terms.priority;
        add.after = terms.after.unwrap_or_default();
        add.resources = terms.resources.unwrap_or_default();
        add.labels = terms.labels.unwrap_or_default();
        add.reviewer = terms.reviewer;
        add.not_before = terms.not_before;
        add.attachments = self.enclosures.attachments(context)?;
        add.data = self.enclosures.data;
        let added = self.retry.call(context, |id| add.clone().request_id(id))?;
        context.output.data(&added, |output| {
            output.line(&added.job.id)?;
            let secret = if added.redacted { " A secret was removed from the text." } else { "" };
            output.remark(format!("It is {}.{secret}", standing(&added.job)));
            Ok(())
        })
    }
}

#[derive(Debug, Args)]
#[command(
    after_help = "What is left out stays as it is. A list is replaced whole, and '' empties it."
)]
pub(super) struct Edit {
    /// By id or key
    #[arg(value_name = "JOB", required = true)]
    ids: Vec<String>,
    /// One line on what it is
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    terms: Terms,
    /// Whether submitted work waits until it is accepted
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    review: Option<bool>,
    /// Any JSON, for programs
    #[arg(long, value_name = "JSON", value_parser = |json: &str| json.parse::<Data>())]
    data: Option<Data>,
    #[command(flatten)]
    retry: Retry,
}

impl Edit {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let mut edit = self.terms.into_edit(&context.paths()?, "");
        edit.title = self.title;
        edit.review = self.review;
        edit.data = self.data;
        super::deciding::for_each(context, &self.ids, &self.retry, |name, request| {
            let mut edit = edit.clone().request_id(request);
            edit.job_id = name.into();
            edit
        })
    }
}
