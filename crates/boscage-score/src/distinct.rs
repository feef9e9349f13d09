//! Numbering the distinct texts of a long list, on all threads.
//!
//! One hash table would be filled by one thread, with a miss of the cache for every text. Instead
//! the texts are copied into partitions by their hashes, each small enough for the cache, and
//! threads take a partition each.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use boscage_cpu::Runner;
use boscage_cpu::bulk::chunks;
use boscage_cpu::memory::zeroed;
use boscage_cpu::sort::sort;
use foldhash::quality::FixedState;

/// A partition has about this many texts, until there are too many to write to at once.
const PARTITION_SIZE: usize = 1 << 13;
const MAX_PARTITIONS: usize = 512;

/// The texts that one stretch of the list gives one partition.
struct Piece {
    joined: String,
    /// Each text's length, and its place in the list.
    entries: Vec<(usize, u32)>,
}

impl Piece {
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().scan(&self.joined[..], |rest, &(length, _)| {
            let (text, others) = rest.split_at(length);
            *rest = others;
            Some(text)
        })
    }
}

/// The distinct texts of a list, in an order that does not depend on the list's.
pub(crate) struct Distinct {
    /// For each place in the list, the number of its text.
    pub(crate) codes: Vec<u32>,
    /// For each number, a place that has its text.
    pub(crate) places: Vec<u32>,
}

impl Distinct {
    /// Of the `n` texts, fewer than 2³², that `text` gives.
    pub(crate) fn of<'t>(
        n: usize,
        text: impl Fn(usize) -> &'t str + Sync,
        runner: &Runner,
    ) -> Self {
        Self::hashed(n, text, |text| FixedState::default().hash_one(text), runner)
    }

    fn hashed<'t>(
        n: usize,
        text: impl Fn(usize) -> &'t str + Sync,
        hash: impl Fn(&str) -> u64 + Sync,
        runner: &Runner,
    ) -> Self {
        let n_partitions = (n / PARTITION_SIZE).next_power_of_two().min(MAX_PARTITIONS);
        let stretches = runner.map(chunks(n, 1 << 16, 32), |places| {
            let n_texts = places.len() / n_partitions * 5 / 4;
            let n_bytes = n_texts * text(places.start).len().min(64);
            let empty = |_| Piece {
                joined: String::with_capacity(n_bytes),
                entries: Vec::with_capacity(n_texts),
            };
            let mut pieces: Vec<_> = (0..n_partitions).map(empty).collect();
            for (place, text) in places.map(|place| (place as u32, text(place))) {
                let piece = &mut pieces[hash(text) as usize & (n_partitions - 1)];
                piece.joined.push_str(text);
                piece.entries.push((text.len(), place));
            }
            pieces
        });
        let pieces = |partition: usize| stretches.iter().map(move |pieces| &pieces[partition]);
        let places =
            |partition| pieces(partition).flat_map(|piece| &piece.entries).map(|entry| entry.1);
        let partitions = runner.map(0..n_partitions, |partition| {
            let texts: Vec<_> = pieces(partition).flat_map(Piece::texts).collect();
            Self::in_cache(&texts, &Vec::from_iter(places(partition)), &hash)
        });

        let codes: Vec<_> = zeroed(n).into_iter().map(AtomicU32::new).collect();
        let starts =
            partitions.iter().scan(0, |n, own| Some(std::mem::replace(n, *n + own.places.len())));
        runner.map(starts.enumerate(), |(partition, start)| {
            for (place, code) in places(partition).zip(&partitions[partition].codes) {
                codes[place as usize].store(start as u32 + code, Relaxed);
            }
        });
        Self {
            codes: codes.into_iter().map(AtomicU32::into_inner).collect(),
            places: partitions.into_iter().flat_map(|partition| partition.places).collect(),
        }
    }

    /// Numbers one partition's texts, which have these `places`, in the order of their hashes.
    fn in_cache(texts: &[&str], places: &[u32], hash: impl Fn(&str) -> u64) -> Self {
        let hashes = texts.iter().map(|text| (hash(text) >> 42) as u32);
        let mut order: Vec<(u32, u32)> = hashes.zip(0..).collect();
        sort(&mut order, &mut Vec::new());
        let text = |&(_, at): &(u32, u32)| texts[at as usize];
        let mut distinct = Self { codes: vec![0; texts.len()], places: Vec::new() };
        for tied in order.chunk_by_mut(|a, b| a.0 == b.0) {
            let is_one_text = tied[1..].iter().all(|other| text(other) == text(&tied[0]));
            if !is_one_text {
                tied.sort_unstable_by_key(text);
            }
            for same in tied.chunk_by(|a, b| is_one_text || text(a) == text(b)) {
                let code = distinct.places.len() as u32;
                same.iter().for_each(|&(_, at)| distinct.codes[at as usize] = code);
                distinct.places.push(places[same[0].1 as usize]);
            }
        }
        distinct
    }
}

#[test]
fn equal_texts_and_no_others_share_a_number_even_if_hashes_collide() {
    let hashes: [fn(&str) -> u64; 2] =
        [|text| FixedState::default().hash_one(text), |text| (text.len() as u64) << 60];
    for (n, hash) in [0, 1, 150_000].into_iter().flat_map(|n| hashes.map(|hash| (n, hash))) {
        let texts: Vec<_> = (0..n).map(|at| (at * 7 % 90_001).to_string()).collect();
        let Distinct { codes, places } = Distinct::hashed(n, |at| &texts[at], hash, &Runner::new());
        assert_eq!(places.len(), n.min(90_001));
        assert!((0..n).all(|at| texts[places[codes[at] as usize] as usize] == texts[at]));
    }
}
