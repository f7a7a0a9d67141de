//! Claims: holds on resources that expire.

use crate::{
    Handle, JobId, RequestId, SessionId, SessionRef, Timestamp,
    declare::{choices, commands, is_default, replies},
};

choices! {
    /// Whether others may claim the same resource.
    #[derive(Default)]
    pub enum ClaimMode {
        /// No other session may claim anything that overlaps.
        #[default]
        Exclusive = "exclusive",
        /// Other sessions may hold shared claims that overlap.
        Shared = "shared",
    }

    /// Why a claim ended.
    pub enum ClaimEnd {
        /// Its holder released it.
        Released = "released",
        /// Its time ran out.
        Expired = "expired",
        /// Its holder was closed.
        Closed = "closed",
        /// A person or the host freed it.
        Freed = "freed",
        /// Its holder had gone, and another session took it over.
        TakenOver = "taken_over",
    }
}

commands! {
    /// Claims a resource, or renews the caller's claim on it.
    ///
    /// ```
    /// # use relay_core::*;
    /// # let team = blocking::Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
    /// # let me = team.open(Open::new("my-harness", "c1"))?;
    /// # let peer = team.open(Open::new("my-harness", "c2"))?;
    /// me.call(AcquireClaim::new("src/auth/**").reason("Splitting the module"))?;
    /// let refusal = peer.call(AcquireClaim::new("src/auth/login.rs")).unwrap_err();
    /// assert_eq!(refusal.code(), ErrorCode::Conflict);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct AcquireClaim {
        fn new(
            /// A URI such as `file:src/auth`, which covers all that is under it. With no scheme,
            /// `file:` is meant. `file://shop/src/auth` is that path in one repository only.
            resource: String,
        );
        /// More resources, on the same terms. All are granted, or none.
        also: Vec<String>,
        /// Whether others may claim it too.
        mode: ClaimMode,
        /// Asks harnesses that can to enforce it. Otherwise it is advice. A renewal keeps a guard.
        guarded: bool,
        /// How long it lasts. By default, for as long as its holder is there, up to a day.
        lease_seconds: Option<u32>,
        /// Why, for whoever it gets in the way of.
        reason: Option<String>,
        /// Ends the claims in its way if their holders have all gone, and tells them.
        take_over: bool,
        /// Makes it safe to retry.
        request_id: Option<RequestId>,
    }

    /// Releases a claim. Releasing one that is not held is harmless.
    pub struct ReleaseClaim {
        fn new(
            /// The resource, in any spelling.
            resource: String,
        );
        /// Another holder, which only a person or the host may name.
        holder: Option<SessionRef>,
        /// Only the grant with this fence, and no later one.
        fence: Option<u64>,
    }

    /// Lists the live claims.
    pub struct ListClaims {
        fn new();
        /// Only those that overlap this resource.
        resource: Option<String>,
    }
}

replies! {
    /// A hold on a resource.
    pub struct Claim {
        /// The resource in its normal spelling.
        pub resource: String,
        /// The holder.
        pub session_id: SessionId,
        /// The holder's short name.
        pub handle: Handle,
        /// Whether others may claim it too.
        pub mode: ClaimMode,
        /// Whether harnesses that can should enforce it. Not while its holder has left or died.
        pub guarded: bool,
        /// Why it is held.
        pub reason: Option<String>,
        /// The soonest that it can run out.
        pub expires_at: Timestamp,
        /// A number that rises with each grant in the workspace, and that a renewal keeps. Pass it
        /// to whatever the claim protects, which can then refuse a holder that has been overtaken.
        #[serde(default)]
        pub fence: u64,
        /// The job that it was taken with, and ends with.
        #[serde(default, skip_serializing_if = "is_default")]
        pub job_id: Option<JobId>,
    }

    /// A claim that the caller now holds.
    pub struct Acquired {
        /// The claim.
        pub claim: Claim,
        /// The claims on the resources in `also`.
        #[serde(default, skip_serializing_if = "is_default")]
        pub also: Vec<Claim>,
        /// Whether the caller held it already.
        pub renewed: bool,
        /// True, unless this is a retry and the claim has ended since.
        #[serde(default)]
        pub held: bool,
        /// Whether a secret was removed from the text.
        #[serde(default, skip_serializing_if = "is_default")]
        pub redacted: bool,
    }

    /// The result of a release.
    pub struct Released {
        /// Whether there was such a claim.
        pub released: bool,
    }

    /// Live claims.
    pub struct Claims with damaged {
        /// By holder, then by resource.
        pub claims: Vec<Claim>,
    }
}
