//! Terms over bit-vectors, in which every meaning is written.
//!
//! A term is hash-consed and normalised as it is built, so that most rewrites leave it the same term.
//! `logic`, `slices` and `sums` have the builders and their rules, and `run` gives terms values.
//! Nothing here knows of DAGs.

mod bits;
mod format;
mod logic;
mod run;
mod slices;
mod smt;
mod sums;
#[cfg(test)]
mod tests;

pub(crate) use bits::{Bits, Sign};
pub(crate) use format::{FloatOp, Format, Rounding};
pub(crate) use run::{Cone, Partial, Run};
pub(crate) use smt::smt_lib;

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet, HashTable};
use smallvec::SmallVec;

/// A rule looks through at most so many levels of terms, so that a deep graph needs no deep stack.
const MOST_DEPTH: u32 = 24;

/// What a term computes. Unless it says otherwise, its arguments have its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// A position in [`Arena::constants`].
    Constant(u32),
    /// Bits that a DAG leaves undefined, by their number. A run may choose any.
    Choice(u32),
    /// A function of its arguments, by its number. An input is one without arguments.
    Function(u32),
    Float(FloatOp, Format),
    Not,
    And,
    Xor,
    /// A one-bit condition, and the values for 1 and for 0.
    Select,
    // The comparisons have one bit.
    Equal,
    Less(Sign),
    /// The bits of its argument from this one up.
    Extract(u32),
    /// Its arguments side by side, the least significant first.
    Concat,
    /// Copies of one bit.
    Repeat,
    /// A constant, and then pairs of a constant factor and a term that is extended with zeros.
    Sum,
    Mul,
    /// Unsigned. A division by zero gives all ones.
    Div,
    // The amount can have any width, and can be past that of the term.
    Shl,
    Shr(Sign),
}

#[derive(Clone, Copy)]
struct Data {
    op: Op,
    width: u32,
    first_argument: u32,
    argument_count: u32,
    has_choice: bool,
}

#[derive(Default)]
struct Arena {
    terms: Vec<Data>,
    arguments: Vec<u32>,
    constants: Vec<Bits>,
    /// Each term's hash and number.
    table: HashTable<(u64, u32)>,
    /// The result for a term, a lowest bit and a width.
    extracts: HashMap<[u32; 3], u32>,
}

/// The terms of one question. A term's arguments have lower numbers than it has.
#[derive(Default)]
pub(crate) struct Terms {
    arena: RefCell<Arena>,
    depth: Cell<u32>,
}

/// A bit-vector. Two terms that are equal are the same function of the inputs.
#[derive(Clone, Copy)]
pub(crate) struct Term<'t> {
    terms: &'t Terms,
    id: u32,
}

pub(crate) type Arguments<'t> = SmallVec<[Term<'t>; 4]>;

impl Terms {
    pub(crate) fn len(&self) -> usize {
        self.arena.borrow().terms.len()
    }

    /// The terms and their arguments, which is what memory and time follow.
    pub(crate) fn size(&self) -> usize {
        self.len() + self.arena.borrow().arguments.len()
    }

    /// The term with this [number](Term::id).
    pub(crate) fn get(&self, id: u32) -> Option<Term<'_>> {
        ((id as usize) < self.len()).then_some(Term { terms: self, id })
    }

    pub(crate) fn constant(&self, bits: Bits) -> Term<'_> {
        let Arena { terms, constants, table, .. } = &mut *self.arena.borrow_mut();
        let hash = FixedState::default().hash_one(&bits);
        let is_it = |&(_, id): &(u64, u32)| matches!(terms[id as usize].op, Op::Constant(known) if constants[known as usize] == bits);
        if let Some(&(_, id)) = table.find(hash, is_it) {
            return Term { terms: self, id };
        }
        let (id, op) = (terms.len() as u32, Op::Constant(constants.len() as u32));
        terms.push(Data {
            op,
            width: bits.width(),
            first_argument: 0,
            argument_count: 0,
            has_choice: false,
        });
        constants.push(bits);
        table.insert_unique(hash, (hash, id), |(hash, _)| *hash);
        Term { terms: self, id }
    }

    pub(crate) fn number(&self, width: u32, value: u128) -> Term<'_> {
        self.constant(Bits::new(width, value))
    }

    pub(crate) fn bit(&self, is_set: bool) -> Term<'_> {
        self.number(1, is_set.into())
    }

    /// Whether any of the one-bit terms is set.
    pub(crate) fn any<'t>(&'t self, bits: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        bits.into_iter().fold(self.bit(false), |any, bit| any | bit)
    }

    pub(crate) fn all<'t>(&'t self, bits: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        bits.into_iter().fold(self.bit(true), |all, bit| all & bit)
    }

    /// The term as it is given, or the constant that it gives if its arguments are constants.
    pub(crate) fn make<'t>(&'t self, op: Op, width: u32, arguments: &[Term<'t>]) -> Term<'t> {
        if !matches!(op, Op::Choice(_) | Op::Function(_))
            && arguments.iter().all(|term| term.is_constant())
        {
            let values: SmallVec<[Bits; 4]> =
                arguments.iter().filter_map(|term| term.value()).collect();
            return self.constant(run::compute(op, width, &values));
        }
        let Arena { terms, arguments: pool, table, .. } = &mut *self.arena.borrow_mut();
        let ids = || arguments.iter().map(|term| term.id);
        let mut hasher = FixedState::default().build_hasher();
        (op, width).hash(&mut hasher);
        ids().for_each(|id| hasher.write_u32(id));
        let hash = hasher.finish();
        let is_it = |&(_, id): &(u64, u32)| {
            let known = terms[id as usize];
            known.op == op
                && known.width == width
                && known.arguments(pool).iter().copied().eq(ids())
        };
        if let Some(&(_, id)) = table.find(hash, is_it) {
            return Term { terms: self, id };
        }
        let id = terms.len() as u32;
        terms.push(Data {
            op,
            width,
            first_argument: pool.len() as u32,
            argument_count: arguments.len() as u32,
            has_choice: matches!(op, Op::Choice(_))
                || ids().any(|id| terms[id as usize].has_choice),
        });
        pool.extend(ids());
        table.insert_unique(hash, (hash, id), |(hash, _)| *hash);
        Term { terms: self, id }
    }

    /// What `rule` gives, unless rules have called each other too deeply.
    fn deeper<T>(&self, rule: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = self.depth.get();
        if depth == MOST_DEPTH {
            return None;
        }
        self.depth.set(depth + 1);
        let result = rule();
        self.depth.set(depth);
        result
    }
}

impl Data {
    fn arguments(self, pool: &[u32]) -> &[u32] {
        &pool[self.first_argument as usize..][..self.argument_count as usize]
    }
}

impl<'t> Term<'t> {
    fn data(self) -> Data {
        self.terms.arena.borrow().terms[self.id as usize]
    }

    pub(crate) fn terms(self) -> &'t Terms {
        self.terms
    }

    pub(crate) fn id(self) -> u32 {
        self.id
    }

    pub(crate) fn op(self) -> Op {
        self.data().op
    }

    pub(crate) fn width(self) -> u32 {
        self.data().width
    }

    /// Whether it depends on undefined bits.
    pub(crate) fn has_choice(self) -> bool {
        self.data().has_choice
    }

    pub(crate) fn arguments(self) -> Arguments<'t> {
        let arena = self.terms.arena.borrow();
        let ids = arena.terms[self.id as usize].arguments(&arena.arguments);
        ids.iter().map(|id| Self { id: *id, ..self }).collect()
    }

    pub(crate) fn argument(self, position: usize) -> Self {
        let arena = self.terms.arena.borrow();
        Self { id: arena.terms[self.id as usize].arguments(&arena.arguments)[position], ..self }
    }

    pub(crate) fn is_constant(self) -> bool {
        matches!(self.op(), Op::Constant(_))
    }

    /// The value of a constant.
    pub(crate) fn value(self) -> Option<Bits> {
        let Op::Constant(position) = self.op() else { return None };
        Some(self.terms.arena.borrow().constants[position as usize].clone())
    }

    /// Whether it is the constant 0.
    pub(crate) fn is_never_set(self) -> bool {
        self.value().is_some_and(|bits| bits.is_zero())
    }

    /// A constant of the same width, extended with its sign.
    pub(crate) fn like(self, value: i128) -> Self {
        self.terms.constant(Bits::new(i128::BITS, value as u128).resize(self.width(), Sign::Signed))
    }

    /// The same operation on other arguments, normalised again.
    pub(crate) fn with_arguments(self, arguments: &[Self]) -> Self {
        match (self.op(), arguments) {
            (Op::Not, &[a]) => !a,
            (Op::And, &[a, b]) => a & b,
            (Op::Xor, &[a, b]) => a ^ b,
            (Op::Mul, &[a, b]) => a * b,
            (Op::Div, &[a, b]) => a.div(b, Sign::Unsigned),
            (Op::Select, &[condition, a, b]) => condition.select(a, b),
            (Op::Equal, &[a, b]) => a.equals(b),
            (Op::Less(sign), &[a, b]) => a.less(b, sign),
            (Op::Extract(low), &[a]) => a.extract(low, self.width()),
            (Op::Repeat, &[a]) => a.repeat(self.width()),
            (Op::Shl, &[a, b]) => a.shl_by(b),
            (Op::Shr(sign), &[a, b]) => a.shr_by(b, sign),
            (Op::Concat, _) => self.terms.concat(arguments.iter().copied()),
            (Op::Sum, _) => sums::rebuilt(self.terms, self.width(), arguments),
            (op, _) => self.terms.make(op, self.width(), arguments),
        }
    }

    /// As [`replace`](Self::replace), but it does not look into a part without choices.
    pub(crate) fn replace_choices(
        self,
        done: &mut HashMap<Self, Self>,
        replace: &mut dyn FnMut(Self) -> Option<Self>,
    ) -> Self {
        self.replace(done, &mut |part| replace(part).or((!part.has_choice()).then_some(part)))
    }

    /// The term with each part replaced for which `replace` has a replacement. `done` has what has become
    /// of each part.
    pub(crate) fn replace(
        self,
        done: &mut HashMap<Self, Self>,
        replace: &mut dyn FnMut(Self) -> Option<Self>,
    ) -> Self {
        let mut pending = vec![(self, false)];
        while let Some((term, has_arguments)) = pending.pop() {
            if has_arguments {
                let arguments: Arguments<'t> =
                    term.arguments().iter().map(|old| done[old]).collect();
                done.insert(term, term.with_arguments(&arguments));
            } else if !done.contains_key(&term) {
                if let Some(new) = replace(term).or(term.is_constant().then_some(term)) {
                    done.insert(term, new);
                } else {
                    pending.push((term, true));
                    pending.extend(term.arguments().into_iter().map(|argument| (argument, false)));
                }
            }
        }
        done[&self]
    }
}

/// The choices that some terms depend on.
pub(crate) fn choices_in<'t>(terms: impl IntoIterator<Item = Term<'t>>) -> HashSet<Term<'t>> {
    let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(terms));
    while let Some(term) = pending.pop() {
        if term.has_choice() && seen.insert(term) {
            pending.extend(term.arguments());
        }
    }
    seen.retain(|term| matches!(term.op(), Op::Choice(_)));
    seen
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term<'_> {}

impl Hash for Term<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

/// The two in the order of their numbers, so that a commutative operation has one form.
pub(crate) fn ordered<'t>(a: Term<'t>, b: Term<'t>) -> [Term<'t>; 2] {
    if a.id <= b.id { [a, b] } else { [b, a] }
}
