//! Replacing a file whole or not at all.

use std::fs::{self, File};
use std::path::Path;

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
    let earlier = fs::metadata(path).ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return write(&mut File::create(path).map_err(failed)?);
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
    // Made as any file is, so that it gets the usual permissions and not a temporary file's.
    let mut builder = tempfile::Builder::new();
    let new = builder
        .prefix(".boscage-")
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path));
    let mut new = new.map_err(failed)?;
    if let Some(earlier) = earlier {
        new.as_file().set_permissions(earlier.permissions()).map_err(failed)?;
    }
    let written = write(new.as_file_mut())?;
    new.as_file().sync_all().map_err(failed)?;
    new.persist(target).map_err(|error| failed(error.error))?;
    Ok(written)
}
