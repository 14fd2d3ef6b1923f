//! Builds the DAG of this function:
//!
//! ```c
//! unsigned scale(const unsigned char *p, unsigned long long *total) {  // p is 4-aligned
//!     unsigned length = p[2] | p[3] << 8;
//!     unsigned sum = length * 0x80000000 + (length & 0xffff);
//!     *total += sum;
//!     return (sum << 3 | sum >> 29) + (length >> 4 & 0xff) + ((int)sum >> 8 | sum << 24);
//! }
//! ```

use selection_dag::{Dag, Extension, MemOperand, ValueType};

use super::{ARGUMENTS, RESULT, WORD};

pub(crate) fn lower() -> Dag {
    let mut dag = Dag::new();
    let [p, total] = ARGUMENTS.map(|register| dag.copy_from_reg(dag.entry(), register, WORD));

    let [(low, low_chain), (high, high_chain)] = [2, 3].map(|offset| {
        let address = dag.build(&format!("(add $p, {offset})"), &[("p", p)]);
        let access =
            MemOperand::load(ValueType::I8).with_pointer("%ir.p").with_align(4).with_offset(offset);
        dag.load(WORD, dag.entry(), address, access.with_extension(Extension::Zero))
    });
    let length = dag.build("(or $low, (shl $high, 8))", &[("low", low), ("high", high)]);
    let sum =
        dag.build("(add (mul $length, 0x80000000), (and $length, 0xffff))", &[("length", length)]);

    let access = MemOperand::load(ValueType::I64).with_pointer("%ir.total");
    let (old, old_chain) = dag.load(ValueType::I64, dag.entry(), total, access);
    let new = dag.build("(add $old, (zero_extend $sum))", &[("old", old), ("sum", sum)]);
    let chain = dag.token_factor([low_chain, high_chain, old_chain]);
    let chain =
        dag.store(chain, new, total, MemOperand::store(ValueType::I64).with_pointer("%ir.total"));

    let result = dag.build(
        "(add (add (or (shl $sum, 3), (srl $sum, 29)), (and (srl $length, 4), 0xff)),
              (or (sra $sum, 8), (shl $sum, 24)))",
        &[("sum", sum), ("length", length)],
    );
    let (chain, glue) = dag.glued_copy_to_reg(chain, RESULT, result, None);
    let root = dag.build("(WrenISD::RET:ch $chain, $glue)", &[("chain", chain), ("glue", glue)]);
    dag.set_root(root);
    dag
}
