//! Values as bytes. Only this module knows that the encoding is bincode, compressed with Zstandard.

use std::cell::RefCell;

use bincode::config::standard;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::{Compressor, Decompressor};

/// What compresses better than this is stored as it is, so that a small file cannot claim to hold
/// something huge.
const MAX_RATIO: usize = 16;

const QUICKEST: i32 = 1;

thread_local! {
    // Making one takes longer than a small section does.
    static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(QUICKEST).expect("the level is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// The length before compression, or 0 if there is none, and then the bytes.
pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>, String> {
    let plain =
        bincode::serde::encode_to_vec(value, standard()).map_err(|error| error.to_string())?;
    let packed = COMPRESSOR
        .with_borrow_mut(|zstd| zstd.compress(&plain))
        .map_err(|error| error.to_string())?;
    let is_packed = (packed.len()..=packed.len() * MAX_RATIO).contains(&plain.len());
    let (len, bytes) = if is_packed { (plain.len() as u64, packed) } else { (0, plain) };
    Ok([&len.to_le_bytes(), &bytes[..]].concat())
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let (len, bytes) = bytes.split_first_chunk().ok_or("it is cut short")?;
    match u64::from_le_bytes(*len) {
        0 => decode_plain(bytes),
        len if len > (bytes.len() * MAX_RATIO) as u64 => Err("its length is false".into()),
        len => decode_plain(
            &DECOMPRESSOR
                .with_borrow_mut(|zstd| zstd.decompress(bytes, len as usize))
                .map_err(|error| error.to_string())?,
        ),
    }
}

fn decode_plain<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    // The limit keeps a false length from causing a large allocation. bincode takes it as a
    // constant, and counts up to 8 bytes against it for each one that it reads.
    match bytes.len() {
        ..0x40_0000 => within::<T, 0x400_0000>(bytes),
        0x40_0000..0x800_0000 => within::<T, 0x8000_0000>(bytes),
        _ => within::<T, { isize::MAX as usize }>(bytes),
    }
}

fn within<T: DeserializeOwned, const LIMIT: usize>(bytes: &[u8]) -> Result<T, String> {
    match bincode::serde::borrow_decode_from_slice(bytes, standard().with_limit::<LIMIT>()) {
        Ok((value, n_read)) if n_read == bytes.len() => Ok(value),
        Ok(_) => Err("it has bytes left over".into()),
        Err(error) => Err(error.to_string()),
    }
}
