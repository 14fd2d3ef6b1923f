//! Taking bits apart and putting them side by side. Extensions, and shifts by a constant, are made of
//! these, so that masks and shifts have one form however they are spelled.

use smallvec::smallvec;

use super::{Arguments, Bits, Op, Sign, Term, Terms};

/// A constant is cut into its runs of zeros and ones if it has at most so many. That covers masks of
/// bytes and of fields, and leaves `0x5555` whole.
const MOST_RUNS: usize = 8;

impl Terms {
    /// The pieces side by side, the least significant first. There must be at least one.
    pub(crate) fn concat<'t>(&'t self, pieces: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        let mut joined = Arguments::new();
        for mut piece in pieces.into_iter().flat_map(Term::pieces) {
            while let Some(both) = joined.last().and_then(|low| low.join(piece)) {
                joined.pop();
                piece = both;
            }
            joined.extend(piece.pieces());
        }
        match joined[..] {
            [only] => only,
            _ => self.make(Op::Concat, joined.iter().map(|piece| piece.width()).sum(), &joined),
        }
    }
}

impl<'t> Term<'t> {
    /// The arguments of a concatenation, or else the term itself.
    pub(crate) fn pieces(self) -> Arguments<'t> {
        if self.op() == Op::Concat { self.arguments() } else { smallvec![self] }
    }

    /// As [`pieces`](Self::pieces), with constants cut into runs of equal bits.
    pub(super) fn runs(self) -> Arguments<'t> {
        let runs_of = |piece: Self| {
            let (mut rest, mut runs) = (piece.value()?, Arguments::new());
            loop {
                let run = if rest.bit(0) { rest.not() } else { rest.clone() }.trailing_zeros();
                runs.push(self.terms.constant(rest.field(0, run)));
                if run == rest.width() {
                    return Some(runs);
                } else if runs.len() == MOST_RUNS {
                    return None;
                }
                rest = rest.field(run, rest.width() - run);
            }
        };
        self.pieces()
            .into_iter()
            .flat_map(|piece| runs_of(piece).unwrap_or(smallvec![piece]))
            .collect()
    }

    /// The one piece that this one and the next higher one make, if there is one.
    fn join(self, high: Self) -> Option<Self> {
        let width = self.width() + high.width();
        let copied = |piece: Self| match piece.op() {
            Op::Repeat => Some(piece.argument(0)),
            _ => (piece.width() == 1).then_some(piece),
        };
        match high.op() {
            Op::Constant(_) if self.is_constant() => {
                Some(self.terms.make(Op::Concat, width, &[self, high]))
            }
            Op::Extract(start) if start >= self.width() => self.terms.deeper(|| {
                let (whole, start) = (high.argument(0), start - self.width());
                (whole.extract(start, self.width()) == self).then(|| whole.extract(start, width))
            }),
            Op::Not if self.op() == Op::Not && self.width() > 1 => {
                self.argument(0).join(high.argument(0)).map(|both| !both)
            }
            _ => copied(high).filter(|bit| copied(self) == Some(*bit)).map(|bit| bit.repeat(width)),
        }
    }

    /// This below `high`.
    pub(crate) fn below(self, high: Self) -> Self {
        self.terms.concat([self, high])
    }

    /// So many bits from bit `low` up. The term must have them.
    pub(crate) fn extract(self, low: u32, width: u32) -> Self {
        debug_assert!(
            width > 0 && low + width <= self.width(),
            "the term should have the bits that are extracted"
        );
        if width == self.width() {
            return self;
        }
        if let Some(bits) = self.value() {
            return self.terms.constant(bits.field(low, width));
        }
        let key = [self.id, low, width];
        let known = self.terms.arena.borrow().extracts.get(&key).copied();
        if let Some(id) = known {
            return Self { id, ..self };
        }
        let Some(simpler) = self.terms.deeper(|| self.extract_from_arguments(low, width)) else {
            return self.terms.make(Op::Extract(low), width, &[self]);
        };
        self.terms.arena.borrow_mut().extracts.insert(key, simpler.id);
        simpler
    }

    /// An operation is narrowed to the bits that matter, so that it is the same term in any wider type.
    /// Unless those start at bit 0, it is narrowed only to a power of two, which bounds the number of
    /// its versions.
    fn extract_from_arguments(self, low: u32, width: u32) -> Option<Self> {
        let high = low + width;
        let narrowed = |start: u32, end: u32| {
            let end = end.min(self.width());
            (end - start < self.width())
                .then(|| self.extract(start, end - start).extract(low - start, width))
        };
        let part = |position| self.argument(position).extract(low, width);
        let block = ((low ^ (high - 1)) + 1).next_power_of_two().max(u8::BITS);
        let is_block = low == 0 || low.is_multiple_of(block) && width == block;
        match self.op() {
            Op::Extract(start) => Some(self.argument(0).extract(start + low, width)),
            Op::Repeat => Some(self.argument(0).repeat(width)),
            Op::Not => Some(!part(0)),
            Op::Concat => {
                let (mut pieces, mut end) = (Arguments::new(), 0);
                for piece in self.arguments() {
                    let start = end;
                    end += piece.width();
                    if start < high && low < end {
                        pieces.push(
                            piece
                                .extract(low.saturating_sub(start), end.min(high) - start.max(low)),
                        );
                    }
                }
                Some(self.terms.concat(pieces))
            }
            Op::And if is_block => Some(part(0) & part(1)),
            Op::Xor if is_block => Some(part(0) ^ part(1)),
            Op::Select if is_block => Some(self.argument(0).select(part(1), part(2))),
            Op::And | Op::Xor | Op::Select => {
                narrowed(low / block * block, (low / block + 1) * block)
            }
            Op::Sum if low == 0 => Some(super::sums::rebuilt(self.terms, width, &self.arguments())),
            Op::Mul if low == 0 => Some(part(0) * part(1)),
            Op::Shl if low == 0 => Some(part(0).shl_by(self.argument(1))),
            Op::Sum | Op::Mul | Op::Shl => self
                .as_quotient(low)
                .map(|quotient| quotient.extract(0, width))
                .or_else(|| narrowed(0, high.next_power_of_two().max(u8::BITS))),
            _ => None,
        }
    }

    pub(crate) fn bit(self, number: u32) -> Self {
        self.extract(number, 1)
    }

    pub(crate) fn top_bit(self) -> Self {
        self.bit(self.width() - 1)
    }

    /// So many copies of a term of one bit.
    pub(crate) fn repeat(self, width: u32) -> Self {
        if width == 1 { self } else { self.terms.make(Op::Repeat, width, &[self]) }
    }

    /// Truncates or extends.
    pub(crate) fn resize(self, width: u32, sign: Sign) -> Self {
        match (width.saturating_sub(self.width()), sign) {
            (0, _) => self.extract(0, width),
            (more, Sign::Unsigned) => self.below(self.terms.number(more, 0)),
            (more, Sign::Signed) => self.below(self.top_bit().repeat(more)),
        }
    }

    /// The narrowest term that gives this one when it is extended.
    pub(crate) fn unextended(self, sign: Sign) -> Self {
        let pieces = self.pieces();
        let top = pieces[pieces.len() - 1];
        let spare = match (top.value(), sign) {
            (Some(bits), Sign::Unsigned) => bits.leading_zeros(),
            (Some(bits), Sign::Signed) => bits.xor(&bits.sar(bits.width())).leading_zeros() - 1,
            (None, Sign::Signed) if top.op() == Op::Repeat || top.width() == 1 => {
                let is_copy = pieces.len() > 1 && pieces[pieces.len() - 2].top_bit() == top.bit(0);
                top.width() - u32::from(!is_copy)
            }
            (None, _) => 0,
        };
        self.extract(0, (self.width() - spare).max(1))
    }

    pub(crate) fn shl(self, amount: u32) -> Self {
        match self.width().saturating_sub(amount) {
            0 => self.like(0),
            _ if amount == 0 => self,
            kept => self.terms.number(amount, 0).below(self.extract(0, kept)),
        }
    }

    pub(crate) fn shr(self, amount: u32, sign: Sign) -> Self {
        let width = self.width();
        if amount >= width && sign == Sign::Unsigned {
            return self.like(0);
        }
        let amount = amount.min(width - 1);
        self.extract(amount, width - amount).resize(width, sign)
    }

    pub(crate) fn shl_by(self, amount: Self) -> Self {
        match amount.value() {
            _ if self.is_never_set() => self,
            Some(amount) => self.shl(small(&amount)),
            None => {
                self.terms.make(Op::Shl, self.width(), &[self, amount.unextended(Sign::Unsigned)])
            }
        }
    }

    pub(crate) fn shr_by(self, amount: Self, sign: Sign) -> Self {
        if let Some(amount) = amount.value() {
            return self.shr(small(&amount), sign);
        }
        let narrow = self.unextended(sign);
        let arguments = [narrow, amount.unextended(Sign::Unsigned)];
        self.terms.make(Op::Shr(sign), narrow.width(), &arguments).resize(self.width(), sign)
    }

    /// The term cut into lanes of `width` bits, the least significant first.
    pub(crate) fn chunks(self, width: u32) -> impl DoubleEndedIterator<Item = Self> + use<'t> {
        (0..self.width() / width).map(move |number| self.extract(number * width, width))
    }
}

/// An amount to shift by. One that does not fit is past any width.
pub(super) fn small(amount: &Bits) -> u32 {
    amount.clamped().try_into().unwrap_or(u32::MAX)
}

/// Both terms, cut wherever either one starts or ends a constant run, the least significant pair first.
pub(super) fn cut_at_constants<'t>(a: Term<'t>, b: Term<'t>) -> Option<Vec<[Term<'t>; 2]>> {
    let has_pieces = |term: Term<'t>| matches!(term.op(), Op::Concat | Op::Constant(_));
    if a.width() == 1 || !has_pieces(a) && !has_pieces(b) {
        return None;
    }
    let mut cuts = vec![0, a.width()];
    for term in [a, b] {
        let mut start = 0;
        for piece in term.runs() {
            if piece.is_constant() || matches!(piece.op(), Op::Choice(_)) {
                cuts.extend([start, start + piece.width()]);
            }
            start += piece.width();
        }
    }
    cuts.sort_unstable();
    cuts.dedup();
    let pair = |ends: &[u32]| [a, b].map(|term| term.extract(ends[0], ends[1] - ends[0]));
    (cuts.len() > 2).then(|| cuts.windows(2).map(pair).collect())
}
