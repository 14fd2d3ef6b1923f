//! Arithmetic. A sum is kept as a constant and multiples of other terms, so that it has one form
//! however it is grouped, and whether it multiplies or shifts.

use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::BigUint;
use smallvec::SmallVec;

use super::Sign::{Signed, Unsigned};
use super::{Arguments, Bits, Op, Sign, Term, Terms, ordered};

/// A sum with more parts is not taken apart, so that a long chain of additions stays linear.
const MOST_PARTS: usize = 24;

/// A sum that is being collected. Each part is a term, which is extended with zeros, and its factor.
struct Linear<'t> {
    terms: &'t Terms,
    constant: Bits,
    parts: SmallVec<[(Term<'t>, Bits); 4]>,
}

impl<'t> Linear<'t> {
    fn new(terms: &'t Terms, width: u32) -> Self {
        Self { terms, constant: Bits::zero(width), parts: SmallVec::new() }
    }

    fn of(parts: &[(Term<'t>, i128)]) -> Self {
        let (first, _) = parts[0];
        let mut sum = Self::new(first.terms, first.width());
        for &(term, factor) in parts {
            sum.add(term, &Bits::new(i128::BITS, factor as u128).resize(first.width(), Signed));
        }
        sum
    }

    fn width(&self) -> u32 {
        self.constant.width()
    }

    /// How many low bits of a term matter once it is multiplied by `factor`.
    fn useful_bits(&self, factor: &Bits) -> u32 {
        self.width() - factor.trailing_zeros()
    }

    fn add(&mut self, term: Term<'t>, factor: &Bits) {
        let useful = self.useful_bits(factor);
        if useful == 0 {
            return;
        }
        let term = term.extract(0, term.width().min(useful));
        if let Some(value) = term.value() {
            self.constant = self.constant.add(&factor.mul(&value.resize(self.width(), Unsigned)));
        } else if self.terms.deeper(|| self.add_arguments(term, factor)).is_none() {
            self.parts.push((term, factor.clone()));
        }
    }

    /// Adds the parts of a term, if it is linear in them.
    fn add_arguments(&mut self, term: Term<'t>, factor: &Bits) -> Option<()> {
        let times_ones = || factor.shl(term.width()).sub(factor);
        let is_fill = |piece: &Term<'t>| piece.is_constant() || piece.op() == Op::Repeat;
        match term.op() {
            // A narrower sum wraps where this one does not.
            Op::Sum
                if term.width() == self.useful_bits(factor)
                    && term.arguments().len() <= 2 * MOST_PARTS =>
            {
                self.add_sum(&term.arguments(), factor);
            }
            Op::Not => {
                self.constant = self.constant.add(&times_ones());
                self.add(term.argument(0), &factor.neg());
            }
            Op::Repeat => self.add(term.argument(0), &times_ones()),
            Op::Concat if term.arguments().iter().any(is_fill) => {
                let mut start = 0;
                for group in term.arguments().chunk_by(|low, high| !is_fill(low) && !is_fill(high))
                {
                    let piece = self.terms.concat(group.iter().copied());
                    self.add(piece, &factor.shl(start));
                    start += piece.width();
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn add_sum(&mut self, arguments: &[Term<'t>], factor: &Bits) {
        self.add(arguments[0], factor);
        for pair in arguments[1..].chunks_exact(2) {
            let own =
                pair[0].value().unwrap_or_else(|| unreachable!("a factor should be a constant"));
            self.add(pair[1], &factor.mul(&own.resize(self.width(), Unsigned)));
        }
    }

    /// Gives each term one part. That takes in its truncations, as `x + (x << 1)` has one.
    fn collect(&mut self) {
        let mut parts = std::mem::take(&mut self.parts);
        parts.sort_by_key(|(term, _)| (std::cmp::Reverse(term.width()), term.id));
        let mut has_merged = false;
        for (term, factor) in parts {
            let may_be_cut = term.width() == self.useful_bits(&factor);
            let stands_for = |wider: Term<'t>| {
                wider == term
                    || may_be_cut
                        && wider.width() > term.width()
                        && wider.extract(0, term.width()) == term
            };
            match self.parts.iter_mut().find(|(wider, _)| stands_for(*wider)) {
                Some((_, sum)) => (*sum, has_merged) = (sum.add(&factor), true),
                None => self.parts.push((term, factor)),
            }
        }
        if has_merged {
            // A factor may now have more low zeros, so that less of its term matters.
            std::mem::take(&mut self.parts)
                .iter()
                .for_each(|(term, factor)| self.add(*term, factor));
        }
        self.parts.sort_by_key(|(term, _)| term.id);
    }

    fn finish(mut self) -> Term<'t> {
        self.collect();
        let (terms, constant) = (self.terms, self.terms.constant(self.constant.clone()));
        match &self.parts[..] {
            [] => constant,
            [(bit, factor)] if bit.width() == 1 => {
                bit.select(terms.constant(self.constant.add(factor)), constant)
            }
            parts => self.side_by_side().unwrap_or_else(|| {
                let pairs =
                    parts.iter().flat_map(|(term, factor)| [terms.constant(factor.clone()), *term]);
                terms.make(
                    Op::Sum,
                    self.width(),
                    &[constant].into_iter().chain(pairs).collect::<Arguments<'t>>(),
                )
            }),
        }
    }

    /// The sum as a concatenation, if no two parts share a bit.
    fn side_by_side(&self) -> Option<Term<'t>> {
        let (mut constant, mut placed) =
            (self.constant.clone(), SmallVec::<[(u32, u32, Term<'t>, bool); 4]>::new());
        for (term, factor) in &self.parts {
            let start = factor.trailing_zeros();
            let is_run = factor.count_ones() == self.width() - start - factor.leading_zeros();
            if factor.count_ones() == 1 || term.width() == 1 && is_run {
                placed.push((start, term.width() * factor.count_ones(), *term, false));
            } else if factor.neg().count_ones() == 1 {
                // `-x` is `!x` less all ones.
                constant = constant.add(&factor.shl(term.width()).sub(factor));
                placed.push((start, term.width(), *term, true));
            } else {
                return None;
            }
        }
        placed.sort_by_key(|(start, ..)| *start);
        let is_apart = placed.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0);
        if !is_apart
            || !placed.iter().all(|(start, width, ..)| constant.field(*start, *width).is_zero())
        {
            return None;
        }
        let gap = |from: u32, to: u32| {
            (from < to).then(|| self.terms.constant(constant.field(from, to - from)))
        };
        let (mut pieces, mut end) = (Arguments::new(), 0);
        for (start, width, term, is_negated) in placed {
            pieces.extend(gap(end, start));
            pieces.push(if is_negated {
                !term
            } else if width > term.width() {
                term.repeat(width)
            } else {
                term
            });
            end = start + width;
        }
        Some(self.terms.concat(pieces.into_iter().chain(gap(end, self.width()))))
    }
}

/// The sum with these arguments, in `width` bits. That is at most the width that it had.
pub(super) fn rebuilt<'t>(terms: &'t Terms, width: u32, arguments: &[Term<'t>]) -> Term<'t> {
    let mut sum = Linear::new(terms, width);
    sum.add_sum(arguments, &Bits::new(width, 1));
    sum.finish()
}

/// The sides of the equation `a == b` in their one form, unless they are these: the parts with positive
/// factors on the left, and the rest on the right.
pub(super) fn balanced<'t>(a: Term<'t>, b: Term<'t>) -> Option<[Term<'t>; 2]> {
    let mut difference = Linear::of(&[(a, 1), (b, -1)]);
    difference.collect();
    let flips = difference.parts.first().is_some_and(|(_, factor)| factor.is_negative());
    let [mut left, mut right] = [(); 2].map(|()| Linear::new(a.terms, a.width()));
    right.constant = if flips { difference.constant } else { difference.constant.neg() };
    for (term, factor) in difference.parts {
        let factor = if flips { factor.neg() } else { factor };
        match factor.is_negative() && factor != factor.neg() {
            true => right.parts.push((term, factor.neg())),
            false => left.parts.push((term, factor)),
        }
    }
    let (left, right) = (left.finish(), right.finish());
    (ordered(left, right) != ordered(a, b)).then_some([left, right])
}

impl Add for Term<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Linear::of(&[(self, 1), (other, 1)]).finish()
    }
}

impl Sub for Term<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Linear::of(&[(self, 1), (other, -1)]).finish()
    }
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Linear::of(&[(self, -1)]).finish()
    }
}

impl Mul for Term<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (mut factor, mut variables) = (Bits::new(self.width(), 1), Arguments::new());
        for term in [self, other] {
            let mut linear = Linear::of(&[(term, 1)]);
            linear.collect();
            match &linear.parts[..] {
                [] => factor = factor.mul(&linear.constant),
                [(only, own)] if linear.constant.is_zero() => {
                    factor = factor.mul(own);
                    variables.push(only.resize(self.width(), Unsigned));
                }
                _ => variables.push(term),
            }
        }
        let mut product = Linear::new(self.terms, self.width());
        let term = match variables[..] {
            [a, b] => self.terms.make(Op::Mul, self.width(), &ordered(a, b)),
            [a] => a,
            _ => self.like(1),
        };
        product.add(term, &factor);
        product.finish()
    }
}

impl<'t> Term<'t> {
    /// The term without the constant that is added to it, and that constant.
    pub(crate) fn base_and_offset(self) -> (Self, Bits) {
        let mut sum = Linear::of(&[(self, 1)]);
        let offset = std::mem::replace(&mut sum.constant, Bits::zero(self.width()));
        (if offset.is_zero() { self } else { sum.finish() }, offset)
    }

    /// The terms that it adds up, each with its factor.
    pub(crate) fn summands(self) -> impl Iterator<Item = (Self, Bits)> + use<'t> {
        Linear::of(&[(self, 1)]).parts.into_iter()
    }

    /// The least and the greatest value of a sum, if its parts are too narrow to take it past zero. That
    /// shows that two arrays of one structure, each with a narrow index, do not overlap.
    pub(super) fn unsigned_range(self) -> Option<[Bits; 2]> {
        let sum = (self.op() == Op::Sum).then(|| Linear::of(&[(self, 1)]))?;
        let (mut least, mut span) = (sum.constant, 0_u128);
        for (part, factor) in sum.parts {
            let reach = factor
                .magnitude(Signed)
                .to_u128()?
                .checked_mul(Bits::ones(part.width()).to_u128()?)?;
            span = span.checked_add(reach)?;
            if factor.is_negative() {
                least = least.sub(&Bits::new(self.width(), reach));
            }
        }
        (span <= least.not().to_u128()?)
            .then(|| [least.clone(), least.add(&Bits::new(self.width(), span))])
    }

    /// The distance from zero, as an unsigned number.
    pub(crate) fn magnitude(self) -> Self {
        let narrow = self.unextended(Signed);
        narrow.top_bit().select(-narrow, narrow).resize(self.width(), Unsigned)
    }

    /// Rounds towards zero. As in SMT-LIB, the magnitude of a division by zero is all ones.
    pub(crate) fn div(self, divisor: Self, sign: Sign) -> Self {
        if sign == Signed {
            let quotient = self.magnitude().div(divisor.magnitude(), Unsigned);
            return (self.top_bit() ^ divisor.top_bit()).select(-quotient, quotient);
        }
        if let Some(power) = divisor.value().filter(|bits| bits.count_ones() == 1) {
            return self.shr(power.trailing_zeros(), Unsigned);
        }
        let (narrow, by) =
            (self.unextended(Unsigned), divisor.value().filter(|bits| !bits.is_zero()));
        // A compiler shifts the dividend where the divisor is even.
        if let (Op::Extract(low @ 1..), Some(by)) = (narrow.op(), &by)
            && let whole = narrow.argument(0)
            && low + narrow.width() == whole.width()
            && by.width() - by.leading_zeros() <= narrow.width()
        {
            let by = self.terms.constant(by.resize(whole.width(), Unsigned).shl(low));
            return whole.div(by, Unsigned).resize(self.width(), Unsigned);
        }
        let width = narrow.width().max(divisor.unextended(Unsigned).width());
        let quotient =
            self.terms.make(Op::Div, width, &[self.extract(0, width), divisor.extract(0, width)]);
        match (by, self.width() - width) {
            (Some(by), _) => {
                let lost = by.width() - by.leading_zeros() - 1;
                quotient.extract(0, width - lost).resize(self.width(), Unsigned)
            }
            (None, 0) => quotient,
            (None, more) => quotient.below(divisor.is_zero().repeat(more)),
        }
    }

    /// The bits of a multiple from bit `low` up, if they are a quotient. Granlund and Montgomery show that
    /// `m * x >> low` is `x / d` where `m * d` exceeds `1 << low` by so little that no `x` makes a whole of it.
    pub(super) fn as_quotient(self, low: u32) -> Option<Self> {
        let (Op::Sum, &[constant, factor, x]) = (self.op(), &self.arguments()[..]) else {
            return None;
        };
        let (multiplier, most) = (factor.value()?.to_big(), Bits::ones(x.width()).to_big());
        let unit = BigUint::from(1_u8) << low;
        let divisor = (&unit + &multiplier - 1_u8) / &multiplier;
        let is_exact = constant.is_never_set()
            && (&multiplier * &most).bits() <= self.width().into()
            && (&multiplier * &divisor - &unit) * &most < unit;
        (is_exact && divisor <= most).then(|| {
            x.div(self.terms.constant(Bits::from_big(x.width(), divisor)), Unsigned)
                .resize(self.width() - low, Unsigned)
        })
    }

    /// What is left of that division.
    pub(crate) fn rem(self, divisor: Self, sign: Sign) -> Self {
        self - self.div(divisor, sign) * divisor
    }
}
