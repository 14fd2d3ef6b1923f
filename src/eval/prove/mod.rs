//! Whether a term of one bit can be set, by turning it into gates and asking a SAT solver.
//!
//! Functions, floats, products and quotients start as free bits. Most proofs need no more, since both
//! DAGs do the same with them. Where a solution makes use of that freedom, the solver is told that equal
//! arguments give equal results, and at last how products and quotients are computed.

mod gates;
mod sat;

use hashbrown::{HashMap, HashSet};

use super::term::{Bits, Cone, Op, Sign, Term};
use gates::{Circuit, Wire, Word};
use sat::Solver;

/// A larger circuit takes longer to build than sampling does, and is seldom solved.
const MOST_GATES: usize = 400_000;

/// The work for a question on the side, which takes few conflicts or very many.
pub(crate) const QUICK_WORK: u64 = 1_000_000;

pub(crate) enum Answer<'t> {
    /// The bit is never set.
    Never,
    /// It is set for these values, if floats give what the solver has made up for them.
    Found(Vec<Assignment<'t>>),
    OutOfBudget,
}

/// What a choice or a function gives in a solution.
pub(crate) struct Assignment<'t> {
    pub(crate) term: Term<'t>,
    pub(crate) arguments: Vec<Bits>,
    pub(crate) value: Bits,
}

/// Terms that a first try at a proof takes as inputs. What holds for any value of them holds for theirs.
#[derive(Default)]
pub(crate) struct Details<'t>(HashSet<Term<'t>>);

impl<'t> Details<'t> {
    pub(crate) fn extend(&mut self, terms: impl IntoIterator<Item = Term<'t>>) {
        let plain = terms.into_iter().map(|term| if term.op() == Op::Not { !term } else { term });
        self.0.extend(plain.filter(|term| {
            !matches!(term.op(), Op::Constant(_) | Op::Choice(_) | Op::Function(_))
        }));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `claim` can quickly be shown never to be set, without a look into these.
    pub(crate) fn rule_out(&self, claim: Term<'t>) -> bool {
        // A choice stands for each, with a number that no DAG's choices reach.
        let input = |part: Term<'t>| {
            claim.terms().make(Op::Choice(u32::MAX - part.id()), part.width(), &[])
        };
        let claim = claim
            .replace(&mut HashMap::new(), &mut |part| self.0.contains(&part).then(|| input(part)));
        matches!(solve(claim, &mut QUICK_WORK.clone()), Answer::Never)
    }
}

/// Takes from `work` what it spends, which is the same on every machine.
pub(crate) fn solve<'t>(claim: Term<'t>, work: &mut u64) -> Answer<'t> {
    if claim.is_never_set() {
        return Answer::Never;
    }
    let cone = Cone::new(claim.terms(), [claim]);
    let mut problem =
        Problem { cone: &cone, circuit: Circuit::new(), words: Vec::new(), free: Vec::new() };
    for &term in cone.terms() {
        let Some(word) = problem.word_of(term) else { return Answer::OutOfBudget };
        problem.words.push(word);
    }
    let (mut solver, mut required) = (Solver::new(), vec![problem.word(claim)[0]]);
    if required == [Wire::FALSE] {
        return Answer::Never;
    }
    loop {
        required.iter().for_each(|wire| solver.require(&problem.circuit, *wire));
        match solver.solve(work) {
            None => return Answer::OutOfBudget,
            Some(false) => return Answer::Never,
            Some(true) => {}
        }
        let values = problem.circuit.simulate(|gate| solver.value(gate));
        let found = problem.assignments(&values);
        required = problem.broken_congruences(&found);
        if required.is_empty() {
            let Some(definitions) = problem.broken_definitions(&found) else {
                return Answer::OutOfBudget;
            };
            required = definitions;
        }
        if required.is_empty() {
            return Answer::Found(found);
        }
    }
}

struct Problem<'c, 't> {
    cone: &'c Cone<'t>,
    circuit: Circuit,
    /// By position in the cone.
    words: Vec<Word>,
    /// The terms whose bits are inputs of the circuit.
    free: Vec<Term<'t>>,
}

impl<'t> Problem<'_, 't> {
    fn word(&self, term: Term<'t>) -> &[Wire] {
        &self.words[self.cone.position(term)]
    }

    /// Whether there is room for so many more adders of `width` bits, at three gates a bit.
    fn has_room(&self, adders: u32, width: u32) -> bool {
        self.circuit.gates.len() + 3 * adders as usize * width as usize <= MOST_GATES
    }

    /// `None` if the circuit would be too large.
    fn word_of(&mut self, term: Term<'t>) -> Option<Word> {
        let (arguments, width) = (term.arguments(), term.width() as usize);
        if !self.has_room(1, term.width()) {
            return None;
        }
        let word = |position: usize| &self.words[self.cone.position(arguments[position])][..];
        let circuit = &mut self.circuit;
        let reversed = |word: &[Wire]| word.iter().rev().copied().collect::<Word>();
        Some(match term.op() {
            Op::Constant(_) => {
                let bits = term.value()?;
                (0..bits.width())
                    .map(|bit| if bits.bit(bit) { Wire::TRUE } else { Wire::FALSE })
                    .collect()
            }
            Op::Choice(_) | Op::Function(_) | Op::Float(..) | Op::Mul | Op::Div => {
                self.free.push(term);
                (0..width).map(|_| circuit.input()).collect()
            }
            Op::Not => word(0).iter().map(|wire| !*wire).collect(),
            Op::And => word(0).iter().zip(word(1)).map(|(a, b)| circuit.and(*a, *b)).collect(),
            Op::Xor => word(0).iter().zip(word(1)).map(|(a, b)| circuit.xor(*a, *b)).collect(),
            Op::Select => circuit.select_words(word(0)[0], word(1), word(2)),
            Op::Equal => vec![circuit.equal(word(0), word(1))],
            Op::Less(sign) => {
                // The order of signed numbers is that of unsigned ones with the top bit flipped.
                let [a, b] = [word(0), word(1)].map(|word| match word.split_last() {
                    Some((top, low)) if sign == Sign::Signed => [low, &[!*top]].concat(),
                    _ => word.to_vec(),
                });
                vec![circuit.less(&a, &b)]
            }
            Op::Extract(low) => word(0)[low as usize..][..width].to_vec(),
            Op::Concat => (0..arguments.len()).flat_map(word).copied().collect(),
            Op::Repeat => vec![word(0)[0]; width],
            Op::Shl => reversed(&circuit.shift_down(reversed(word(0)), word(1), Wire::FALSE)),
            Op::Shr(Sign::Unsigned) => circuit.shift_down(word(0).to_vec(), word(1), Wire::FALSE),
            Op::Shr(Sign::Signed) => {
                circuit.shift_down(word(0).to_vec(), word(1), word(0)[width - 1])
            }
            Op::Sum => return self.sum(&arguments),
        })
    }

    /// A run of ones in a factor is one addition and one subtraction.
    fn sum(&mut self, arguments: &[Term<'t>]) -> Option<Word> {
        let width = arguments[0].width();
        let mut sum = vec![Wire::FALSE; width as usize];
        for pair in arguments[1..].chunks_exact(2) {
            let (mut factor, word) = (pair[0].value()?, self.word(pair[1]).to_vec());
            while !factor.is_zero() {
                let shift = factor.trailing_zeros();
                if !self.has_room(1, width) {
                    return None;
                } else if factor.bit(shift + 1) {
                    self.circuit.subtract(&mut sum[shift as usize..], &word);
                    factor = factor.add(&Bits::power(width, shift));
                } else {
                    self.circuit.add(&mut sum[shift as usize..], word.iter().copied(), Wire::FALSE);
                    factor = factor.sub(&Bits::power(width, shift));
                }
            }
        }
        // The constant comes last, so that addresses with one base share the rest.
        let constant = self.word(arguments[0]).to_vec();
        self.circuit.add(&mut sum, constant, Wire::FALSE);
        Some(sum)
    }

    fn assignments(&self, values: &[bool]) -> Vec<Assignment<'t>> {
        let value = |term: Term<'t>| {
            let byte = |wires: &[Wire]| {
                wires.iter().rfold(0, |byte, wire| {
                    byte << 1 | u8::from(values[wire.gate()] != wire.is_inverted())
                })
            };
            Bits::from_bytes(&self.word(term).chunks(8).map(byte).collect::<Vec<_>>())
                .field(0, term.width())
        };
        let assignment = |&term: &Term<'t>| Assignment {
            term,
            arguments: term.arguments().into_iter().map(value).collect(),
            value: value(term),
        };
        self.free.iter().map(assignment).collect()
    }

    /// For two terms to which a solution gives the same arguments and other results: that it may not.
    fn broken_congruences(&mut self, found: &[Assignment<'t>]) -> Vec<Wire> {
        let (mut seen, mut required) = (HashMap::new(), Vec::new());
        for assignment @ Assignment { term, arguments, value } in found {
            let (mut arguments, mut own) = (arguments.clone(), term.arguments());
            if term.op() == Op::Mul && arguments[0].compare(&arguments[1], Sign::Unsigned).is_gt() {
                arguments.reverse();
                own.reverse();
            }
            let (first, theirs) = seen
                .entry((term.op(), term.width(), arguments))
                .or_insert((assignment, own.clone()));
            if first.value != *value {
                let [a, b] = [&*theirs, &own].map(|terms| {
                    terms.iter().flat_map(|term| self.word(*term)).copied().collect::<Word>()
                });
                let same_arguments = self.circuit.equal(&a, &b);
                let [a, b] = [first.term, *term].map(|term| self.word(term).to_vec());
                let same_results = self.circuit.equal(&a, &b);
                required.push(self.circuit.or(!same_arguments, same_results));
            }
        }
        required
    }

    /// The circuits of the products and quotients that a solution has wrong, if there is room for them.
    fn broken_definitions(&mut self, found: &[Assignment<'t>]) -> Option<Vec<Wire>> {
        let mut required = Vec::new();
        for &Assignment { term, ref arguments, ref value } in found {
            let build = match (term.op(), &arguments[..]) {
                (Op::Mul, [a, b]) if a.mul(b) != *value => Circuit::multiply,
                (Op::Div, [a, b]) if a.div(b) != *value => Circuit::divide,
                _ => continue,
            };
            if !self.has_room(2 * term.width(), term.width()) {
                return None;
            }
            let [a, b, free] =
                [term.argument(0), term.argument(1), term].map(|term| self.word(term).to_vec());
            let exact = build(&mut self.circuit, &a, &b);
            required.push(self.circuit.equal(&exact, &free));
        }
        Some(required)
    }
}
