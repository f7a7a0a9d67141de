//! From a model's call to its command, and from the reply to what the model reads.

use relay_protocol::{Check, Error, Heartbeat, Inbox, Request, Response};
use serde_json::{Value, json};

use super::{
    arguments::Given,
    conversation, hook, pages,
    pages::present_inbox,
    spec::{Mode, Spec},
};
use crate::{Client, Result, client::reply, run::Call};

pub(super) async fn run(
    client: &Client,
    spec: &'static Spec,
    mode: Mode,
    arguments: Value,
) -> Result<Value> {
    let mut given = Given::normalise(spec, mode, arguments)?;
    let keyed = given.take::<String>("session_key")?.map(|key| client.with_key(key));
    let client = keyed.as_ref().unwrap_or(client);
    if spec.name == hook::TOOL.name {
        return hook::read(&mut given)?.run(client).await;
    }
    let operation = given.operation(spec)?;
    let request = given.command(operation)?;
    let timeout = given.take("timeout_seconds")?;
    let offset = match operation.paged {
        Some(_) => given.take("offset")?.unwrap_or(0),
        None => 0,
    };
    given.finish()?;

    // Discovery starts at the offset by itself.
    let skipped =
        if let Request::Discover(discover) = &request { discover.offset as usize } else { 0 };
    let (response, inbox) = match request {
        Request::Open(open) => return conversation::open(client, open).await,
        Request::Poll(poll) => {
            let timeout = conversation::wait_time(client, timeout)?;
            let waited = client.wait_for(poll, timeout).await.map_err(Error::for_the_wire)?;
            // Mail is read only once the wait is over, so a cancelled wait has consumed nothing.
            let (_, inbox) = with_inbox(client, Heartbeat::new().into()).await?;
            (Response::Poll(waited), inbox)
        }
        Request::TakeJob(take) if timeout.is_some() => {
            let timeout = conversation::wait_time(client, timeout)?;
            let taken = client.wait_for_job(take, timeout).await.map_err(Error::for_the_wire)?;
            let (_, inbox) = with_inbox(client, Heartbeat::new().into()).await?;
            (Response::TakeJob(taken), inbox)
        }
        Request::Close(_) => return Ok(json!(client.call(request).await?)),
        Request::Check(_) => return check(client, request).await,
        _ => with_inbox(client, request).await?,
    };
    let mut result = json!(response);
    (operation.show)(&response, &mut result);
    if let Some(list) = operation.paged {
        pages::cut(&mut result, list, (skipped, offset), client.limits().inbox_bytes);
    }
    Ok(json!({"result": result, "inbox": present_inbox(inbox)}))
}

async fn check(client: &Client, request: Request) -> Result<Value> {
    let checked = reply::<Check>(client.call(request).await?)?;
    let mut result = json!(checked);
    result.as_object_mut().and_then(|keys| keys.remove("inbox"));
    Ok(json!({"result": result, "inbox": present_inbox(Some(checked.inbox))}))
}

async fn with_inbox(client: &Client, request: Request) -> Result<(Response, Option<Inbox>)> {
    let outcome = client.run_safely(request, Call::with_inbox).await?;
    Ok((outcome.response, outcome.inbox))
}
