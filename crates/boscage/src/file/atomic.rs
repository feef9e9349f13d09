//! Replacing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use boscage_cpu::PerProcess;
use tempfile::NamedTempFile;

use crate::error::Error;

/// Has `write` fill a new file beside `path`, and only then puts it in that one's place. An error,
/// a full disk or a kill leaves an earlier file as it was.
///
/// A link is followed, and an earlier file's owner and permissions are kept. A pipe, a device or an
/// open stream such as `/dev/stdout` is written to, even where it leads to a file.
pub fn write_atomically<T, E: From<Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<T, E>,
) -> Result<T, E> {
    let failed = |cause| Error::Io { action: "write", path: path.into(), cause };
    let mut new = match Destination::of(path).map_err(failed)? {
        Destination::Stream(stream) => return write(&mut open_stream(&stream).map_err(failed)?),
        Destination::File(target) => Replacement::begin(target).map_err(failed)?,
    };
    let written = write(new.file.as_file_mut())?;
    new.finish().map_err(failed)?;
    Ok(written)
}

/// Fails if [`write_atomically`] could not begin, and changes nothing. Call it before long work.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    let begun = Destination::of(path).and_then(|destination| match destination {
        Destination::Stream(_) => Ok(()),
        Destination::File(target) => Replacement::begin(target).map(drop),
    });
    begun.map_err(|cause| Error::Io { action: "write", path: path.into(), cause })
}

/// Removes the new file of each [`write_atomically`] in progress, and has `end` end the process
/// before another can begin. This is for a program that was interrupted.
pub fn abandon_writes(end: impl FnOnce()) {
    let unfinished = unfinished();
    unfinished.iter().for_each(|path| drop(fs::remove_file(path)));
    end();
}

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static UNFINISHED: PerProcess<Mutex<Vec<PathBuf>>> = PerProcess::new();
    UNFINISHED.get().lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where a path leads, with its links followed.
enum Destination {
    Stream(PathBuf),
    /// A plain file, or the place for one.
    File(PathBuf),
}

impl Destination {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;

    /// Follows one link at a time: `canonicalize` fails on a link to a file not yet made, and passes
    /// through an open stream to the file behind it.
    fn of(path: &Path) -> io::Result<Self> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..Self::MAX_LINKS {
            let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
            let (Some(folder), Some(name), false) = (path.parent(), path.file_name(), is_folder)
            else {
                return Err(io::ErrorKind::IsADirectory.into());
            };
            let folder = fs::canonicalize(folder)?;
            path = folder.join(name);
            if folder.ends_with("fd")
                && (folder.starts_with("/proc") || folder == Path::new("/dev/fd"))
            {
                return Ok(Self::Stream(path));
            }
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&path)?),
                Ok(found) if !found.is_file() && !found.is_dir() => return Ok(Self::Stream(path)),
                _ => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

/// One of this process's own streams is shared and not opened anew, so that what is written before
/// and after through the same redirection stays in order.
fn open_stream(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    if fs::canonicalize("/dev/fd").is_ok_and(|own| path.parent() == Some(&own))
        && let Some(number) = path.file_name().and_then(|name| name.to_str()?.parse::<u16>().ok())
    {
        fs::symlink_metadata(path)?;
        #[expect(unsafe_code, reason = "the stream is known only by its number")]
        // SAFETY: the descriptor was just seen to be open, and is borrowed only to be duplicated.
        let stream = unsafe { std::os::fd::BorrowedFd::borrow_raw(number.into()) };
        return stream.try_clone_to_owned().map(File::from);
    }
    File::options().append(true).open(path)
}

/// A new file, which is removed when dropped, and the one that it is to replace.
struct Replacement {
    file: NamedTempFile,
    target: PathBuf,
    /// The earlier file, if the new one cannot be given its owner and must be copied into it.
    foreign: Option<File>,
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
    fn begin(target: PathBuf) -> io::Result<Self> {
        // Renaming would replace even a file that is read-only.
        let earlier = match File::options().write(true).open(&target) {
            Ok(earlier) => Some(earlier),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let mut unfinished = unfinished();
        // Made as any file is, so that it gets the usual permissions and not a temporary file's.
        let file = tempfile::Builder::new()
            .prefix(".boscage-")
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?;
        let mut foreign = None;
        if let Some(earlier) = earlier {
            let metadata = earlier.metadata()?;
            foreign = copy_owner(&metadata, file.as_file()).is_err().then_some(earlier);
            file.as_file().set_permissions(metadata.permissions())?;
        }
        unfinished.push(file.path().into());
        Ok(Self { _listed: Listed(file.path().into()), file, target, foreign })
    }

    fn finish(mut self) -> io::Result<()> {
        let Some(mut earlier) = self.foreign else {
            self.file.as_file().sync_all()?;
            return self.file.persist(self.target).map(drop).map_err(|error| error.error);
        };
        // A signal waits for this lock, so it cannot leave the file half copied.
        let _uninterrupted = unfinished();
        self.file.rewind()?;
        let length = io::copy(self.file.as_file_mut(), &mut earlier)?;
        earlier.set_len(length)?;
        earlier.sync_all()
    }
}

#[cfg(unix)]
fn copy_owner(from: &fs::Metadata, to: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let own = to.metadata()?;
    if (own.uid(), own.gid()) == (from.uid(), from.gid()) {
        return Ok(());
    }
    fchown(to, Some(from.uid()), Some(from.gid()))
}

#[cfg(not(unix))]
fn copy_owner(_: &fs::Metadata, _: &File) -> io::Result<()> {
    Ok(())
}

#[test]
fn a_file_of_another_owner_is_filled_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let [path, twin] = ["file", "twin"].map(|name| folder.path().join(name));
    fs::write(&path, "an earlier and longer text").unwrap();
    fs::hard_link(&path, &twin).unwrap();
    let mut new = Replacement::begin(path.clone()).unwrap();
    new.foreign = File::options().write(true).open(&path).ok();
    io::Write::write_all(&mut new.file, b"new").unwrap();
    new.finish().unwrap();
    assert_eq!(fs::read_to_string(twin).unwrap(), "new");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}
