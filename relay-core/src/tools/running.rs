//! From a model's call to its command, and from the reply to what the model reads.

use relay_protocol::{Check, Error, Heartbeat, Inbox, Request, Response};
use serde_json::{Value, json};

use super::{
    arguments::Given,
    conversation, hook, pages,
    pages::present_inbox,
    spec::{Mode, Operation, Spec},
};
use crate::{Client, Result, client::reply, features::inbox::Reading};

pub(super) async fn run(
    client: &Client,
    spec: &'static Spec,
    mode: Mode,
    arguments: Value,
) -> Result<Value> {
    if spec.name == hook::TOOL.name {
        return hook::read(&mut Given::normalise(spec, mode, arguments)?)?.run(client).await;
    }
    let call = ToolCall::read(client, spec, mode, arguments)?;
    match call.request {
        Request::Open(open) => Box::pin(conversation::open(&call.client, open)).await,
        Request::Close(_) => Ok(json!(call.client.call(call.request).await?)),
        _ => {
            let (response, inbox) = Box::pin(call.perform(Reading::Attached)).await?;
            Ok(json!({"result": call.present(&response), "inbox": present_inbox(inbox)}))
        }
    }
}

/// A call whose arguments have been read.
pub(super) struct ToolCall {
    pub client: Client,
    pub request: Request,
    operation: &'static Operation,
    timeout: Option<f64>,
    offset: usize,
}

impl ToolCall {
    pub(super) fn read(
        client: &Client,
        spec: &'static Spec,
        mode: Mode,
        arguments: Value,
    ) -> Result<Self> {
        let mut given = Given::normalise(spec, mode, arguments)?;
        let keyed = given.take::<String>("session_key")?.map(|key| client.with_key(key));
        let operation = given.operation(spec)?;
        let request = given.command(operation)?;
        let timeout = given.take("timeout_seconds")?;
        let offset = match operation.paged {
            Some(_) => given.take("offset")?.unwrap_or(0),
            None => 0,
        };
        given.finish()?;
        Ok(Self {
            client: keyed.unwrap_or_else(|| client.clone()),
            request,
            operation,
            timeout,
            offset,
        })
    }

    /// Makes the call, and reads the caller's mail.
    pub(super) async fn perform(&self, reading: Reading) -> Result<(Response, Option<Inbox>)> {
        let client = &self.client;
        let waits = match &self.request {
            Request::TakeJob(_) => self.timeout.is_some(),
            request => matches!(request, Request::Poll(_)),
        };
        let response = match self.request.clone() {
            request if waits => {
                let timeout = conversation::wait_time(client, self.timeout)?;
                Box::pin(client.wait_for_reply(request, timeout)).await
            }
            Request::SearchMessages(search) => {
                Box::pin(client.search(search)).await.map(Response::SearchMessages)
            }
            request @ Request::Check(_) => {
                let mut checked = reply::<Check>(client.call(request).await?)?;
                let inbox = std::mem::take(&mut checked.inbox);
                return Ok((Response::Check(checked), Some(inbox)));
            }
            request => return with_inbox(client, request, reading).await,
        };
        let response = response.map_err(Error::for_the_wire)?;
        // Mail is read only once a wait is over, so one that is cancelled has consumed nothing.
        let has_job = matches!(&response, Response::TakeJob(taken) if taken.job.is_some());
        match with_inbox(client, Heartbeat::new().into(), reading).await {
            Ok((_, inbox)) => Ok((response, inbox)),
            // The take is stored, and the mail will keep.
            Err(error) if has_job && error.is_retryable() => Ok((response, None)),
            Err(error) => Err(error),
        }
    }

    /// A reply as a model is shown it.
    pub(super) fn present(&self, response: &Response) -> Value {
        let mut result = json!(response);
        if let (Response::Check(_), Some(keys)) = (response, result.as_object_mut()) {
            keys.remove("inbox");
        }
        (self.operation.show)(response, &mut result);
        if let Some(list) = self.operation.paged {
            // Discovery starts at the offset by itself.
            let skipped = if let Request::Discover(discover) = &self.request {
                discover.offset as usize
            } else {
                0
            };
            pages::cut(&mut result, list, (skipped, self.offset), self.client.limits().inbox_bytes);
        }
        result
    }
}

pub(super) async fn with_inbox(
    client: &Client,
    request: Request,
    reading: Reading,
) -> Result<(Response, Option<Inbox>)> {
    let outcome = client.run_safely(request, |call| call.with_inbox(reading)).await?;
    Ok((outcome.response, outcome.inbox))
}
