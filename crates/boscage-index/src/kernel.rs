//! The SIMD loops. Each takes its level as an argument, so that tests can force every level in turn.

#[cfg(target_arch = "x86_64")]
mod avx512;
pub(crate) mod dense;
pub(crate) mod pack;
pub(crate) mod sorted;
#[cfg(test)]
mod tests;
