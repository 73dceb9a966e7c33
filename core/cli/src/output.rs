//! Output that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const BUFFER_BYTES: usize = 128 << 10;
const MAX_LINKS: usize = 40;

pub enum Output {
    /// A file is written beside its place, and then renamed.
    Replacement { draft: BufWriter<NamedTempFile>, path: PathBuf },
    /// Standard output, a pipe or a device cannot take anything back, so it gets nothing until the end.
    Stream { held: Vec<u8>, device: Option<File> },
}

impl Output {
    pub fn open(path: &Path, expected_bytes: usize) -> io::Result<Self> {
        let stream = |device| Ok(Self::Stream { held: Vec::with_capacity(expected_bytes), device });
        if path == Path::new("-") {
            return stream(None);
        }
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return stream(Some(File::options().write(true).open(path)?));
        }
        let path = follow_links(path);
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Not tempfile's own private mode: the result gets the permissions that any new file would.
        let draft = tempfile::Builder::new().prefix(".mirplug").make_in(folder, |draft| File::create_new(draft))?;
        crate::faults::remove_after_crash(draft.path());
        if let Some(metadata) = existing {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        Ok(Self::Replacement { draft: BufWriter::with_capacity(BUFFER_BYTES, draft), path })
    }

    pub fn writer(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Self::Replacement { draft, .. } => draft,
            Self::Stream { held, .. } => held,
        }
    }

    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::Replacement { draft, path } => {
                draft.into_inner()?.persist(path).map(drop).map_err(|failed| failed.error)
            }
            Self::Stream { held, device: Some(mut device) } => device.write_all(&held),
            Self::Stream { held, device: None } => io::stdout().write_all(&held).and_then(|()| io::stdout().flush()),
        }
    }
}

/// Renaming onto a symbolic link would replace the link, so find the file that it names, even if that is missing.
fn follow_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
}
