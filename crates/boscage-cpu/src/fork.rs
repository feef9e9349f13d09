//! Statics that are safe to use after a fork.
//!
//! A forked child has only the thread that forked. A lock that another thread held at that moment
//! stays held for ever, and so does a `LazyLock` that one was filling.

use std::ops::Deref;

use once_cell::race::OnceBox;

/// As `std::sync::LazyLock`, but no thread ever waits for another: if several come first, each
/// makes the value and one is kept.
#[derive(Debug)]
pub struct Lazy<T> {
    value: OnceBox<T>,
    make: fn() -> T,
}

impl<T> Lazy<T> {
    /// The value that `make` gives on first use.
    pub const fn new(make: fn() -> T) -> Self {
        Self { value: OnceBox::new(), make }
    }
}

impl<T> Deref for Lazy<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.get_or_init(|| Box::new((self.make)()))
    }
}

/// A value, such as a `Mutex`, of which each process has its own. A forked child starts from the
/// default, and neither touches nor drops its parent's.
#[derive(Debug, Default)]
pub struct PerProcess<T>(OnceBox<Generation<T>>);

struct Generation<T> {
    process: u32,
    value: T,
    child: PerProcess<T>,
}

impl<T: Default> PerProcess<T> {
    /// With no value yet, for a `static`.
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// This process's value.
    pub fn get(&self) -> &T {
        self.of(std::process::id())
    }

    fn of(&self, process: u32) -> &T {
        let new = || Box::new(Generation { process, value: T::default(), child: Self::new() });
        let oldest = self.0.get_or_init(new);
        if oldest.process == process { &oldest.value } else { oldest.child.of(process) }
    }
}

#[test]
fn a_child_does_not_inherit_a_held_lock() {
    let lock = PerProcess::<std::sync::Mutex<()>>::new();
    let _held = lock.of(1).lock();
    assert!(lock.of(2).try_lock().is_ok() && lock.of(1).try_lock().is_err());
}
