//! Looking for a proof, or for inputs on which a pair differs: with the solver first, and then by sampling.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use super::pair::Pair;
use super::trial::Trial;
use crate::eval::inputs::{
    Choices, Function, Hints, Random, Sample, object_alignment, slot_bits, usual_place,
};
use crate::eval::prove::{Answer, QUICK_WORK, solve};
use crate::eval::term::{Bits, Cone, Op, Sign, Term};

/// What the solver may spend on one pair, in conflicts times variables. That takes a few tenths of a second.
const PROOF_WORK: u64 = 12_000_000;
/// A question with more terms gets less, since one that is not settled early seldom is at all.
const SMALL_QUESTION: u64 = 100;
/// How many terms are run for one pair, over all its inputs.
const SAMPLING_WORK: usize = 200_000;
/// Most changes that are planted in real DAGs show on the first few inputs, and few after the last.
const INPUT_COUNTS: [usize; 2] = [48, 4096];
/// On so many, the solver says what the old DAG's undefined bits allow, which a run can overstate.
const EXACT_INPUTS: usize = 6;
/// Where few inputs are free of undefined behaviour, up to so many times as many are drawn.
const PATIENCE: usize = 4;

pub(super) enum Found<'t> {
    Proof,
    /// So many inputs show no difference for sure.
    Nothing(usize),
    Difference(Box<Sample<'t>>),
}

pub(super) struct Search<'p, 't> {
    pub(super) pair: &'p Pair<'t>,
    pub(super) hints: &'p dyn Fn() -> Rc<Hints>,
    pub(super) seed: u64,
    pub(super) count: Option<usize>,
    /// The positions of the outputs that may differ, and whether the new DAG may trap.
    pub(super) suspects: BTreeSet<usize>,
    pub(super) may_trap: bool,
}

impl<'t> Search<'_, 't> {
    pub(super) fn run(&mut self) -> Found<'t> {
        let (pair, terms) = (self.pair, self.pair.context.terms);
        let (mut goals, mut trap, mut is_whole) = (pair.goals().collect_vec(), pair.trap, true);
        if pair.reading.is_sure {
            // The solver would make use of what is unknown, so it gets only the outputs that are free of that.
            let cone = Cone::new(
                terms,
                goals.iter().flatten().flat_map(|lane| [lane.bits, lane.poison]).chain([trap]),
            );
            let is_open = cone.dependents(|term| pair.is_unknown_term(term));
            let count = goals.len();
            goals
                .retain(|goal| !goal.iter().any(|lane| is_open(lane.bits) || is_open(lane.poison)));
            is_whole = goals.len() == count && !is_open(trap);
            trap = trap & terms.bit(!is_open(trap));
        }
        let [wrong, undefined] = pair.claim(&goals, trap);
        let answer = self.prove(wrong, undefined);
        if is_whole && matches!(answer, Answer::Never) {
            return Found::Proof;
        }
        let trial = Trial::new(pair);
        let solution = if let Answer::Found(solution) = answer {
            Some(Sample::of_solution(solution))
        } else {
            None
        };
        let critical = divisions(&trial).filter_map(|wanted| pair.input_for(wanted & !undefined));
        for mut sample in solution.into_iter().chain(critical).collect_vec() {
            if self.is_wrong(&trial, &mut sample, true) == Some(true) {
                return Found::Difference(Box::new(sample));
            }
        }
        // Where all that has changed depends on something unknown, few inputs show what that is.
        let most = INPUT_COUNTS[usize::from(is_whole || !goals.is_empty())];
        let count =
            self.count.unwrap_or((SAMPLING_WORK / trial.size()).clamp(INPUT_COUNTS[0], most));
        let mut inputs = 0;
        for mut sample in self.samples().take(count.saturating_mul(PATIENCE)) {
            match self.is_wrong(&trial, &mut sample, inputs < EXACT_INPUTS) {
                Some(true) => return Found::Difference(Box::new(sample)),
                Some(false) => inputs += 1,
                None => {}
            }
            if inputs == count {
                break;
            }
        }
        Found::Nothing(inputs)
    }

    fn samples(&self) -> impl Iterator<Item = Sample<'t>> + use<'t> {
        let (hints, mut seeds) = ((self.hints)(), Random::new(self.seed));
        std::iter::repeat_with(move || Sample::new(hints.clone(), seeds.word()))
    }

    fn is_wrong(
        &mut self,
        trial: &Trial<'_, 't>,
        sample: &mut Sample<'t>,
        is_exact: bool,
    ) -> Option<bool> {
        let finding = trial.judge(sample, is_exact)?;
        self.suspects.extend(&finding.suspects);
        self.may_trap |= finding.may_trap;
        Some(finding.is_wrong())
    }

    /// Whether `wrong` can be set where `undefined` is not.
    pub(super) fn prove(&self, wrong: Term<'t>, undefined: Term<'t>) -> Answer<'t> {
        let details = &self.pair.context.details;
        if wrong.is_never_set() || !details.is_empty() && details.rule_out(wrong) {
            return Answer::Never;
        }
        let size = Cone::new(wrong.terms(), [wrong]).terms().len() as u64;
        let mut work = PROOF_WORK * SMALL_QUESTION / SMALL_QUESTION.max(size);
        // Few proofs need to know more, and that has the terms of every address.
        if let answer @ (Answer::Never | Answer::OutOfBudget) = solve(wrong, &mut work) {
            return answer;
        }
        let claim = wrong & !undefined;
        let [possible, apart, usual] = self.pair.placements(claim);
        let answer = solve(claim & possible, &mut work);
        if !matches!(answer, Answer::Found(_)) || possible == usual {
            return answer;
        }
        let is_found = |answer: &Answer<'t>| matches!(answer, Answer::Found(_));
        [usual, apart]
            .into_iter()
            .map(|places| solve(claim & possible & places, &mut work))
            .find(is_found)
            .unwrap_or(Answer::OutOfBudget)
    }

    /// Why the old DAG promises nothing on any input, if that is so.
    pub(super) fn vacuity(&self) -> Option<&'static str> {
        /// Nearly every DAG is defined on its first input.
        const TRIES: usize = 16;
        let (pair, terms) = (self.pair, self.pair.context.terms);
        let is_avoided = |bad: Term<'t>| {
            bad.is_never_set() || {
                let cone = Cone::new(terms, [bad]);
                let solved = std::iter::once_with(|| pair.input_for(!bad)).flatten();
                let mut samples = std::iter::once(Sample::new(Rc::default(), 1))
                    .chain(std::iter::once_with(|| self.samples().take(TRIES)).flatten())
                    .chain(solved);
                samples.any(|mut sample| {
                    !sample.run(&pair.context, &cone, Choices::Open, &|_| false).may_be_set(bad)
                })
            }
        };
        match is_avoided(pair.undefined | pair.all_poison) {
            true => None,
            false if is_avoided(pair.undefined) => Some("(poison on every input)"),
            false => Some("(undefined behaviour on every input)"),
        }
    }
}

impl<'t> Pair<'t> {
    /// Inputs on which a bit is set, if some are easily found.
    pub(super) fn input_for(&self, wanted: Term<'t>) -> Option<Sample<'t>> {
        let [.., usual] = self.placements(wanted);
        let Answer::Found(solution) = solve(wanted & usual, &mut QUICK_WORK.clone()) else {
            return None;
        };
        Some(Sample::of_solution(solution))
    }

    /// What holds of the addresses of the objects in `claim`: in the model, in a witness that can be
    /// believed, and where each has its usual place.
    pub(super) fn placements(&self, claim: Term<'t>) -> [Term<'t>; 3] {
        /// Each two objects are compared, and so only the first ones are.
        const MOST_OBJECTS: usize = 24;
        let terms = self.context.terms;
        let object = |term: &Term<'t>| {
            if let Function::Object(object) = self.context.function(*term)? {
                Some((*term, object))
            } else {
                None
            }
        };
        let objects = Cone::new(terms, [claim]).terms().iter().filter_map(object).collect_vec();
        let slot = |high: Term<'t>| {
            let bits = slot_bits(high.width() + object_alignment(high.width()));
            high.extract(high.width() - bits, bits)
        };
        let pairs = || {
            objects
                .iter()
                .take(MOST_OBJECTS)
                .map(|(high, _)| *high)
                .array_combinations()
                .filter(|[a, b]| a.width() == b.width())
        };
        let is_inside =
            terms.all(objects.iter().map(|(high, _)| !high.is_zero() & !(!slot(*high)).is_zero()));
        [
            is_inside & terms.all(pairs().map(|[a, b]| !a.equals(b))),
            terms.all(pairs().map(|[a, b]| !slot(a).equals(slot(b)))),
            terms.all(objects.iter().map(|(high, object)| {
                high.equals(terms.constant(usual_place(object, high.width())))
            })),
        ]
    }
}

/// Conditions on the dividends of divisions by constants. Granlund and Montgomery show that a wrong
/// multiplier fails first on the largest dividend that is one short of a multiple, or is one.
fn divisions<'t>(trial: &Trial<'_, 't>) -> impl Iterator<Item = Term<'t>> {
    /// The lanes of one vector.
    const MOST_DIVISIONS: usize = 16;
    let all = trial.cones.iter().flat_map(Cone::terms).filter(|term| term.op() == Op::Div).unique();
    let by_constants = all
        .filter_map(|term| Some((term.argument(0), term.argument(1).value()?)))
        .filter(|(_, divisor)| !divisor.is_zero());
    by_constants.take(MOST_DIVISIONS).flat_map(|(dividend, divisor)| {
        let (width, terms) = (dividend.width(), dividend.terms());
        // A signed division divides the magnitude, which selects by the sign.
        let (signs, limit) = match dividend.op() {
            Op::Select => {
                (vec![dividend.argument(0), !dividend.argument(0)], Bits::min(width, Sign::Signed))
            }
            _ => (vec![terms.bit(true)], Bits::ones(width)),
        };
        let (one, last) = (Bits::new(width, 1), limit.div(&divisor).mul(&divisor));
        let values =
            [last.sub(&one), last.add(&divisor).sub(&one), divisor.sub(&one), divisor, last, limit];
        signs
            .into_iter()
            .cartesian_product(values)
            .map(move |(sign, value)| sign & dividend.equals(terms.constant(value)))
    })
}
