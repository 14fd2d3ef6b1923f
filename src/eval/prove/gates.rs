//! A circuit of hashed gates, and the arithmetic that is built from them. Equal circuits are one, so
//! that many questions are settled before a solver sees them.

use std::ops::Not;

use hashbrown::HashMap;

/// A gate's output, or with the low bit set its opposite. Gate 0 is the constant "false".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Wire(u32);

impl Wire {
    pub(super) const FALSE: Self = Self(0);
    pub(super) const TRUE: Self = Self(1);

    pub(super) fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub(super) fn is_inverted(self) -> bool {
        self.0 % 2 == 1
    }

    fn inverted_if(self, inverts: bool) -> Self {
        Self(self.0 ^ u32::from(inverts))
    }
}

impl Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    Input,
    And(Wire, Wire),
    Xor(Wire, Wire),
    /// The condition, and the wires for 1 and for 0.
    Select(Wire, Wire, Wire),
}

/// The bits of a number, the least significant first.
pub(super) type Word = Vec<Wire>;

pub(super) struct Circuit {
    pub(super) gates: Vec<Gate>,
    known: HashMap<Gate, Wire>,
}

impl Circuit {
    pub(super) fn new() -> Self {
        Self { gates: vec![Gate::Input], known: HashMap::new() }
    }

    pub(super) fn input(&mut self) -> Wire {
        self.gates.push(Gate::Input);
        Wire(2 * (self.gates.len() as u32 - 1))
    }

    fn add_gate(&mut self, gate: Gate) -> Wire {
        *self.known.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Wire(2 * (self.gates.len() as u32 - 1))
        })
    }

    pub(super) fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a.min(b), a.max(b)) {
            (Wire::TRUE, b) => b,
            (a, b) if a == b => a,
            (a, b) if a == Wire::FALSE || a == !b => Wire::FALSE,
            (a, b) => self.add_gate(Gate::And(a, b)),
        }
    }

    pub(super) fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    pub(super) fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let plain = |wire: Wire| wire.inverted_if(wire.is_inverted());
        let result = match (plain(a.min(b)), plain(a.max(b))) {
            (Wire::FALSE, b) => b,
            (a, b) if a == b => Wire::FALSE,
            (a, b) => self.add_gate(Gate::Xor(a, b)),
        };
        result.inverted_if(a.is_inverted() != b.is_inverted())
    }

    pub(super) fn select(&mut self, condition: Wire, a: Wire, b: Wire) -> Wire {
        match (a, b) {
            _ if condition.is_inverted() => self.select(!condition, b, a),
            _ if a == b || condition == Wire::FALSE => b,
            _ if a.is_inverted() => !self.select(condition, !a, !b),
            _ if a == !b => self.xor(condition, b),
            (Wire::FALSE, _) => self.and(!condition, b),
            (_, Wire::FALSE) => self.and(condition, a),
            (_, Wire::TRUE) => self.or(!condition, a),
            _ => self.add_gate(Gate::Select(condition, a, b)),
        }
    }

    pub(super) fn select_words(&mut self, condition: Wire, a: &[Wire], b: &[Wire]) -> Word {
        a.iter().zip(b).map(|(a, b)| self.select(condition, *a, *b)).collect()
    }

    /// Adds `addend` and a carry to `sum`, and returns the carry out. A short addend has zeros on top.
    pub(super) fn add(
        &mut self,
        sum: &mut [Wire],
        addend: impl IntoIterator<Item = Wire>,
        mut carry: Wire,
    ) -> Wire {
        for (a, b) in sum.iter_mut().zip(addend.into_iter().chain(std::iter::repeat(Wire::FALSE))) {
            let half = self.xor(*a, b);
            (*a, carry) = (self.xor(half, carry), self.select(half, carry, b.min(*a)));
        }
        carry
    }

    /// Returns whether nothing was borrowed.
    pub(super) fn subtract(&mut self, sum: &mut [Wire], other: &[Wire]) -> Wire {
        let opposite = other.iter().map(|wire| !*wire).chain(std::iter::repeat(Wire::TRUE));
        self.add(sum, opposite, Wire::TRUE)
    }

    pub(super) fn equal(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        a.iter().zip(b).fold(Wire::TRUE, |all, (a, b)| {
            let differs = self.xor(*a, *b);
            self.and(all, !differs)
        })
    }

    /// Unsigned. The highest bit that differs decides.
    pub(super) fn less(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        a.iter().zip(b).fold(Wire::FALSE, |below, (a, b)| {
            let differs = self.xor(*a, *b);
            self.select(differs, *b, below)
        })
    }

    pub(super) fn multiply(&mut self, a: &[Wire], b: &[Wire]) -> Word {
        let mut product = vec![Wire::FALSE; a.len()];
        for (shift, bit) in b.iter().enumerate() {
            let row: Word = a[..a.len() - shift].iter().map(|a| self.and(*a, *bit)).collect();
            self.add(&mut product[shift..], row, Wire::FALSE);
        }
        product
    }

    /// Long division, which gives all ones for a divisor of zero.
    pub(super) fn divide(&mut self, dividend: &[Wire], divisor: &[Wire]) -> Word {
        let (mut quotient, mut rest) = (dividend.to_vec(), vec![Wire::FALSE; dividend.len() + 1]);
        for bit in quotient.iter_mut().rev() {
            rest.rotate_right(1);
            rest[0] = *bit;
            let mut difference = rest.clone();
            *bit = self.subtract(&mut difference, divisor);
            rest = self.select_words(*bit, &difference, &rest);
        }
        quotient
    }

    /// Shifts towards the least significant bit, and fills the top with `fill`.
    pub(super) fn shift_down(&mut self, mut word: Word, amount: &[Wire], fill: Wire) -> Word {
        for (rank, bit) in (0..).zip(amount) {
            let distance = 1_usize.checked_shl(rank).unwrap_or(usize::MAX).min(word.len());
            let moved: Word =
                word[distance..].iter().copied().chain(vec![fill; distance]).collect();
            word = self.select_words(*bit, &moved, &word);
        }
        word
    }

    /// The value of each gate, from those of the inputs.
    pub(super) fn simulate(&self, input: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut values: Vec<bool> = vec![false];
        for (number, gate) in self.gates.iter().enumerate().skip(1) {
            let value = |wire: Wire| values[wire.gate()] != wire.is_inverted();
            values.push(match *gate {
                Gate::Input => input(number),
                Gate::And(a, b) => value(a) && value(b),
                Gate::Xor(a, b) => value(a) != value(b),
                Gate::Select(condition, a, b) => value(if value(condition) { a } else { b }),
            });
        }
        values
    }
}
