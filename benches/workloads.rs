//! The DAGs that the benchmarks build. `llvm_peer.cpp` builds the same ones in LLVM.
//!
//! Each step takes two of the last 16 values, as a fixed generator picks them, and makes a new one.
//! LLVM folds none of these nodes. Unused ones stay, and are printed.

use selection_dag::{Dag, MemOperand, Opcode, Register, Value, ValueType};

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
    let mut chain = dag.entry();
    let mut window: [Value; 16] =
        std::array::from_fn(|at| dag.copy_from_reg(chain, Register::virt(at as u32), TYPE));
    // The chains of the loads since the last store.
    let mut pending: Vec<Value> = Vec::new();
    let (mut state, mut pushed) = (1_u64, 0);
    for _ in 0..steps {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let bits = |low: u32, count: u32| (state >> (32 + low)) as usize % (1 << count);
        let (a, mut b) = (window[bits(4, 4)], window[bits(8, 4)]);
        if workload == Workload::Mixed && bits(0, 4) == 0 {
            if !pending.is_empty() {
                chain = dag.token_factor(&pending);
            }
            pending.clear();
            chain = dag.store(chain, a, b, MemOperand::store(TYPE));
            continue;
        }
        window[pushed % 16] = if workload == Workload::Mixed && bits(0, 4) <= 3 {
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
}
