//! Programs, ports and users on this machine.

use std::{
    env, fs,
    hash::{BuildHasher, RandomState},
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
};

/// Where systems keep a server's programs off the `PATH`, in a folder for each version.
const VERSIONED: [&str; 2] = ["/usr/lib/postgresql", "/opt/homebrew/opt"];

/// `nobody`, since PostgreSQL refuses to run as root.
#[cfg(unix)]
const NOBODY: u32 = 65_534;

pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

pub(crate) fn find_program(name: &str) -> Option<PathBuf> {
    let versions = VERSIONED.iter().flat_map(fs::read_dir).flatten().flatten();
    let mut versions: Vec<_> = versions.map(|version| version.path().join("bin")).collect();
    versions.sort();
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(versions.into_iter().rev());
    let mut found = folders.chain(["/usr/sbin".into()]).map(|folder| folder.join(name));
    found.find(|program| program.is_file())?.canonicalize().ok()
}

/// Lies below the ports that outgoing connections get, so it stays free while a server restarts.
pub(crate) fn free_port() -> u16 {
    loop {
        let port = 12_000 + u16::try_from(random() % 20_000).unwrap_or_default();
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

/// Gives a file of ours to the server's user, and says whether that is someone else.
pub(crate) fn hand_over(path: &Path) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&path.metadata().expect("our own file")) == 0 {
        std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).expect("root may chown");
        return true;
    }
    false
}

/// In a process group of its own, so that Ctrl-C does not stop it from cleaning up.
pub(crate) fn command(program: &Path, as_nobody: bool) -> Command {
    let mut command = Command::new(program);
    #[cfg(unix)]
    {
        use std::os::unix::process::CommandExt;
        command.process_group(0);
        if as_nobody {
            command.uid(NOBODY).gid(NOBODY);
        }
    }
    command
}
