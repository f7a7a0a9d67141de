//! Files that only the user may read.

use std::{io, path::Path};

use atomic_write_file::AtomicWriteFile;

/// A draft that replaces the file when it is committed, whatever that file's mode was.
pub(crate) fn draft(path: &Path) -> io::Result<AtomicWriteFile> {
    let options = &mut AtomicWriteFile::options();
    #[cfg(unix)]
    {
        std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
        atomic_write_file::unix::OpenOptionsExt::preserve_mode(options, false);
    }
    options.open(path)
}

#[cfg(all(test, unix))]
mod tests {
    use std::{fs, os::unix::fs::PermissionsExt};

    #[test]
    fn a_file_that_others_could_read_is_replaced_by_one_that_they_cannot() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("token");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
        super::draft(&path).unwrap().commit().unwrap();
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
