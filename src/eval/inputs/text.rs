//! An input with its value, as `--set` spells it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;

use crate::eval::block::{MAX_BITS, Shape};
use crate::eval::target::SettingError;
use crate::eval::term::{Bits, Sign};
use crate::ir::Register;

const POISON: &str = "poison";

/// input := (register | address | symbol "+" offset) ["@" calls] "=" number {"," number} | "&" symbol "=" address
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Input {
    pub(crate) place: Place,
    /// After how many calls it is read.
    pub(crate) calls: u32,
    /// Lanes or bytes. A number that was typed is as wide as it needs to be, with its sign.
    pub(crate) numbers: Vec<Bits>,
    pub(crate) poison_lanes: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Register(Arc<str>),
    /// The address of an object.
    Address(Arc<str>),
    /// Bytes from this offset on, in an object or in all of memory.
    Memory(Option<Arc<str>>, u64),
}

impl Place {
    /// The place so many bytes further on in memory.
    pub(crate) fn plus(&self, bytes: usize) -> Self {
        let Self::Memory(object, offset) = self else { return self.clone() };
        Self::Memory(object.clone(), offset.wrapping_add(bytes as u64))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(name) => f.write_str(name),
            Self::Address(object) => write!(f, "&{object}"),
            Self::Memory(None, address) => write!(f, "{address:#x}"),
            Self::Memory(Some(object), offset) => write!(f, "{object}+{offset}"),
        }
    }
}

impl Input {
    pub(crate) fn name(&self) -> String {
        if self.calls == 0 {
            self.place.to_string()
        } else {
            format!("{}@{}", self.place, self.calls)
        }
    }

    /// Whether each number fits a lane of this shape, as a signed or an unsigned one.
    pub(crate) fn fits(&self, shape: Shape) -> bool {
        let holds = |number: &Bits, sign| {
            number.resize(shape.width, sign).resize(number.width(), sign) == *number
        };
        self.numbers.len() == shape.lanes
            && self
                .numbers
                .iter()
                .all(|number| holds(number, Sign::Signed) || holds(number, Sign::Unsigned))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |(lane, number): (usize, &Bits)| {
            if self.poison_lanes.contains(&lane) { POISON.into() } else { number.to_string() }
        };
        write!(f, "{}={}", self.name(), self.numbers.iter().enumerate().map(text).format(","))
    }
}

fn number(text: &str) -> Option<Bits> {
    let magnitude = text.trim().strip_prefix('-').unwrap_or(text.trim());
    let (digits, radix) =
        magnitude.strip_prefix("0x").map_or((magnitude, 10), |digits| (digits, 16));
    let is_short = digits.len() <= MAX_BITS as usize / 3;
    let value = is_short.then(|| BigInt::parse_bytes(digits.as_bytes(), radix))??.to_biguint()?;
    let bits = Bits::from_big(value.bits() as u32 + 1, value);
    Some(if magnitude.len() < text.trim().len() { bits.neg() } else { bits })
}

impl FromStr for Input {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let expected = |what: &str| SettingError(format!("in {text:?}, expected {what}"));
        let (name, numbers) = text
            .rsplit_once('=')
            .ok_or_else(|| expected("a register, `=` and its value, as in %0=0x2a"))?;
        let is_count =
            |(place, calls): &(&str, &str)| !matches!(*place, "" | "&") && !calls.contains('+');
        let (name, calls) =
            name.trim().rsplit_once('@').filter(is_count).unwrap_or((name.trim(), "0"));
        let place = if let Some(digits) = name.strip_prefix("0x") {
            Place::Memory(
                None,
                u64::from_str_radix(digits, 16).map_err(|_| expected("an address of 64 bits"))?,
            )
        } else if let Some(object) = name.strip_prefix('&') {
            Place::Address(object.into())
        } else if let Some((object, offset)) = name.rsplit_once('+') {
            Place::Memory(
                Some(object.into()),
                number(offset).ok_or_else(|| expected("an offset after `+`"))?.clamped(),
            )
        } else if name.starts_with('@') {
            Place::Memory(Some(name.into()), 0)
        } else if name.is_empty() {
            return Err(expected(
                "a register before `=`; a shell takes $rax for a variable unless it is quoted",
            ));
        } else {
            Place::Register(Register::named(name).to_string().into())
        };
        let calls = calls.parse().map_err(|_| expected("a number of calls after `@`"))?;
        let is_poison = |text: &str| text.trim() == POISON && matches!(place, Place::Register(_));
        let poison_lanes = numbers.split(',').positions(is_poison).collect();
        let numbers = numbers
            .split(',')
            .map(|text| number(if is_poison(text) { "0" } else { text }))
            .collect::<Option<Vec<_>>>();
        let numbers = numbers.ok_or_else(|| {
            expected("integers with commas between them; a float is given as its bits")
        })?;
        let input = Self { place, calls, numbers, poison_lanes };
        let bytes = Shape { lanes: input.numbers.len(), width: 8 };
        match input.place {
            Place::Memory(..) if !input.fits(bytes) => {
                Err(expected("bytes, the one at that address first"))
            }
            _ => Ok(input),
        }
    }
}
