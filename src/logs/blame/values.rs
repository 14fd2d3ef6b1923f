//! The value of each node on the inputs that show a fault, for a picture of it.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::pieces::is_piece_of;
use super::sketch::{Sketch, labelled};
use super::{Culprit, PhaseCheck, shows_new_node};
use crate::dag::{Dag, Direction, Node, NodeId};
use crate::eval::{Datum, Evaluator, Mismatch, Values};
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
    /// For each suspect, the values before its step and after it. Selection keeps a node's id.
    pub(crate) rewrites: Vec<[NodeValues; 2]>,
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
        let evaluator =
            &evaluator.for_dump(later).unwrap_or_else(|_| evaluator.clone()).on_inputs_of(witness);
        let dags = [earlier.dag(), later.dag()];
        // The witness has chosen the new DAG's undefined bits. That marks what differs, but is not shown.
        let mut differing = differing_nodes(dags, &witness.values);
        let dumps = [0, 1].map(|side| {
            let run = evaluator.evaluate(dags[side]).values;
            let texts =
                dags[side].nodes().filter_map(|node| node.label().zip(text(&results(&run, node))));
            NodeValues { texts: texts.collect(), differing: std::mem::take(&mut differing[side]) }
        });

        let mut replay = Replay { evaluator, block: &block, sketch: Sketch::new(earlier, later) };
        let mut rewrites = Vec::new();
        let steps = later.events.chunk_by(|_, next| !next.role.is_visit());
        for step in steps.filter(|step| step[0].role.is_visit()) {
            let Some(suspect) = suspects.get(rewrites.len()) else { break };
            if step[0].line == suspect.line() {
                let faulty = check.culprit().map(|_| &dumps[1].differing);
                rewrites.push(replay.values(step, faulty));
            } else {
                step.iter().for_each(|event| _ = replay.sketch.redefine(event));
            }
        }
        Self { dumps, rewrites }
    }
}

fn results(run: &Values, node: Node<'_>) -> Results {
    let types = (0..).zip(node.types());
    let values = types.filter(|(_, ty)| ![ValueType::CHAIN, ValueType::GLUE].contains(ty));
    values.map(|(result, _)| run.get(node.index.output(result)).clone()).collect()
}

fn text(results: &Results) -> Option<String> {
    (!results.is_empty()).then(|| results.iter().join(" | "))
}

/// Whether `new` has the shape of `old`, and a bit that `old` does not allow.
fn differs(old: &Datum, new: &Datum) -> bool {
    let mut lanes = old.cells().zip(new.cells());
    old.cells().count() == new.cells().count()
        && lanes.any(|(old, new)| old.width() == new.width() && !old.allows(new))
}

fn any_differs(old: &Results, new: &Results) -> bool {
    old.iter().zip(new).any(|(old, new)| differs(old, new))
}

/// Nodes are compared if they have the same id, or the same place among the operands of such nodes.
fn differing_nodes(dags: [&Dag; 2], [old, new]: &[Values; 2]) -> [HashSet<Label>; 2] {
    let [mut before, mut after] = [HashSet::new(), HashSet::new()];
    let survivors: HashMap<Label, Node<'_>> = labelled(dags[1]).collect();
    for (label, was) in labelled(dags[0]) {
        let Some(&is) = survivors.get(&label).filter(|is| is.name() == was.name()) else {
            continue;
        };
        let old_results = results(old, was);
        if any_differs(&old_results, &results(new, is)) {
            before.insert(label);
            after.insert(label);
        } else if !old_results.is_empty() {
            // An operand may change in bits that its user does not need.
            continue;
        }
        for (from, to) in was.edges().iter().zip(is.edges()) {
            if differs(old.get(from.target()), new.get(to.target())) {
                before.extend(was.dag.try_view(from.def).and_then(Node::label));
                after.extend(is.dag.try_view(to.def).and_then(Node::label));
            }
        }
    }
    [before, after]
}

/// The nodes of a phase, each as the log has last shown it. That is how the page's cards show them too.
struct Replay<'a> {
    evaluator: &'a Evaluator<'a>,
    block: &'a [&'a Dag],
    sketch: Sketch<'a>,
}

impl Replay<'_> {
    /// A new node differs if it does from the node that it replaces. For the step at fault, `faulty` has
    /// the nodes that differ in the later dump.
    fn values(&mut self, step: &[Event], faulty: Option<&HashSet<Label>>) -> [NodeValues; 2] {
        // In one run, a new load could see what an old store has written.
        let [old, new] =
            [false, true].map(|is_new| self.run(step, |event| shows_new_node(event) == is_new));
        let (mut differing, mut replaced, mut has_replaced) = (HashSet::new(), None, false);
        for event in step {
            let was = match event.role {
                Role::Replaced => {
                    replaced = Some(event.label);
                    continue;
                }
                Role::Result | Role::Selected => Some(step[0].label),
                // Each further replacement is for another result.
                Role::Replacement => replaced.take(),
                _ => None,
            };
            let Some((was, is)) = was.and_then(|was| old.get(&was)).zip(new.get(&event.label))
            else {
                continue;
            };
            has_replaced = true;
            // A store has no value but what it does to memory.
            if any_differs(was, is) || faulty.is_some() && was.is_empty() {
                differing.insert(event.label);
            }
        }
        if let Some(faulty) = faulty {
            let made = step.iter().filter(|event| shows_new_node(event));
            differing.extend(
                made.clone().map(|event| event.label).filter(|label| faulty.contains(label)),
            );
            let used: HashSet<Label> = made
                .clone()
                .flat_map(|event| ids_in(&event.text).skip(1))
                .map(|(_, label)| label)
                .collect();
            // The type legalizer logs no replacement, and ends on the pieces of the old value.
            let whole = old.get(&step[0].label).and_then(|results| results.first());
            let is_stray = |label: &Label| {
                let part = new.get(label).and_then(|results| results.first());
                let is_leaf = self
                    .sketch
                    .get(*label)
                    .and_then(|node| self.sketch.dag.get(node).ok())
                    .is_none_or(Node::is_leaf);
                !is_leaf
                    && !used.contains(label)
                    && part.zip(whole).is_some_and(|(part, whole)| !is_piece_of(part, whole))
            };
            if !has_replaced || differing.is_empty() {
                differing.extend(made.map(|event| event.label).filter(is_stray));
            }
        }
        let texts = |all: HashMap<Label, Results>| {
            all.iter().filter_map(|(label, results)| Some((*label, text(results)?))).collect()
        };
        [
            NodeValues { texts: texts(old), differing: HashSet::new() },
            NodeValues { texts: texts(new), differing },
        ]
    }

    /// Takes in some of the lines, and gives the results of the nodes that they show or use.
    fn run(
        &mut self,
        step: &[Event],
        is_wanted: impl Fn(&Event) -> bool,
    ) -> HashMap<Label, Results> {
        let lines = step.iter().filter(|event| is_wanted(event));
        lines.clone().for_each(|event| _ = self.sketch.redefine(event));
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
        let run = self.evaluator.evaluate_in_block(&dag, self.block).values;
        nodes.into_iter().map(|(label, node)| (label, results(&run, dag.at(node)))).collect()
    }
}
