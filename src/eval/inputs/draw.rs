//! Drawing inputs. Uniform bits miss most faults, so corners, the DAGs' own constants and earlier
//! inputs are mixed in.

use std::rc::Rc;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use itertools::Itertools;

use crate::dag::Node;
use crate::eval::block::Shape;
use crate::eval::term::{Bits, Format, Sign};
use crate::ir::{Opcode, Payload};

/// Random numbers that stay the same between releases.
#[derive(Clone)]
pub(crate) struct Random(Xoshiro256PlusPlus);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub(crate) fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub(crate) fn below(&mut self, bound: u32) -> u32 {
        ((u64::from(self.0.next_u32()) * u64::from(bound)) >> 32) as u32
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u32) as usize)
    }

    pub(crate) fn bits(&mut self, width: u32) -> Bits {
        if width <= 64 {
            return Bits::new(width, self.word().into());
        }
        let bytes: Vec<u8> =
            (0..width.div_ceil(64)).flat_map(|_| self.word().to_le_bytes()).collect();
        Bits::from_bytes(&bytes).resize(width, Sign::Unsigned)
    }

    /// Zeros, ones or a mixture, a third of the time each: a fault may need any of them.
    pub(super) fn filler(&mut self, width: u32) -> Bits {
        match self.below(3) {
            0 => Bits::zero(width),
            1 => Bits::ones(width),
            _ => self.bits(width),
        }
    }
}

/// The numbers and widths that some DAGs mention.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    constants: Vec<Bits>,
    widths: Vec<u32>,
}

impl Hints {
    pub(crate) fn new<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Self {
        let (mut constants, mut widths) = (Vec::new(), Vec::new());
        for node in nodes {
            let named = match node.payload() {
                Some(&Payload::Type(ty)) => Some(ty),
                _ => node.types().first().copied(),
            };
            let Some(Shape { width, .. }) = named.and_then(|ty| Shape::of(ty, 1)) else { continue };
            widths.extend(Some(width).filter(|width| *width > 1));
            if let Some(Payload::Int(value)) = node.payload() {
                let bits = Bits::from_int(width, value);
                // A constant that is compared with is worth more than an offset or a mask.
                let is_compared = node.uses().any(|used| compares(node.dag.at(used.user())));
                constants.extend(std::iter::repeat_n(bits, if is_compared { 4 } else { 1 }));
            }
        }
        Self { constants, widths: widths.into_iter().sorted().dedup().collect_vec() }
    }
}

/// A generic comparison has a condition code, and a target's own gives flags.
fn compares(node: Node<'_>) -> bool {
    node.operand_nodes().any(|operand| operand.opcode() == Opcode::COND_CODE)
        || node.types().len() > 1
        || !node.opcode().is_generic()
}

/// What the integers of one run have in common. A fault that needs several inputs to be special at once
/// would hardly show if each were drawn by itself.
#[derive(Clone, Copy)]
enum Theme {
    Mixed,
    /// Each is zero, or near a constant.
    Sparse,
    /// Each is a likely amount of a shift.
    Small,
}

#[derive(Clone)]
pub(super) struct Dealer {
    pub(super) random: Random,
    hints: Rc<Hints>,
    theme: Theme,
    /// What has been drawn for this run.
    earlier: Vec<Bits>,
}

impl Dealer {
    pub(super) fn new(hints: Rc<Hints>, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let theme = match random.below(8) {
            0..2 => Theme::Sparse,
            2 => Theme::Small,
            _ => Theme::Mixed,
        };
        Self { random, hints, theme, earlier: Vec::new() }
    }

    /// One lane.
    pub(super) fn lane(&mut self, width: u32, format: Option<Format>) -> Bits {
        let bits = match format {
            Some(format) => self.float(format),
            None => self.integer(width),
        };
        self.earlier.push(bits.clone());
        bits
    }

    fn integer(&mut self, width: u32) -> Bits {
        let (random, hints) = (&mut self.random, &self.hints);
        let constant =
            |random: &mut Random| Some(random.pick(&hints.constants)?.resize(width, Sign::Signed));
        let earlier =
            |random: &mut Random| Some(random.pick(&self.earlier)?.resize(width, Sign::Signed));
        let near = |bits: Bits, random: &mut Random| match random.below(4) {
            0 => bits.add(&Bits::new(width, 1)),
            1 => bits.sub(&Bits::new(width, 1)),
            _ => bits,
        };
        // A wide one may be a pointer, and most runs should keep those apart.
        let theme = if width < 64 || random.below(2) == 0 { self.theme } else { Theme::Mixed };
        let drawn = match random.below(16) {
            kind if matches!(theme, Theme::Sparse) => match kind {
                0..6 => Some(Bits::zero(width)),
                _ => constant(random).map(|bits| near(bits, random)),
            },
            _ if matches!(theme, Theme::Small) => Some(Bits::new(width, random.below(33).into())),
            0..2 => None,
            2 => Some(Bits::zero(width)),
            3 => Some(Bits::new(width, random.below(5).into())),
            4 => Some(random.bits(width).sar(random.below(width))),
            5 => Some(near(Bits::new(width, 1).shl(random.below(width)), random)),
            6..8 => {
                // A corner of a type that the input may be truncated to.
                let narrow = random.pick(&hints.widths).map_or(width, |narrow| width.min(*narrow));
                let sign = if random.below(3) == 0 { Sign::Unsigned } else { Sign::Signed };
                let corner = if random.below(2) == 0 {
                    Bits::min(narrow, sign)
                } else {
                    Bits::max(narrow, sign)
                };
                let low = near(corner.resize(width, Sign::Unsigned), random);
                Some(low.or(&random.filler(width).shl(narrow)))
            }
            8..11 => constant(random).map(|bits| near(bits, random)),
            // `x + a == b`
            11 => constant(random).zip(constant(random)).map(|(a, b)| near(b.sub(&a), random)),
            12 => constant(random).map(|bits| bits.shl(random.below(width))),
            13..15 => earlier(random).map(|bits| near(bits, random)),
            _ => earlier(random).zip(constant(random)).map(|(bits, constant)| {
                match random.below(3) {
                    0 => bits.add(&constant),
                    1 => bits.sub(&constant),
                    _ => constant.sub(&bits),
                }
            }),
        };
        drawn.unwrap_or_else(|| random.bits(width))
    }

    /// Faults of rounding show on ties, which numbers with few digits make.
    fn float(&mut self, format: Format) -> Bits {
        let (random, fraction_bits) = (&mut self.random, format.fraction_bits());
        let (greatest, bias) = (format.greatest_exponent(), format.greatest_exponent() / 2);
        let short = random.bits(fraction_bits).shl(random.below(fraction_bits + 1));
        let (exponent, fraction) = match random.below(16) {
            0 => (0, Bits::zero(fraction_bits)),
            1 | 2 => (0, Bits::new(fraction_bits, 1)),
            // An infinity, a quiet NaN or a signalling one.
            3 | 10 => (greatest, Bits::power(fraction_bits, fraction_bits - random.below(3))),
            4 => (random.below(greatest), random.filler(fraction_bits)),
            // Around the limits of the integers.
            5 | 6 => ((bias + random.below(66)).min(greatest - 1), random.filler(fraction_bits)),
            7 => match random.pick(&self.earlier).filter(|bits| bits.width() == format.width()) {
                Some(earlier) => return earlier.clone(),
                None => (bias, Bits::zero(fraction_bits)),
            },
            8 | 9 => (bias + random.below(8) - 4, random.bits(fraction_bits)),
            _ => (bias + random.below(8) - 2, short),
        };
        format.assemble(&random.bits(1), exponent, &fraction)
    }
}
