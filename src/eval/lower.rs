//! Lowering a DAG: giving each node, operands first, to its meaning.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::block::{
    Block, Content, Context, Dispatch, Lanes, Operand, Options, Past, Precedents, Shape, Site,
    Surroundings, UNSIZED_BITS,
};
use super::inputs::Random;
use crate::dag::{Dag, Node, NodeIndex, NodeTable, Output};
use crate::ir::{Endian, Flags, Label, Opcode, Payload, ValueType};

/// A block with more accesses, calls and copies to registers is not lowered. Each is compared with each
/// before it, which takes some seconds at this size.
const MOST_EVENTS: usize = 20_000;
/// Nor are DAGs whose terms, with their arguments, are more than this. They take about 1 GiB.
const MOST_TERMS: usize = 30_000_000;

/// A DAG is too large to lower.
pub(crate) struct TooLarge;

/// How the DAGs of one block are lowered.
pub(crate) struct Lowering<'t> {
    pub(crate) context: Context<'t>,
    pub(crate) precedents: Precedents<'t>,
    surroundings: Surroundings<'t>,
    dispatch: Box<Dispatch<'t>>,
}

/// Which nodes are lowered, and how.
#[derive(Default)]
pub(crate) struct Request<'t> {
    pub(crate) options: Options,
    /// Whether the nodes that no root needs are lowered too.
    pub(crate) has_dead_nodes: bool,
    /// The one node that is lowered with its operands, in place of the roots.
    pub(crate) only: Option<NodeIndex>,
    /// Which of the orders that the operands allow is taken. Order 0 takes each node's operands from the
    /// first, order 1 from the last, and the others at random.
    pub(crate) schedule: u64,
    /// Results that get these values in place of their own.
    pub(crate) pins: HashMap<Output, Lanes<'t>>,
}

impl<'t> Lowering<'t> {
    /// `block` has the DAGs of the block, the one that was first built first.
    pub(crate) fn new(
        context: Context<'t>,
        dispatch: Box<Dispatch<'t>>,
        block: &'t [&'t Dag],
    ) -> Self {
        Self {
            context,
            precedents: Precedents::default(),
            surroundings: Surroundings::new(block),
            dispatch,
        }
    }

    /// Lowers the DAG that others are compared with, and notes what it excuses in them.
    pub(crate) fn lower_old(
        &mut self,
        dag: &'t Dag,
        request: &Request<'t>,
    ) -> Result<Block<'t>, TooLarge> {
        let mut block = self.lower(dag, request)?;
        if self.precedents.note_bytes_to_read_again(&block) {
            block = self.lower(dag, request)?;
            self.precedents.racy_bytes.clear();
        }
        self.precedents.note_accesses(&self.context, &block);
        Ok(block)
    }

    pub(crate) fn lower(
        &mut self,
        dag: &'t Dag,
        request: &Request<'t>,
    ) -> Result<Block<'t>, TooLarge> {
        self.context.start_dag();
        let mut order = request
            .only
            .map_or_else(|| schedule(dag, request.schedule), |node| dag.post_order(&[node]));
        let (live, is_effect) = (order.len(), effects(dag, &order));
        if request.has_dead_nodes {
            order.extend(dag.indices());
            order = dag.post_order(&order);
        }
        let (mut block, mut pasts) = (Block::new(dag, request.options), dag.table(Past::default()));
        // A mirror has no chains, and its effects are in the order of its lines or roots.
        let (is_sequence, mut last, mut live_traps) =
            (!dag.conventions().has_llvm_names, Past::default(), 0);
        for (position, node) in order.iter().map(|index| dag.view(*index)).enumerate() {
            let mut past = if is_sequence { last } else { Past::default() };
            let mut operands = SmallVec::<[Operand<'t>; 8]>::new();
            for edge in node.edges() {
                pasts.get(edge.def).into_iter().for_each(|before| past.include(before));
                // An instruction that names one register twice reads the same bits, even undefined ones.
                let is_same = |earlier: &&Operand<'t>| {
                    earlier
                        .source
                        .is_some_and(|(def, result)| def.index.output(result) == edge.target())
                };
                let repeat =
                    node.is_machine().then(|| operands.iter().find(is_same).cloned()).flatten();
                operands.extend(repeat.or_else(|| self.operand(&mut block, node, edge.target())));
            }
            self.lower_node(&mut block, &mut past, node, &operands, is_effect[node.index]);
            if !request.pins.is_empty() {
                pin(&mut block, node, &request.pins);
            }
            last = if is_sequence { past.clone() } else { Past::default() };
            pasts[node.index] = past;
            live_traps = if position < live { block.traps.len() } else { live_traps };
            if block.event_count > MOST_EVENTS || self.context.terms.size() > MOST_TERMS {
                return Err(TooLarge);
            }
        }
        block.traps.truncate(live_traps);
        Ok(block)
    }

    /// `None` for a chain, or glue that carries nothing.
    fn operand(
        &mut self,
        block: &mut Block<'t>,
        user: Node<'t>,
        output: Output,
    ) -> Option<Operand<'t>> {
        let Some(operand) = block.result(output) else {
            // It is missing, or it closes a cycle.
            let name = format!("operand {}:{}", user.dag.label_of(output.node), output.result);
            let content = Content::Unsized(self.context.opaque(user, &name, UNSIZED_BITS, &[]));
            return Some(Operand { ty: ValueType::UNTYPED, source: None, content });
        };
        let mut operand =
            Some(operand).filter(|operand| !matches!(operand.content, Content::Order))?.clone();
        let is_undefined = |leaf: Node<'_>| {
            leaf.opcode() == Opcode::UNDEF || leaf.is_machine() && leaf.name() == "IMPLICIT_DEF"
        };
        if operand.node().is_some_and(is_undefined)
            && let Some(lanes) = operand.lanes()
        {
            operand.content = Content::Lanes(
                lanes
                    .iter()
                    .map(|lane| self.context.choice(lane.width(), user.label()).into())
                    .collect(),
            );
        }
        Some(operand)
    }

    fn lower_node(
        &mut self,
        block: &mut Block<'t>,
        past: &mut Past,
        node: Node<'t>,
        operands: &[Operand<'t>],
        is_effect: bool,
    ) {
        let fixed = match (node.opcode(), node.payload()) {
            // A few pasted lines, or those of a test, use `t0` without its line. It is always the entry token.
            (Opcode::NOT_SHOWN, _) if node.label() == Some(Label::Number(0)) => {
                Some(Content::Order)
            }
            (_, Some(Payload::CondCode(code))) => Some(Content::Condition(*code)),
            (Opcode::VALUE_TYPE, Some(Payload::Type(ty))) => Some(Content::Type(*ty)),
            (
                Opcode::BASIC_BLOCK
                | Opcode::REGISTER_MASK
                | Opcode::SRC_VALUE
                | Opcode::MD_NODE
                | Opcode::MC_SYMBOL,
                _,
            ) => Some(Content::Name),
            _ => None,
        };
        if let Some(content) = fixed {
            return block.set_results(
                node,
                [(node.types().first().copied().unwrap_or(ValueType::CHAIN), content)],
            );
        }
        let mut all_types = SmallVec::<[ValueType; 3]>::from(node.types());
        if all_types.is_empty() && node.use_count() > 0 {
            all_types.push(ValueType::UNTYPED);
        }
        let types: SmallVec<[ValueType; 3]> =
            all_types.iter().copied().filter(|ty| *ty != ValueType::CHAIN).collect();
        let mut site = Site {
            context: &mut self.context,
            block,
            surroundings: &self.surroundings,
            precedents: &self.precedents,
            dispatch: &*self.dispatch,
            past,
            node,
            is_effect,
            depth: 0,
            name: node.name(),
            // Those of a machine instruction are hints for later passes.
            flags: if node.is_machine() { Flags::NONE } else { node.flags() },
            types: &types,
            operands,
            further: SmallVec::new(),
            returned: None,
        };
        let first = (self.dispatch)(&mut site).filter(|first| fits(&mut site, first));
        let first = match first {
            None if node.opcode() == Opcode::REGISTER => {
                return site
                    .block
                    .set_results(node, all_types.first().map(|ty| (*ty, Content::Name)));
            }
            None => site.without_meaning(),
            Some(first) => first,
        };
        let mut values = [first]
            .into_iter()
            .chain(std::mem::take(&mut site.further))
            .chain(std::iter::repeat(Lanes::new()))
            .enumerate();
        let content = |(result, &ty): (usize, &ValueType)| {
            let Some((number, mut lanes)) =
                (ty != ValueType::CHAIN).then(|| values.next()).flatten()
            else {
                return (ty, Content::Order);
            };
            if ty == ValueType::GLUE && lanes.is_empty() {
                return (ty, site.returned.clone().map_or(Content::Order, Content::Returned));
            }
            if lanes.is_empty() && node.uses().any(|used| used.value().result() as usize == result)
            {
                lanes = site.unknown_result(number);
            }
            match &lanes[..] {
                [] => (ty, Content::Name),
                [lane] if ty.bits().is_some() && site.context.shape(ty).is_none() => {
                    (ty, Content::Unsized(lane.bits))
                }
                lanes => (ty, Content::Lanes(lanes.into())),
            }
        };
        let results: SmallVec<[_; 3]> = all_types.iter().enumerate().map(content).collect();
        block.set_results(node, results);
    }
}

/// Whether the results that a meaning has given have the shapes of the node's types.
fn fits<'t>(site: &mut Site<'_, 't>, first: &Lanes<'t>) -> bool {
    [first].into_iter().chain(&site.further).zip(site.types).all(|(lanes, ty)| {
        lanes.is_empty()
            || ty.bits().is_none()
            || site.context.shape(*ty).is_some_and(|shape| shape.fits(lanes))
    })
}

fn pin<'t>(block: &mut Block<'t>, node: Node<'t>, pins: &HashMap<Output, Lanes<'t>>) {
    let results = (0..).map(|result| node.index.output(result)).map_while(|output| {
        let own = block.result(output)?;
        let pinned = pins
            .get(&output)
            .and_then(|lanes| Shape::of_lanes(own.lanes()?)?.recast(lanes, Endian::Little));
        Some((own.ty, pinned.map_or(own.content.clone(), |lanes| Content::Lanes(lanes[..].into()))))
    });
    let results: Vec<_> = results.collect();
    block.set_results(node, results);
}

/// The nodes that the roots need, operands first.
fn schedule(dag: &Dag, number: u64) -> Vec<NodeIndex> {
    let roots: Vec<NodeIndex> = dag.roots().map(|root| root.node().index).collect();
    if number == 0 || dag.may_have_cycle() || !dag.conventions().has_llvm_names {
        return dag.post_order(&roots);
    }
    let (mut random, mut order, mut seen) = (Random::new(number), Vec::new(), HashSet::new());
    let mut pending: Vec<(NodeIndex, bool)> = roots.into_iter().map(|root| (root, false)).collect();
    while let Some((index, has_operands)) = pending.pop() {
        if has_operands {
            order.push(index);
        } else if dag.is_live(index) && seen.insert(index) {
            pending.push((index, true));
            let first = pending.len();
            for (count, edge) in (1..).zip(dag.view(index).edges()) {
                pending.push((edge.def, false));
                let newest = pending.len() - 1;
                pending.swap(
                    newest,
                    if number == 1 { newest } else { first + random.below(count) as usize },
                );
            }
        }
    }
    order
}

/// Which nodes a root comes after by chains alone. `live` has operands first.
fn effects(dag: &Dag, live: &[NodeIndex]) -> NodeTable<bool> {
    let is_order = |ty| matches!(ty, ValueType::CHAIN | ValueType::GLUE);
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
