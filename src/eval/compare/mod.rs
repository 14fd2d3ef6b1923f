//! Whether one DAG does what another does.
//!
//! Two DAGs are first read as the text shows them, with its likeliest value for all that the text leaves
//! open. That can show that they agree. A difference must then hold in a second reading, in which all
//! that is open is unknown, and in which a log has the excuses that LLVM may have.

mod claim;
mod effects;
mod outputs;
mod pair;
mod report;
mod search;
mod shrink;
mod trial;
mod witness;

pub use report::{Comparison, Harm, Mismatch, Obstacle, Verdict};

pub(crate) use report::Witness;

use std::cell::LazyCell;
use std::rc::Rc;

use itertools::Itertools;

use super::inputs::Hints;
use super::prove::Answer;
use super::target::Consulted;
use super::term::smt_lib;
use super::{Evaluator, Machine, Terms};
use crate::dag::{Dag, Output};
use pair::Pair;
use search::{Found, Search};

/// In how many orders a new DAG's accesses are tried, where its chains leave one open that matters. The
/// first two are opposite, so that they differ on most pairs of accesses.
const SCHEDULES: u64 = 8;

/// Asserts that the second DAG does what the first does: by proof, or else on inputs
/// that are drawn for them.
///
/// A third argument is the [`Evaluator`](crate::Evaluator) to use. A failure shows the
/// [`Mismatch`](crate::Mismatch). It fails too if some output could not be compared.
///
/// ```
/// use selection_dag::{Dag, assert_dag_refines};
///
/// let x = "t1: i32,ch = CopyFromReg t0, Register:i32 %0\n";
/// let old: Dag = format!("{x} t2: i32 = mul t1, Constant:i32<8>").parse()?;
/// let new: Dag = format!("{x} t2: i32 = shl t1, Constant:i8<3>").parse()?;
/// assert_dag_refines!(old, new);
/// # Ok::<(), selection_dag::Diagnostic>(())
/// ```
#[macro_export]
macro_rules! assert_dag_refines {
    ($old:expr, $new:expr $(,)?) => {
        $crate::assert_dag_refines!($old, $new, $crate::Evaluator::new())
    };
    ($old:expr, $new:expr, $evaluator:expr $(,)?) => {
        $crate::Evaluator::assert_refines(&$evaluator, &$old, &$new)
    };
}

impl Evaluator<'_> {
    /// Whether `new` does what `old` does. It tries to prove that, and draws inputs where the solver's
    /// budget ends. The same seed gives the same answer on every machine.
    ///
    /// `new` may define what `old` leaves undefined. A node without a meaning counts as compared if
    /// both DAGs do the same with it. If the target is not known, only what is wrong on each is.
    ///
    /// # Errors
    /// Inputs on which they differ, shrunk towards small numbers.
    pub fn compare(&self, old: &Dag, new: &Dag) -> Result<Comparison, Mismatch> {
        Question { evaluator: self, dags: [old, new], block: &[old, new], is_log: false, pins: &[] }
            .answer()
    }

    /// The question that [`compare`](Self::compare) puts to its solver, as SMT-LIB 2. If another solver
    /// answers `unsat`, `new` does what `old` does. Floats and nodes without a meaning are uninterpreted
    /// functions, so `sat` shows a difference only if there are none, and no undefined bits in `old`.
    ///
    /// It is `None` if some outputs cannot be compared at all.
    pub fn smt_lib(&self, old: &Dag, new: &Dag) -> Option<String> {
        let (terms, block) = (Terms::default(), [old, new]);
        let question =
            Question { evaluator: self, dags: block, block: &block, is_log: false, pins: &[] };
        let machine = self.target.learn_from(old).learn_from(new).likeliest();
        let pair = Pair::new(&terms, &question, question.first_reading(machine))
            .ok()
            .filter(|pair| pair.outputs.gaps.is_empty())?;
        let [wrong, undefined] = pair.claim(&pair.goals().collect_vec(), pair.trap);
        let claim = (wrong | pair.hazard) & !undefined;
        Some(smt_lib(claim & pair.placements(claim)[0], |term| {
            pair.context
                .function(term)
                .map_or(format!("{:?}", term.op()), |function| format!("{function:?}"))
        }))
    }

    #[cfg(feature = "logs")]
    pub(crate) fn on_inputs_of(&self, witness: &Witness) -> Self {
        Self { given: witness.given.clone(), ..self.clone() }
    }

    /// What [`assert_dag_refines!`] calls. It is no part of the API.
    #[doc(hidden)]
    #[track_caller]
    pub fn assert_refines(&self, old: &Dag, new: &Dag) {
        match self.compare(old, new) {
            Err(mismatch) => panic!("the new DAG should do what the old one does, but {mismatch}"),
            Ok(comparison) => assert!(
                comparison.verdict == Verdict::Agrees,
                "every output should be compared, but the pair is {comparison}"
            ),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) evaluator: &'a Evaluator<'a>,
    /// The old one and the new one.
    pub(crate) dags: [&'a Dag; 2],
    /// The dumps of the block, the one that was first built first.
    pub(crate) block: &'a [&'a Dag],
    /// Whether the compiler may have known more than the DAGs show.
    pub(crate) is_log: bool,
    /// Results of the old DAG, each with a result of the new one that gets its value.
    pub(crate) pins: &'a [[Output; 2]],
}

/// One way to take two DAGs.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) machine: Machine,
    /// Whether it is the second reading, in which a difference is sure.
    is_sure: bool,
    /// Whether accesses whose order the new DAG keeps may overlap in it. Otherwise no two with different
    /// bases do, which makes far smaller terms.
    trusts_order: bool,
    /// Whether new poison and new undefined behaviour are left aside.
    only_values: bool,
    /// The one order that the new DAG's accesses are taken in.
    schedule: Option<u64>,
}

/// What a reading has shown.
enum Outcome {
    Holds(Comparison),
    /// Only the second reading can say more. An overlap that has caused it is the excuse.
    Suspect(Option<Obstacle>),
    /// It has a witness if one was asked for.
    Differs(Option<Box<Witness>>),
}

impl Question<'_> {
    pub(crate) fn answer(&self) -> Result<Comparison, Mismatch> {
        let target = self.evaluator.target.learn_from(self.dags[0]).learn_from(self.dags[1]);
        let (machine, mut consulted) = (target.likeliest(), Consulted::default());
        let mut answer = self.on_machine(machine, &mut consulted);
        for other in target.others(consulted) {
            answer = match (answer, self.on_machine(other, &mut consulted)) {
                (Err(mismatch), Err(_)) => Err(mismatch),
                // A DAG that means nothing on that machine is not for it.
                (first, Ok(second)) if second.is_vacuous() => first,
                (Ok(first), Ok(second))
                    if first.verdict != Verdict::Agrees || second.verdict == Verdict::Agrees =>
                {
                    Ok(Comparison {
                        is_proved: first.is_proved && second.is_proved,
                        inputs: first.inputs.max(second.inputs),
                        ..first
                    })
                }
                _ => {
                    return Ok(Comparison::new(
                        vec![Obstacle::new("(the target is not known)", String::new())],
                        true,
                        0,
                    ));
                }
            };
        }
        let mut comparison = answer?;
        if consulted.vscale
            && let Some(longer) = target.longer(machine)
        {
            let second = self.on_machine(longer, &mut consulted)?;
            comparison = Comparison {
                is_proved: false,
                ..if second.verdict == Verdict::Agrees { comparison } else { second }
            };
        }
        comparison.is_proved &= self.evaluator.given.is_empty();
        Ok(comparison)
    }

    /// Whether the new DAG is wrong on the inputs of a witness, in the way that it shows.
    #[cfg(feature = "logs")]
    pub(crate) fn is_wrong_on(&self, witness: &Witness) -> bool {
        /// Only undefined bits are left to draw.
        const INPUTS: usize = 8;
        let evaluator = self.evaluator.on_inputs_of(witness).inputs(INPUTS);
        let reading = Reading { schedule: None, ..witness.reading };
        matches!(
            Question { evaluator: &evaluator, ..*self }.in_all_orders(
                reading,
                false,
                &mut Consulted::default()
            ),
            Outcome::Differs(_)
        )
    }

    fn first_reading(&self, machine: Machine) -> Reading {
        Reading {
            machine,
            is_sure: false,
            trusts_order: false,
            only_values: self.evaluator.ignores_poison,
            schedule: None,
        }
    }

    fn on_machine(
        &self,
        machine: Machine,
        consulted: &mut Consulted,
    ) -> Result<Comparison, Mismatch> {
        let first = self.first_reading(machine);
        let excuse = match self.in_all_orders(first, false, consulted) {
            Outcome::Holds(comparison) => return Ok(comparison),
            Outcome::Suspect(excuse) => excuse,
            Outcome::Differs(_) => None,
        };
        let mut sure = Reading { is_sure: true, ..first };
        let mut outcome = self.in_all_orders(sure, true, consulted);
        // Some accesses always overlap, as one to `t[i & 3]` does with one of those that fill `t`.
        if self.is_log && matches!(&outcome, Outcome::Holds(comparison) if comparison.is_vacuous())
        {
            sure.trusts_order = true;
            outcome = self.in_all_orders(sure, true, consulted);
        }
        match outcome {
            Outcome::Differs(Some(witness)) => match (!sure.only_values)
                .then(|| self.in_all_orders(Reading { only_values: true, ..sure }, true, consulted))
            {
                Some(Outcome::Differs(Some(worse))) => Err(Mismatch(worse)),
                _ => Err(Mismatch(witness)),
            },
            Outcome::Holds(comparison) if comparison.verdict != Verdict::Agrees => Ok(comparison),
            _ => {
                let attributes = "right only if the function has fast-math attributes, which the log does not show";
                let has_floats = self.dags[0]
                    .nodes()
                    .flat_map(|node| node.types())
                    .any(|ty| ty.element().is_float());
                let other =
                    match self.is_log && has_floats && self.evaluator.target.fast_math.is_none() {
                        true => Obstacle::new("(fast-math attributes)", attributes.into()),
                        false => Obstacle::new("(what the text leaves open)", String::new()),
                    };
                Ok(Comparison::new(vec![excuse.unwrap_or(other)], true, 0))
            }
        }
    }

    fn in_all_orders(
        &self,
        reading: Reading,
        wants_witness: bool,
        consulted: &mut Consulted,
    ) -> Outcome {
        let mut comparison = match self.read(reading, wants_witness, consulted) {
            (Outcome::Holds(comparison), true) => comparison,
            (outcome, _) => return outcome,
        };
        for schedule in 0..SCHEDULES {
            match self.read(
                Reading { schedule: Some(schedule), ..reading },
                wants_witness,
                consulted,
            ) {
                (Outcome::Holds(other), _) if comparison.verdict == Verdict::Agrees => {
                    comparison = Comparison { inputs: other.inputs.max(comparison.inputs), ..other }
                }
                (Outcome::Holds(_), _) => {}
                (outcome, _) => return outcome,
            }
        }
        Outcome::Holds(Comparison { is_proved: false, ..comparison })
    }

    /// It also says whether another order of the new DAG's accesses may give something else.
    fn read(
        &self,
        reading: Reading,
        wants_witness: bool,
        consulted: &mut Consulted,
    ) -> (Outcome, bool) {
        let terms = Terms::default();
        let Ok(pair) = Pair::new(&terms, self, reading) else {
            return (Outcome::Holds(Comparison::unchecked("(a block that is too large)")), false);
        };
        *consulted = pair.context.consulted;
        if self.is_log
            && !reading.is_sure
            && reading.schedule.is_none()
            && let Some(excuse) = pair.lost_order()
        {
            return (Outcome::Suspect(Some(excuse)), false);
        }
        let hints =
            LazyCell::new(|| Rc::new(Hints::new(self.dags.iter().flat_map(|dag| dag.nodes()))));
        let (seed, count) = (self.evaluator.seed, self.evaluator.input_count);
        let mut search = Search {
            pair: &pair,
            hints: &|| Rc::clone(&hints),
            seed,
            count,
            suspects: Default::default(),
            may_trap: false,
        };
        let (is_proved, inputs) = match search.run() {
            Found::Difference(sample) if !reading.is_sure => {
                return (Outcome::Suspect(pair.excuse(*sample)), false);
            }
            Found::Difference(sample) => {
                return (
                    Outcome::Differs(
                        wants_witness.then(|| Box::new(pair.witness(self.dags, *sample))),
                    ),
                    false,
                );
            }
            Found::Proof => (true, 0),
            Found::Nothing(inputs) => (false, inputs),
        };
        let starved = (!is_proved && inputs == 0)
            .then_some("(undefined behaviour on every input that was tried)");
        if let Some(reason) = search.vacuity().or(starved) {
            return (Outcome::Holds(Comparison::unchecked(reason)), false);
        }
        let obstacles =
            [pair.outputs.gaps.clone(), pair.obstacles(&search.suspects, search.may_trap)].concat();
        let was_compared =
            pair.outputs.same > 0 || search.suspects.len() < pair.outputs.changed.len();
        let comparison = Comparison::new(obstacles, was_compared, inputs);
        let has_hazard = !matches!(search.prove(pair.hazard, pair.undefined), Answer::Never);
        (
            Outcome::Holds(Comparison {
                is_proved: is_proved && comparison.verdict == Verdict::Agrees,
                ..comparison
            }),
            has_hazard,
        )
    }
}
