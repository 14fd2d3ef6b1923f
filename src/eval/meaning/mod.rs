//! The meaning of each generic opcode. An opcode that is not here has none, and gives "unknown".

mod access;
mod arithmetic;
mod control;
mod float;
mod integer;
mod vector;

pub(super) use access::{read, write};
pub(super) use arithmetic::{Overflow, add_with_carry, arithmetic, compare, lane, wide_product};
pub(super) use control::{call, jump_table_entry};
pub(super) use float::{compare_floats, float_to_int, int_to_float};
pub(super) use integer::{overflowing, saturate};

use super::datum::Datum;
use super::operation::Operation;
use crate::ir::Opcode;

/// The first result of a node that is taken to have this `opcode`.
pub(super) fn evaluate(operation: &mut Operation<'_>, opcode: Opcode) -> Option<Datum> {
    use Opcode as O;
    #[rustfmt::skip]
    let meaning = match opcode {
        O::ADD | O::PTRADD | O::SUB | O::MUL | O::SDIV | O::UDIV | O::SREM | O::UREM | O::MULHS | O::MULHU
        | O::AND | O::OR | O::XOR | O::SHL | O::SRL | O::SRA | O::ROTL | O::ROTR | O::FSHL | O::FSHR
        | O::SMIN | O::SMAX | O::UMIN | O::UMAX | O::ABS | O::ABDS | O::ABDU
        | O::SADDSAT | O::UADDSAT | O::SSUBSAT | O::USUBSAT | O::SSHLSAT | O::USHLSAT
        | O::AVGFLOORS | O::AVGFLOORU | O::AVGCEILS | O::AVGCEILU | O::CLMUL | O::CLMULR | O::CLMULH
        | O::BSWAP | O::BITREVERSE | O::CTPOP | O::PARITY | O::CTLS | O::CTLZ | O::CTTZ
        | O::CTLZ_ZERO_UNDEF | O::CTTZ_ZERO_UNDEF => arithmetic::of_operands,

        O::UNDEF | O::POISON | O::FREEZE | O::MERGE_VALUES | O::ARITH_FENCE
        | O::ZERO_EXTEND | O::SIGN_EXTEND | O::ANY_EXTEND | O::TRUNCATE | O::SIGN_EXTEND_INREG
        | O::TRUNCATE_SSAT_S | O::TRUNCATE_SSAT_U | O::TRUNCATE_USAT_U
        | O::ASSERT_SEXT | O::ASSERT_ZEXT | O::ASSERT_ALIGN | O::BUILD_PAIR | O::EXTRACT_ELEMENT
        | O::SETCC | O::SETCCCARRY | O::SELECT | O::VSELECT | O::SELECT_CC | O::SCMP | O::UCMP
        | O::SADDO | O::UADDO | O::SSUBO | O::USUBO | O::SMULO | O::UMULO
        | O::SADDO_CARRY | O::UADDO_CARRY | O::SSUBO_CARRY | O::USUBO_CARRY
        | O::ADDC | O::SUBC | O::ADDE | O::SUBE | O::CARRY_FALSE
        | O::SMUL_LOHI | O::UMUL_LOHI | O::SDIVREM | O::UDIVREM | O::SHL_PARTS | O::SRL_PARTS | O::SRA_PARTS
        | O::SMULFIX | O::UMULFIX | O::SMULFIXSAT | O::UMULFIXSAT
        | O::SDIVFIX | O::UDIVFIX | O::SDIVFIXSAT | O::UDIVFIXSAT => integer::evaluate,

        O::BITCAST | O::BUILD_VECTOR | O::SPLAT_VECTOR | O::SCALAR_TO_VECTOR | O::STEP_VECTOR
        | O::INSERT_VECTOR_ELT | O::EXTRACT_VECTOR_ELT | O::CONCAT_VECTORS | O::INSERT_SUBVECTOR
        | O::EXTRACT_SUBVECTOR | O::VECTOR_SHUFFLE | O::VECTOR_REVERSE | O::VECTOR_COMPRESS
        | O::VECTOR_INTERLEAVE | O::VECTOR_DEINTERLEAVE
        | O::ANY_EXTEND_VECTOR_INREG | O::SIGN_EXTEND_VECTOR_INREG | O::ZERO_EXTEND_VECTOR_INREG
        | O::VECREDUCE_ADD | O::VECREDUCE_MUL | O::VECREDUCE_AND | O::VECREDUCE_OR | O::VECREDUCE_XOR
        | O::VECREDUCE_SMAX | O::VECREDUCE_SMIN | O::VECREDUCE_UMAX | O::VECREDUCE_UMIN => vector::evaluate,

        O::LOAD | O::STORE | O::MLOAD | O::MSTORE | O::LIFETIME_START | O::LIFETIME_END
        | O::GLOBAL_ADDRESS | O::TARGET_GLOBAL_ADDRESS | O::EXTERNAL_SYMBOL | O::TARGET_EXTERNAL_SYMBOL
        | O::FRAME_INDEX | O::TARGET_FRAME_INDEX | O::CONSTANT_POOL | O::TARGET_CONSTANT_POOL
        | O::JUMP_TABLE | O::TARGET_JUMP_TABLE | O::BLOCK_ADDRESS | O::TARGET_BLOCK_ADDRESS => access::evaluate,

        O::COPY_FROM_REG | O::COPY_TO_REG | O::TOKEN_FACTOR | O::CALLSEQ_START | O::CALLSEQ_END
        | O::BR | O::BRCOND | O::BR_CC | O::BR_JT | O::BRIND | O::JUMP_TABLE_DEBUG_INFO
        | O::EH_LABEL | O::ANNOTATION_LABEL | O::PSEUDO_PROBE | O::FAKE_USE | O::PREFETCH | O::VAEND => control::evaluate,

        _ => float::evaluate,
    };
    meaning(operation, opcode)
}
