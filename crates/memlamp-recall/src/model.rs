//! The embedding model's files: where they are, whether they are whole, and their download.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use memlamp_core::AtPath;
use sha2::{Digest, Sha256};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not download {url}: {reason}")]
    Download { url: String, reason: String },
    #[error("{} is damaged: its checksum is wrong", .0.display())]
    Damaged(PathBuf),
    #[error(transparent)]
    File(#[from] memlamp_core::Error),
}

pub const NAME: &str = "all-MiniLM-L6-v2";
const PUBLISHER: &str = "Xenova";
/// The checksums below are of the files at this commit.
const COMMIT: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
const HUB: &str = "https://huggingface.co";

pub(crate) struct Part {
    /// Its path in the model's repository.
    remote: &'static str,
    size: u64,
    sha256: &'static str,
}

pub(crate) const WEIGHTS: Part = Part {
    remote: "onnx/model_quantized.onnx",
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
pub(crate) const TOKENIZER: Part = Part {
    remote: "tokenizer.json",
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};
const PARTS: [Part; 2] = [TOKENIZER, WEIGHTS];

/// Whether every file is there at its full size. [`verify`] also reads them.
pub fn is_installed(models: &Path) -> bool {
    PARTS.iter().all(|part| fs::metadata(part.path(models)).is_ok_and(|metadata| metadata.len() == part.size))
}

/// Compares every file with its checksum.
pub fn verify(models: &Path) -> Result<(), Error> {
    PARTS.iter().try_for_each(|part| part.verify(models))
}

/// Downloads the files that are missing or damaged, telling `progress` the bytes done and the bytes in all.
///
/// `open` gives the body at an address, which is at the mirror in `HF_ENDPOINT` if there is one.
pub fn download<R: Read>(
    models: &Path,
    open: impl Fn(&str) -> Result<R, String>,
    mut progress: impl FnMut(u64, u64),
) -> Result<(), Error> {
    let mirror = std::env::var("HF_ENDPOINT").ok().filter(|mirror| !mirror.is_empty());
    let hub = mirror.as_deref().unwrap_or(HUB).trim_end_matches('/');
    let total = PARTS.iter().map(|part| part.size).sum();
    let mut done = 0;
    for part in &PARTS {
        if part.verify(models).is_err() {
            part.download(&open, hub, models, |bytes| progress(done + bytes, total))?;
        }
        done += part.size;
        progress(done, total);
    }
    Ok(())
}

impl Part {
    pub(crate) fn path(&self, models: &Path) -> PathBuf {
        models.join(NAME).join(self.remote.rsplit('/').next().unwrap_or(self.remote))
    }

    fn verify(&self, models: &Path) -> Result<(), Error> {
        let path = self.path(models);
        let is_whole = File::open(&path).and_then(|file| self.copy_checked(file, io::sink(), |_| ())).at(&path)?;
        if is_whole { Ok(()) } else { Err(Error::Damaged(path)) }
    }

    fn download<R: Read>(
        &self,
        open: impl Fn(&str) -> Result<R, String>,
        hub: &str,
        models: &Path,
        progress: impl FnMut(u64),
    ) -> Result<(), Error> {
        let url = format!("{hub}/{PUBLISHER}/{NAME}/resolve/{COMMIT}/{}", self.remote);
        let failed = |reason: String| Error::Download { url: url.clone(), reason };
        let body = open(&url).map_err(failed)?;
        let (folder, path) = (models.join(NAME), self.path(models));
        let mut file =
            fs::create_dir_all(&folder).and_then(|()| tempfile::NamedTempFile::new_in(&folder)).at(&folder)?;
        let copied = self.copy_checked(body, &mut file, progress);
        if !copied.map_err(|error| failed(error.to_string()))? {
            return Err(failed("what arrived has the wrong checksum".into()));
        }
        file.as_file().sync_all().and_then(|()| Ok(file.persist(&path)?)).at(&path)?;
        Ok(())
    }

    /// Copies at most a byte more than this part holds, and says whether it was this part.
    fn copy_checked(&self, from: impl Read, mut to: impl Write, mut progress: impl FnMut(u64)) -> io::Result<bool> {
        let (mut from, mut hasher, mut done) = (from.take(self.size + 1), Sha256::new(), 0);
        let mut buffer = vec![0; 64 << 10];
        loop {
            let length = match from.read(&mut buffer) {
                Ok(0) => return Ok(hex::encode(hasher.finalize()) == self.sha256),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read?,
            };
            hasher.update(&buffer[..length]);
            to.write_all(&buffer[..length])?;
            done += length as u64;
            progress(done.min(self.size));
        }
    }
}
