//! Which nodes of a DAG compute what nodes of an earlier one did, by running both on the same inputs.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;
use hashbrown::HashMap;
use itertools::Itertools;

use crate::dag::{Dag, Node, NodeIndex, NodeTable, Output};
use crate::eval::{
    Block, Choices, Lane, Lanes, Lowering, Request, Sample, Shape, Sign, Values, Whole,
};
use crate::ir::Endian;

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
    lowering: Lowering<'a>,
    old_block: Block<'a>,
    new_dag: &'a Dag,
    /// It has the nodes of the new DAG that are given their values.
    request: Request<'a>,
    inputs: Vec<Sample<'a>>,
    old: Vec<Values>,
}

impl<'a> Samples<'a> {
    /// Whether these DAGs are small enough.
    pub(super) fn fit(dags: &[&Dag]) -> bool {
        let types = dags.iter().flat_map(|dag| dag.nodes()).flat_map(Node::types);
        let size = |shape: Shape| shape.lanes * shape.width.div_ceil(64) as usize;
        types.map(|ty| Shape::of(*ty, 1).map_or(1, size)).sum::<usize>() <= MAX_SIZE
    }

    /// Runs the old DAG. `kept` has, for each node of the new one, the old node that it is.
    pub(super) fn new(
        mut lowering: Lowering<'a>,
        [old, new_dag]: [&'a Dag; 2],
        kept: &NodeTable<Option<NodeIndex>>,
    ) -> Option<Self> {
        let mut request = Request { has_dead_nodes: true, ..Request::default() };
        // Most inputs break some `nuw` or `disjoint`, and a value that is poison matches nothing.
        request.options.ignores_flags = true;
        let old_block = lowering.lower(old, &request).ok()?;
        // A node that is kept gets the old one's value, so that a new node without a meaning spoils nothing past it.
        let pairs = new_dag
            .nodes()
            .filter_map(|node| Some((node, old.view(kept[node.index]?))))
            .filter(|(node, earlier)| node.types() == earlier.types());
        for (node, earlier) in pairs {
            let lanes = |(output, _): (Output, _)| {
                Some((
                    output,
                    old_block.result(earlier.index.output(output.result))?.lanes()?.into(),
                ))
            };
            request.pins.extend(results(node).filter_map(lanes));
        }
        let mut inputs =
            (0..SAMPLES).map(|seed| Sample::new(Default::default(), seed)).collect_vec();
        let old = run(&lowering, &old_block, &mut inputs);
        Some(Self { lowering, old_block, new_dag, request, inputs, old })
    }

    /// Gives `parts` the value of `old`, cut to their sizes. Their ids are in the order of its bytes.
    pub(super) fn pin_parts(&mut self, parts: Vec<Node<'_>>, old: NodeIndex) {
        let (parts, endian) =
            (parts.into_iter().sorted_by_key(|part| part.label()), self.lowering.context.endian());
        let Some(whole) = self.old_block.result(old.output(0)).and_then(|whole| whole.lanes())
        else {
            return;
        };
        for (number, (output, shape)) in parts.filter_map(|part| results(part).next()).enumerate() {
            self.request
                .pins
                .extend(part(whole, number, shape, endian).map(|lanes| (output, lanes)));
        }
    }

    /// Runs the new DAG. For each of the `new` nodes, it gives those of the `old` that it matches.
    pub(super) fn matches(&mut self, old: &[Node<'_>], new: &[Node<'_>]) -> NodeTable<Vec<Match>> {
        let block = self.lowering.lower(self.new_dag, &self.request);
        let runs = block.map_or(Vec::new(), |block| run(&self.lowering, &block, &mut self.inputs));
        let [old, new] =
            [old, new].map(|nodes| nodes.iter().flat_map(|node| results(*node)).collect_vec());
        let index = self.index(
            &old,
            &new.iter().map(|(_, shape)| *shape).unique().take(MAX_SHAPES).collect_vec(),
        );
        let old_widths = old.iter().map(|(_, shape)| shape.width).sorted().dedup().collect_vec();
        let mut matches = self.new_dag.table(Vec::new());
        for (output, shape) in new {
            for width in
                old_widths.iter().take(MAX_SHAPES).map(|width| shape.width.min(*width)).dedup()
            {
                let values = fingerprint(&runs, Piece { output, lane: 0, start: 0, width });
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

fn run<'a>(lowering: &Lowering<'a>, block: &Block<'a>, inputs: &mut [Sample<'a>]) -> Vec<Values> {
    let whole = Whole::new(&lowering.context, block);
    inputs
        .iter_mut()
        .map(|sample| whole.run(&lowering.context, sample, Choices::Zero, true))
        .collect()
}

/// Those that are values.
fn results(node: Node<'_>) -> impl Iterator<Item = (Output, Shape)> {
    let numbered = (0..).zip(node.types());
    numbered.filter_map(move |(result, ty)| Some((node.index.output(result), Shape::of(*ty, 1)?)))
}

/// The part of `whole` that has this `number`, counted round, or all of it if it fits.
fn part<'a>(lanes: &[Lane<'a>], number: usize, shape: Shape, endian: Endian) -> Option<Lanes<'a>> {
    let count = lanes.first()?.width().div_ceil(shape.bits());
    let (lane, rank) = (number / count as usize % lanes.len(), number as u32 % count);
    let rank = if endian == Endian::Big { count - 1 - rank } else { rank };
    shape.recast(
        &[lanes[lane]
            .bits
            .shr(rank * shape.bits(), Sign::Unsigned)
            .resize(shape.bits(), Sign::Unsigned)
            .into()],
        endian,
    )
}

/// A hash of what a piece holds in each run. One that is always the same shows nothing, and has none.
fn fingerprint(runs: &[Values], Piece { output, lane, start, width }: Piece) -> Option<u64> {
    let (mut hasher, mut first, mut varies) = (FixedState::default().build_hasher(), None, false);
    for run in runs {
        let bits = run.get(output).cells().nth(lane)?.field(start, width).value;
        bits.hash(&mut hasher);
        varies |= *first.get_or_insert_with(|| bits.clone()) != bits;
    }
    varies.then(|| hasher.finish())
}
