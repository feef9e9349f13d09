//! Bytes in any encoding to UTF-8.

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

pub(crate) type Input = Box<dyn Read + Send>;

pub(super) struct Decoder {
    input: Input,
    /// Chosen at the first byte that is not ASCII, since nothing before it tells encodings apart.
    decoder: Option<encoding_rs::Decoder>,
    pub(super) at_end: bool,
}

impl Decoder {
    pub(super) fn new(input: Input) -> Self {
        Self { input, decoder: None, at_end: false }
    }

    /// Decodes about `n_bytes` more onto the end of `text`.
    pub(super) fn read(&mut self, n_bytes: usize, text: &mut Vec<u8>) -> io::Result<()> {
        let start = text.len();
        text.reserve(n_bytes);
        self.at_end = self.input.by_ref().take(n_bytes as u64).read_to_end(text)? < n_bytes;
        if self.decoder.is_none() && text[start..].is_ascii() {
            return Ok(());
        }
        let mut bytes = text.split_off(start);
        if self.decoder.is_none() {
            const SAMPLE: usize = 32 << 10;
            self.at_end = self.input.by_ref().take(SAMPLE as u64).read_to_end(&mut bytes)? < SAMPLE;
            let end = bytes.len().min(Encoding::ascii_valid_up_to(&bytes) + SAMPLE);
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&bytes[..end], self.at_end && end == bytes.len());
            // A byte order mark overrides the guess.
            self.decoder = Some(detector.guess(None, Utf8Detection::Allow).new_decoder());
        }
        if let Some(decoder) = &mut self.decoder {
            text.resize(start + decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0), 0);
            let (_, _, written, _) =
                decoder.decode_to_utf8(&bytes, &mut text[start..], self.at_end);
            text.truncate(start + written);
        }
        Ok(())
    }
}
