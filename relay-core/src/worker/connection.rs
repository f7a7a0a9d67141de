//! What a worker needs of its client.

use std::time::Duration;

use async_trait::async_trait;
use relay_protocol::{
    Effects, JobResults, LeaseEffects, PollJobs, Request, Response, TakeJob, Taken,
};

use crate::{
    Client, Result,
    host::{Clock, Random},
};

/// A session's way to its relay: a [`Client`], or a client of a server.
#[async_trait]
pub trait Connection: Send + Sync + 'static {
    /// See [`Client::call`].
    async fn request(&self, request: Request) -> Result<Response>;

    /// See [`Client::wait_for_job`].
    async fn wait_for_job(&self, take: TakeJob, timeout: Duration) -> Result<Taken>;

    /// See [`Client::wait_for_jobs`].
    async fn wait_for_jobs(&self, poll: PollJobs, timeout: Duration) -> Result<JobResults>;

    /// See [`Client::wait_for_effects`].
    async fn wait_for_effects(&self, lease: LeaseEffects, timeout: Duration) -> Result<Effects>;

    /// What the worker sleeps by.
    fn clock(&self) -> &dyn Clock;

    /// What it draws its ids from.
    fn random(&self) -> &dyn Random;
}

#[async_trait]
impl Connection for Client {
    async fn request(&self, request: Request) -> Result<Response> {
        self.call(request).await
    }

    async fn wait_for_job(&self, take: TakeJob, timeout: Duration) -> Result<Taken> {
        Self::wait_for_job(self, take, timeout).await
    }

    async fn wait_for_jobs(&self, poll: PollJobs, timeout: Duration) -> Result<JobResults> {
        Self::wait_for_jobs(self, poll, timeout).await
    }

    async fn wait_for_effects(&self, lease: LeaseEffects, timeout: Duration) -> Result<Effects> {
        Self::wait_for_effects(self, lease, timeout).await
    }

    fn clock(&self) -> &dyn Clock {
        self.relay().clock()
    }

    fn random(&self) -> &dyn Random {
        &*self.relay().engine.host.random
    }
}
