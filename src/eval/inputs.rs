//! The inputs of a run: incoming registers, and the first contents of memory.
//!
//! Each is drawn when it is first read, so that it can suit the type that it is read as. A second DAG
//! that runs on the same inputs finds it there.

use std::fmt;
use std::str::FromStr;

use hashbrown::HashMap;
use itertools::Itertools;
use num_bigint::BigInt;

use super::bits::{Bits, Sign};
use super::datum::{Datum, MAX_BITS, Shape};
use super::draw::{Dealer, Hints};
use super::format::Format;
use super::lane::Lane;
use super::machine::SettingError;
use super::memory::{Address, Memory};
use crate::combine::Endian;
use crate::ir::{Payload, Register};

/// One input, as `sdag eval --set` spells it.
///
/// input := register ["@" calls] "=" number {"," number} | address ["@" calls] "=" byte {"," byte}
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Input {
    pub(crate) place: Place,
    /// After how many calls it is read.
    pub(crate) calls: u32,
    /// Lanes or bytes. A number that was typed is as wide as it needs to be, with its sign.
    pub(crate) numbers: Vec<Bits>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Place {
    Register(Register),
    Memory(u64),
}

impl Input {
    pub(crate) fn name(&self) -> String {
        let place = match &self.place {
            Place::Register(register) => register.to_string(),
            Place::Memory(address) => format!("{address:#x}"),
        };
        if self.calls == 0 { place } else { format!("{place}@{}", self.calls) }
    }

    /// Whether each number fits a lane of this shape, as a signed or an unsigned one.
    fn fits(&self, shape: Shape) -> bool {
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
        write!(f, "{}={}", self.name(), self.numbers.iter().join(","))
    }
}

fn number(text: &str) -> Option<Bits> {
    let magnitude = text.trim().strip_prefix('-').unwrap_or(text.trim());
    let (digits, radix) =
        magnitude.strip_prefix("0x").map_or((magnitude, 10), |digits| (digits, 16));
    let is_short = digits.len() as u64 <= MAX_BITS / 3;
    let value = is_short.then(|| BigInt::parse_bytes(digits.as_bytes(), radix))??.to_biguint()?;
    let bits = Bits::from_big(value.bits() as u32 + 1, value);
    Some(if magnitude.len() < text.trim().len() { bits.neg() } else { bits })
}

impl FromStr for Input {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let expected = |what: &str| SettingError(format!("in {text:?}, expected {what}"));
        let (name, numbers) = text
            .split_once('=')
            .ok_or_else(|| expected("a register, `=` and its value, as in %0=0x2a"))?;
        let (name, calls) = name.trim().split_once('@').unwrap_or((name.trim(), "0"));
        let place = match name.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16)) {
            Some(address) => Place::Memory(address.map_err(|_| expected("an address of 64 bits"))?),
            None if name.is_empty() => {
                return Err(expected(
                    "a register before `=`; a shell takes $rax for a variable unless it is quoted",
                ));
            }
            None => Place::Register(Register::named(name)),
        };
        let calls = calls.parse().map_err(|_| expected("a number of calls after `@`"))?;
        let numbers = numbers.split(',').map(number).collect::<Option<Vec<_>>>();
        let numbers = numbers.ok_or_else(|| {
            expected("integers with commas between them; a float is given as its bits")
        })?;
        let input = Self { place, calls, numbers };
        let bytes = Shape { lanes: input.numbers.len(), width: 8 };
        match input.place {
            Place::Memory(_) if !input.fits(bytes) => {
                Err(expected("bytes, the one at that address first"))
            }
            _ => Ok(input),
        }
    }
}

/// What is wanted of an input that has to be drawn.
pub(super) struct Request<'a> {
    pub(super) shape: Shape,
    pub(super) format: Option<Format>,
    /// Makes a lane fit what the DAG asserts of it.
    pub(super) fit: &'a dyn Fn(Bits) -> Bits,
}

pub(crate) struct Inputs {
    pub(super) dealer: Dealer,
    /// Guesses depend on it too, so that a node such as WebAssembly's `ARGUMENT` varies.
    pub(super) seed: u64,
    /// These are used in place of what would be drawn.
    given: Vec<Input>,
    given_bytes: Memory<u8>,
    /// By the register's fingerprint, and the number of calls.
    registers: HashMap<(u64, u32), Datum>,
    bytes: Memory<u8>,
    /// What has been read, if that is wanted.
    read: Option<Vec<Input>>,
    /// The given inputs that do not fit the type that they were read as.
    pub(super) misfits: Vec<String>,
}

impl Inputs {
    pub(crate) fn new(hints: Hints) -> Self {
        Self {
            dealer: Dealer::new(hints),
            seed: 0,
            given: Vec::new(),
            given_bytes: Memory::default(),
            registers: HashMap::new(),
            bytes: Memory::default(),
            read: None,
            misfits: Vec::new(),
        }
    }

    /// Forgets all that was drawn.
    pub(crate) fn restart(&mut self, seed: u64) {
        self.dealer.restart(seed);
        self.seed = seed;
        self.registers.clear();
        self.bytes.clear();
        self.read = None;
    }

    /// From now on `given` hold. Of two for one place, the later one does.
    pub(crate) fn give(&mut self, given: &[Input]) {
        self.given = given.to_vec();
        self.given_bytes.clear();
        for input in given {
            if let Place::Memory(start) = input.place {
                let bytes =
                    input.numbers.iter().map(|number| number.resize(8, Sign::Signed).byte(0));
                self.given_bytes.write(Address { calls: input.calls, byte: start }, bytes);
            }
        }
    }

    /// Keeps what is read until the next restart.
    pub(crate) fn record(&mut self) {
        self.read = Some(Vec::new());
    }

    pub(crate) fn recorded(&self) -> &[Input] {
        self.read.as_deref().unwrap_or_default()
    }

    fn draw(&mut self, request: &Request<'_>) -> Lane {
        (request.fit)(self.dealer.lane(request.shape.width, request.format)).into()
    }

    /// `payload` names the register.
    pub(super) fn register(
        &mut self,
        payload: &Payload,
        calls: u32,
        request: &Request<'_>,
    ) -> Option<Datum> {
        let (key, shape) = ((payload.fingerprint(), calls), request.shape);
        if let Some(known) = self.registers.get(&key) {
            return shape.fits(known.as_lanes()?).then(|| known.clone());
        }
        let Payload::Register(register) = payload else { return None };
        // It is drawn in any case, so that giving one input does not change the others.
        let mut datum = Datum::from_fn(shape.lanes, |_| Some(self.draw(request)))?;
        let is_it = |input: &&Input| {
            matches!(&input.place, Place::Register(named) if named == register)
                && input.calls == calls
        };
        if let Some(given) = self.given.iter().rfind(is_it) {
            if !given.fits(shape) {
                self.misfits.push(format!(
                    "{} is read as {} of {} bits, which its value does not fit",
                    given.name(),
                    match shape.lanes {
                        1 => "a number".into(),
                        lanes => format!("{lanes} lanes"),
                    },
                    shape.width
                ));
                return None;
            }
            datum = Datum::from_fn(shape.lanes, |lane| {
                Some(given.numbers[lane].resize(shape.width, Sign::Signed).into())
            })?;
        }
        if let Some(read) = &mut self.read {
            let numbers = datum.as_lanes()?.iter().map(|lane| lane.bits().clone()).collect();
            read.push(Input { place: Place::Register(register.clone()), calls, numbers });
        }
        self.registers.insert(key, datum.clone());
        Some(datum)
    }

    /// Whether any run has read this byte.
    pub(super) fn has_byte(&self, address: Address) -> bool {
        self.bytes.get(address).is_some()
    }

    /// The first contents of the bytes of a value at `start`, in the order of their addresses.
    pub(super) fn memory(
        &mut self,
        start: Address,
        request: &Request<'_>,
        endian: Endian,
    ) -> Option<Vec<u8>> {
        let len = request.shape.bits().div_ceil(8);
        if let Some(known) = self.bytes.read(start, len).collect() {
            return Some(known);
        }
        let drawn = Datum::from_fn(request.shape.lanes, |_| Some(self.draw(request)))?;
        let whole = Shape::scalar(request.shape.bits()).recast(drawn.as_lanes()?, endian)?;
        let whole = whole.as_scalar()?.bits();
        let drawn = (0..len).map(|number| {
            whole.byte(if endian == Endian::Big { len - 1 - number } else { number })
        });
        let known = self.bytes.read(start, len).zip(self.given_bytes.read(start, len));
        let bytes: Vec<u8> = known
            .zip(drawn)
            .map(|((known, given), drawn)| known.or(given).unwrap_or(drawn))
            .collect();
        self.bytes.write(start, bytes.iter().copied());
        if let Some(read) = &mut self.read {
            let numbers = bytes.iter().map(|byte| Bits::new(8, (*byte).into())).collect();
            read.push(Input { place: Place::Memory(start.byte), calls: start.calls, numbers });
        }
        Some(bytes)
    }

    /// The first contents of one byte.
    pub(crate) fn byte(&mut self, address: Address) -> Option<u8> {
        let request = Request { shape: Shape::scalar(8), format: None, fit: &|bits| bits };
        self.memory(address, &request, Endian::Little)?.pop()
    }
}
