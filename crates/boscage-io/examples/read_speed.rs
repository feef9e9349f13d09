//! Times [`boscage_io::read`] on the files named: the best of three runs.
//!
//! `cargo run --release -p boscage-io --example read_speed -- FILE...`
//!
//! With `--write-events FILE` or `--write-ids FILE`, it first writes about 500 MB of events, without
//! or with a unique text id in each row.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::time::Instant;

use boscage_data::{Schema, spell_time};
use boscage_io::{ReadOptions, Source, read};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    while let Some(mut path) = args.next() {
        if let "--write-events" | "--write-ids" = path.as_str() {
            let has_ids = path == "--write-ids";
            path = args.next().ok_or("expected the name of a file to write")?;
            write_events(&path, has_ids)?;
        }
        let (mut reading, mut listing, mut n_rows) = (f64::INFINITY, f64::INFINITY, 0);
        for _ in 0..3 {
            let start = Instant::now();
            let table = read(&Source::path(&path), &ReadOptions::default())?.table;
            reading = reading.min(start.elapsed().as_secs_f64());
            let start = Instant::now();
            std::hint::black_box(Schema::of(&table));
            (listing, n_rows) = (listing.min(start.elapsed().as_secs_f64()), table.n_rows());
        }
        println!("{path}: {n_rows} rows read in {reading:.3} s; their schema in {listing:.3} s");
    }
    Ok(())
}

fn write_events(path: &str, has_ids: bool) -> io::Result<()> {
    const KINDS: [&str; 5] = ["view", "click", "add_to_cart", "purchase", "search"];
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, "{}time,user,kind,price,count,score", if has_ids { "id," } else { "" })?;
    for row in 0..if has_ids { 5_400_000 } else { 8_400_000 } {
        let (a, b) = (mix(mix(row + 1)), mix(mix(!row)));
        if has_ids {
            write!(out, "{a:016x}-{b:016x},")?;
        }
        let time = spell_time(1.7e9 + 3.0 * row as f64);
        let (user, kind, price) =
            (a >> 44, KINDS[(b >> 40) as usize % 5], (a % 50_000) as f64 / 100.0);
        writeln!(out, "{time},{user},{kind},{price},{},{:.9}", b >> 60, (b >> 11) as f64 / 9e15)?;
    }
    out.flush()
}
