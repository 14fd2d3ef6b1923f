//! Which numbers are tried for the constants of a shape.

use itertools::Itertools;

use super::instance::Hole;
use crate::eval::inputs::Random;

/// Most rules decline most constants, and declining costs about this much less than a proof.
const DRAWS_PER_PROOF: usize = 8;

impl Hole {
    /// Every number, if there are at most `most`.
    fn all(self, most: usize) -> Option<Vec<i128>> {
        let count = 1_usize.checked_shl(self.bits).filter(|count| *count <= most)?;
        Some((0..count as i128).collect())
    }

    /// The corners and their neighbours, with those first at which rules most often go wrong.
    fn corners(self) -> Vec<i128> {
        let bits = self.bits.min(i128::BITS - 1);
        let (width, least) = (i128::from(bits), 1 << (bits - 1));
        let numbers: Vec<i128> = if self.is_amount {
            [0, 1, width - 1, width].into_iter().chain(2..width).chain([-1]).collect()
        } else {
            let powers = (1..bits).flat_map(|exponent| [1 << exponent, -1 << exponent]);
            let neighbours = powers.flat_map(|power| [power, power - 1, power + 1]);
            [0, 1, -1, least, least - 1].into_iter().chain(neighbours).chain(2..=width).collect()
        };
        numbers
            .into_iter()
            .unique_by(|number| number << (i128::BITS - self.bits.min(i128::BITS)))
            .collect()
    }
}

/// The numbers for the holes of one shape.
pub(super) struct Trials {
    pub(super) constants: Vec<Vec<i128>>,
    /// After so many steps the rest are left out.
    pub(super) most_steps: usize,
    pub(super) is_exhaustive: bool,
}

impl Trials {
    /// All numbers if they give at most `most_exhaustive` instances. Otherwise all corners if they give
    /// at most `proofs`, and otherwise corners that are drawn.
    pub(super) fn new(
        holes: &[Hole],
        most_exhaustive: usize,
        proofs: usize,
        random: &mut Random,
    ) -> Self {
        let count = |lists: &[Vec<i128>]| lists.iter().map(Vec::len).fold(1, usize::saturating_mul);
        let each = |lists: Vec<Vec<i128>>, is_exhaustive| {
            let constants = lists.into_iter().multi_cartesian_product().collect();
            Self { constants, most_steps: usize::MAX, is_exhaustive }
        };
        let all: Option<Vec<_>> = holes.iter().map(|hole| hole.all(most_exhaustive)).collect();
        if let Some(all) = all.filter(|all| count(all) <= most_exhaustive) {
            return each(all, true);
        }
        let corners: Vec<_> = holes.iter().map(|hole| hole.corners()).collect();
        if count(&corners) <= proofs {
            return each(corners, false);
        }
        let mut draw = |list: &Vec<i128>| {
            // The second draw favours the start of the list.
            let bound = random.below(list.len() as u32) + 1;
            list[random.below(bound) as usize]
        };
        let drawn = (0..proofs * DRAWS_PER_PROOF).map(|_| corners.iter().map(&mut draw).collect());
        Self { constants: drawn.unique().collect(), most_steps: proofs, is_exhaustive: false }
    }
}
