#![expect(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

use boscage_index::{Bitset, IndexSet, Packing, Roaring, SortedVec};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The allocations of a second run: the first may look up the SIMD level.
fn allocations<T>(job: impl Fn() -> T) -> usize {
    job();
    let before = ALLOCATIONS.get();
    black_box(job());
    ALLOCATIONS.get() - before
}

#[test]
fn intersection_len_never_allocates() {
    fn check<S: IndexSet>() {
        let (a, b) =
            (S::from_sorted((0..100_000).step_by(3)), S::from_sorted((0..90_000).step_by(50)));
        assert_eq!(allocations(|| a.intersection_len(&b)), 0);
        assert!(allocations(|| a.intersection(&b)) > 0);
    }
    check::<Bitset>();
    check::<SortedVec>();
    check::<Roaring>();
}

#[test]
fn small_bitsets_never_allocate() {
    let (a, b) = (Bitset::from_sorted(0..512), Bitset::from_sorted(100..300));
    let mut packing = Packing::new();
    packing.append(&a, 0..512);
    assert_eq!(
        allocations(|| (a.intersection(&b), a.difference(&b), b.union(&a), b.pack(&packing))),
        0
    );
}
