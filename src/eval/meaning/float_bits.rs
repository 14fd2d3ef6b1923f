//! What can be said of a float by looking at its bits: its class, and its order.

use crate::eval::term::Sign::{Signed, Unsigned};
use crate::eval::term::{Bits, Format, Term};
use crate::ir::CondCode;

#[derive(Clone, Copy)]
pub(super) struct Float<'t> {
    pub(super) format: Format,
    pub(super) bits: Term<'t>,
}

impl<'t> Float<'t> {
    /// `None` unless the bits are as many as the format has.
    pub(super) fn new(format: Format, bits: Term<'t>) -> Option<Self> {
        (format.width() == bits.width()).then_some(Self { format, bits })
    }

    pub(super) fn with(self, bits: Term<'t>) -> Self {
        Self { bits, ..self }
    }

    pub(super) fn magnitude(self) -> Term<'t> {
        self.bits.extract(0, self.bits.width() - 1)
    }

    /// The least magnitude with this exponent.
    fn power(self, exponent: u32) -> Term<'t> {
        let bits = self.format.assemble(&Bits::zero(1), exponent, &Bits::zero(1));
        self.bits.terms().constant(bits.field(0, bits.width() - 1))
    }

    pub(super) fn is_zero(self) -> Term<'t> {
        self.magnitude().is_zero()
    }

    pub(super) fn is_infinite(self) -> Term<'t> {
        self.magnitude().equals(self.power(self.format.greatest_exponent()))
    }

    pub(super) fn is_nan(self) -> Term<'t> {
        self.power(self.format.greatest_exponent()).less(self.magnitude(), Unsigned)
    }

    /// The bit that a quiet NaN has set.
    pub(super) fn quiet_bit(self) -> Term<'t> {
        self.bits.terms().constant(Bits::power(self.bits.width(), self.format.fraction_bits() - 1))
    }

    pub(super) fn is_signaling(self) -> Term<'t> {
        self.is_nan() & !self.bits.bit(self.format.fraction_bits() - 1)
    }

    /// Whether the leading 1 that only x87 stores does not fit the exponent. No operation gives such bits.
    pub(super) fn is_malformed(self) -> Term<'t> {
        let leading = self.format.fraction_bits();
        match self.format {
            Format::X87 => {
                !(self.bits.bit(leading) ^ self.magnitude().shr(leading + 1, Unsigned).is_zero())
            }
            _ => self.bits.terms().bit(false),
        }
    }

    pub(super) fn with_sign(self, sign: Term<'t>) -> Self {
        self.with(self.magnitude().below(sign))
    }

    pub(super) fn negated(self) -> Self {
        self.with_sign(!self.bits.top_bit())
    }

    /// In the order that puts -0 below +0. Neither may be a NaN.
    pub(super) fn is_below(self, other: Self) -> Term<'t> {
        let key = |float: Self| {
            let sign = float.bits.top_bit();
            (float.magnitude() ^ sign.repeat(float.bits.width() - 1)).below(sign)
        };
        key(self).less(key(other), Signed)
    }

    /// One bit. A code that leaves NaNs open, such as `setlt`, counts as the ordered one.
    pub(super) fn compare(self, code: CondCode, other: Self) -> Term<'t> {
        use CondCode as C;
        let (is_ordered, are_zeros) =
            (!self.is_nan() & !other.is_nan(), self.is_zero() & other.is_zero());
        let equal = || is_ordered & (self.bits.equals(other.bits) | are_zeros);
        let less = |a: Self, b: Self| is_ordered & !are_zeros & a.is_below(b);
        let at_most = |a: Self, b: Self| is_ordered & (are_zeros | !b.is_below(a));
        match code {
            C::Oeq | C::Eq => equal(),
            C::Une | C::Ne => !equal(),
            C::One => is_ordered & !equal(),
            C::Ueq => !(is_ordered & !equal()),
            C::Olt | C::Lt => less(self, other),
            C::Uge => !less(self, other),
            C::Ogt | C::Gt => less(other, self),
            C::Ule => !less(other, self),
            C::Ole | C::Le => at_most(self, other),
            C::Ugt => !at_most(self, other),
            C::Oge | C::Ge => at_most(other, self),
            C::Ult => !at_most(other, self),
            C::Ordered => is_ordered,
            C::Unordered => !is_ordered,
            C::True | C::True2 | C::False | C::False2 => {
                self.bits.terms().bit(matches!(code, C::True | C::True2))
            }
        }
    }

    /// `classes` has a bit for each of: signalling NaN, quiet NaN, and then from minus infinity to plus
    /// infinity, with the normal numbers, the subnormal ones and the zero of each sign.
    pub(super) fn is_in(self, classes: u32) -> Term<'t> {
        let below = |exponent| self.magnitude().less(self.power(exponent), Unsigned);
        let sizes = [
            self.is_zero(),
            below(1) & !self.is_zero(),
            below(self.format.greatest_exponent()) & !below(1),
            self.is_infinite(),
        ];
        let (sign, nans) =
            (self.bits.top_bit(), [self.is_signaling(), self.is_nan() & !self.is_signaling()]);
        let all = nans
            .into_iter()
            .chain(sizes.into_iter().rev().map(|size| size & sign))
            .chain(sizes.map(|size| size & !sign));
        self.bits.terms().any(
            all.enumerate().filter(|(class, _)| classes >> class & 1 == 1).map(|(_, holds)| holds),
        )
    }
}
