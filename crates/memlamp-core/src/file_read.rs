//! Reads a file that someone else chose. It may be huge, a pipe that never opens, or a link to a device that never ends.

use std::fs::{self, File};
use std::io::{self, Read, Take};
use std::path::Path;

/// Opens a regular file, to read no more than `limit` bytes of it.
pub fn open(path: &Path, limit: usize) -> io::Result<Take<File>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // The kernel's own files claim to be regular and empty, and reading some of them waits for ever.
    Ok(File::open(path)?.take(if metadata.len() == 0 { 0 } else { limit as u64 }))
}

/// The first `limit` bytes of a regular file.
pub fn head(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut file = open(path, limit)?;
    // Most files then take one read.
    let mut bytes = Vec::with_capacity(limit.min(8 << 10));
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// All of a regular file, unless it has more than `limit` bytes.
pub fn whole(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let bytes = head(path, limit.saturating_add(1))?;
    if bytes.len() > limit {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over the limit of {} MB", limit >> 20)));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_cut_or_refused_past_the_limit() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "12345").unwrap();
        assert_eq!(head(file.path(), 4).unwrap(), b"1234");
        assert_eq!(whole(file.path(), 5).unwrap(), b"12345");
        assert_eq!(whole(file.path(), 4).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
    }

    #[cfg(unix)]
    #[test]
    fn a_device_is_refused() {
        assert_eq!(head(Path::new("/dev/zero"), 4).unwrap_err().to_string(), "it is not a regular file");
    }
}
