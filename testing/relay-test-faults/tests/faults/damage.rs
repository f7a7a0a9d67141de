//! A store that changes under a running program.

use relay_core::{
    Check,
    port::{Access, Schema, block_on},
};

use crate::site::Site;

on_both_stores!(
    an_upgrade_stops_a_running_program_before_it_writes,
    a_damaged_message_is_named_and_its_neighbours_arrive,
);

fn an_upgrade_stops_a_running_program_before_it_writes(site: &Site) {
    let mut running = site.worker("w0");
    running.send_all(1).unwrap();
    let store = site.store();
    block_on(store.prepare(&Schema::new(1000, &[]))).unwrap();
    site.edit(r#"UPDATE workspaces SET revision = 7, body = '{"format":1000}'"#);

    for mut worker in [running, site.worker("w1")] {
        worker.order("send 1 1");
        let error = worker.answer().unwrap_err();
        assert!(
            error.starts_with("error incompatible_store:") && error.contains("upgrade"),
            "{error}"
        );
    }
    let shop = "shop".parse().unwrap();
    assert_eq!(block_on(store.begin(&shop, Access::Read)).unwrap().revision().0, 7);
}

fn a_damaged_message_is_named_and_its_neighbours_arrive(site: &Site) {
    let mut worker = site.worker("w0");
    worker.send_all(3).unwrap();
    site.edit("UPDATE messages SET body = substr(body, 1, 20) WHERE seq = 2");
    let inbox = site.session("sink").call(Check::new()).unwrap().inbox;
    assert_eq!(Vec::from_iter(inbox.messages.iter().map(|it| &it.text)), ["w0 0", "w0 2"]);
    assert_eq!(inbox.damaged, [worker.confirmed["w0 1"].clone()]);
}
