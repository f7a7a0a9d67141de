//! Reading the audit trail.

use relay_protocol::{AuditPage, AuditRow, ReadAudit, make};

use crate::{
    Result,
    features::sessions::Viewpoint,
    frame::{Actor, Input, Rule, Tx},
    port::Access,
    view::Record,
};

impl Rule for ReadAudit {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.range("limit", self.limit, 1..=1_000)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<AuditPage> {
        let page = tx
            .scan(AuditRow::under((), self.limit.unwrap_or(100) as usize).after(self.after))
            .await?;
        let next_cursor = page.next_number();
        let viewpoint = Viewpoint::of(tx, actor).await?;
        let mut rows = Vec::new();
        for row in page.records {
            if viewpoint.sees_all(tx, row.by_session.iter().chain(&row.sessions).collect()).await? {
                rows.push(row);
            }
        }
        Ok(make!(AuditPage { rows, next_cursor }))
    }
}
