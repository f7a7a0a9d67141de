//! A side of a task that goes, and comes back.

use super::{listing, machine, telling};
use crate::{
    Result,
    features::sessions::{Change, liveness, records::SessionRecord},
    frame::Tx,
};

/// Tells the other side of each of a session's active tasks, once, that it has gone.
pub(crate) async fn side_gone(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    change: Change,
) -> Result<()> {
    for mut task in listing::active(tx, &session.id).await? {
        let Some(role) = task.role_of(&session.id).filter(|&role| !task.side(role).lost) else {
            continue;
        };
        task.side_mut(role).lost = true;
        let cause = format!("its {role}, {}, {}", session.handle, change.fate());
        telling::tell_of_other(tx, &task, machine::other(role), &cause).await?;
        tx.put(task);
    }
    Ok(())
}

/// A session is back, so that its going is news again.
pub(crate) async fn side_back(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    change: Change,
) -> Result<()> {
    for mut task in listing::active(tx, &session.id).await? {
        liveness::watch(tx, session).await?;
        if let Some(role) = task.role_of(&session.id).filter(|&role| task.side(role).lost) {
            task.side_mut(role).lost = false;
            let how = match change {
                Change::Replaced => "had gone, and is now another conversation",
                _ => "is back",
            };
            let cause = format!("its {role}, {}, {how}", session.handle);
            telling::correct(tx, &task, machine::other(role), &cause).await?;
            tx.put(task);
        }
    }
    Ok(())
}
