//! Large buffers, in large pages.
//!
//! A join fills hundreds of megabytes once and out of order. In pages of 4 KiB, faults and address
//! translation take about as long as the join itself.

/// `n` default values. Where those are all zeros, the system hands the memory out untouched.
pub(crate) fn zeroed<T: Clone + Default>(n: usize) -> Vec<T> {
    let mut values = vec![T::default(); n];
    prefer_large_pages(&mut values);
    values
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

#[test]
fn advice_leaves_the_values_alone() {
    for n in [0, 1, 3 << 20] {
        assert_eq!(zeroed::<u32>(n), vec![0; n]);
    }
}
