//! Ending well on a signal or a panic.

use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use crate::failure::{Failure, Result};

/// Runs a command so that an interruption leaves no unfinished file.
pub(crate) fn guard(command: impl FnOnce() -> Result) -> Result {
    #[cfg(unix)]
    watch_signals();
    // The readers turn a dependency's panic over a damaged file into an error, which says it all.
    static FIRST_PANIC: OnceLock<String> = OnceLock::new();
    panic::set_hook(Box::new(|panic| _ = FIRST_PANIC.set(panic.to_string().replace('\n', " "))));
    panic::catch_unwind(AssertUnwindSafe(command)).unwrap_or_else(|_| {
        let panic = FIRST_PANIC.get().map_or("", String::as_str);
        Err(Failure::Failed(format!("this is a fault in boscage; please report it: {panic}")))
    })
}

#[cfg(unix)]
fn watch_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::low_level::emulate_default_handler;

    // The thread comes first: without one, the signals must keep their usual effect.
    let (ready, wait) = std::sync::mpsc::channel::<()>();
    _ = std::thread::Builder::new().spawn(move || {
        let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ].into_iter();
        let signals = signal_hook::iterator::Signals::new(wanted.filter(|&s| !is_ignored(s)));
        drop(ready);
        // Once SIGXFSZ is caught, a write past the limit on a file's size fails as any other does.
        if let Some(signal) = signals.ok().and_then(|mut all| all.forever().find(|&s| s != SIGXFSZ))
        {
            boscage::file::abandon_writes(|| _ = emulate_default_handler(signal));
        }
    });
    _ = wait.recv();
}

/// Whether the caller had a signal ignored, as `nohup` does, and a shell for a job in the background.
#[cfg(unix)]
#[expect(unsafe_code, reason = "a signal's action is read by a system call")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
