//! Searching the waiting text once for many lines.

use memchr::memmem::Finder;

type Search = dyn Fn(&[u8]) -> Option<usize> + Send + Sync;

/// The next place of some kinds. Each kind is searched for again only once its place is passed.
pub(in crate::read) struct NextMatch {
    /// Each search, and the offset in all the text of what it last found.
    searches: Vec<(Box<Search>, u64)>,
    nearest: u64,
}

impl NextMatch {
    /// Finds `words`, and whatever `other` finds.
    pub(in crate::read) fn new(
        words: &[&'static str],
        other: impl Fn(&[u8]) -> Option<usize> + Send + Sync + 'static,
    ) -> Self {
        let for_word = |word: &&'static str| -> Box<Search> {
            let finder = Finder::new(*word);
            Box::new(move |text| finder.find(text))
        };
        let searches = words.iter().map(for_word).chain([Box::new(other) as Box<Search>]);
        Self { searches: searches.map(|search| (search, 0)).collect(), nearest: 0 }
    }

    /// The first match in `text`, or else its length. `start` is its offset in all the text.
    #[inline]
    pub(in crate::read) fn find(&mut self, (text, start): (&str, u64)) -> usize {
        if self.nearest <= start {
            self.search(text.as_bytes(), start);
        }
        (self.nearest - start) as usize
    }

    fn search(&mut self, text: &[u8], start: u64) {
        self.nearest = u64::MAX;
        for (search, found) in &mut self.searches {
            if *found <= start {
                *found = start + search(text).unwrap_or(text.len()) as u64;
            }
            self.nearest = self.nearest.min(*found);
        }
    }
}

/// Without an early exit inside a chunk, the test compiles to vector instructions.
#[inline]
pub(in crate::read) fn find_byte(text: &[u8], is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    const CHUNK: usize = 64;
    let has_one =
        |chunk: &[u8; CHUNK]| chunk.iter().fold(0, |any, it| any | u8::from(is_wanted(*it))) != 0;
    let (chunks, _) = text.as_chunks::<CHUNK>();
    let start = CHUNK * chunks.iter().position(has_one).unwrap_or(chunks.len());
    text[start..].iter().position(|byte| is_wanted(*byte)).map(|at| start + at)
}
