//! Checking each phase of a block, and going from one that differs to the rewrite at fault.
//!
//! Only the dumps are certain. So a culprit is looked for only after two of them differ, and with the
//! inputs on which they do.

mod pieces;
mod replay;
mod selection;
mod sketch;
mod values;

pub(crate) use values::{NodeValues, WitnessValues};

use crate::dag::Dag;
use crate::eval::compare::{Comparison, Mismatch, Question, Verdict, Witness};
use crate::eval::{Evaluator, SettingError};
use crate::ir::Phase;
use crate::read::{Dump, DumpKind, Event, Outline, Role};

/// A search runs the DAG once for each rewrite. Past so many nodes times rewrites, which take about a
/// minute, it is not made.
const MOST_WORK: usize = 10_000_000;

/// What one phase has done to a block.
#[derive(Clone, Debug)]
pub struct PhaseCheck<'a> {
    dumps: [&'a Dump; 2],
    result: Result<Comparison, Mismatch>,
    suspects: Vec<Culprit>,
    is_settled: bool,
}

/// A rewrite in a log.
#[derive(Clone, Debug)]
pub struct Culprit {
    pub(crate) heading: Event,
    opcode: Box<str>,
    rule: Option<Box<str>>,
    new_nodes: Vec<String>,
}

impl Evaluator<'_> {
    /// Takes from a dump its `Target:` and `Attributes:` lines, and what its own nodes show of the target.
    ///
    /// # Errors
    /// If those contradict the target that was given.
    pub fn for_dump(&self, dump: &Dump) -> Result<Self, SettingError> {
        let mut evaluator = self.clone();
        // The triple of a back end that is not LLVM's says nothing here.
        if let Some((triple, logged)) =
            dump.target().and_then(|triple| Some((triple, self.target.with_triple(triple).ok()?)))
        {
            if !self.target.allows(logged) {
                return Err(SettingError(format!(
                    "line {}: the log is for {triple}, which is not the target that was given",
                    dump.line()
                )));
            }
            evaluator.target = logged;
        }
        if let Some(node) = evaluator.target.contradiction(dump.dag()) {
            return Err(SettingError(format!(
                "line {}: {node} is a node of another target than the one that was given",
                dump.line()
            )));
        }
        Ok(dump.attributes().into_iter().fold(evaluator.target_of(dump.dag()), Self::attributes))
    }

    /// Compares each dump of one block with the one before, up to the selected one. Those that are
    /// [unchanged](Dump::is_unchanged) are passed over.
    ///
    /// Unlike [`compare`](Self::compare), it allows for what LLVM may know and a dump does not show. A
    /// pair that is right only if two pointers never overlap is partial, and says so.
    ///
    /// To have culprits, read the log [with its events](crate::Reader::with_events).
    pub fn check<'d>(&self, block: &'d [Dump]) -> Vec<PhaseCheck<'d>> {
        let dumps: Vec<&Dump> =
            block.iter().take_while(|dump| dump.kind() == DumpKind::Dump).collect();
        let changed = dumps.iter().filter(|dump| !dump.is_unchanged());
        let dags: Vec<&Dag> =
            changed.clone().filter(|dump| !is_damaged(dump)).map(|dump| dump.dag()).collect();
        let evaluator =
            changed.into_iter().try_fold(self.clone(), |evaluator, dump| evaluator.for_dump(dump));
        let pairs =
            dumps.iter().zip(dumps.iter().skip(1)).filter(|(_, later)| !later.is_unchanged());
        let check = |(&earlier, &later): (&&'d Dump, &&'d Dump)| {
            let unchecked = |reason| PhaseCheck {
                dumps: [earlier, later],
                result: Ok(Comparison::unchecked(reason)),
                suspects: Vec::new(),
                is_settled: false,
            };
            match &evaluator {
                _ if is_damaged(earlier) || is_damaged(later) => unchecked("(a damaged dump)"),
                Err(_) => unchecked("(nodes of another target)"),
                Ok(evaluator) => {
                    let question = Question {
                        evaluator,
                        dags: [earlier.dag(), later.dag()],
                        block: &dags,
                        is_log: true,
                        pins: &[],
                    };
                    PhaseCheck::new(question, [earlier, later], std::ptr::eq(earlier, dumps[0]))
                }
            }
        };
        pairs.map(check).collect()
    }
}

fn is_damaged(dump: &Dump) -> bool {
    dump.is_damaged() || dump.dag().nodes().any(|node| node.is_cut())
}

impl<'a> PhaseCheck<'a> {
    fn new(
        question: Question<'_>,
        dumps @ [earlier, later]: [&'a Dump; 2],
        is_first: bool,
    ) -> Self {
        let mut check =
            Self { dumps, result: question.answer(), suspects: Vec::new(), is_settled: false };
        let Err(Mismatch(witness)) = &check.result else { return check };
        // LLVM lowers poison to undefined bits and goes on to treat those as poison, which harms no program.
        // So the block as it was first built has the last word.
        let origin = Question { dags: [question.block[0], later.dag()], ..question };
        if !is_first
            && !origin.is_wrong_on(witness)
            && let Ok(mut comparison) = origin.answer()
            && comparison.verdict() == Verdict::Agrees
        {
            comparison.is_proved = false;
            return Self { result: Ok(comparison), ..check };
        }
        let steps = later
            .events
            .chunk_by(|_, next| !next.role.is_visit())
            .filter(|step| step[0].role.is_visit())
            .collect();
        (check.suspects, check.is_settled) =
            Inquiry { question, earlier, later, witness, steps }.suspects();
        check
    }

    /// The dump before the phase, and the one after it.
    pub fn dumps(&self) -> [&'a Dump; 2] {
        self.dumps
    }

    /// What [`Evaluator::compare`] gives for them.
    ///
    /// # Errors
    /// If they differ.
    pub fn result(&self) -> Result<&Comparison, &Mismatch> {
        self.result.as_ref()
    }

    /// The result in one word.
    pub fn verdict(&self) -> Verdict {
        self.result.as_ref().map_or(Verdict::Differs, Comparison::verdict)
    }

    /// The rewrite at fault, if the log settles it.
    pub fn culprit(&self) -> Option<&Culprit> {
        self.suspects.first().filter(|_| self.is_settled)
    }

    /// The rewrites that may be at fault, if it does not. A log without rewrites has none.
    pub fn candidates(&self) -> &[Culprit] {
        if self.is_settled { &[] } else { &self.suspects }
    }
}

impl Culprit {
    /// The line on which the pass starts on the node.
    pub fn line(&self) -> u64 {
        self.heading.line
    }

    /// That node, as the line has it.
    pub fn node(&self) -> &str {
        &self.heading.text
    }

    /// Its opcode.
    pub fn opcode(&self) -> &str {
        &self.opcode
    }

    /// The rule's name, which a [`PhaseLog`](crate::PhaseLog) has and LLVM's log does not.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// The lines of the nodes that the rewrite has made, or has put in another's place.
    pub fn new_nodes(&self) -> &[String] {
        &self.new_nodes
    }
}

/// The steps are positions in [`Inquiry::steps`].
enum Blame {
    Culprit(usize),
    Candidates(Vec<usize>),
}

/// A phase that differs.
struct Inquiry<'a> {
    question: Question<'a>,
    earlier: &'a Dump,
    later: &'a Dump,
    witness: &'a Witness,
    /// Each starts with the line on which the pass takes up a node.
    steps: Vec<&'a [Event]>,
}

fn shows_new_node(event: &Event) -> bool {
    matches!(event.role, Role::Created | Role::Result | Role::Replacement | Role::Selected)
}

impl Inquiry<'_> {
    /// The suspects, and whether the first is the culprit.
    fn suspects(&self) -> (Vec<Culprit>, bool) {
        let blame =
            match self.steps_that_rewrite().count().saturating_mul(self.earlier.dag().node_count())
            {
                work if self.steps.is_empty() || work > MOST_WORK || !self.later.keeps_ids() => {
                    Blame::Candidates(self.steps_that_rewrite().collect())
                }
                _ if self.later.phase() == Some(&Phase::SELECTED) && self.later.may_be_llvms() => {
                    selection::blame(self)
                }
                _ if self.later.phase().is_some_and(Phase::is_early_legalization)
                    && self
                        .steps
                        .iter()
                        .all(|step| step.iter().all(|event| event.role != Role::Result)) =>
                {
                    pieces::blame(self)
                }
                _ => replay::blame(self),
            };
        match blame {
            Blame::Culprit(step) => (vec![self.describe(step)], true),
            Blame::Candidates(steps) => {
                (steps.into_iter().map(|step| self.describe(step)).collect(), false)
            }
        }
    }

    fn steps_that_rewrite(&self) -> impl Iterator<Item = usize> {
        (0..self.steps.len()).filter(|step| self.steps[*step].iter().any(shows_new_node))
    }

    /// Whether `dag` differs from the earlier dump on the witness.
    fn is_wrong(&self, dag: &Dag) -> bool {
        Question { dags: [self.earlier.dag(), dag], ..self.question }.is_wrong_on(self.witness)
    }

    fn describe(&self, step: usize) -> Culprit {
        let events = self.steps[step];
        let outline = Outline::parse(&events[0].text, self.later.dag().conventions());
        let mut seen = hashbrown::HashSet::new();
        let new_nodes =
            events.iter().filter(|event| shows_new_node(event) && seen.insert(event.label));
        Culprit {
            heading: events[0].clone(),
            opcode: outline.map(|outline| outline.name).unwrap_or_default(),
            rule: events.iter().find_map(|event| event.rule.clone()),
            new_nodes: new_nodes.map(|event| event.text.to_string()).collect(),
        }
    }
}
