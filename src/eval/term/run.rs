//! Giving terms values. This is the one place that knows how undefined bits spread.

use std::cmp::Ordering;

use itertools::Itertools;
use smallvec::SmallVec;

use super::slices::small;
use super::{Bits, FloatOp, Format, Op, Sign, Term, Terms};

/// A number of which some bits may be undefined. It stands for each number that has its other bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Partial {
    /// Each undefined bit is 0 here.
    pub(crate) bits: Bits,
    pub(crate) undefined: Bits,
}

impl Partial {
    pub(crate) fn new(bits: &Bits, undefined: Bits) -> Self {
        Self { bits: bits.and(&undefined.not()), undefined }
    }

    pub(crate) fn undefined(width: u32) -> Self {
        Self { bits: Bits::zero(width), undefined: Bits::ones(width) }
    }

    /// The number, if no bit is undefined.
    pub(crate) fn defined(&self) -> Option<&Bits> {
        self.undefined.is_zero().then_some(&self.bits)
    }

    /// Each bit that may be set.
    pub(crate) fn most(&self) -> Bits {
        self.bits.or(&self.undefined)
    }

    /// Whether some number is both this and `other`.
    pub(crate) fn may_equal(&self, other: &Self) -> bool {
        self.bits.xor(&other.bits).and(&self.undefined.or(&other.undefined).not()).is_zero()
    }

    pub(crate) fn map(&self, change: impl Fn(&Bits) -> Bits) -> Self {
        Self { bits: change(&self.bits), undefined: change(&self.undefined) }
    }

    fn either(&self, other: &Self) -> Self {
        Self::new(&self.bits, self.bits.xor(&other.bits).or(&self.undefined).or(&other.undefined))
    }

    /// A carry is undefined where the least and the greatest sum differ in it.
    fn add(&self, other: &Self) -> Self {
        let (least, most) = (self.bits.add(&other.bits), self.most().add(&other.most()));
        Self::new(&least, least.xor(&most).or(&self.undefined).or(&other.undefined))
    }

    fn mul(&self, other: &Self) -> Self {
        let width = self.bits.width();
        let spoiled = |a: &Self, b: &Self| a.undefined.trailing_zeros() + b.most().trailing_zeros();
        let undefined = Bits::ones(width).shl(spoiled(self, other).min(spoiled(other, self)));
        // Small factors leave the high bits zero.
        let spare =
            (self.most().leading_zeros() + other.most().leading_zeros()).saturating_sub(width);
        Self::new(&self.bits.mul(&other.bits), undefined.and(&Bits::ones(width).shr(spare)))
    }

    fn bounds(&self, sign: Sign) -> [Bits; 2] {
        let top = self.undefined.and(&Bits::min(self.bits.width(), sign));
        [self.bits.or(&top), self.most().xor(&top)]
    }

    /// Any number up to this one's greatest.
    fn at_most(&self) -> Self {
        let width = self.bits.width();
        Self {
            bits: Bits::zero(width),
            undefined: Bits::ones(width).shr(self.most().leading_zeros()),
        }
    }
}

impl From<Bits> for Partial {
    fn from(bits: Bits) -> Self {
        Self { undefined: Bits::zero(bits.width()), bits }
    }
}

/// What an operation gives on numbers. Constants, choices and functions are not operations.
pub(super) fn compute(op: Op, width: u32, arguments: &[Bits]) -> Bits {
    let wide = |bits: &Bits| bits.resize(width, Sign::Unsigned);
    match (op, arguments) {
        (Op::Not, [a]) => a.not(),
        (Op::And, [a, b]) => a.and(b),
        (Op::Xor, [a, b]) => a.xor(b),
        (Op::Mul, [a, b]) => a.mul(b),
        (Op::Div, [a, b]) => a.div(b),
        (Op::Select, [condition, a, b]) => if condition.is_zero() { b } else { a }.clone(),
        (Op::Equal, [a, b]) => Bits::new(1, (a == b).into()),
        (Op::Less(sign), [a, b]) => Bits::new(1, a.compare(b, sign).is_lt().into()),
        (Op::Extract(low), [a]) => a.field(low, width),
        (Op::Repeat, [a]) => a.resize(width, Sign::Signed),
        (Op::Shl, [a, amount]) => a.shl(small(amount)),
        (Op::Shr(Sign::Unsigned), [a, amount]) => a.shr(small(amount)),
        (Op::Shr(Sign::Signed), [a, amount]) => a.sar(small(amount)),
        (Op::Concat, _) => arguments
            .iter()
            .rfold(Bits::zero(width), |all, low| all.shl(low.width()).or(&wide(low))),
        (Op::Sum, [constant, parts @ ..]) => parts
            .chunks_exact(2)
            .fold(constant.clone(), |sum, pair| sum.add(&pair[0].mul(&wide(&pair[1])))),
        (Op::Float(operation, format), _) => format.calculate(operation, arguments, width),
        _ => unreachable!("{op:?} should be an operation, with its arguments"),
    }
}

/// As [`compute`], on numbers with undefined bits. It may call more bits undefined than can vary.
fn compute_partly(op: Op, width: u32, arguments: &[&Partial]) -> Partial {
    let on = |part: fn(&Partial) -> &Bits| {
        compute(
            op,
            width,
            &arguments.iter().map(|argument| part(argument).clone()).collect::<SmallVec<[_; 4]>>(),
        )
    };
    let bit = |is_set: bool| Partial::from(Bits::new(1, is_set.into()));
    match (op, arguments) {
        _ if arguments.iter().all(|argument| argument.defined().is_some()) => {
            on(|known| &known.bits).into()
        }
        (Op::Extract(_) | Op::Repeat | Op::Concat, _) => {
            Partial { bits: on(|known| &known.bits), undefined: on(|known| &known.undefined) }
        }
        (Op::Not, [a]) => Partial::new(&a.bits.not(), a.undefined.clone()),
        (Op::And, [a, b]) => {
            let bits = a.bits.and(&b.bits);
            Partial { undefined: a.most().and(&b.most()).xor(&bits), bits }
        }
        (Op::Xor, [a, b]) => Partial::new(&a.bits.xor(&b.bits), a.undefined.or(&b.undefined)),
        (Op::Select, [condition, a, b]) => match condition.defined() {
            Some(condition) => Partial::clone(if condition.is_zero() { b } else { a }),
            None => a.either(b),
        },
        (Op::Equal, [a, b]) if !a.may_equal(b) => bit(false),
        (Op::Less(sign), [a, b]) => {
            let ([a_least, a_most], [b_least, b_most]) = (a.bounds(sign), b.bounds(sign));
            match (a_most.compare(&b_least, sign), a_least.compare(&b_most, sign)) {
                (Ordering::Less, _) => bit(true),
                (_, Ordering::Less) => Partial::undefined(1),
                _ => bit(false),
            }
        }
        (Op::Mul, [a, b]) => a.mul(b),
        (Op::Sum, [constant, parts @ ..]) => {
            parts.chunks_exact(2).fold(Partial::clone(constant), |sum, pair| {
                let (factor, term) =
                    (&pair[0].bits, pair[1].map(|bits| bits.resize(width, Sign::Unsigned)));
                sum.add(&match factor.count_ones() {
                    1 => term.map(|bits| bits.shl(factor.trailing_zeros())),
                    _ => term.mul(pair[0]),
                })
            })
        }
        (Op::Shl | Op::Shr(_), [a, amount]) if amount.defined().is_some() => {
            a.map(|bits| compute(op, width, &[bits.clone(), amount.bits.clone()]))
        }
        (Op::Shl, [a, _]) => Partial {
            bits: Bits::zero(width),
            undefined: Bits::ones(width).shl(a.most().trailing_zeros()),
        },
        (Op::Shr(Sign::Unsigned), [a, _]) => a.at_most(),
        (Op::Div, [a, b]) if !b.bits.is_zero() => Partial::from(a.most().div(&b.bits)).at_most(),
        (Op::Float(operation, format), _) if differ_only_as_nans(operation, format, arguments) => {
            on(|known| &known.bits).into()
        }
        (Op::Float(..), _) => each_way(op, width, arguments).unwrap_or(Partial::undefined(width)),
        _ => Partial::undefined(width),
    }
}

/// Tries each value of the undefined bits, if there are only a few, such as the signs of zeros.
fn each_way(op: Op, width: u32, arguments: &[&Partial]) -> Option<Partial> {
    /// One for each operand of a fused multiply-add, and one to spare.
    const MOST_BITS: u32 = 4;
    if arguments.iter().map(|argument| argument.undefined.count_ones()).sum::<u32>() > MOST_BITS {
        return None;
    }
    let values = |argument: &&Partial| {
        let open = (0..argument.bits.width()).filter(|bit| argument.undefined.bit(*bit));
        let set = |bits: Bits, bit| bits.or(&Bits::power(argument.bits.width(), bit));
        open.powerset()
            .map(|chosen| chosen.into_iter().fold(argument.bits.clone(), set))
            .collect_vec()
    };
    let results = arguments.iter().map(values).multi_cartesian_product();
    results.map(|values| Partial::from(compute(op, width, &values))).reduce(|a, b| a.either(&b))
}

/// Whether each operand is defined, or is a quiet NaN whatever its undefined bits are.
fn differ_only_as_nans(operation: FloatOp, format: Format, arguments: &[&Partial]) -> bool {
    let quiet = Bits::min(format.fraction_bits(), Sign::Signed);
    let nan = format.assemble(&Bits::zero(1), format.greatest_exponent(), &quiet);
    arguments.iter().enumerate().all(|(position, argument)| {
        argument.defined().is_some()
            || position < operation.floats() && argument.bits.and(&nan) == nan
    })
}

/// Some terms and all that they are made of, the arguments first.
pub(crate) struct Cone<'t> {
    terms: Vec<Term<'t>>,
    /// By a term's number, its position in `terms`.
    positions: Vec<u32>,
}

impl<'t> Cone<'t> {
    pub(crate) fn new(terms: &'t Terms, roots: impl IntoIterator<Item = Term<'t>>) -> Self {
        const ABSENT: u32 = u32::MAX;
        let roots: Vec<u32> = roots.into_iter().map(Term::id).collect();
        let arena = terms.arena.borrow();
        let mut positions = vec![ABSENT; roots.iter().max().map_or(0, |last| *last as usize + 1)];
        roots.iter().for_each(|root| positions[*root as usize] = 0);
        for id in (0..positions.len()).rev() {
            if positions[id] != ABSENT {
                arena.terms[id]
                    .arguments(&arena.arguments)
                    .iter()
                    .for_each(|argument| positions[*argument as usize] = 0);
            }
        }
        let mut found = Vec::new();
        for (id, position) in (0..).zip(&mut positions).filter(|(_, position)| **position != ABSENT)
        {
            *position = found.len() as u32;
            found.push(Term { terms, id });
        }
        Self { terms: found, positions }
    }

    pub(crate) fn terms(&self) -> &[Term<'t>] {
        &self.terms
    }

    /// The term must be in the cone.
    pub(crate) fn position(&self, term: Term<'t>) -> usize {
        self.positions[term.id as usize] as usize
    }

    /// For each term of the cone, whether it is or uses one that `is_marked`.
    pub(crate) fn dependents(
        &self,
        is_marked: impl Fn(Term<'t>) -> bool,
    ) -> impl Fn(Term<'t>) -> bool {
        let mut marks: Vec<bool> = Vec::with_capacity(self.terms.len());
        for &term in &self.terms {
            marks.push(
                is_marked(term)
                    || term.arguments().iter().any(|argument| marks[self.position(*argument)]),
            );
        }
        move |term| marks[self.position(term)]
    }

    /// Gives each term its value. `leaf` gives those of choices and functions, from their arguments'.
    pub(crate) fn run(
        &self,
        mut leaf: impl FnMut(Term<'t>, &[&Partial]) -> Partial,
    ) -> Run<'_, 't> {
        let mut values: Vec<Partial> = Vec::with_capacity(self.terms.len());
        for &term in &self.terms {
            let arguments: SmallVec<[&Partial; 4]> = term
                .arguments()
                .into_iter()
                .map(|argument| &values[self.position(argument)])
                .collect();
            let value = match (term.value(), term.op()) {
                (Some(bits), _) => bits.into(),
                (_, Op::Choice(_) | Op::Function(_)) => leaf(term, &arguments),
                (_, op) => compute_partly(op, term.width(), &arguments),
            };
            drop(arguments);
            values.push(value);
        }
        Run { cone: self, values }
    }
}

/// The value of each term of a cone.
pub(crate) struct Run<'c, 't> {
    cone: &'c Cone<'t>,
    values: Vec<Partial>,
}

impl<'t> Run<'_, 't> {
    pub(crate) fn value(&self, term: Term<'t>) -> &Partial {
        &self.values[self.cone.position(term)]
    }

    /// Whether a term of one bit is sure to be set.
    pub(crate) fn is_set(&self, term: Term<'t>) -> bool {
        !self.value(term).bits.is_zero()
    }

    pub(crate) fn may_be_set(&self, term: Term<'t>) -> bool {
        !self.value(term).most().is_zero()
    }
}
