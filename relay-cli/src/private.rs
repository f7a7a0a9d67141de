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
