//! A DAG, laid out once for many runs.

use std::cell::LazyCell;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::bits::{Bits, Sign};
use super::datum::{Datum, Order, Shape};
use super::digits::{Digits, FloatConstant};
use super::draw::Random;
use super::lane::Lane;
use super::symbols::{Symbol, pooled_lanes};
use crate::dag::{Dag, Node, NodeIndex, NodeTable, Output};
use crate::ir::{Label, Opcode, Payload, ValueType};

/// Where a run keeps one result of one node.
#[derive(Clone, Copy)]
pub(super) struct Slot(pub(super) u32);

/// It is never written. An operand that is missing, or that closes a cycle, reads it.
const UNKNOWN: Slot = Slot(0);
/// The chain of an entry token that has no line.
const ENTRY: Slot = Slot(1);

#[derive(Clone)]
pub(super) struct Instruction<'a> {
    pub(super) node: Node<'a>,
    pub(super) opcode: Opcode,
    /// That of its first result.
    pub(super) shape: Option<Shape>,
    /// Its results lie side by side from here.
    pub(super) results: Slot,
    operands: Range<u32>,
    /// Whether it has a chain or glue among its results or operands.
    pub(super) is_ordered: bool,
    /// Whether a root needs it.
    pub(super) is_live: bool,
    /// Whether a root comes after it by chains alone. A library call that only computes a value, and
    /// the copies and stores that serve it, are no effect of the block.
    pub(super) is_effect: bool,
}

#[derive(Clone)]
pub(crate) struct Program<'a> {
    pub(crate) dag: &'a Dag,
    /// Operands first, and without the leaves that are the same in every run.
    pub(super) instructions: Vec<Instruction<'a>>,
    operands: Vec<Slot>,
    slots: NodeTable<Option<Slot>>,
    /// What each slot holds before a run.
    pub(super) constants: Vec<Datum>,
    /// The assertions on each input, outermost last.
    assertions: HashMap<NodeIndex, Vec<Node<'a>>>,
    pub(super) floats: HashMap<NodeIndex, FloatConstant>,
    pub(super) objects: Objects,
}

/// The objects in memory that are not like the rest.
#[derive(Clone, Default)]
pub(crate) struct Objects {
    /// A pooled constant has no lanes if its text cannot be read.
    pub(super) pools: Vec<(Range<u64>, Option<Vec<Lane>>)>,
    pub(super) jump_tables: Vec<Range<u64>>,
    pub(super) stack_arguments: Vec<Range<u64>>,
    /// The frame objects that the legalizer has made. They start undefined, and are no output.
    pub(crate) temporaries: Vec<Range<u64>>,
}

pub(crate) fn is_order(ty: ValueType) -> bool {
    matches!(ty, ValueType::CHAIN | ValueType::GLUE)
}

impl<'a> Program<'a> {
    /// For what the roots need. `block` has the DAGs of its block, the one that was first built first.
    pub(crate) fn of_roots(dag: &'a Dag, block: &[&Dag]) -> Self {
        let live = live_nodes(dag);
        Self::new(dag, block, &live, live.len())
    }

    /// For every node.
    pub(crate) fn of_all(dag: &'a Dag, block: &[&Dag]) -> Self {
        let mut starts = live_nodes(dag);
        let live = starts.len();
        starts.extend(dag.indices());
        Self::new(dag, block, &dag.post_order(&starts), live)
    }

    /// The first `live` of `order` are what the roots need.
    fn new(dag: &'a Dag, block: &[&Dag], order: &[NodeIndex], live: usize) -> Self {
        let mut program = Self {
            dag,
            instructions: Vec::new(),
            operands: Vec::new(),
            slots: dag.table(None),
            constants: vec![Datum::default(), Order::default().into()],
            assertions: HashMap::new(),
            floats: HashMap::new(),
            objects: Objects::default(),
        };
        let effects = effects(dag, &order[..live]);
        let frames = LazyCell::new(|| {
            block
                .iter()
                .take(1)
                .flat_map(|first| first.nodes())
                .filter_map(frame_index)
                .collect::<HashSet<i32>>()
        });
        let digits = Digits::new(block);
        for (position, node) in order.iter().map(|index| dag.view(*index)).enumerate() {
            let results = Slot(program.constants.len() as u32);
            program.constants.extend(node.types().iter().map(|_| Datum::default()));
            program.note_object(node, &|index| frames.contains(&index));
            program.floats.extend(digits.constant(node).map(|constant| (node.index, constant)));
            program.note_assertion(node);
            if let Some(value) = constant(node).filter(|_| !node.types().is_empty()) {
                program.constants[results.0 as usize..].fill(value);
            } else if !is_unshown_entry(node) {
                let start = program.operands.len() as u32;
                for edge in node.edges() {
                    program.operands.push(program.slot(edge.target()));
                }
                let mut types =
                    node.edges().iter().filter_map(|edge| dag.result_type(edge.target()));
                program.instructions.push(Instruction {
                    node,
                    opcode: node.opcode(),
                    shape: node.types().first().copied().and_then(Shape::of),
                    results,
                    operands: start..program.operands.len() as u32,
                    is_ordered: node.types().iter().copied().any(is_order) || types.any(is_order),
                    is_live: position < live,
                    is_effect: effects[node.index],
                });
            }
            program.slots[node.index] = Some(results);
        }
        program
    }

    /// The number of nodes that a run evaluates.
    pub(crate) fn len(&self) -> usize {
        self.instructions.len()
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node<'a>> {
        self.dag.nodes().filter(|node| self.has(*node))
    }

    pub(super) fn has(&self, node: Node<'_>) -> bool {
        self.slots[node.index].is_some()
    }

    pub(crate) fn objects(&self) -> &Objects {
        &self.objects
    }

    pub(super) fn slot(&self, output: Output) -> Slot {
        let first = self
            .slots
            .get(output.node)
            .copied()
            .flatten()
            .filter(|_| self.dag.result_type(output).is_some());

        match first {
            Some(Slot(first)) => Slot(first + output.result),
            None if self.dag.try_view(output.node).is_some_and(is_unshown_entry) => ENTRY,
            None => UNKNOWN,
        }
    }

    pub(super) fn operands_of(&self, instruction: &Instruction<'_>) -> &[Slot] {
        &self.operands[instruction.operands.start as usize..instruction.operands.end as usize]
    }

    fn note_object(&mut self, node: Node<'_>, is_original_frame: &dyn Fn(i32) -> bool) {
        let Some(Symbol { object, .. }) = Symbol::of(node) else { return };
        let objects = &mut self.objects;
        match (node.opcode(), node.payload()) {
            (
                Opcode::CONSTANT_POOL | Opcode::TARGET_CONSTANT_POOL,
                Some(Payload::Global(entry)),
            ) => {
                objects.pools.push((object, pooled_lanes(entry.name())));
            }
            (_, Some(Payload::JumpTable { .. })) => objects.jump_tables.push(object),
            (_, Some(Payload::FrameIndex(index))) if *index < 0 => {
                objects.stack_arguments.push(object)
            }
            (_, Some(Payload::FrameIndex(index))) if !is_original_frame(*index) => {
                objects.temporaries.push(object)
            }
            _ => {}
        }
    }

    /// An assertion holds of an input that it reaches through truncations and other assertions.
    fn note_assertion(&mut self, node: Node<'a>) {
        /// LLVM puts at most a truncation and two assertions between them.
        const MOST_STEPS: usize = 6;
        let asserts = |node: Node<'_>| {
            matches!(
                node.opcode(),
                Opcode::ASSERT_SEXT | Opcode::ASSERT_ZEXT | Opcode::ASSERT_ALIGN
            )
        };
        if asserts(node) {
            let mut below =
                std::iter::successors(node.operand_node(0), |node| node.operand_node(0))
                    .take(MOST_STEPS);
            if let Some(input) =
                below.find(|node| !asserts(*node) && node.opcode() != Opcode::TRUNCATE)
            {
                self.assertions.entry(input.index).or_default().push(node);
            }
        }
    }

    /// Makes a lane of the input that `reader` reads fit what is asserted of it.
    pub(super) fn fit(&self, reader: NodeIndex, mut bits: Bits) -> Bits {
        for assertion in self.assertions.get(&reader).into_iter().flatten() {
            let Some(Shape { width, .. }) = assertion.types().first().copied().and_then(Shape::of)
            else {
                continue;
            };
            let Some(low) = asserted(*assertion, &bits.resize(width, Sign::Unsigned).into()) else {
                continue;
            };
            bits = bits.shr(width).shl(width).or(&low.bits().resize(bits.width(), Sign::Unsigned));
        }
        bits
    }

    /// The instructions of the nodes that are `wanted`, in their own order.
    pub(crate) fn schedule_of(&self, wanted: impl Fn(Node<'a>) -> bool) -> Vec<u32> {
        let numbered = (0..).zip(&self.instructions);
        numbered.filter(|(_, instruction)| wanted(instruction.node)).map(|(at, _)| at).collect()
    }

    /// The instructions in some order that their operands allow. Order 0 is their own, and order 1
    /// takes each node's operands from the last.
    pub(crate) fn schedule(&self, number: u64) -> Vec<u32> {
        let own = 0..self.instructions.len() as u32;
        // A mirror's effects are ordered by its roots.
        if number == 0 || self.dag.may_have_cycle() || self.dag.conventions().lists_roots {
            return own.collect();
        }
        let mut waiting = self.dag.table(None);
        for (position, instruction) in own.zip(&self.instructions) {
            waiting[instruction.node.index] = Some(position);
        }
        let (mut random, mut order) = (Random::new(number), Vec::new());
        let mut stack = vec![Visit::Enter(self.dag.root_index())];
        while let Some(visit) = stack.pop() {
            match visit {
                Visit::Leave(position) => order.push(position),
                Visit::Enter(index) => {
                    let Some(position) = waiting.get_mut(index).and_then(Option::take) else {
                        continue;
                    };
                    stack.push(Visit::Leave(position));
                    let first = stack.len();
                    for (count, edge) in (1..).zip(self.dag.view(index).edges()) {
                        stack.push(Visit::Enter(edge.def));
                        let (newest, other) =
                            (stack.len() - 1, first + random.below(count) as usize);
                        stack.swap(newest, if number == 1 { newest } else { other });
                    }
                }
            }
        }
        order
    }
}

enum Visit {
    Enter(NodeIndex),
    Leave(u32),
}

fn frame_index(node: Node<'_>) -> Option<i32> {
    let Some(Payload::FrameIndex(index)) = node.payload() else { return None };
    Some(*index)
}

fn live_nodes(dag: &Dag) -> Vec<NodeIndex> {
    dag.post_order(&dag.roots().map(|root| root.node().index).collect::<Vec<_>>())
}

/// `live` has operands first.
fn effects(dag: &Dag, live: &[NodeIndex]) -> NodeTable<bool> {
    // A graph whose root is a value does not say by chains what matters.
    let ends_in_chain =
        dag.conventions().has_llvm_names && dag.type_of(dag.root()).is_some_and(is_order);
    let mut effects = dag.table(false);
    for node in live.iter().rev().map(|index| dag.view(*index)) {
        effects[node.index] |= node.is_root() || !ends_in_chain;
        if effects[node.index] {
            for edge in node
                .edges()
                .iter()
                .filter(|edge| dag.result_type(edge.target()).is_some_and(is_order))
            {
                effects[edge.def] = true;
            }
        }
    }
    effects
}

/// The value of a leaf that is the same in every run.
fn constant(node: Node<'_>) -> Option<Datum> {
    let shape = || Shape::of(*node.types().first()?);
    if !node.edges().is_empty() || !node.opcode().is_generic() {
        return None;
    }
    match (node.opcode(), node.payload()) {
        (_, Some(Payload::Int(value))) => {
            let shape = shape().filter(|shape| shape.lanes == 1)?;
            Some(Lane::from(Bits::from_int(shape.width, value)).into())
        }
        (
            Opcode::ENTRY_TOKEN
            | Opcode::BASIC_BLOCK
            | Opcode::COND_CODE
            | Opcode::VALUE_TYPE
            | Opcode::REGISTER
            | Opcode::REGISTER_MASK
            | Opcode::SRC_VALUE
            | Opcode::MD_NODE
            | Opcode::MC_SYMBOL,
            _,
        ) => Some(Order::default().into()),
        _ => None,
    }
}

/// The nearest to `lane` of which `assertion` holds.
pub(super) fn asserted(assertion: Node<'_>, lane: &Lane) -> Option<Lane> {
    if let Some(Payload::Align(bytes)) = assertion.payload() {
        let zeros = bytes.trailing_zeros();
        return Some(lane.shr(zeros, Sign::Unsigned).shl(zeros));
    }
    let Payload::Type(narrow) = assertion.operand_node(1)?.payload()? else { return None };
    let sign =
        if assertion.opcode() == Opcode::ASSERT_ZEXT { Sign::Unsigned } else { Sign::Signed };
    Some(lane.resize(Shape::of(narrow.element())?.width, sign).resize(lane.width(), sign))
}

/// A few pasted lines, or those of a test, use `t0` without its line. It is always the entry token.
fn is_unshown_entry(node: Node<'_>) -> bool {
    !node.is_shown() && node.label() == Some(Label::Number(0))
}
