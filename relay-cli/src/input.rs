//! Files and text as a person's editor or shell gives them.

use std::{
    fs,
    io::{self, Read},
    path::Path,
};

/// Reads a text file that a person may have saved. The cap stops a mistaken path from being read whole.
pub(crate) fn read_text(path: &Path, max_mib: u64) -> io::Result<String> {
    let text =
        String::from_utf8(read_bytes(path, max_mib)?).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

pub(crate) fn read_bytes(path: &Path, max_mib: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let max_bytes = max_mib << 20;
    fs::File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        return Err(io::Error::other(format!("it is over {max_mib} MiB")));
    }
    Ok(bytes)
}

/// Windows starts UTF-8 with a byte-order mark, in files and in pipes.
pub(crate) fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
