//! Ranking a few keys without sorting them.

use super::Number;

/// For each key, the number of keys below it, by comparing all pairs: for a few hundred keys that
/// is quicker than sorting, as it vectorises and never branches.
#[inline(always)]
pub(super) fn count_below<T: Number>(keys: &[T::Key], below: &mut Vec<u32>) {
    const LANES: usize = 64;
    below.clear();
    for chunk in keys.chunks(LANES) {
        let mut lanes = [T::Key::default(); LANES];
        lanes[..chunk.len()].copy_from_slice(chunk);
        let mut counts = [T::Key::default(); LANES];
        for &key in keys {
            for lane in 0..LANES {
                counts[lane] = counts[lane] + (key < lanes[lane]).into();
            }
        }
        below.extend(counts[..chunk.len()].iter().map(|&count| count.into() as u32));
    }
}
