//! Values as bytes. Only this module knows that the encoding is bincode.

use bincode::config::standard;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>, String> {
    bincode::serde::encode_to_vec(value, standard()).map_err(|error| error.to_string())
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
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
