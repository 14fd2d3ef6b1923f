//! Which nodes of a DAG compute what nodes of an earlier one did, by running both on the same inputs.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;
use hashbrown::HashMap;
use itertools::Itertools;

use crate::combine::Endian;
use crate::dag::{Dag, Node, NodeIndex, NodeTable, Output};
use crate::eval::{Datum, Doubt, Hints, Inputs, Machine, Mode, Program, Run, Shape, Undefined};
use crate::sort;

/// How many sets of inputs there are. Two coins agree on all of them once in 16 million times.
const SAMPLES: u64 = 24;
/// The most pieces of one value that are looked for: an `i512` in bytes, or the lanes of a `v64i8`.
const MAX_PIECES: usize = 64;
/// The most old nodes that are kept for one piece, so that the work stays linear.
const MAX_EQUALS: usize = 8;
/// The most lanes and words in the values of both DAGs. All samples of so many take about 300 MB.
const MAX_SIZE: usize = 60_000;
/// The most types that are compared with each other. Real blocks have about ten.
const MAX_SHAPES: usize = 32;

/// An old node of which a new one always has the value, a part, or some lanes.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub(super) old: NodeIndex,
    /// How much of it the new node has.
    pub(super) bits: u32,
}

/// Some bits of one lane of a result.
#[derive(Clone, Copy)]
struct Piece {
    output: Output,
    lane: usize,
    start: u32,
    width: u32,
}

/// The values of two DAGs on each set of inputs.
pub(super) struct Samples<'a> {
    mode: Mode<'a>,
    inputs: Vec<Inputs>,
    old: Vec<Run<'a>>,
    new: Vec<Run<'a>>,
    /// The nodes of the new DAG that were given their values, and are not run.
    is_pinned: NodeTable<bool>,
}

impl<'a> Samples<'a> {
    /// Whether these DAGs are small enough.
    pub(super) fn fit(dags: &[&Dag]) -> bool {
        let types = dags.iter().flat_map(|dag| dag.nodes()).flat_map(Node::types);
        let size = |shape: Shape| shape.lanes * shape.width.div_ceil(64) as usize;
        types.map(|ty| Shape::of(*ty).map_or(1, size)).sum::<usize>() <= MAX_SIZE
    }

    /// Runs the old DAG. `kept` has, for each node of the new one, the old node that it is.
    pub(super) fn new(
        [old, new]: &[Program<'a>; 2],
        machine: Machine,
        kept: &NodeTable<Option<NodeIndex>>,
    ) -> Self {
        let mode =
            Mode { undefined: Undefined::Zero, doubt: Doubt::Guessed, machine, meaning: None };
        let schedule = old.schedule(0);
        let sample = |seed| {
            let (mut inputs, mut run) = (Inputs::new(Hints::default()), Run::new(old.clone()));
            inputs.restart(seed);
            run.execute(&schedule, &mode, &mut inputs, seed);
            (inputs, run, Run::new(new.clone()))
        };
        let (inputs, old_runs, new_runs) = (0..SAMPLES).map(sample).multiunzip();
        let is_pinned = new.dag.table(false);
        let mut samples = Self { mode, inputs, old: old_runs, new: new_runs, is_pinned };
        for (node, earlier) in new.nodes().filter_map(|node| Some((node, kept[node.index]?))) {
            samples.pin(node, old.dag.view(earlier));
        }
        samples
    }

    /// Gives a node the values of the old node that it is. Then a new node without a meaning spoils
    /// nothing past it. A node without values, such as a store, has to be run.
    fn pin(&mut self, node: Node<'_>, old: Node<'_>) {
        self.is_pinned[node.index] = node.types() == old.types() && results(node).next().is_some();
        for result in (0..node.types().len() as u32).filter(|_| self.is_pinned[node.index]) {
            for (new_run, old_run) in self.new.iter_mut().zip(&self.old) {
                new_run.set(
                    node.index.output(result),
                    old_run.value(old.index.output(result)).clone(),
                );
            }
        }
    }

    /// Gives `parts` the value of `old`, cut to their sizes. Their ids are in the order of its bytes.
    pub(super) fn pin_parts(&mut self, parts: Vec<Node<'_>>, old: NodeIndex) {
        let parts = sort::sorted(parts, |part| part.label());
        let endian = self.mode.machine.endian;
        for (number, (output, shape)) in
            parts.iter().filter_map(|part| results(*part).next()).enumerate()
        {
            self.is_pinned[output.node] = true;
            for (new_run, old_run) in self.new.iter_mut().zip(&self.old) {
                let part = part(old_run.value(old.output(0)), number, shape, endian);
                new_run.set(output, part.unwrap_or_default());
            }
        }
    }

    /// Runs the new DAG. For each of the `new` nodes, it gives those of the `old` that it matches.
    pub(super) fn matches(&mut self, old: &[Node<'_>], new: &[Node<'_>]) -> NodeTable<Vec<Match>> {
        let schedule = self.new[0].program.schedule_of(|node| !self.is_pinned[node.index]);
        for (run, inputs) in self.new.iter_mut().zip(&mut self.inputs) {
            run.execute(&schedule, &self.mode, inputs, 0);
        }
        let [old, new] =
            [old, new].map(|nodes| nodes.iter().flat_map(|node| results(*node)).collect_vec());
        let index = self.index(
            &old,
            &new.iter().map(|(_, shape)| *shape).unique().take(MAX_SHAPES).collect_vec(),
        );
        let old_widths = sort::distinct(old.iter().map(|(_, shape)| shape.width));
        let mut matches = self.new[0].program.dag.table(Vec::new());
        for (output, shape) in new {
            for width in
                old_widths.iter().take(MAX_SHAPES).map(|width| shape.width.min(*width)).dedup()
            {
                let values = fingerprint(&self.new, Piece { output, lane: 0, start: 0, width });
                let found = values.and_then(|values| index.get(&(shape, values)));
                matches[output.node].extend(found.into_iter().flatten());
            }
        }
        matches
    }

    /// The pieces of old values, by the shape of the node that could start with one, and by what
    /// they hold. A new lane has all of an old one in its low bits, or else one of its parts.
    fn index(&self, old: &[(Output, Shape)], new: &[Shape]) -> HashMap<(Shape, u64), Vec<Match>> {
        let mut index: HashMap<_, Vec<Match>> = HashMap::new();
        for (&(output, old), &new) in old.iter().cartesian_product(new) {
            // A vector that starts with a scalar has work in its other lanes too.
            if old.lanes == 1 && new.lanes > 1 {
                continue;
            }
            let (width, lanes) = (old.width.min(new.width), old.lanes.min(new.lanes));
            let starts = (0..if width > 1 { old.width } else { 1 }).step_by(width as usize);
            let places = (0..old.lanes).step_by(lanes).cartesian_product(starts);
            for (lane, start) in places.take(MAX_PIECES) {
                let Some(values) = fingerprint(&self.old, Piece { output, lane, start, width })
                else {
                    continue;
                };
                let equals = index.entry((new, values)).or_default();
                if equals.len() < MAX_EQUALS {
                    equals.push(Match { old: output.node, bits: lanes as u32 * width });
                }
            }
        }
        index
    }
}

/// Those that are values.
fn results(node: Node<'_>) -> impl Iterator<Item = (Output, Shape)> {
    let numbered = (0..).zip(node.types());
    numbered.filter_map(move |(result, ty)| Some((node.index.output(result), Shape::of(*ty)?)))
}

/// The part of `whole` that has this `number`, counted round, or all of it if it fits.
fn part(whole: &Datum, number: usize, shape: Shape, endian: Endian) -> Option<Datum> {
    let lanes = whole.as_lanes()?;
    let count = lanes.first()?.width().div_ceil(shape.bits());
    let (lane, rank) = (number / count as usize % lanes.len(), number as u32 % count);
    let rank = if endian == Endian::Big { count - 1 - rank } else { rank };
    shape.recast(&[lanes[lane].field(rank * shape.bits(), shape.bits())], endian)
}

/// A hash of what a piece holds in each run. One that is always the same shows nothing, and has none.
fn fingerprint(runs: &[Run<'_>], Piece { output, lane, start, width }: Piece) -> Option<u64> {
    let (mut hasher, mut first, mut varies) = (FixedState::default().build_hasher(), None, false);
    for run in runs {
        let bits = run.value(output).as_lanes()?.get(lane)?.field(start, width);
        bits.hash(&mut hasher);
        varies |= *first.get_or_insert_with(|| bits.clone()) != bits;
    }
    varies.then(|| hasher.finish())
}
