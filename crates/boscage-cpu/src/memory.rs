//! Large buffers, and errors in place of an abort when there is no memory for them.
//!
//! A failed allocation ends a Rust program, and with it a Python interpreter that hosts one. So
//! whatever can be far larger than its input is asked for through this module: one buffer by
//! [`try_zeroed`] or [`try_with_capacity`], and many pieces under a [`Projection`].

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::Runner;

const MIB: usize = 1 << 20;

/// What memory is wanted for, in the words of an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Purpose {
    /// Such as "a forest of 500 trees".
    pub what: String,
    /// How to need less. Settings stand in backticks, by their names in Rust.
    pub advice: &'static str,
}

impl Purpose {
    /// The memory is for `what`, and `advice` says how to need less.
    pub fn new(what: impl Into<String>, advice: &'static str) -> Self {
        Self { what: what.into(), advice }
    }
}

/// The work needs more memory than the process can get.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutOfMemory {
    /// What needs it.
    pub purpose: Purpose,
    /// About how much it needs.
    pub n_bytes: usize,
}

impl OutOfMemory {
    /// The message, with each setting as `rename` spells it for a command or a binding.
    pub fn message(&self, rename: impl Fn(&str) -> String) -> String {
        let size = match self.n_bytes as f64 / 1e6 {
            megabytes @ ..1e3 => format!("{:.0} MB", megabytes.ceil()),
            megabytes => format!("{:.1} GB", megabytes / 1e3),
        };
        let word = |(at, part): (usize, &str)| if at % 2 == 1 { rename(part) } else { part.into() };
        let advice: String = self.purpose.advice.split('`').enumerate().map(word).collect();
        format!("there is not enough memory for {} (about {size}); {advice}", self.purpose.what)
    }
}

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.message(|setting| format!("`{setting}`")))
    }
}

impl std::error::Error for OutOfMemory {}

/// Fails unless the process can get `n_bytes` more, and still has a little to work with.
pub fn check_available(
    n_bytes: usize,
    purpose: impl FnOnce() -> Purpose,
) -> Result<(), OutOfMemory> {
    // Asking the system takes longer than making a small buffer does.
    if n_bytes < MIB || is_available(n_bytes) {
        return Ok(());
    }
    Err(OutOfMemory { purpose: purpose(), n_bytes })
}

/// An empty vector with room for `n` values, if there is the memory.
pub fn try_with_capacity<T>(
    n: usize,
    purpose: impl FnOnce() -> Purpose,
) -> Result<Vec<T>, OutOfMemory> {
    check_available(n.saturating_mul(size_of::<T>()), purpose).map(|()| Vec::with_capacity(n))
}

/// As [`zeroed`], if there is the memory.
pub fn try_zeroed<T: Clone + Default>(
    n: usize,
    purpose: impl FnOnce() -> Purpose,
) -> Result<Vec<T>, OutOfMemory> {
    check_available(n.saturating_mul(size_of::<T>()), purpose).map(|()| zeroed(n))
}

/// `n` default values. Where those are all zeros, the system hands the memory out untouched.
///
/// It asks for large pages: in pages of 4 KiB, filling hundreds of megabytes out of order spends
/// half its time on faults and address translation.
pub fn zeroed<T: Clone + Default>(n: usize) -> Vec<T> {
    let mut values = vec![T::default(); n];
    prefer_large_pages(&mut values);
    values
}

/// Watches a whole that is made of like pieces, such as a forest of trees, on any threads. The
/// pieces so far tell the size of the rest, so what cannot fit is refused near its start.
#[derive(Debug)]
pub struct Projection {
    purpose: Purpose,
    n_pieces: usize,
    n_threads: usize,
    n_done: AtomicUsize,
    n_bytes: AtomicUsize,
    refusal: OnceLock<OutOfMemory>,
}

impl Projection {
    /// For `n_pieces` that `runner` makes.
    pub fn new(n_pieces: usize, runner: &Runner, purpose: Purpose) -> Self {
        let ([n_done, n_bytes], refusal) = Default::default();
        Self { purpose, n_pieces, n_threads: runner.n_threads(), n_done, n_bytes, refusal }
    }

    /// Fails if the whole has been found not to fit. Call it before each piece.
    pub fn check(&self) -> Result<(), OutOfMemory> {
        self.refusal.get().cloned().map_or(Ok(()), Err)
    }

    /// Counts a finished piece, and fails if the remaining ones would not fit.
    pub fn add(&self, n_bytes: usize) -> Result<(), OutOfMemory> {
        let n_done = self.n_done.fetch_add(1, Relaxed) + 1;
        let total = self.n_bytes.fetch_add(n_bytes, Relaxed) + n_bytes;
        let (mean, n_left) = (total / n_done, self.n_pieces.saturating_sub(n_done));
        // A piece takes more while it is being made, as its vectors double and are copied.
        let wanted = mean.saturating_mul(n_left + 2 * n_left.min(self.n_threads));
        let is_due = n_left > 0 && total / MIB != (total - n_bytes) / MIB;
        if is_due && !is_available(wanted) {
            let n_bytes = mean.saturating_mul(self.n_pieces);
            _ = self.refusal.set(OutOfMemory { purpose: self.purpose.clone(), n_bytes });
        }
        self.check()
    }
}

fn is_available(n_bytes: usize) -> bool {
    /// For the small allocations that follow, none of which may fail.
    const MARGIN: usize = 16 * MIB;
    let n_bytes = n_bytes.saturating_add(MARGIN);
    // Under a cap, a trial allocation could itself starve another thread.
    match room_under_cap() {
        Some(room) => n_bytes <= room,
        None => {
            let mut trial = Vec::<u8>::new();
            let is_granted = trial.try_reserve_exact(n_bytes).is_ok();
            // An allocation that is never used may be optimised into a success.
            std::hint::black_box(trial);
            is_granted
        }
    }
}

/// The bytes left under `ulimit -v` and `ulimit -d`, if either is set.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "a limit is read by a system call")]
fn room_under_cap() -> Option<usize> {
    let room = |(resource, usage): (_, &str)| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: the call only fills in `limit`, which it leaves as it is on failure.
        unsafe { libc::getrlimit(resource, &mut limit) };
        let cap = usize::try_from(limit.rlim_cur).ok().filter(|&cap| cap < usize::MAX)?;
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let kibibytes = status.split_once(usage)?.1.split_whitespace().next()?;
        Some(cap.saturating_sub(kibibytes.parse::<usize>().ok()? << 10))
    };
    [(libc::RLIMIT_AS, "VmSize:"), (libc::RLIMIT_DATA, "VmData:")]
        .into_iter()
        .filter_map(room)
        .min()
}

#[cfg(not(target_os = "linux"))]
fn room_under_cap() -> Option<usize> {
    None
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "advice about memory is a system call")]
fn prefer_large_pages<T>(values: &mut [T]) {
    const LARGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let n_skipped = start.align_offset(LARGE_PAGE);
    let n_bytes = size_of_val(values).saturating_sub(n_skipped) / LARGE_PAGE * LARGE_PAGE;
    if n_bytes > 0 {
        // SAFETY: the range lies inside `values`, and this advice never changes what memory holds.
        // A refusal costs only speed.
        unsafe { libc::madvise(start.add(n_skipped).cast(), n_bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_large_pages<T>(_: &mut [T]) {}

#[cfg(test)]
mod tests {
    use super::*;

    fn purpose() -> Purpose {
        Purpose::new("a forest", "lower `n_trees`")
    }

    #[test]
    fn large_pages_leave_the_values_alone() {
        for n in [0, 1, 3 << 20] {
            assert_eq!(try_zeroed::<u32>(n, purpose), Ok(vec![0; n]));
        }
    }

    #[test]
    fn a_refusal_gives_the_size_and_the_setting() {
        let error = try_zeroed::<u64>(1_000_000_000_000_000, purpose).unwrap_err();
        assert_eq!(
            error.message(str::to_uppercase),
            "there is not enough memory for a forest (about 8000000.0 GB); lower N_TREES"
        );
    }

    #[test]
    fn a_whole_that_cannot_fit_is_refused_at_its_first_piece() {
        let [small, huge] = [4, 1 << 40].map(|n| Projection::new(n, &Runner::new(), purpose()));
        assert_eq!(small.add(MIB), Ok(()));
        assert_eq!(huge.add(MIB).unwrap_err().n_bytes, 1 << 60);
        assert!(huge.check().is_err());
    }
}
