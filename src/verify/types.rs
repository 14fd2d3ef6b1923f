//! What the target-independent opcodes ask of their operands and types.

use alloc::format;
use alloc::string::String;

use super::{FaultKind, Verifier};
use crate::dag::Node;
use crate::ir::{MemOperand, Opcode, ValueType};

/// What belongs at one position among the operands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    Chain,
    Value,
    /// A value with the type of the node's first result.
    Same,
    /// A value with the type of the operand before it.
    Pair,
    /// A block, a condition code or a register.
    Other,
    /// Glue, which may be absent.
    Optional,
}

pub(crate) fn signature(opcode: Opcode) -> Option<&'static [Slot]> {
    use Opcode as O;
    use Slot::{Chain, Optional, Other, Pair, Same, Value};
    #[rustfmt::skip]
    let slots: &[Slot] = match opcode {
        O::ADD | O::SUB | O::MUL | O::SDIV | O::UDIV | O::SREM | O::UREM | O::MULHU | O::MULHS
        | O::AND | O::OR | O::XOR | O::SMIN | O::SMAX | O::UMIN | O::UMAX | O::ABDS | O::ABDU
        | O::SADDSAT | O::UADDSAT | O::SSUBSAT | O::USUBSAT
        | O::AVGFLOORS | O::AVGFLOORU | O::AVGCEILS | O::AVGCEILU
        | O::SADDO | O::UADDO | O::SSUBO | O::USUBO | O::SMULO | O::UMULO | O::ADDC | O::SUBC
        | O::SMUL_LOHI | O::UMUL_LOHI | O::SDIVREM | O::UDIVREM
        | O::FADD | O::FSUB | O::FMUL | O::FDIV | O::FREM | O::FPOW
        | O::FMINNUM | O::FMAXNUM | O::FMINIMUM | O::FMAXIMUM => &[Same, Same],
        O::SHL | O::SRA | O::SRL | O::ROTL | O::ROTR | O::FCOPYSIGN | O::PTRADD => &[Same, Value],
        O::BSWAP | O::BITREVERSE | O::CTPOP | O::CTLZ | O::CTTZ | O::ABS | O::FREEZE
        | O::CTLZ_ZERO_UNDEF | O::CTTZ_ZERO_UNDEF | O::CTLZ_ZERO_POISON | O::CTTZ_ZERO_POISON
        | O::ABS_MIN_POISON | O::FNEG | O::FABS | O::FSQRT => &[Same],
        O::FMA | O::FMAD => &[Same, Same, Same],
        O::FSHL | O::FSHR | O::UADDO_CARRY | O::USUBO_CARRY => &[Same, Same, Value],
        O::ZERO_EXTEND | O::SIGN_EXTEND | O::ANY_EXTEND | O::TRUNCATE | O::FP_EXTEND | O::BITCAST
        | O::SINT_TO_FP | O::UINT_TO_FP | O::FP_TO_SINT | O::FP_TO_UINT => &[Value],
        O::FP_ROUND | O::EXTRACT_VECTOR_ELT | O::EXTRACT_SUBVECTOR => &[Value, Value],
        O::SIGN_EXTEND_INREG | O::ASSERT_SEXT | O::ASSERT_ZEXT => &[Same, Other],
        O::BUILD_PAIR => &[Value, Pair],
        O::VECTOR_SHUFFLE => &[Same, Same],
        O::INSERT_VECTOR_ELT | O::INSERT_SUBVECTOR => &[Same, Value, Value],
        O::SETCC => &[Value, Pair, Other],
        O::SELECT | O::VSELECT => &[Value, Same, Same],
        O::SELECT_CC => &[Value, Pair, Same, Same, Other],
        O::LOAD => &[Chain, Value, Value],
        O::STORE => &[Chain, Value, Value, Value],
        O::COPY_FROM_REG => &[Chain, Other, Optional],
        O::COPY_TO_REG => &[Chain, Other, Value, Optional],
        O::BR => &[Chain, Other],
        O::BRIND => &[Chain, Value],
        O::BRCOND => &[Chain, Value, Other],
        O::BR_CC => &[Chain, Other, Value, Pair, Other],
        O::ENTRY_TOKEN | O::CONSTANT | O::TARGET_CONSTANT | O::CONSTANT_FP | O::UNDEF
        | O::REGISTER => &[],
        _ => return None,
    };
    Some(slots)
}

/// The fewest and the most operands that a node with this opcode has, if that is fixed.
pub(crate) fn operand_counts(opcode: Opcode) -> Option<[usize; 2]> {
    let slots = signature(opcode)?;
    Some([slots.iter().filter(|slot| **slot != Slot::Optional).count(), slots.len()])
}

pub(super) fn operand_type(node: Node<'_>, position: usize) -> Option<ValueType> {
    let edge = node.edges().get(position)?;
    node.dag.result_type(edge.target())
}

impl Verifier<'_> {
    pub(super) fn check_types(&mut self, node: Node<'_>) {
        let count = node.edges().len();
        if node.opcode() == Opcode::TOKEN_FACTOR {
            (0..count).any(|position| self.check_slot(node, position, Slot::Chain));
        }
        let Some(slots) = signature(node.opcode()) else { return self.check_shapes(node) };
        let fewest = slots.iter().filter(|slot| **slot != Slot::Optional).count();
        if count > slots.len() || count < fewest && !node.is_cut() {
            let more =
                if fewest < slots.len() { format!(" or {}", slots.len()) } else { String::new() };
            let noun = if slots.len() == 1 { "operand" } else { "operands" };
            let message =
                format!("{} should have {fewest}{more} {noun}, but has {count}", node.name());
            return self.report(FaultKind::OperandCount, message, &[node.index]);
        }
        let faults = self.faults.len();
        for (position, slot) in slots.iter().enumerate() {
            self.check_slot(node, position, *slot);
        }
        if self.faults.len() == faults {
            self.check_shapes(node);
        }
        if self.faults.len() == faults {
            self.check_conversion(node);
            self.check_memory(node);
        }
    }

    /// Returns whether the operand is at fault.
    fn check_slot(&mut self, node: Node<'_>, position: usize, slot: Slot) -> bool {
        let Some(ty) = operand_type(node, position) else { return false };
        let wanted = match slot {
            Slot::Same => node.types().first().copied().map(|ty| (ty, "its result")),
            Slot::Pair => operand_type(node, position - 1).map(|ty| (ty, "the one before")),
            _ => None,
        };
        let (kind, complaint) = match (slot, wanted) {
            (Slot::Chain, _) if ty != ValueType::CHAIN => {
                (FaultKind::ValueAsChain, format!("be a chain, but is a value of type {ty}"))
            }
            (Slot::Value | Slot::Same | Slot::Pair, _) if ty == ValueType::CHAIN => {
                (FaultKind::ChainAsValue, "be a value, but is a chain".into())
            }
            // After a flag output of inline assembly, LLVM passes the first result of the node
            // that has the glue.
            (Slot::Optional, _) if !node.operand_node(position).is_some_and(Node::has_glue) => {
                (FaultKind::TypeMismatch, format!("be glue, but is {ty}"))
            }
            (_, Some((wanted, whose))) if ty != wanted => {
                (FaultKind::TypeMismatch, format!("be {wanted} like {whose}, but is {ty}"))
            }
            _ => return false,
        };
        self.report_operand(
            kind,
            node,
            position,
            format!("operand {position} of {} should {complaint}", node.name()),
        );
        true
    }

    /// A leaf is already in the node's line.
    fn report_operand(
        &mut self,
        kind: FaultKind,
        node: Node<'_>,
        position: usize,
        message: String,
    ) {
        let operand = self.dag.view(node.edges()[position].def);
        self.report(
            kind,
            message,
            &[node.index, if operand.is_leaf() { node.index } else { operand.index }],
        );
    }

    fn check_conversion(&mut self, node: Node<'_>) {
        let (Some(from), Some(&to)) = (operand_type(node, 0), node.types().first()) else { return };
        // Floats of one size can differ in format.
        let is_reformat = from != to && from.element().is_float() && from.bits() == to.bits();
        let (kind, verb, holds) = match node.opcode() {
            Opcode::ZERO_EXTEND | Opcode::SIGN_EXTEND | Opcode::ANY_EXTEND | Opcode::FP_EXTEND => {
                (FaultKind::Extension, "widen", is_narrower(from, to) || is_reformat)
            }
            Opcode::TRUNCATE | Opcode::FP_ROUND => {
                (FaultKind::Truncation, "narrow", is_narrower(to, from) || is_reformat)
            }
            Opcode::BITCAST => {
                let sizes = from.bits().zip(to.bits());
                (
                    FaultKind::TypeMismatch,
                    "keep the size of",
                    sizes.is_none_or(|(from, to)| from == to),
                )
            }
            _ => return,
        };
        if !holds {
            let message =
                format!("{} should {verb} its operand, but goes from {from} to {to}", node.name());
            self.report_operand(kind, node, 0, message);
        }
    }

    fn check_memory(&mut self, node: Node<'_>) {
        let ty = match node.opcode() {
            Opcode::LOAD => node.types().first().copied(),
            Opcode::STORE => operand_type(node, 1),
            _ => None,
        };
        if let Some(message) =
            ty.zip(node.memory()).and_then(|(ty, access)| width_fault(node.name(), ty, access))
        {
            self.report(FaultKind::MemoryWidth, message, &[node.index]);
        }
    }
}

/// Whether each element is narrower, as far as sizes are known.
fn is_narrower(narrow: ValueType, wide: ValueType) -> bool {
    let sizes = narrow.element().bits().zip(wide.element().bits());
    sizes.is_none_or(|sizes| sizes.0 < sizes.1 && narrow.lanes() == wide.lanes())
}

fn width_fault(name: &str, ty: ValueType, access: &MemOperand) -> Option<String> {
    let in_memory = access.narrow_type().unwrap_or(ty);
    if access.narrow_type().is_some() && !is_narrower(in_memory, ty) {
        return Some(format!(
            "the {name}'s type in memory should be narrower than {ty}, but is {in_memory}"
        ));
    }
    let (needed, accessed) = (in_memory.bits()?.div_ceil(8), access.size_bytes()?);
    // LLVM keeps the operand of a wider access when it narrows one, and asks no more than this.
    (accessed < needed).then(|| {
        format!(
            "a {name} of {in_memory} should access {} bits, but accesses {}",
            needed * 8,
            accessed * 8
        )
    })
}
