//! Output that appears whole or not at all.

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

const CHUNK_BYTES: usize = 256 << 10;
const MAX_LINKS: usize = 40;

pub enum Output {
    /// A file is written beside its place, and then renamed. Where the system allows, it has no name until then, so
    /// that nothing is left however the process ends.
    Replacement { draft: Chunked, name: Option<TempPath>, path: PathBuf },
    /// Standard output, a pipe or a device cannot take anything back, so it gets nothing until the end.
    Stream { held: Vec<u8>, device: Option<File> },
}

impl Output {
    pub fn open(path: &Path, expected_bytes: usize) -> io::Result<Self> {
        let stream = |device| Ok(Self::Stream { held: Vec::with_capacity(expected_bytes), device });
        if path == Path::new("-") {
            return stream(None);
        }
        let existing = fs::metadata(path).map(Some).or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => Ok(None),
            _ => Err(error),
        })?;
        let links = links_from(path);
        // `/dev/stdout` leads to whatever the shell opened, perhaps to append to.
        let is_descriptor = links
            .iter()
            .any(|link| (link.starts_with("/proc") || link.starts_with("/dev")) && folder_of(link).ends_with("fd"));
        if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return stream(Some(File::options().append(true).open(path)?));
        }
        // Renaming onto a symbolic link would replace the link, so take the file that it names, even if that is missing.
        let path = links.last().map_or(path, |last| last).to_owned();
        let (draft, name) = match unnamed_file(folder_of(&path)) {
            Some(draft) => (draft, None),
            None => {
                let (draft, name) = with_name(&path, |name| File::create_new(name))?;
                crate::faults::remove_after_crash(&name);
                (draft, Some(name))
            }
        };
        if let Some(metadata) = existing {
            // Renaming would get round the file's own protection.
            rustix::fs::access(&path, rustix::fs::Access::WRITE_OK)?;
            draft.set_permissions(metadata.permissions())?;
        }
        Ok(Self::Replacement { draft: Chunked { file: draft, held: Vec::with_capacity(CHUNK_BYTES) }, name, path })
    }

    pub fn writer(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Self::Replacement { draft, .. } => draft,
            Self::Stream { held, .. } => held,
        }
    }

    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::Replacement { mut draft, name, path } => {
                draft.flush()?;
                let link =
                    |name: &Path| Ok(rustix::fs::linkat(CWD, alias(&draft.file), CWD, name, AtFlags::SYMLINK_FOLLOW)?);
                let name = name.map_or_else(|| with_name(&path, link).map(|((), name)| name), Ok)?;
                name.persist(path).map_err(|failed| failed.error)
            }
            Self::Stream { held, device: Some(mut device) } => device.write_all(&held),
            Self::Stream { held, device: None } => io::stdout().write_all(&held).and_then(|()| io::stdout().flush()),
        }
    }
}

/// Unlike a `BufWriter`, it writes only whole chunks. The system keeps those in large pages, in a third less time.
pub struct Chunked {
    file: File,
    held: Vec<u8>,
}

impl Write for Chunked {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.held.len() == CHUNK_BYTES {
            self.flush()?;
        }
        if self.held.is_empty() && bytes.len() >= CHUNK_BYTES {
            return self.file.write(&bytes[..bytes.len() - bytes.len() % CHUNK_BYTES]);
        }
        self.held.write(&bytes[..bytes.len().min(CHUNK_BYTES - self.held.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.held).map(|()| self.held.clear())
    }
}

/// Writes a whole file.
pub fn save(path: &Path, text: &str) -> io::Result<()> {
    let mut output = Output::open(path, text.len())?;
    output.writer().write_all(text.as_bytes()).and_then(|()| output.commit())
}

/// `path`, and each path that it leads on to as a symbolic link.
fn links_from(path: &Path) -> Vec<PathBuf> {
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS + 1).collect()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn unnamed_file(folder: &Path) -> Option<File> {
    let file = rustix::fs::open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from(0o666)).ok()?;
    Some(File::from(file)).filter(|file| alias(file).exists())
}

/// The path by which an open file can be given a name.
fn alias(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Has `make` create a file with an unused name beside `path`.
fn with_name<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    tempfile::Builder::new().prefix(".mirplug").make_in(folder_of(path), make).map(|made| made.into_parts())
}
