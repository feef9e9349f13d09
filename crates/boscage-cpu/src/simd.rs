//! The SIMD level that kernels run at, picked when the program runs.

pub use fearless_simd::Level;
use fearless_simd::{prelude::*, u32x16};

use crate::Lazy;

/// The best level of this processor, or the one that the environment variable `BOSCAGE_SIMD` names
/// if it is among the [`levels`].
#[inline]
pub fn level() -> Level {
    static LEVEL: Lazy<Level> = Lazy::new(|| {
        let wanted = std::env::var("BOSCAGE_SIMD").unwrap_or_default();
        let named = levels().into_iter().find(|(name, _)| *name == wanted);
        named.map_or_else(Level::new, |(_, level)| level)
    });
    *LEVEL
}

/// Every level that this processor can run, by name, best first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        best.as_avx512().map(|token| ("avx512", Level::Avx512(token))),
        best.as_avx2().map(|token| ("avx2", Level::Avx2(token))),
        best.as_sse4_2().map(|token| ("sse4.2", Level::Sse4_2(token))),
        Some(("baseline", Level::baseline())),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [Some(("baseline", best))];
    levels.into_iter().flatten().collect()
}

/// Calls `put(lane, &table[indices[lane]])` for each lane, with one bounds check for them all.
///
/// The loads are plain ones: on the processors measured, they beat the gather instruction.
///
/// # Panics
/// If an index is out of range.
#[inline(always)]
#[expect(unsafe_code, reason = "a check for each load makes prediction half again as slow")]
pub fn gather<S: Simd, T>(
    simd: S,
    table: &[T],
    indices: &[u32; 16],
    mut put: impl FnMut(usize, &T),
) {
    let len = u32::try_from(table.len()).unwrap_or(u32::MAX);
    assert!(
        u32x16::load_array_ref(simd, indices).simd_lt(len).all_true(),
        "an index is out of range"
    );
    for (lane, index) in indices.iter().enumerate() {
        // SAFETY: the assertion found every index in range, and `index` is a live reference. It is
        // read as volatile only so that the compiler does not turn the loads into a gather.
        put(lane, unsafe { table.get_unchecked(std::ptr::read_volatile(index) as usize) });
    }
}

/// Asks for `items` to be cached, without waiting for them. It does nothing but on x86-64.
#[inline]
pub fn prefetch<T>(items: &[T]) {
    let start = items.as_ptr().cast::<u8>();
    let lines = (0..size_of_val(items) + start.addr() % 64).step_by(64);
    lines.for_each(|at| prefetch_line(start.wrapping_add(at)));
}

/// As [`prefetch`], for the item at an index, which need not be in range.
#[inline(always)]
pub fn prefetch_at<T>(items: &[T], index: usize) {
    prefetch_line(items.as_ptr().wrapping_add(index).cast());
}

#[inline(always)]
#[cfg_attr(
    target_arch = "x86_64",
    expect(unsafe_code, reason = "stable Rust has no safe prefetch")
)]
fn prefetch_line(_byte: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_byte.cast());
    }
}
