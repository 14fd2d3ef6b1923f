//! The value of each node on the inputs that show a fault, for a picture of it.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::sketch::{Sketch, labelled};
use super::{Culprit, PhaseCheck, shows_new_node};
use crate::compare::behavior::{Mismatch, Trial, Witness};
use crate::dag::{Dag, Direction, Node, NodeId};
use crate::eval::{Datum, Doubt, Evaluator, Hints, Inputs, Program, Run, Undefined};
use crate::ir::{Label, ValueType};
use crate::read::{Dump, Event, Role, ids_in};

#[derive(Default)]
pub(crate) struct NodeValues {
    pub(crate) texts: HashMap<Label, String>,
    pub(crate) differing: HashSet<Label>,
}

pub(crate) struct WitnessValues {
    /// Before the phase, and after it.
    pub(crate) dumps: [NodeValues; 2],
    /// For each suspect, its old and new nodes and their operands.
    pub(crate) rewrites: Vec<NodeValues>,
}

/// A node's results, but for chains and glue.
type Results = Vec<Datum>;

impl WitnessValues {
    /// `check` is one of those that `evaluator` has made of `block`. The suspects are in the log's order.
    pub(crate) fn new(
        evaluator: &Evaluator<'_>,
        block: &[Dump],
        check: &PhaseCheck<'_>,
        Mismatch(witness): &Mismatch,
        suspects: &[Culprit],
    ) -> Self {
        let [earlier, later] = check.dumps();
        let block: Vec<&Dag> =
            block.iter().filter(|dump| !dump.is_unchanged()).map(Dump::dag).collect();
        let mut trial = Trial::new(evaluator, earlier.dag(), later.dag(), &block);
        // The runs are left as they were when they differed.
        trial.differs(&witness.given, witness.case);
        let dumps = compare_dumps(&trial.old, &trial.new);

        let mut sketch = Sketch::new(earlier, later);
        let mut rewrites = Vec::new();
        let steps = later.events.chunk_by(|_, next| !next.role.is_visit());
        for step in steps.filter(|step| step[0].role.is_visit()) {
            let Some(suspect) = suspects.get(rewrites.len()) else { break };
            step.iter().for_each(|event| _ = sketch.define(event));
            if step[0].line == suspect.line() {
                let rewrite = Rewrite { evaluator, block: &block, witness, sketch: &sketch, step };
                rewrites.push(rewrite.values(&dumps[1], check.culprit().is_some()));
            }
        }
        Self { dumps, rewrites }
    }
}

fn results(run: &Run<'_>, node: Node<'_>) -> Results {
    let types = (0..).zip(node.types());
    let values = types.filter(|(_, ty)| ![ValueType::CHAIN, ValueType::GLUE].contains(ty));
    values.map(|(result, _)| run.value(node.index.output(result)).clone()).collect()
}

fn text(results: &Results) -> Option<String> {
    (!results.is_empty()).then(|| results.iter().join(" | "))
}

/// Whether `new` has the shape of `old`, and a bit that `old` does not allow.
fn differs(old: &Datum, new: &Datum) -> bool {
    let Some((old, new)) = old.as_lanes().zip(new.as_lanes()) else { return false };
    let mut lanes = old.iter().zip(new);
    old.len() == new.len() && lanes.any(|(old, new)| old.width() == new.width() && !old.allows(new))
}

fn any_differs(old: &Results, new: &Results) -> bool {
    old.iter().zip(new).any(|(old, new)| differs(old, new))
}

/// Nodes are compared if they have the same id, or the same place among the operands of such nodes.
fn compare_dumps(old: &Run<'_>, new: &Run<'_>) -> [NodeValues; 2] {
    let [mut before, mut after] = [old, new].map(|run| {
        let texts =
            run.program.nodes().filter_map(|node| node.label().zip(text(&results(run, node))));
        NodeValues { texts: texts.collect(), differing: HashSet::new() }
    });
    let survivors: HashMap<Label, Node<'_>> = labelled(new.program.dag).collect();
    for (label, was) in labelled(old.program.dag) {
        let Some(&is) = survivors.get(&label).filter(|is| is.name() == was.name()) else {
            continue;
        };
        let old_results = results(old, was);
        if any_differs(&old_results, &results(new, is)) {
            before.differing.insert(label);
            after.differing.insert(label);
        } else if !old_results.is_empty() {
            // An operand may change in bits that its user does not need.
            continue;
        }
        for (from, to) in was.edges().iter().zip(is.edges()) {
            if differs(old.value(from.target()), new.value(to.target())) {
                before.differing.extend(was.dag.try_view(from.def).and_then(Node::label));
                after.differing.extend(is.dag.try_view(to.def).and_then(Node::label));
            }
        }
    }
    [before, after]
}

struct Rewrite<'a> {
    evaluator: &'a Evaluator<'a>,
    block: &'a [&'a Dag],
    witness: &'a Witness,
    /// The earlier dump, and every node that has been made up to the end of this rewrite.
    sketch: &'a Sketch<'a>,
    step: &'a [Event],
}

impl Rewrite<'_> {
    /// A new node differs if it does in the `later` dump, or from the node that it replaces.
    fn values(&self, later: &NodeValues, is_at_fault: bool) -> NodeValues {
        // In one run, a new load could see what an old store has written.
        let mut all = self.run(|event| !shows_new_node(event));
        all.extend(self.run(shows_new_node));

        let made = self.step.iter().filter(|event| shows_new_node(event)).map(|event| event.label);
        let mut differing: HashSet<Label> =
            made.filter(|label| later.differing.contains(label)).collect();
        let subject = self.step[0].label;
        let mut replaced = None;
        for event in self.step {
            let old = match event.role {
                Role::Replaced => {
                    replaced = Some(event.label);
                    continue;
                }
                Role::Result => Some(subject),
                // Each further replacement is for another result.
                Role::Replacement => replaced.take(),
                _ => None,
            };
            let Some((old, new)) = old.and_then(|old| all.get(&old)).zip(all.get(&event.label))
            else {
                continue;
            };
            // A store has no value but what it does to memory.
            if any_differs(old, new) || is_at_fault && old.is_empty() {
                differing.insert(event.label);
            }
        }
        let texts = all.iter().filter_map(|(label, results)| Some((*label, text(results)?)));
        NodeValues { texts: texts.collect(), differing }
    }

    /// The results of the nodes that some of the lines show or use.
    fn run(&self, is_wanted: impl Fn(&Event) -> bool) -> HashMap<Label, Results> {
        let lines = self.step.iter().filter(|event| is_wanted(event));
        let labels = lines.flat_map(|event| ids_in(&event.text)).map(|(_, label)| label);
        let nodes: Vec<(Label, NodeId)> = labels
            .filter_map(|label| Some((label, self.sketch.get(label)?)))
            .filter(|(_, node)| self.sketch.dag.get(*node).is_ok())
            .collect();
        if nodes.is_empty() {
            return HashMap::new();
        }
        let roots = nodes.iter().map(|(_, node)| *node).collect_vec();
        let dag = self.sketch.dag.slice(&roots, Direction::Operands, usize::MAX);
        let Witness { given, case, .. } = self.witness;
        let mut inputs = Inputs::new(Hints::new(dag.nodes()));
        inputs.give(given);
        inputs.restart(case.seed);
        let mut run = Run::new(Program::of_all(&dag, self.block));
        let mode = self.evaluator.mode(case.machine, Undefined::Tracked, Doubt::Unknown);
        run.execute(&run.program.schedule(0), &mode, &mut inputs, 0);
        nodes.into_iter().map(|(label, node)| (label, results(&run, dag.at(node)))).collect()
    }
}
