//! Searching the waiting text once for many lines.

use memchr::memmem::Finder;

type Search = dyn Fn(&[u8]) -> Option<usize> + Send + Sync;

/// The next place of some kinds. Each kind is searched for again only once its place is passed.
pub(in crate::read) struct NextMatch {
    /// Each search, and the offset in all the text before which it has no match.
    searches: Vec<(Box<Search>, u64)>,
    longest_word: usize,
    nearest: u64,
}

impl NextMatch {
    /// Finds `words`, and the byte that `other` finds. The commonest word should come first, since
    /// the other searches stop at its place.
    pub(in crate::read) fn new(
        words: &[&'static str],
        other: impl Fn(&[u8]) -> Option<usize> + Send + Sync + 'static,
    ) -> Self {
        let for_word = |word: &&'static str| -> Box<Search> {
            let finder = Finder::new(*word);
            Box::new(move |text| finder.find(text))
        };
        let searches = words.iter().map(for_word).chain([Box::new(other) as Box<Search>]);
        let longest_word = words.iter().map(|word| word.len()).max().unwrap_or(1);
        Self { searches: searches.map(|search| (search, 0)).collect(), longest_word, nearest: 0 }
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
        let mut nearest = text.len();
        for (search, clear_to) in &mut self.searches {
            let from = clear_to.saturating_sub(start) as usize;
            if from < nearest {
                let found = search(&text[from..text.len().min(nearest + self.longest_word)]);
                nearest = found.map_or(nearest, |at| nearest.min(from + at));
                *clear_to = start + nearest as u64;
            }
        }
        self.nearest = start + nearest as u64;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_match_is_the_nearest_of_any_kind_from_every_place() {
        let (words, text) = (["DAG", "A DAG:", "=\n"], "x=\n A DAG: DAG !A DAG =\n=\n DA ! A DAG:");
        for step in 1..8 {
            let mut next = NextMatch::new(&words, |text| memchr::memchr(b'!', text));
            for start in (0..text.len()).step_by(step) {
                let rest = &text[start..];
                let nearest = words.iter().chain(&["!"]).filter_map(|word| rest.find(word)).min();
                assert_eq!(next.find((rest, start as u64)), nearest.unwrap_or(rest.len()));
            }
        }
    }
}
