//! Teams. With nothing configured none of this reads or writes anything.

pub(super) mod approvals;
pub(super) mod audit;
mod catalog;
pub(super) mod groups;
pub(super) mod guards;
mod lists;
pub(super) mod scopes;
pub(super) mod spawns;
pub(super) mod steering;
pub(super) mod trees;

use relay_protocol::{AuditRow, SessionId};

use super::Tx;
use crate::{Result, records::ApprovalRecord};

/// What a refusal leaves behind, once everything else that its command staged is taken back.
pub(super) enum Aftermath {
    Audit(AuditRow),
    Approval(ApprovalRecord),
    TreePause(SessionId),
}

impl Aftermath {
    pub(super) async fn keep(self, tx: &mut Tx<'_>) -> Result<()> {
        match self {
            Self::Audit(row) => audit::append(tx, row).await,
            Self::Approval(record) => {
                approvals::raise(tx, record);
                Ok(())
            }
            Self::TreePause(root) => guards::pause_tree(tx, &root).await,
        }
    }
}
