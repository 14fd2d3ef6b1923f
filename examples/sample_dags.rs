//! Builds three small DAGs, and prints each in the classic form and as LLVM 22 does.
//!
//! Ids are `t<N>` in a debug build, and addresses with `--release`.

use selection_dag::{
    Dag, Dialect, Flags, MemOperand, NodeSpec, Opcode, Payload, Register, ValueType,
};

const I32: ValueType = ValueType::I32;
const I64: ValueType = ValueType::I64;

/// `let sum = x + 7; let square = sum * sum; square - square / sum`
fn shared_arithmetic() -> Dag {
    let mut dag = Dag::new();
    let x = dag.copy_from_reg(dag.entry(), Register::virt(0), I32);
    let seven = dag.constant(7, I32);
    let sum =
        dag.add(NodeSpec::new(Opcode::ADD, &[I32], &[x, seven]).with_flags(Flags::NSW)).value(0);
    let square = dag.node(Opcode::MUL, I32, [sum, sum]);
    let quotient = dag.node(Opcode::SDIV, I32, [square, sum]);
    let result = dag.node(Opcode::SUB, I32, [square, quotient]);
    let root = dag.copy_to_reg(dag.entry(), Register::virt(1), result);
    dag.set_root(root);
    dag
}

/// `*counter += 1`
fn load_and_store() -> Dag {
    let mut dag = Dag::new();
    let address = dag.global_address("ptr @counter", I64);
    let (old, chain) =
        dag.load(I32, dag.entry(), address, MemOperand::load(I32).with_pointer("@counter"));
    let one = dag.constant(1, I32);
    let new = dag.node(Opcode::ADD, I32, [old, one]);
    let root = dag.store(chain, new, address, MemOperand::store(I32).with_pointer("@counter"));
    dag.set_root(root);
    dag
}

/// `putchar(33)`. Glue keeps the copy into the argument register next to the call.
fn call_with_glue() -> Dag {
    const CHAIN_AND_GLUE: &[ValueType] = &[ValueType::CHAIN, ValueType::GLUE];
    const ARGUMENT: Register = Register::physical("edi");
    let mut dag = Dag::new();
    let call = dag.target_opcode("X86ISD::CALL");
    let (entry, no_bytes) = (dag.entry(), dag.target_constant(0, I64));
    let start =
        dag.add(NodeSpec::new(Opcode::CALLSEQ_START, CHAIN_AND_GLUE, &[entry, no_bytes, no_bytes]));
    let letter = dag.constant(33, I32);
    let (chain, glue) = dag.glued_copy_to_reg(start.value(0), ARGUMENT, letter, None);
    let callee = dag.leaf(Opcode::TARGET_GLOBAL_ADDRESS, I64, Payload::global("ptr @putchar"));
    let argument = dag.register(ARGUMENT, I32);
    let call = dag.add(NodeSpec::new(call, CHAIN_AND_GLUE, &[chain, callee, argument, glue]));
    let operands = [call.value(0), no_bytes, no_bytes, call.value(1)];
    let end = dag.add(NodeSpec::new(Opcode::CALLSEQ_END, CHAIN_AND_GLUE, &operands));
    dag.set_root(end.value(0));
    dag
}

fn main() {
    let samples = [
        ("Shared arithmetic", shared_arithmetic()),
        ("A load and a store", load_and_store()),
        ("A call with glue", call_with_glue()),
    ];
    let both_forms = |(name, dag): (&str, Dag)| {
        let modern = dag.display().dialect(Dialect::Llvm22);
        format!("=== {name}, classic\n{dag}=== {name}, as in LLVM 22\n{modern}")
    };
    print!("{}", samples.map(both_forms).concat());
}
