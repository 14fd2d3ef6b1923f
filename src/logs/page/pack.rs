//! Compressing the page's data in chunks, so that the browser unpacks only what it shows.

use std::fmt::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::json::Json;

/// Deflate looks back 32 KiB, so a larger chunk gains little. This one unpacks in a few ms.
const CHUNK_BYTES: usize = 128 << 10;
/// The usual balance of size and time, on a scale to 10.
const LEVEL: u8 = 6;

/// Where a value is: its chunk, and its line in that.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) chunk: usize,
    pub(super) row: usize,
}

/// Values, one to a line.
#[derive(Clone, Default)]
pub(super) struct Chunks {
    packed: Vec<String>,
    open: String,
    open_count: usize,
}

impl Chunks {
    pub(super) fn push(&mut self, value: &Json) -> Position {
        let place = Position { chunk: self.packed.len(), row: self.open_count };
        self.open += &value.to_string();
        self.open.push('\n');
        self.open_count += 1;
        if self.open.len() >= CHUNK_BYTES {
            self.packed.push(pack(&std::mem::take(&mut self.open)));
            self.open_count = 0;
        }
        place
    }

    /// Writes an element for each chunk, and then one for each of `more`.
    pub(super) fn write(&self, more: &[String], out: &mut impl Write) -> fmt::Result {
        let last: Vec<_> = [&self.open].into_iter().chain(more).map(|text| pack(text)).collect();
        let mut chunks = self.packed.iter().chain(&last);
        chunks.try_for_each(|chunk| writeln!(out, r#"<script type="text/plain">{chunk}</script>"#))
    }
}

fn pack(text: &str) -> String {
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), LEVEL))
}
