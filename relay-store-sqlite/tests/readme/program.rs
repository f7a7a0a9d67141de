use relay_core::{AddJob, Open, TakeJob, blocking::Relay};
use relay_store_sqlite::SqliteStore;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let team = Relay::new(SqliteStore::open("relay.db")?).workspace("shop")?;
    team.call(AddJob::new("Add tenant_id"))?; // or any other process, in any language
    let me = team.open(Open::new("my-harness", "w1"))?;
    for job in me.worker(TakeJob::new().until_done(true)) {
        let job = job?;
        println!("did {}", job.title);
        job.submit("The tests pass")?;
    }
    Ok(())
}
