//! A model at night. It takes jobs and edits whatever it likes. It forgets, gives up, asks and dies.

use std::time::Duration;

use relay_core::hooks::Dialect;
use relay_sim::Node;
use serde_json::json;

use super::{
    FILES, Flaw, ONE_WRITER, TOLD,
    diary::Diary,
    terminal::{Leave, Terminal},
};

const TURNS: usize = 4;

pub(super) struct Agent<'a> {
    node: Node,
    diary: &'a Diary,
    name: &'a str,
    dialect: Dialect,
    conversation: String,
    terminal: Terminal,
    /// The job that the model believes to be its own.
    in_hand: Option<String>,
}

impl<'a> Agent<'a> {
    /// After a crash the user resumes the conversation, or begins another.
    pub(super) async fn start(
        node: Node,
        diary: &'a Diary,
        name: &'a str,
        dialect: Dialect,
        flaw: Option<Flaw>,
    ) -> Self {
        diary.let_go(name);
        let last = diary.processes.borrow_mut().remove(name);
        if let Some(process) = &last {
            node.end_process(process);
        }
        let conversation = format!("{name}-{}", node.random(2));
        let mut terminal = Terminal::new(&node, dialect, &conversation, flaw);
        diary.processes.borrow_mut().insert(name.to_owned(), terminal.process().clone());
        terminal.start(if last.is_some() { "resume" } else { "startup" }).await;
        Self { node, diary, name, dialect, conversation, terminal, in_hand: None }
    }

    pub(super) async fn work(mut self) {
        for _ in 0..TURNS {
            self.turn().await;
        }
        self.diary.let_go(self.name);
        self.diary.processes.borrow_mut().remove(self.name);
        if self.node.random(2) == 0 {
            self.terminal.quit().await;
        } else {
            self.node.end_process(self.terminal.process());
        }
    }

    async fn turn(&mut self) {
        let began = self.diary.now();
        let failed_before = self.terminal.failed_hooks;
        self.terminal.prompt().await;
        self.read();
        match self.node.random(6) {
            0 => self.ask_user().await,
            1 => self.claim().await,
            _ if self.in_hand.is_none() => self.take().await,
            _ => {}
        }
        for _ in 0..2 {
            self.node.sleep(Duration::from_secs(self.node.random(40))).await;
            self.edit(self.pick(FILES)).await;
        }
        self.read();
        if self.node.random(2) == 0 {
            self.end_job().await;
        }
        self.terminal.stop().await;
        self.read();

        let Some(job) = &self.in_hand else { return };
        let cancelled_at = self.diary.cancelled.borrow().get(job).copied().flatten();
        let hooks_ran = self.terminal.failed_hooks == failed_before;
        if hooks_ran && cancelled_at.is_some_and(|at| at < began) {
            let how = format!("{} worked a whole turn on {job}, which was cancelled", self.name);
            self.diary.breaks(TOLD, how);
        }
    }

    fn pick(&self, choices: &[&'static str]) -> &'static str {
        choices[usize::try_from(self.node.random(choices.len() as u64)).unwrap()]
    }

    fn read(&mut self) {
        for text in self.terminal.unread.drain(..) {
            let ends = |job: &mut String| text.contains(job.as_str()) && text.contains("cancelled");
            self.in_hand.take_if(ends);
        }
    }

    async fn take(&mut self) {
        let taken = self.terminal.tool("relay_job", json!({"operation": "take"})).await;
        let Ok(taken) = taken else { return };
        let Some(job) = taken["job_id"].as_str() else { return };
        self.in_hand = Some(job.to_owned());
        for resource in taken["resources"].as_array().into_iter().flatten() {
            let path = resource.as_str().unwrap().trim_start_matches("file:");
            self.diary.guard(self.name, path, Some(job));
        }
    }

    async fn claim(&mut self) {
        let path = self.pick(&["src", "src/cart.rs", "README"]);
        let claim = json!({"operation": "acquire", "resource": path, "guarded": true});
        if self.terminal.tool("relay_claim", claim).await.is_ok() {
            self.diary.guard(self.name, path, None);
        }
    }

    async fn ask_user(&mut self) {
        let question = format!("Is {} right?", self.diary.now());
        if self.terminal.tool("relay_ask", json!({"question": question})).await.is_ok() {
            let asker = (self.dialect, self.conversation.clone());
            self.diary.questions.borrow_mut().insert(question, asker);
        }
    }

    async fn edit(&mut self, file: &str) {
        let began = self.diary.now();
        let leave = self.terminal.before_edit(file).await;
        if leave == Leave::Given
            && let Some(rival) = self.diary.rival(self.name, file, began)
        {
            self.diary
                .breaks(ONE_WRITER, format!("{} wrote {file}, which {rival} guards", self.name));
        }
        if leave != Leave::Refused {
            self.terminal.after_edit(file).await;
        }
    }

    async fn end_job(&mut self) {
        let Some(job) = self.in_hand.take() else { return };
        self.diary.let_go(self.name);
        let step = match self.node.random(7) {
            0 | 1 => json!({"operation": "fail", "note": "It does not build"}),
            2 => json!({"operation": "release"}),
            3 => json!({"operation": "block", "question": "Monthly or yearly?"}),
            4 => json!({"operation": "snooze", "seconds": 600}),
            _ => {
                self.diary.submitted.borrow_mut().insert(job);
                json!({"operation": "submit", "evidence": "The tests pass"})
            }
        };
        // If this fails, the model does not try again.
        let _ = self.terminal.tool("relay_job", step).await;
    }
}
