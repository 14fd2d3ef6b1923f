//! Each node's trace, in the steps and the words of `sdag trace`.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::json::{Json, object};
use super::pictures::Numbering;
use crate::ir::Label;
use crate::logs::{History, LoggedIndex, Step, StepKind, Trace};
use crate::read::Dump;

/// A longer tree is a job for `sdag trace`.
const MAX_STEPS: usize = 60;
/// Where each node leads to the next, all the traces together grow with the square of the block. So a
/// block gets this many steps for each node, and those of any small block besides.
const STEPS_PER_NODE: usize = 50;
const STEPS_PER_BLOCK: usize = 500_000;

/// A step as the panel shows it. Traces that meet share theirs.
#[derive(PartialEq, Eq, Hash)]
struct Row {
    stage: usize,
    line: u64,
    is_logged: bool,
    node: Option<LoggedIndex>,
    /// Numbers of texts.
    verb: usize,
    text: usize,
    remarks: usize,
}

impl From<Row> for Json {
    fn from(Row { stage, line, is_logged, node, verb, text, remarks }: Row) -> Self {
        let node = node.map(|node| node.0);
        let fields: [Self; 7] = [
            stage.into(),
            line.into(),
            usize::from(is_logged).into(),
            node.into(),
            verb.into(),
            text.into(),
            remarks.into(),
        ];
        Self::from_iter(fields)
    }
}

/// A step of a tree, placed in its block.
struct Placed<'a> {
    step: &'a Step,
    stage: usize,
    /// Unless no dump has it.
    node: Option<LoggedIndex>,
    /// Whether some link between the traced node and this one is inferred.
    is_inferred: bool,
}

/// Which node each id names in each dump.
struct Stages {
    first_lines: Vec<u64>,
    nodes: Vec<HashMap<Label, LoggedIndex>>,
    stages: HashMap<LoggedIndex, Vec<usize>>,
}

/// The traces of the nodes that the dumps of the block show. `data.js` describes the result.
pub(super) fn write(history: &History, texts: &mut Numbering<String>) -> Json {
    let stages = Stages::new(history);
    let mut budget = STEPS_PER_BLOCK + STEPS_PER_NODE * stages.stages.len();
    let (mut tracer, mut rows) = (history.tracer(), Numbering::<Row>::default());
    let mut traces = Vec::new();
    for node in stages.stages.keys().copied().sorted().dedup() {
        let Some(trace) = tracer(node) else { continue };
        let Some(left) = budget.checked_sub(trace.tree().len() + trace.origins().len()) else {
            break;
        };
        budget = left;
        let (future, past) = (stages.place(trace.tree()), stages.place(trace.origins()));
        let ends = trace.ends().iter().join(", ");
        traces.resize(node.0, Json::Null);
        traces.push(Json::from_iter([
            tree(&future, &mut rows, texts),
            tree(&past, &mut rows, texts),
            stages.counterparts(node, &trace, &future, &past),
            ends.into(),
        ]));
    }
    object! { steps: rows.into_list(), traces: Json::from_iter(traces), maxSteps: MAX_STEPS }
}

/// The row and the depth of each step after the start. One more than are shown says that there are more.
fn tree(steps: &[Placed<'_>], rows: &mut Numbering<Row>, texts: &mut Numbering<String>) -> Json {
    let children = steps.iter().filter_map(|placed| placed.step.parent()).counts();
    let (mut depths_below, mut numbers) = (vec![0], Vec::new());
    for &Placed { step, stage, node, .. } in steps.iter().skip(1).take(MAX_STEPS + 1) {
        // What follows a branch is indented below it.
        let parent = step.parent().unwrap_or(0);
        let depth = depths_below[parent];
        depths_below.push(depth + usize::from(children.get(&parent) > Some(&1)));
        let [verb, text, remarks] =
            [step.verb(), step.text(), step.remarks().trim()].map(|text| texts.number_of(text));
        let (line, is_logged) = (step.line(), step.is_logged());
        numbers.extend([
            rows.number(Row { stage, line, is_logged, node, verb, text, remarks }),
            depth,
        ]);
    }
    Json::from_iter(numbers)
}

impl Stages {
    fn new(history: &History) -> Self {
        let (dumps, tables) = (history.whole_dumps(), &history.lineage().dumps);
        let first_line = |dump: &Dump| dump.events.first().map_or(dump.line(), |event| event.line);
        let mut all = Self {
            first_lines: dumps.iter().map(first_line).collect(),
            nodes: Vec::new(),
            stages: HashMap::new(),
        };
        for (stage, (dump, table)) in dumps.iter().zip(tables).enumerate() {
            let nodes = dump.dag().nodes().filter_map(|node| node.label().zip(table[node.index]));
            all.nodes.push(nodes.collect());
            for node in all.nodes[stage].values() {
                all.stages.entry(*node).or_default().push(stage);
            }
        }
        all
    }

    fn has(&self, stage: usize, node: LoggedIndex) -> bool {
        self.stages.get(&node).is_some_and(|stages| stages.binary_search(&stage).is_ok())
    }

    fn place<'a>(&self, steps: &'a [Step]) -> Vec<Placed<'a>> {
        let mut placed: Vec<Placed<'a>> = Vec::new();
        for step in steps {
            let stage = self.first_lines.partition_point(|line| *line <= step.line()).max(1) - 1;
            // A rewrite shows nodes of the dump before it, and of the dump after.
            let mut near = [stage, stage.saturating_sub(1)];
            if matches!(step.kind(), StepKind::Origin | StepKind::Absorbed) {
                near.reverse();
            }
            let named = |stage: &usize| self.nodes.get(*stage)?.get(&step.label()?).copied();
            let is_inferred =
                step.parent().is_some_and(|parent| step.is_guess() || placed[parent].is_inferred);
            placed.push(Placed { step, stage, node: near.iter().find_map(named), is_inferred });
        }
        placed
    }

    /// For each dump that lacks `node` and has others that stand for it: its stage, whether that is
    /// inferred, and those nodes, the main one first.
    fn counterparts(
        &self,
        node: LoggedIndex,
        trace: &Trace,
        future: &[Placed<'_>],
        past: &[Placed<'_>],
    ) -> Json {
        let own = &self.stages[&node];
        let (first, last) = (own[0], own[own.len() - 1]);
        let earlier = (0..first).map(|stage| (stage, self.sources(past, stage)));
        let main: HashSet<Label> = trace.steps().iter().filter_map(Step::label).collect();
        let working = leading_to_ends(trace);
        let later = (last + 1..self.nodes.len()).map(|stage| {
            let is_end = stage + 1 == self.nodes.len();
            let wanted = |label: Label| match trace.ends() {
                [] => main.contains(&label),
                ends if is_end => ends.binary_search(&label).is_ok(),
                _ => working.contains(&label),
            };
            let found = future.iter().filter(|placed| {
                placed.stage <= stage
                    && placed.step.label().is_some_and(wanted)
                    && placed.node.is_some_and(|node| self.has(stage, node))
            });
            let is_aside =
                |placed: &&Placed<'_>| placed.step.label().is_none_or(|id| !main.contains(&id));
            (stage, found.into_iter().sorted_by_key(is_aside).collect_vec())
        });
        let found = earlier.chain(later).filter(|(_, found)| !found.is_empty());
        Json::from_iter(found.map(|(stage, found)| {
            let is_inferred = found.iter().any(|placed| placed.is_inferred);
            let nodes = found.iter().filter_map(|placed| placed.node).unique().take(MAX_STEPS);
            let head = [stage, usize::from(is_inferred)];
            Json::from_iter(head.into_iter().chain(nodes.map(|node| node.0)))
        }))
    }

    /// The node of a dump that the traced one was made from, or else the first that it took in.
    fn sources<'a>(&self, past: &'a [Placed<'a>], stage: usize) -> Vec<&'a Placed<'a>> {
        let is_there = |placed: &&Placed<'_>| placed.node.is_some_and(|node| self.has(stage, node));
        past.iter().skip(1).find(is_there).into_iter().collect()
    }
}

/// The ids of a trace's ends, and of the nodes on the way to them.
fn leading_to_ends(trace: &Trace) -> HashSet<Label> {
    let tree = trace.tree();
    let links = tree.iter().filter_map(|step| step.label().zip(tree[step.parent()?].label()));
    let sources = links.into_group_map();
    let (mut found, mut waiting) = (HashSet::new(), trace.ends().to_vec());
    while let Some(label) = waiting.pop() {
        if found.insert(label) {
            waiting.extend(sources.get(&label).into_iter().flatten());
        }
    }
    found
}
