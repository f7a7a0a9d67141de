//! Network file systems, whose machines cannot share the memory that a write-ahead log needs.

use std::path::Path;

use relay_core::port::StoreError;

pub(crate) fn must_be_local(database: &Path) -> Result<(), StoreError> {
    // Its folder, so that a store which is refused is not first created.
    let whole = database.canonicalize().or_else(|_| std::path::absolute(database));
    let folder = whole.ok().and_then(|whole| whole.parent()?.canonicalize().ok());
    let Some(kind) = folder.and_then(|folder| kind_of(&folder)) else { return Ok(()) };
    Err(StoreError::Incompatible(format!(
        "{} is on a network file system ({kind}), where use from two machines would corrupt it; \
         move it to a local disk, or share it through `relay serve` or PostgreSQL",
        database.display()
    )))
}

#[cfg(target_os = "linux")]
fn kind_of(path: &Path) -> Option<&'static str> {
    // The field's type differs between processors, and no value is wider than this.
    named(u32::try_from(i128::from(rustix::fs::statfs(path).ok()?.f_type) & 0xFFFF_FFFF).ok()?)
}

/// The numbers are those of `statfs(2)`.
#[cfg(target_os = "linux")]
fn named(magic: u32) -> Option<&'static str> {
    Some(match magic {
        0x6969 => "NFS",
        0x517B | 0xFF53_4D42 | 0xFE53_4D42 => "SMB",
        0x0102_1997 => "9P",
        0x00C3_6400 => "Ceph",
        0x5346_414F | 0x6B41_4653 => "AFS",
        0x0BD0_0BD0 => "Lustre",
        0x0116_1970 => "GFS2",
        0x7461_636F => "OCFS2",
        0x4750_4653 => "GPFS",
        _ => return None,
    })
}

#[cfg(target_os = "macos")]
fn kind_of(path: &Path) -> Option<&'static str> {
    const MNT_LOCAL: u32 = 0x1000;
    (rustix::fs::statfs(path).ok()?.f_flags & MNT_LOCAL == 0).then_some("a remote volume")
}

/// On Windows a canonical path names a share even if it was reached by a drive letter.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn kind_of(path: &Path) -> Option<&'static str> {
    use std::path::{Component, Prefix};
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..)).then_some("a share")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn shared_file_systems_are_told_from_local_ones() {
        let nfs = u32::try_from(rustix::fs::NFS_SUPER_MAGIC).unwrap();
        assert_eq!(
            [named(nfs), named(0xFE53_4D42), named(0xEF53)],
            [Some("NFS"), Some("SMB"), None]
        );
        assert_eq!(must_be_local(Path::new("/proc/version")), Ok(()));
    }
}
