//! The load combine: narrow loads that are shifted and joined become one wide load.

mod address;
mod bytes;
mod plan;
mod refusal;

pub use bytes::{ByteProviders, ByteSource};
pub use refusal::{Reason, Refusal};

use std::fmt;

use crate::dag::{Dag, NodeId, NodeIndex, Output, Value};
use crate::ir::{Endian, MemOperand, Opcode, ValueType};
use plan::{Plan, plan};
use refusal::Obstacle;

/// A load that the combine would make, for the embedder to [allow](LoadCombine::legal_if).
#[derive(Clone, Debug)]
pub struct WideLoad {
    ty: ValueType,
    access: MemOperand,
    needs_swap: bool,
}

impl WideLoad {
    /// The type that the load produces.
    pub fn ty(&self) -> ValueType {
        self.ty
    }

    /// Its size, alignment, address space and extension.
    pub fn access(&self) -> &MemOperand {
        &self.access
    }

    /// Whether a `bswap` of that type would follow it.
    pub fn needs_swap(&self) -> bool {
        self.needs_swap
    }
}

/// Replaces trees of `or`, `shl` and narrow loads by one load, and a `bswap` where one is needed.
///
/// ```
/// use selection_dag::{Dag, Endian, LoadCombine};
///
/// let mut dag: Dag = "
///     t2: i16,ch = load<(load (s8) from %ir.p), zext from i8> t0, t1, undef:i64
///     t3: i64 = add t1, Constant:i64<1>
///     t4: i16,ch = load<(load (s8) from %ir.q), zext from i8> t0, t3, undef:i64
///     t5: i16 = shl t4, Constant:i8<8>
///     t6: i16 = or t2, t5"
///     .parse()?;
/// let combine = LoadCombine::new(Endian::Little).legal_if(|load| !load.needs_swap());
/// assert_eq!(combine.run(&mut dag).combined().len(), 1);
/// let access = dag.at(dag.root()).memory().unwrap();
/// assert_eq!(access.to_string(), "(load (s16) from %ir.p, align 1)");
/// # Ok::<(), selection_dag::Diagnostic>(())
/// ```
pub struct LoadCombine<'a> {
    endian: Endian,
    is_legal: Box<dyn Fn(&WideLoad) -> bool + 'a>,
}

/// What [`LoadCombine::run`] did.
#[derive(Clone, Debug, Default)]
pub struct CombineReport {
    combined: Vec<Value>,
    refusals: Vec<Refusal>,
}

impl CombineReport {
    /// The values that took the place of trees.
    pub fn combined(&self) -> &[Value] {
        &self.combined
    }

    /// Why each of the other outermost `or`s was left. A part of its tree may still have combined.
    pub fn refusals(&self) -> &[Refusal] {
        &self.refusals
    }
}

impl<'a> LoadCombine<'a> {
    /// A combine for a target on which every wide load is legal, at any alignment.
    pub fn new(endian: Endian) -> Self {
        Self { endian, is_legal: Box::new(|_| true) }
    }

    /// Makes only the loads that `is_legal` accepts.
    #[must_use]
    pub fn legal_if(self, is_legal: impl Fn(&WideLoad) -> bool + 'a) -> Self {
        Self { is_legal: Box::new(is_legal), ..self }
    }

    /// Combines every tree that can be, the outermost first.
    ///
    /// A dead node counts as a user, so [remove those](Dag::remove_dead_nodes) beforehand.
    pub fn run(&self, dag: &mut Dag) -> CombineReport {
        let mut report = CombineReport::default();
        for node in dag.topological_order().into_iter().rev() {
            let (index, opcode) = (node.index, dag.get(node).ok().map(|node| node.opcode()));
            if !matches!(opcode, Some(Opcode::OR | Opcode::BSWAP)) {
                continue;
            }
            match self.attempt(dag, index.output(0)) {
                Ok(value) => report.combined.push(value),
                Err(obstacle) if opcode == Some(Opcode::OR) && is_outermost(dag, index) => {
                    report.refusals.push(obstacle.explain(dag, index));
                }
                Err(_) => {}
            }
        }
        report.combined.retain(|value| dag.contains(*value));
        report.combined.reverse();
        report.refusals.reverse();
        report
    }

    /// Combines the tree whose root is `root`, and returns the value that took its place. Users of
    /// the old loads' chains move to the new load, and the tree is removed.
    ///
    /// # Errors
    /// What stands in the way. The DAG is then as it was, unless it is broken.
    #[track_caller]
    pub fn combine(&self, dag: &mut Dag, root: Value) -> Result<Value, Refusal> {
        let root = dag.expect_value(root);
        self.attempt(dag, root).map_err(|obstacle| obstacle.explain(dag, root.node))
    }

    fn attempt(&self, dag: &mut Dag, root: Output) -> Result<Value, Obstacle> {
        let plan = plan(dag, root, self.endian)?;
        if !(self.is_legal)(&plan.wide) {
            let WideLoad { ty, access, needs_swap } = plan.wide;
            let swap = if needs_swap { " and a bswap" } else { "" };
            let detail = format!("the target does not allow {ty} = load<{access}>{swap}");
            return Obstacle::at(Reason::Illegal, root.node, detail);
        }
        let old = dag.value(root);
        let chains: Vec<Value> = plan.loads.iter().map(|load| dag.value(load.output(1))).collect();
        let (value, chain) = build(dag, old, plan);
        if let Err(error) = dag.replace_all_uses(old, value) {
            dag.remove_if_dead(value);
            return Obstacle::at(Reason::BrokenDag, root.node, error.to_string());
        }
        for from in &chains {
            // A load whose chain cannot move is in a broken DAG, and simply stays.
            let _ = dag.replace_all_uses(*from, chain);
        }
        dag.remove_if_dead(old);
        Ok(value)
    }
}

/// Whether no other `or` takes this one's bytes.
fn is_outermost(dag: &Dag, index: NodeIndex) -> bool {
    let is_or = |user: NodeIndex| dag.view(user).opcode() == Opcode::OR;
    dag.use_count(index) != 1 || !dag.uses_of(index).any(|edge| is_or(edge.user))
}

/// Returns the value that replaces `old`, and the new load's chain.
fn build(dag: &mut Dag, old: Value, plan: Plan) -> (Value, Value) {
    let WideLoad { ty, access, needs_swap } = plan.wide;
    let node_count = dag.node_count();
    let operand = |at: usize| dag.view(plan.first).edges()[at].target();
    let [chain, mut address] = [operand(0), operand(1)].map(|operand| dag.value(operand));
    if plan.skip != 0 {
        let offset = dag.view(plan.first).edges()[2];
        let pointer = dag
            .type_of(address)
            .or(dag.result_type(offset.def.output(0)))
            .unwrap_or(ValueType::I64);
        let skip = dag.constant(plan.skip, pointer);
        address = dag.node(Opcode::ADD, pointer, [address, skip]);
    }
    let (mut value, chain) = dag.load(ty, chain, address, access);
    if needs_swap {
        value = dag.node(Opcode::BSWAP, ty, [value]);
    }
    if let Some(result) = dag.type_of(old).filter(|result| *result != ty) {
        value = dag.node(Opcode::ZERO_EXTEND, result, [value]);
    }
    let made = dag.nodes().rev().take(dag.node_count() - node_count).filter(|node| !node.is_leaf());
    for node in made.map(|node| node.id()).collect::<Vec<NodeId>>() {
        dag.copy_origin(old, node);
    }
    (value, chain)
}

impl fmt::Debug for LoadCombine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoadCombine").field("endian", &self.endian).finish_non_exhaustive()
    }
}
