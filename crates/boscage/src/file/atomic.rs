//! Replacing a file whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::Error;

/// Has `write` fill a new file beside `path`, and only then puts it in that one's place. An error,
/// a full disk or a kill leaves an earlier file as it was.
///
/// A link is followed, and an earlier file's permissions are kept. What is not a plain file, such as
/// a pipe, is written directly.
pub fn write_atomically<T, E: From<Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<T, E>,
) -> Result<T, E> {
    let failed = |cause| Error::Io { action: "write", path: path.into(), cause };
    if is_stream(path) {
        return write(&mut File::create(path).map_err(failed)?);
    }
    let mut new = Replacement::begin(path).map_err(failed)?;
    let written = write(new.file.as_file_mut())?;
    new.file.as_file().sync_all().map_err(failed)?;
    new.file.persist(new.target).map_err(|error| failed(error.error))?;
    Ok(written)
}

/// Fails if [`write_atomically`] could not begin, and changes nothing. Call it before long work.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    let begun = if is_stream(path) { Ok(()) } else { Replacement::begin(path).map(drop) };
    begun.map_err(|cause| Error::Io { action: "write", path: path.into(), cause })
}

/// Removes the new file of each [`write_atomically`] in progress, and has `end` end the process
/// before another can begin. This is for a program that was interrupted.
pub fn abandon_writes(end: impl FnOnce()) {
    let unfinished = unfinished();
    unfinished.iter().for_each(|path| drop(fs::remove_file(path)));
    end();
}

fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A new file, which is removed when dropped, and the one that it is to replace.
struct Replacement {
    file: NamedTempFile,
    target: PathBuf,
    _listed: Listed,
}

/// A path that is among the [`unfinished`] for as long as this lives.
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

impl Replacement {
    fn begin(path: &Path) -> io::Result<Self> {
        // Renaming would replace even a file that is read-only.
        let earlier = match File::options().write(true).open(path) {
            Ok(earlier) => Some(earlier.metadata()?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut unfinished = unfinished();
        // Made as any file is, so that it gets the usual permissions and not a temporary file's.
        let file = tempfile::Builder::new()
            .prefix(".boscage-")
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?;
        if let Some(earlier) = earlier {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        unfinished.push(file.path().into());
        Ok(Self { _listed: Listed(file.path().into()), file, target })
    }
}
