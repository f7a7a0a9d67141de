//! A worker between jobs. If its agent speaks ACP, it can be woken for mail.

use std::time::Duration;

use relay_core::{
    Check, EffectKind, EffectOutcome, HoldWaker, Identify, Inbox, LeaseId, MemberId, Message,
    ReadMessage, ReadSession, ReceiptState, ReleaseWaker, Standing, worker::Assignment,
};
use tokio::time::sleep;

use crate::{
    Happening, Protocol, Result,
    agents::{Ending, acp::Conversation},
    log::Log,
    mail,
    station::Station,
};

/// How long a worker is idle before it holds a waker, so that one in a busy queue makes no call for it.
const SETTLING: Duration = Duration::from_secs(1);
/// A third of the waker's lease.
const RENEWAL: Duration = Duration::from_secs(20);
const SETTING: &str = "You are a worker between jobs, and must not take one. This folder has the work \
                       that has landed, and whatever you change in it is dropped. Answer what needs \
                       an answer with relay's tools, and then end your turn.";

pub(crate) struct Idle<'a> {
    station: &'a Station,
    /// One for all of a run's mail.
    conversation: Conversation,
    waker: Option<LeaseId>,
    /// Whether it has had a wake, and no turn for that yet.
    is_woken: bool,
    /// The latest message that has had its turn, or needs none.
    latest: u64,
}

impl<'a> Idle<'a> {
    pub(crate) fn new(station: &'a Station) -> Self {
        let conversation = Conversation::default();
        Self { station, conversation, waker: None, is_woken: false, latest: 0 }
    }

    /// The next job, as [`Worker::next`](relay_core::worker::Worker::next) gives it.
    pub(crate) async fn until_a_job(&mut self) -> Result<Option<Assignment>> {
        let station = self.station;
        let voice = &station.voice;
        while station.wait_out_rest().await? {
            voice.say(Happening::Idle("waiting for a job".to_owned()));
            let taken = tokio::select! {
                biased;
                taken = voice.worker.next() => Some(taken),
                () = self.until_woken(), if station.agent.protocol == Protocol::Acp => None,
            };
            if let Some(lease) = self.waker.take() {
                let _it_lapses_anyway = voice.worker.call(ReleaseWaker::new(lease)).await;
            }
            if let Some(taken) = taken {
                return Ok(taken?);
            }
            if let Err(error) = self.read_mail().await {
                voice.say(Happening::Remarks(format!("could not read its mail: {error}")));
            }
        }
        Ok(None)
    }

    async fn until_woken(&mut self) {
        sleep(SETTLING).await;
        while !self.is_woken {
            // The wait for a job meets the same error, and says what it means.
            if self.hold_waker().await.is_err() {
                sleep(RENEWAL).await;
            }
        }
    }

    async fn hold_waker(&mut self) -> relay_core::Result<()> {
        let Station { voice, conversation, .. } = self.station;
        let mut hold = HoldWaker::new();
        hold.renew = self.waker.clone();
        hold.process = conversation.process.clone();
        self.waker = Some(voice.worker.call(hold).await?.lease);
        if let Some(wake) = voice.worker.wait_for_effect(EffectKind::Wake, RENEWAL).await? {
            self.is_woken = true;
            voice.worker.call(wake.report(EffectOutcome::Done)).await?;
        }
        Ok(())
    }

    async fn read_mail(&mut self) -> Result<()> {
        let Station { shop, agent, repository, scratch, voice, .. } = self.station;
        self.is_woken = false;
        let mut inbox = self.mail_worth_a_turn().await?;
        if inbox.messages.is_empty() {
            return Ok(());
        }
        let has_more = std::mem::take(&mut inbox.has_more);
        self.station.refuse_old_stops().await?;
        voice.say(Happening::Idle("reading its mail".to_owned()));
        scratch.show(&repository.tip().await?.commit).await?;
        let log = Log::open(&self.station.own_log())?;
        let desk = self.station.desk(voice, &log, &scratch.place);
        let (ending, spent) = mail::turn(&desk, &mut self.conversation, &inbox, SETTING).await?;
        voice.say(Happening::Spent(spent));
        match ending {
            Ending::Limit(_, asked) => {
                shop.rest(&agent.name, asked);
                self.is_woken = true;
            }
            Ending::Died(why) | Ending::Failed(why) => {
                voice.say(Happening::Remarks(format!("could not read its mail: {why}")));
            }
            _ if !self.conversation.was_prompted => {}
            _ => {
                self.latest = inbox.next_cursor.unwrap_or(self.latest);
                self.is_woken = has_more;
            }
        }
        Ok(())
    }

    /// The next page that has any. What is not worth one stays unread, and may fill many pages.
    async fn mail_worth_a_turn(&mut self) -> Result<Inbox> {
        let worker = &self.station.voice.worker;
        let own = worker.call(Identify::new()).await?.member.map(|member| member.id);
        loop {
            let mut inbox = worker.call(Check::new().after(self.latest).peek(true)).await?.inbox;
            for message in std::mem::take(&mut inbox.messages) {
                if self.may_start_a_turn(&message, own.as_ref()).await?
                    && self.is_unread(&message).await?
                {
                    inbox.messages.push(message);
                }
            }
            if !inbox.messages.is_empty() {
                return Ok(inbox);
            }
            self.latest = inbox.next_cursor.unwrap_or(self.latest);
            if !inbox.has_more {
                return Ok(inbox);
            }
        }
    }

    async fn is_unread(&self, message: &Message) -> Result<bool> {
        let read = self.station.voice.worker.call(ReadMessage::new(&message.id).peek(true)).await?;
        let is_waiting = read.receipts.iter().any(|it| it.state < ReceiptState::Retrieved);
        Ok(is_waiting && message.standing == Standing::Current)
    }

    /// The relay's notices are of jobs that the runner has dealt with. And a turn runs as this user,
    /// as a job does, so it is not for another member to start.
    async fn may_start_a_turn(&self, message: &Message, own: Option<&MemberId>) -> Result<bool> {
        let Station { shop, voice, .. } = self.station;
        let Some(sender) = &message.from_session_id else { return Ok(false) };
        if shop.settings.any_member {
            return Ok(true);
        }
        match voice.worker.call(ReadSession::new(sender)).await {
            Err(error) if error.is_retryable() => Err(error.into()),
            sender => Ok(sender.is_ok_and(|sender| Some(&sender.member_id) == own)),
        }
    }
}
