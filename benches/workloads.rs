//! The work that the benchmarks do. `llvm_peer.cpp` does the same in LLVM.
//!
//! Each step of building takes two of the last values, as a fixed generator picks them, and makes a
//! new one. LLVM folds none of these nodes. Unused ones stay, and are printed.

use selection_dag::{Dag, MemOperand, NodeId, NodeSpec, Opcode, Register, Value, ValueType};

const TYPE: ValueType = ValueType::I64;
const OPCODES: [Opcode; 8] = [
    Opcode::ADD,
    Opcode::SUB,
    Opcode::MUL,
    Opcode::AND,
    Opcode::OR,
    Opcode::XOR,
    Opcode::ADD,
    Opcode::SUB,
];

/// What selection makes of the opcodes that the combine leaves. LLVM has these on every target.
const INSTRUCTIONS: [(Opcode, &str); 5] = [
    (Opcode::ADD, "G_ADD"),
    (Opcode::SUB, "G_SUB"),
    (Opcode::MUL, "G_MUL"),
    (Opcode::AND, "G_AND"),
    (Opcode::OR, "G_OR"),
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Workload {
    /// Arithmetic only.
    Alu,
    /// Of 16 steps, one is a store and three are loads.
    Mixed,
}

impl Workload {
    pub(crate) const ALL: [(&str, Self); 2] = [("alu", Self::Alu), ("mixed", Self::Mixed)];
}

pub(crate) fn build(dag: &mut Dag, workload: Workload, steps: u64) {
    build_from::<16>(dag, workload, steps, 1);
}

/// `WINDOW` is the number of registers, and of the last values that a step picks from. Returns the
/// last value.
fn build_from<const WINDOW: usize>(
    dag: &mut Dag,
    workload: Workload,
    steps: u64,
    mut state: u64,
) -> Value {
    let mut chain = dag.entry();
    let mut window: [Value; WINDOW] =
        std::array::from_fn(|at| dag.copy_from_reg(chain, Register::virt(at as u32), TYPE));
    // The chains of the loads since the last store. The peer's `SmallVector` has the same room.
    let mut pending: Vec<Value> = Vec::with_capacity(16);
    let mut pushed = 0;
    for _ in 0..steps {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let bits = |low: u32, count: u32| (state >> (32 + low)) as usize % (1 << count);
        let (a, mut b) = (window[bits(4, 4) % WINDOW], window[bits(8, 4) % WINDOW]);
        if workload == Workload::Mixed && bits(0, 4) == 0 {
            if !pending.is_empty() {
                chain = dag.token_factor(&pending);
            }
            pending.clear();
            chain = dag.store(chain, a, b, MemOperand::store(TYPE));
            continue;
        }
        window[pushed % WINDOW] = if workload == Workload::Mixed && bits(0, 4) <= 3 {
            let (value, after) = dag.load(TYPE, chain, a, MemOperand::load(TYPE));
            if !pending.contains(&after) {
                pending.push(after);
            }
            value
        } else {
            if bits(15, 2) == 0 {
                b = dag.constant(2 + bits(17, 8), TYPE);
            }
            let opcode = OPCODES[bits(12, 3)];
            // Asking twice makes a certain CSE hit.
            if bits(25, 3) == 0 {
                dag.node(opcode, TYPE, [a, b]);
            }
            dag.node(opcode, TYPE, [a, b])
        };
        pushed += 1;
    }
    dag.set_root(chain);
    window[(pushed + WINDOW - 1) % WINDOW]
}

/// Builds block number `number`, of 10 to 100 nodes, which puts its last value in a register.
pub(crate) fn build_block(dag: &mut Dag, number: u64) {
    let last = build_from::<4>(dag, Workload::Mixed, number * 7 % 73, number);
    let root = dag.copy_to_reg(dag.root(), Register::virt(4), last);
    dag.set_root(root);
}

/// What a back end does to a DAG, with the state that it would keep from block to block.
pub(crate) struct Rewriter {
    instructions: [(Opcode, Opcode); INSTRUCTIONS.len()],
    worklist: Vec<NodeId>,
}

impl Rewriter {
    pub(crate) fn new(dag: &mut Dag) -> Self {
        let instructions = INSTRUCTIONS.map(|(opcode, name)| (opcode, dag.machine_opcode(name)));
        Self { instructions, worklist: Vec::new() }
    }

    /// Combines from the first node on, drops what is dead, and selects from the last node back.
    pub(crate) fn run(&mut self, dag: &mut Dag) {
        self.worklist.extend(dag.nodes().map(|node| node.id()));
        self.worklist.drain(..).for_each(|id| _ = combine(dag, id));
        dag.remove_dead_nodes();
        self.worklist.extend(dag.nodes().map(|node| node.id()));
        while let Some(id) = self.worklist.pop() {
            self.select(dag, id);
        }
    }

    fn select(&self, dag: &mut Dag, id: NodeId) -> Option<NodeId> {
        let node = dag.get(id).ok()?;
        let (_, instruction) = self.instructions.iter().find(|(it, _)| *it == node.opcode())?;
        let operands = [node.operand(0)?, node.operand(1)?];
        dag.morph(id, NodeSpec::new(*instruction, &[TYPE], &operands)).ok()
    }
}

/// The rules are not true, but are of the usual kinds: a new node with a new constant, a new node
/// that may exist already, and an operand in its user's place. The last two make users merge.
fn combine(dag: &mut Dag, id: NodeId) -> Option<usize> {
    let node = dag.get(id).ok()?;
    let constant = || node.operand_node(1)?.constant();
    let new = match node.opcode() {
        Opcode::SUB => {
            let (constant, a) = (constant()?, node.operand(0)?);
            let negated = dag.constant(-constant, TYPE);
            dag.node(Opcode::ADD, TYPE, [a, negated])
        }
        Opcode::XOR => dag.node(Opcode::OR, TYPE, [node.operand(0)?, node.operand(1)?]),
        Opcode::MUL => constant().and(node.operand(0))?,
        _ => return None,
    };
    dag.replace_all_uses(id.value(0), new).ok()?;
    Some(dag.remove_if_dead(id))
}
