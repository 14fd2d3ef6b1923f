//! Remembering short texts that are written again and again: how each kind of node starts its line,
//! and how each node appears as an operand.

use std::cell::Cell;
use std::ops::Range;

use crate::ir::{Padded, Sink};

/// The texts that were written last. Each key has one place, which it shares with others.
pub(super) struct RecentTexts {
    /// Their number is 0 or a power of two.
    places: Box<[Place]>,
}

#[derive(Default)]
struct Place {
    /// With its bits inverted, so that an empty place is all zeros.
    key: Cell<u64>,
    text: Padded,
}

impl RecentTexts {
    /// Has at most `places`. With none, nothing is remembered. No key may be `u64::MAX`.
    pub(super) fn new(places: usize) -> Self {
        let places = places.checked_ilog2().map_or(0, |exponent| 1 << exponent);
        Self { places: std::iter::repeat_with(Place::default).take(places).collect() }
    }

    #[inline]
    fn place(&self, key: u64) -> Option<&Place> {
        self.places.get(key as usize & self.places.len().wrapping_sub(1))
    }

    /// Writes `lead` and the text of `key`, if that is known. Returns whether it was.
    #[inline(always)]
    pub(super) fn repeat(&self, lead: &str, key: u64, out: &mut impl Sink) -> bool {
        let place = self.place(key).filter(|place| place.key.get() == !key);
        place.map(|place| out.padded(lead, &place.text)).is_some()
    }

    /// Makes what was `written` the text of `key`, unless it is too long.
    #[inline]
    pub(super) fn remember(&self, key: u64, written: Range<usize>, out: &impl Sink) {
        if let Some(place) = self.place(key)
            && out.copy(written, &place.text)
        {
            place.key.set(!key);
        }
    }
}
