//! Checking each phase of a block, and going from one that differs to the rewrite at fault.
//!
//! Only the dumps are certain. So a culprit is looked for only after two of them differ, and with the
//! inputs on which they do.

mod pieces;
mod replay;
mod sketch;
mod values;

pub(crate) use values::{NodeValues, WitnessValues};

use super::behavior::{Comparison, Mismatch, Trial, Verdict, Witness};
use crate::dag::Dag;
use crate::eval::Evaluator;
use crate::ir::Phase;
use crate::read::{Diagnostic, Dump, DumpKind, Event, Outline, Role};

/// A search runs the DAG once for each rewrite. Past so many nodes times rewrites, which take about a
/// minute, it is not made.
const MOST_WORK: usize = 50_000_000;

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
    /// Compares each dump of one block with the one before, up to the last before selection. Those that
    /// are [unchanged](Dump::is_unchanged) are passed over.
    ///
    /// To have culprits, read the log [with its events](crate::Reader::with_events).
    pub fn check<'d>(&self, block: &'d [Dump]) -> Vec<PhaseCheck<'d>> {
        let is_checked =
            |dump: &&Dump| dump.kind() == DumpKind::Dump && dump.phase() != Some(&Phase::SELECTED);
        let dumps: Vec<&Dump> = block.iter().take_while(is_checked).collect();
        let dags: Vec<&Dag> =
            dumps.iter().filter(|dump| !dump.is_unchanged()).map(|dump| dump.dag()).collect();
        let evaluator = &dags.iter().fold(self.clone(), |evaluator, dag| evaluator.target_of(dag));
        let pairs =
            dumps.iter().zip(dumps.iter().skip(1)).filter(|(_, later)| !later.is_unchanged());
        pairs
            .map(|(&earlier, &later)| {
                let is_damaged = [earlier, later].iter().any(|dump| {
                    dump.diagnostics().iter().any(Diagnostic::is_error)
                        || dump.dag().nodes().any(|node| node.is_cut())
                });
                let result = match is_damaged {
                    true => Ok(Comparison {
                        verdict: Verdict::Unchecked,
                        inputs: 0,
                        blockers: vec!["(lines that cannot be read)".into()],
                    }),
                    false => evaluator.compare_in_block(earlier.dag(), later.dag(), &dags),
                };
                let mut check = PhaseCheck {
                    dumps: [earlier, later],
                    result,
                    suspects: Vec::new(),
                    is_settled: false,
                };
                if let Err(Mismatch(witness)) = &check.result {
                    let steps = later
                        .events
                        .chunk_by(|_, next| !next.role.is_visit())
                        .filter(|step| step[0].role.is_visit())
                        .collect();
                    (check.suspects, check.is_settled) =
                        Inquiry { evaluator, earlier, later, block: &dags, witness, steps }
                            .suspects();
                }
                check
            })
            .collect()
    }
}

impl<'a> PhaseCheck<'a> {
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
    evaluator: &'a Evaluator<'a>,
    earlier: &'a Dump,
    later: &'a Dump,
    block: &'a [&'a Dag],
    witness: &'a Witness,
    /// Each starts with the line on which the pass takes up a node.
    steps: Vec<&'a [Event]>,
}

fn shows_new_node(event: &Event) -> bool {
    matches!(event.role, Role::Created | Role::Result | Role::Replacement)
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
        Trial::new(self.evaluator, self.earlier.dag(), dag, self.block)
            .differs(&self.witness.given, self.witness.case)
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
