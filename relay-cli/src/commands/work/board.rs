//! What `relay work` shows: a line for each thing that happens and, on a terminal, a row for each worker.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    path::PathBuf,
    time::{Duration, Instant},
};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use relay_core::Spend;
use relay_runner::{Event, Happening};

use crate::{
    commands::jobs::showing,
    output::Output,
    spans,
    terminal::{Tone, printable},
};

const REDRAW: Duration = Duration::from_millis(200);
/// The most characters of what a line says happened.
const LINE_CHARS: usize = 600;

pub(super) struct Board {
    output: Output,
    screen: MultiProgress,
    rows: Mutex<BTreeMap<String, Row>>,
}

struct Row {
    bar: ProgressBar,
    /// With when it was taken.
    job: Option<(String, Instant)>,
    log: PathBuf,
    action: String,
    spent: Spend,
}

fn one_line(text: &str) -> String {
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    printable(&String::from_iter(words.chars().take(LINE_CHARS)))
}

impl Board {
    pub(super) fn new(output: Output) -> Self {
        let target = if output.is_text() {
            ProgressDrawTarget::stdout()
        } else {
            ProgressDrawTarget::hidden()
        };
        Self { output, screen: MultiProgress::with_draw_target(target), rows: Mutex::default() }
    }

    pub(super) fn show(&self, event: &Event) {
        let mut rows = self.rows.lock();
        let row = rows.entry(event.worker.clone()).or_insert_with(|| self.new_row());
        let job = event.job.clone().unwrap_or_default();
        let news = row.follow(&job, &event.happening);
        if news.is_none()
            && (self.output.is_text() || !matches!(event.happening, Happening::Spent(_)))
        {
            return;
        }
        let print = |output: &Output| {
            let (tone, words) = news.unwrap_or_default();
            let (worker, job) = (format!("{:<10} ", event.worker), format!("{job:<12} "));
            output.spans(&[(Tone::Faint, &worker), (Tone::Strong, &job), (tone, &one_line(&words))])
        };
        let _work_goes_on_unwatched = self.screen.suspend(|| self.output.data(event, print));
    }

    fn new_row(&self) -> Row {
        let style = ProgressStyle::with_template("{wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = self.screen.add(ProgressBar::no_length().with_style(style));
        Row { bar, job: None, log: PathBuf::new(), action: String::new(), spent: Spend::default() }
    }

    /// Keeps the rows up to date.
    pub(super) async fn tick(&self) -> Infallible {
        while !self.screen.is_hidden() {
            for (worker, row) in &*self.rows.lock() {
                let (job, time) = row.job.as_ref().map_or(("-", String::new()), |(job, since)| {
                    (job, spans::spoken(since.elapsed().as_secs()))
                });
                let cost = showing::cost(row.spent);
                let (job, action) = (one_line(job), one_line(&row.action));
                row.bar
                    .set_message(format!("▸ {worker:<10} {job:<12} {time:>7} {cost:>7}  {action}"));
            }
            tokio::time::sleep(REDRAW).await;
        }
        std::future::pending().await
    }

    pub(super) fn clear(&self) {
        self.rows.lock().values().for_each(|row| row.bar.finish_and_clear());
    }
}

impl Row {
    /// Notes what has happened, and returns what is worth a line of its own.
    fn follow(&mut self, job: &str, happening: &Happening) -> Option<(Tone, String)> {
        match happening {
            Happening::Idle(why) => (self.job, self.action) = (None, why.clone()),
            Happening::Ended(_) => (self.job, self.action) = (None, "finished".to_owned()),
            Happening::Did(action) | Happening::Waits(action) => self.action.clone_from(action),
            Happening::Spent(more) => self.spent += *more,
            Happening::Took { log, .. } => {
                self.job = Some((job.to_owned(), Instant::now()));
                self.log.clone_from(log);
            }
            _ => {}
        }
        Some(match happening {
            Happening::Took { title, attempt: 1, .. } => (Tone::Plain, format!("taken: {title}")),
            Happening::Took { title, attempt, .. } => {
                (Tone::Plain, format!("taken, attempt {attempt}: {title}"))
            }
            Happening::SentBack(why) => (Tone::Warning, format!("sent back: {why}")),
            Happening::Waits(what) => (Tone::Warning, format!("waits: {what}")),
            Happening::Landed(commit) => (Tone::Good, format!("landed in {commit:.8}")),
            Happening::Failed(why) => {
                (Tone::Warning, format!("failed: {why:.300} (see {})", self.log.display()))
            }
            Happening::PutDown(why) | Happening::Remarks(why) => (Tone::Plain, why.clone()),
            Happening::Ended(Some(error)) => (Tone::Warning, format!("has stopped: {error}")),
            _ => return None,
        })
    }
}
