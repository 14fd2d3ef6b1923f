//! What a `ConstantFP` holds. LLVM prints only seven digits of an `f32` or an `f64`.

use std::cell::OnceCell;

use hashbrown::HashMap;

use super::lane::Shape;
use super::pool::pooled_lanes;
use crate::dag::{Dag, Node};
use crate::eval::term::{Bits, Format};
use crate::ir::Payload;

/// From here on, seven digits leave out some of the whole part.
const LEAST_INEXACT: f64 = 1e7;

#[derive(Clone)]
pub(crate) struct FloatConstant {
    pub(crate) bits: Bits,
    pub(crate) is_guess: bool,
}

/// The digits are taken for the value if they are exactly one, unless another number of the block
/// prints alike: LLVM turns floats into integers and pooled constants, which show in full.
pub(crate) struct Digits<'a> {
    block: &'a [&'a Dag],
    /// By width, and by the digits that each would print as.
    in_full: OnceCell<HashMap<(u32, String), Vec<Bits>>>,
}

impl<'a> Digits<'a> {
    pub(crate) fn new(block: &'a [&'a Dag]) -> Self {
        Self { block, in_full: OnceCell::new() }
    }

    pub(crate) fn constant(&self, node: Node<'_>) -> Option<FloatConstant> {
        let (Payload::Float(float), format) =
            (node.payload()?, Format::of(*node.types().first()?)?)
        else {
            return None;
        };
        if let Some(bits) = float.to_bits() {
            return Some(FloatConstant { bits: Bits::new(format.width(), bits), is_guess: false });
        }
        let value = float.to_f64()?;
        let bits = format.encode(Format::Double.decode(&Bits::new(64, value.to_bits().into())));
        let is_read = self.block.iter().any(|dag| dag.style().is_some());
        if !is_read || !float.prints_seven_digits() || value == 0.0 || value.is_infinite() {
            return Some(FloatConstant { bits, is_guess: false });
        }
        let alike =
            self.in_full.get_or_init(|| self.collect()).get(&(format.width(), seven_digits(value)));
        Some(match alike.into_iter().flatten().find(|other| **other != bits) {
            Some(other) => FloatConstant { bits: other.clone(), is_guess: true },
            None => FloatConstant {
                bits,
                is_guess: !(value.abs() < LEAST_INEXACT && has_no_more_digits(value)),
            },
        })
    }

    fn collect(&self) -> HashMap<(u32, String), Vec<Bits>> {
        let mut all: HashMap<_, Vec<Bits>> = HashMap::new();
        for bits in self.block.iter().flat_map(|dag| dag.nodes()).flat_map(numbers_in_full) {
            let value = match bits.width() {
                32 => f32::from_bits(bits.clamped() as u32).into(),
                64 => f64::from_bits(bits.clamped()),
                _ => continue,
            };
            all.entry((bits.width(), seven_digits(value))).or_default().push(bits);
        }
        all
    }
}

fn seven_digits(value: f64) -> String {
    format!("{value:.6e}")
}

/// An `f64` that has an eighth digit has one among the next 33 that is not zero.
fn has_no_more_digits(value: f64) -> bool {
    let all = format!("{:.39e}", value.abs());
    all.split('e')
        .next()
        .is_some_and(|digits| digits.trim_end_matches('0').len() <= "1.234567".len())
}

fn numbers_in_full(node: Node<'_>) -> Vec<Bits> {
    match (node.payload(), node.types().first().copied().and_then(|ty| Shape::of(ty, 1))) {
        (Some(Payload::Int(value)), Some(shape)) => vec![Bits::from_int(shape.width, value)],
        (Some(Payload::Global(entry)), _) => {
            pooled_lanes(entry.name()).iter().flatten().map(|lane| lane.bits.clone()).collect()
        }
        _ => Vec::new(),
    }
}
