//! Builds the DAG of this function:
//!
//! ```c
//! unsigned scale(const unsigned char *p, unsigned *out) {  // p is 4-aligned
//!     unsigned length = p[2] | p[3] << 8;
//!     unsigned scaled = length * 0x80000000;
//!     out[1] = scaled;
//!     unsigned sum = scaled + length;
//!     return (sum << 3 | sum >> 29) + (length >> 4 & 0xff) + ((int)sum >> 8 | sum << 24);
//! }
//! ```

use selection_dag::{Dag, Extension, MemOperand, Opcode, Value, ValueType};

use super::{ARGUMENTS, RESULT, WORD};

pub(crate) fn lower() -> Dag {
    let mut dag = Dag::new();
    let [p, out] = ARGUMENTS.map(|register| dag.copy_from_reg(dag.entry(), register, WORD));

    let [(low, low_chain), (high, high_chain)] =
        [2, 3].map(|offset| load_byte(&mut dag, p, offset));
    let high = with_constant(&mut dag, Opcode::SHL, high, 8);
    let length = dag.node(Opcode::OR, WORD, [low, high]);

    let scaled = with_constant(&mut dag, Opcode::MUL, length, 0x8000_0000);
    let address = with_constant(&mut dag, Opcode::ADD, out, 4);
    let chain = dag.token_factor([low_chain, high_chain]);
    let access = MemOperand::store(WORD).with_pointer("%ir.out").with_offset(4);
    let chain = dag.store(chain, scaled, address, access);

    let sum = dag.node(Opcode::ADD, WORD, [scaled, length]);
    let [rotated, smeared] = [(3, Opcode::SRL), (24, Opcode::SRA)].map(|(left, right_shift)| {
        let parts = [
            with_constant(&mut dag, Opcode::SHL, sum, left),
            with_constant(&mut dag, right_shift, sum, 32 - left),
        ];
        dag.node(Opcode::OR, WORD, parts)
    });
    let field = with_constant(&mut dag, Opcode::SRL, length, 4);
    let field = with_constant(&mut dag, Opcode::AND, field, 0xff);
    let result = dag.node(Opcode::ADD, WORD, [rotated, field]);
    let result = dag.node(Opcode::ADD, WORD, [result, smeared]);
    let (chain, glue) = dag.glued_copy_to_reg(chain, RESULT, result, None);
    let ret = dag.target_opcode("WrenISD::RET");
    let root = dag.node(ret, ValueType::CHAIN, [chain, glue]);
    dag.set_root(root);
    dag
}

fn with_constant(dag: &mut Dag, opcode: Opcode, value: Value, constant: i64) -> Value {
    let constant = dag.constant(constant, WORD);
    dag.node(opcode, WORD, [value, constant])
}

fn load_byte(dag: &mut Dag, base: Value, offset: i64) -> (Value, Value) {
    let address = with_constant(dag, Opcode::ADD, base, offset);
    let access =
        MemOperand::load(ValueType::I8).with_pointer("%ir.p").with_align(4).with_offset(offset);
    dag.load(WORD, dag.entry(), address, access.with_extension(Extension::Zero))
}
