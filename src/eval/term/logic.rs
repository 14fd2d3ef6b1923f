//! Bitwise operations, selections and comparisons. `or` is made of `and` and `not`, and each comparison
//! of "equal" and "less".

use std::ops::{BitAnd, BitOr, BitXor, Not};

use hashbrown::HashSet;
use itertools::Itertools;

use super::slices::cut_at_constants;
use super::{Bits, Op, Sign, Term, ordered, sums};

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        match self.op() {
            Op::Not => self.argument(0),
            Op::Repeat => (!self.argument(0)).repeat(self.width()),
            Op::Concat => self.terms.concat(self.arguments().into_iter().map(Not::not)),
            _ => self.terms.make(Op::Not, self.width(), &[self]),
        }
    }
}

impl BitAnd for Term<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        for (a, b) in [(self, other), (other, self)] {
            match a.value() {
                Some(bits) if bits.is_zero() => return a,
                Some(bits) if bits.is_ones() => return b,
                _ if a == b || a.op() == Op::And && a.arguments().contains(&b) => return a,
                _ if a.negated() == Some(b) => return a.like(0),
                _ => {}
            }
        }
        let simpler =
            self.piecewise(other, BitAnd::bitand).or_else(|| self.strictly_greater(other));
        simpler.unwrap_or_else(|| self.terms.make(Op::And, self.width(), &ordered(self, other)))
    }
}

impl BitOr for Term<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        match (self.is_never_set(), other.is_never_set()) {
            (true, _) => other,
            (_, true) => self,
            _ => !(!self & !other),
        }
    }
}

impl BitXor for Term<'_> {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        for (a, b) in [(self, other), (other, self)] {
            match (a.value(), a.op()) {
                (Some(bits), _) if bits.is_zero() => return b,
                (Some(bits), _) if bits.is_ones() => return !b,
                _ if a == b => return a.like(0),
                (_, Op::Not) => return !(a.argument(0) ^ b),
                (_, Op::Xor) if a.argument(0) == b => return a.argument(1),
                (_, Op::Xor) if a.argument(1) == b => return a.argument(0),
                _ => {}
            }
        }
        let simpler = self.piecewise(other, BitXor::bitxor);
        simpler.unwrap_or_else(|| self.terms.make(Op::Xor, self.width(), &ordered(self, other)))
    }
}

impl<'t> Term<'t> {
    /// The `x` of `!x`.
    fn negated(self) -> Option<Self> {
        (self.op() == Op::Not).then(|| self.argument(0))
    }

    fn piecewise(self, other: Self, each: impl Fn(Self, Self) -> Self) -> Option<Self> {
        self.terms.deeper(|| {
            let pairs = cut_at_constants(self, other)?;
            Some(self.terms.concat(pairs.into_iter().map(|[a, b]| each(a, b))))
        })
    }

    /// `!(a < b) & !(a == b)` is `b < a`. That is how a target's flags spell it.
    fn strictly_greater(self, other: Self) -> Option<Self> {
        let (first, second) = (self.negated()?, other.negated()?);
        [(first, second), (second, first)].into_iter().find_map(|(less, equal)| {
            let Op::Less(sign) = less.op() else { return None };
            let (a, b) = (less.argument(0), less.argument(1));
            let may_be_equality = matches!(equal.op(), Op::Equal | Op::And);
            self.terms.deeper(|| (may_be_equality && a.equals(b) == equal).then(|| b.less(a, sign)))
        })
    }

    /// `if_set` where this one bit is set, and else `if_clear`.
    pub(crate) fn select(self, if_set: Self, if_clear: Self) -> Self {
        if let Some(condition) = self.value() {
            return if condition.is_zero() { if_clear } else { if_set };
        }
        if let Some(opposite) = self.negated() {
            return opposite.select(if_clear, if_set);
        }
        let decided = |arm: Self, position| {
            if arm.op() == Op::Select && arm.argument(0) == self {
                arm.argument(position)
            } else {
                arm
            }
        };
        let (a, b, width) = (decided(if_set, 1), decided(if_clear, 2), if_set.width());
        match (a.value(), b.value()) {
            _ if a == b => a,
            (Some(a), Some(b)) if a.is_ones() && b.is_zero() => self.repeat(width),
            (Some(a), Some(b)) if a.is_zero() && b.is_ones() => (!self).repeat(width),
            (Some(_), _) | (_, Some(_)) if width == 1 => self & a | !self & b,
            _ => {
                // A constant is cut only to line up with the pieces of the other value.
                let is_cut =
                    a.pieces().len() + b.pieces().len() > 2 || a.is_constant() && b.is_constant();
                let simpler = is_cut.then(|| a.piecewise(b, |a, b| self.select(a, b))).flatten();
                simpler.unwrap_or_else(|| self.terms.make(Op::Select, width, &[self, a, b]))
            }
        }
    }

    /// One bit.
    pub(crate) fn equals(self, other: Self) -> Self {
        if self == other || self.is_constant() && other.is_constant() {
            return self.terms.bit(self == other);
        }
        if self.width() == 1 {
            return !(self ^ other);
        }
        let simpler = self
            .terms
            .deeper(|| self.simpler_equality(other).or_else(|| other.simpler_equality(self)));
        simpler.unwrap_or_else(|| self.terms.make(Op::Equal, 1, &ordered(self, other)))
    }

    fn simpler_equality(self, other: Self) -> Option<Self> {
        match (self.op(), other.op()) {
            (Op::Not, Op::Not | Op::Constant(_)) => Some(self.argument(0).equals(!other)),
            (Op::Xor, _) if other.is_never_set() => Some(self.argument(0).equals(self.argument(1))),
            (Op::Repeat, Op::Repeat) => Some(self.bit(0).equals(other.bit(0))),
            (Op::Repeat, Op::Constant(_)) => {
                Some(self.bit(0).select(other.equals(other.like(-1)), other.is_zero()))
            }
            (Op::Sum, _) => sums::balanced(self, other).map(|[left, right]| left.equals(right)),
            (Op::Concat, Op::Concat | Op::Constant(_)) => {
                let pairs = cut_at_constants(self, other).or_else(|| {
                    let [a, b] = [self, other].map(|term| term.unextended(Sign::Signed));
                    let width = a.width().max(b.width());
                    (width < self.width())
                        .then(|| vec![[self.extract(0, width), other.extract(0, width)]])
                });
                Some(self.terms.all(pairs?.into_iter().map(|[a, b]| a.equals(b))))
            }
            _ => None,
        }
    }

    pub(crate) fn is_zero(self) -> Self {
        self.equals(self.like(0))
    }

    /// One bit.
    pub(crate) fn less(self, other: Self, sign: Sign) -> Self {
        let width = self.width();
        if self == other {
            return self.terms.bit(false);
        }
        // Extensions keep the order. That of signs keeps both orders, and that of zeros leaves no sign.
        for (extension, order) in [(Sign::Unsigned, Sign::Unsigned), (Sign::Signed, sign)] {
            let needed =
                self.unextended(extension).width().max(other.unextended(extension).width());
            if needed < width {
                return self.extract(0, needed).less(other.extract(0, needed), order);
            }
        }
        if let Some(bound) = other.value().filter(|_| sign == Sign::Unsigned)
            && let Some(range) = self.unsigned_range()
            && let Ok(is_less) =
                range.iter().map(|end| end.compare(&bound, sign).is_lt()).all_equal_value()
        {
            return self.terms.bit(is_less);
        }
        let least = Bits::min(width, sign);
        match (self.value(), other.value()) {
            (Some(bound), None) if bound == Bits::max(width, sign) => self.terms.bit(false),
            (Some(_), None) => !other.less(self + self.like(1), sign),
            (None, Some(bound)) if bound == least => self.terms.bit(false),
            (None, Some(bound)) if bound.is_zero() => self.top_bit(),
            (None, Some(bound)) if bound.sub(&Bits::new(width, 1)) == least => {
                self.equals(self.terms.constant(least))
            }
            (None, Some(bound)) if sign == Sign::Unsigned && bound.count_ones() == 1 => {
                self.extract(bound.trailing_zeros(), bound.leading_zeros() + 1).is_zero()
            }
            _ => self.terms.make(Op::Less(sign), 1, &[self, other]),
        }
    }

    /// `self & !other` on one bit, without the alternatives of `self` that `other` has too. Poison and
    /// undefined behaviour are long lists of alternatives, of which a rewrite changes few.
    pub(crate) fn unless(self, other: Self) -> Self {
        if self == other || self.is_never_set() {
            return self.terms.bit(false);
        }
        let mut seen = HashSet::new();
        other.alternatives(&mut seen);
        self.terms.any(self.alternatives(&mut seen)) & !other
    }

    /// The terms whose `or` this is, but for those that were `seen`.
    fn alternatives(self, seen: &mut HashSet<Self>) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(term) = pending.pop() {
            match term.negated().filter(|inner| inner.op() == Op::And) {
                _ if !seen.insert(term) => {}
                Some(both) => pending.extend(both.arguments().into_iter().map(Not::not)),
                None => found.push(term),
            }
        }
        found
    }
}
