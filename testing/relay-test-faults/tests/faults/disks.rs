//! Disks that are full or read-only.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use crate::site::Site;

#[test]
fn a_full_disk_is_unavailable_and_loses_nothing_and_work_resumes_when_there_is_room() {
    let site = Site::sqlite();
    let mut worker = site.worker("w0");
    worker.send_all(1).unwrap();
    // Odd amounts, so that writes fail at different points of a commit.
    for spare in [0, 5_000, 33_333, 250_001] {
        let used = fs::metadata(format!("{}-wal", site.location)).unwrap().len();
        worker.ask(&format!("room {}", used + spare)).unwrap();
        for _ in 0..2 {
            let error = worker.send_all(1000).unwrap_err();
            assert!(
                error.starts_with("error unavailable:") && error.contains("disk is full"),
                "{error}"
            );
        }
        site.assert_holds_exactly([&worker]);
        worker.ask("room unlimited").unwrap();
        worker.send_all(3).unwrap();
    }
    site.assert_holds_exactly([&worker]);
}

#[test]
fn a_disk_that_fills_as_the_store_is_created_leaves_one_that_can_be_finished() {
    for room in [0, 1, 600, 5_000, 40_000, 100_000] {
        let site = Site::sqlite();
        let mut first = site.worker("w1");
        first.ask(&format!("room {room}")).unwrap();
        let error = first.send_all(1000).unwrap_err();
        assert!(error.starts_with("error unavailable:"), "{room}: {error}");
        let mut second = first.successor(&site.location);
        drop(first);
        assert_eq!(second.send_all(1), Ok("done".into()), "{room}");
        site.assert_holds_exactly([&second]);
    }
}

#[test]
fn a_read_only_folder_or_file_is_named_and_left_as_it_was() {
    let set_mode = |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode));
    for (folder_mode, file_mode) in [(0o555, None), (0o555, Some(0o666)), (0o777, Some(0o444))] {
        let site = Site::sqlite();
        let file = Path::new(&site.location);
        let folder = Path::new(&site.location).parent().unwrap();
        if let Some(mode) = file_mode {
            site.session("earlier");
            set_mode(file, mode).unwrap();
        }
        let contents = || (fs::read(file).ok(), fs::read_dir(folder).unwrap().count());
        let before = contents();
        set_mode(folder, folder_mode).unwrap();
        let mut worker = site.worker("w1");
        let error = worker.ask("unprivileged").and(worker.ask("open")).unwrap_err();
        set_mode(folder, 0o700).unwrap();
        assert!(error.contains("read-only") && error.contains("relay.db"), "{error}");
        assert!(before == contents(), "{folder_mode:o}, {file_mode:?}: {error}");
    }
}
