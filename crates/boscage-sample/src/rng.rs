//! Seeded random streams.

use std::convert::Infallible;

/// A random stream (SplitMix64) that can branch into independent ones.
///
/// Each tree and each node has a stream of its own, derived from the seed and its place, so no
/// result depends on the order of work. The state is one word because one is made for every node,
/// and the methods here are fixed so that a seed gives the same model in every version. The
/// methods of the `rand` crate work on it too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rng(u64);

impl Rng {
    const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

    /// The stream of a seed.
    pub fn new(seed: u64) -> Self {
        Self(scramble(seed))
    }

    /// The stream of this one's `index`th branch. This one does not advance.
    #[inline]
    pub fn child(&self, index: u64) -> Self {
        Self(scramble(!self.0.wrapping_add(index.wrapping_mul(0xd134_2543_de82_ef95))))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(Self::STEP);
        scramble(self.0)
    }

    /// A whole number from 0 up to, but not including, `n`.
    #[inline]
    pub fn below(&mut self, n: usize) -> usize {
        ((u128::from(self.bits()) * n as u128) >> 64) as usize
    }

    /// A number from 0 up to, but not including, 1.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.choose(items, items.len());
    }

    /// Moves `n` random items, or all if there are fewer, to the front of `items` and returns them.
    pub fn choose<'a, T>(&mut self, items: &'a mut [T], n: usize) -> &'a [T] {
        let n = n.min(items.len());
        (0..n).for_each(|i| items.swap(i, i + self.below(items.len() - i)));
        &items[..n]
    }
}

#[inline]
fn scramble(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

impl rand::TryRng for Rng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.bits() >> 32) as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.bits())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_seeds_and_branches_share_no_stream() {
        let trees =
            (0..100).flat_map(|seed| (0..100).map(move |tree| Rng::new(seed).child(tree).bits()));
        assert_eq!(trees.collect::<std::collections::BTreeSet<_>>().len(), 100 * 100);
    }

    #[test]
    fn every_order_of_three_is_equally_likely() {
        let mut seen = std::collections::BTreeMap::<_, u32>::new();
        for branch in 0..6000 {
            let mut items = [0, 1, 2];
            Rng::new(1).child(branch).shuffle(&mut items);
            *seen.entry(items).or_default() += 1;
        }
        assert!(seen.len() == 6 && seen.values().all(|n| n.abs_diff(1000) < 100), "{seen:?}");
    }
}
