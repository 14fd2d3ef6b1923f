//! Reads a big-endian `u32` a byte at a time, and lets the load combine make one load of that.

use std::error::Error;

use selection_dag::{
    Dag, Dialect, Endian, LoadCombine, MemOperand, Opcode, Register, Value, ValueType,
};

const I32: ValueType = ValueType::I32;

/// `(p[offset] as u32) << shift`
fn shifted_byte(dag: &mut Dag, pointer: Value, offset: i64, shift: u32) -> Value {
    let distance = dag.constant(offset, ValueType::I64);
    let address = dag.node(Opcode::ADD, ValueType::I64, [pointer, distance]);
    let access = MemOperand::load(ValueType::I8).with_pointer("%ir.p").with_offset(offset);
    let (byte, _) = dag.load(ValueType::I8, dag.entry(), address, access);
    let wide = dag.node(Opcode::ZERO_EXTEND, I32, [byte]);
    let amount = dag.constant(shift, ValueType::I8);
    dag.node(Opcode::SHL, I32, [wide, amount])
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut dag = Dag::new();
    let pointer = dag.copy_from_reg(dag.entry(), Register::virt(0), ValueType::I64);
    let mut word = shifted_byte(&mut dag, pointer, 4, 24);
    for (offset, shift) in [(5, 16), (6, 8), (7, 0)] {
        let byte = shifted_byte(&mut dag, pointer, offset, shift);
        word = dag.node(Opcode::OR, I32, [word, byte]);
    }
    let root = dag.copy_to_reg(dag.entry(), Register::virt(1), word);
    dag.set_root(root);
    print!("Before:\n{}", dag.display().dialect(Dialect::Llvm22));
    println!("What provides each byte:\n{}", dag.byte_providers(word)?);

    let aligned_only = LoadCombine::new(Endian::Little).legal_if(|load| load.access().align() >= 4);
    if let Err(refusal) = aligned_only.combine(&mut dag, word) {
        println!("On a target with aligned loads only:\n{refusal}\n");
    }

    LoadCombine::new(Endian::Little).combine(&mut dag, word)?;
    dag.verify()?;
    print!("After:\n{}", dag.display().dialect(Dialect::Llvm22));
    Ok(())
}
