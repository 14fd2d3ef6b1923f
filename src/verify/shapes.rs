//! The kinds and sizes of types that opcodes take, beyond which types are equal. LLVM asserts each
//! of these as it creates a node. A type of a target's own passes every one.

use alloc::format;
use alloc::string::{String, ToString};

use super::types::operand_type;
use super::{FaultKind, Verifier};
use crate::dag::Node;
use crate::ir::{Opcode, Payload, ValueType};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Integer,
    Float,
}

fn class_of(ty: ValueType) -> Option<Class> {
    let element = ty.element();
    element.bits().map(|_| if element.is_int() { Class::Integer } else { Class::Float })
}

/// What an opcode's first operand and its result are made of.
fn classes(opcode: Opcode) -> Option<[Class; 2]> {
    use Class::{Float, Integer};
    use Opcode as O;
    #[rustfmt::skip]
    let classes = match opcode {
        O::ADD | O::SUB | O::MUL | O::SDIV | O::UDIV | O::SREM | O::UREM | O::MULHU | O::MULHS
        | O::AND | O::OR | O::XOR | O::SMIN | O::SMAX | O::UMIN | O::UMAX | O::ABDS | O::ABDU
        | O::SADDSAT | O::UADDSAT | O::SSUBSAT | O::USUBSAT
        | O::AVGFLOORS | O::AVGFLOORU | O::AVGCEILS | O::AVGCEILU
        | O::SADDO | O::UADDO | O::SSUBO | O::USUBO | O::SMUL_LOHI | O::UMUL_LOHI
        | O::SHL | O::SRA | O::SRL | O::ROTL | O::ROTR | O::BSWAP | O::BITREVERSE | O::ABS
        | O::ZERO_EXTEND | O::SIGN_EXTEND | O::ANY_EXTEND | O::TRUNCATE
        | O::SIGN_EXTEND_INREG | O::ASSERT_SEXT | O::ASSERT_ZEXT => [Integer, Integer],
        O::FADD | O::FSUB | O::FMUL | O::FDIV | O::FREM | O::FMA | O::FMAD | O::FCOPYSIGN
        | O::FP_EXTEND | O::FP_ROUND => [Float, Float],
        _ => return None,
    };
    Some(classes)
}

fn is_scalar(ty: ValueType) -> bool {
    ty.is_int() || ty.is_float()
}

impl Verifier<'_> {
    pub(super) fn check_shapes(&mut self, node: Node<'_>) {
        let Some(&ty) = node.types().first() else { return };
        if let Some(should) = class_fault(node, ty).or_else(|| shape_fault(node, ty)) {
            let message = format!("{} should {should}", node.name());
            self.report(FaultKind::Shape, message, &[node.index]);
        }
    }
}

fn class_fault(node: Node<'_>, result: ValueType) -> Option<String> {
    let [takes, gives] = classes(node.opcode())?;
    let check = |ty: ValueType, wanted: Class, verb: &str| {
        let noun = if wanted == Class::Integer { "integers" } else { "floats" };
        (class_of(ty)? != wanted).then(|| format!("{verb} {noun}, not {ty}"))
    };
    check(result, gives, "give").or_else(|| check(operand_type(node, 0)?, takes, "take"))
}

/// What should have held of a node whose result is a `ty`, if it does not.
fn shape_fault(node: Node<'_>, ty: ValueType) -> Option<String> {
    let (operand, count) = (|position| operand_type(node, position), node.edges().len());
    let unless = |holds: bool, should: &dyn Fn() -> String| (!holds).then(should);
    match node.opcode() {
        Opcode::BUILD_VECTOR => build_vector_fault(node, ty),
        Opcode::CONSTANT
        | Opcode::TARGET_CONSTANT
        | Opcode::CONSTANT_FP
        | Opcode::TARGET_CONSTANT_FP => unless(ty.lanes().is_none(), &|| {
            format!("be a scalar, not {ty}; a vector of constants is a BUILD_VECTOR")
        }),
        Opcode::BUILD_PAIR => {
            let half = operand(0)?;
            let holds = half.bits()? * 2 == ty.bits()? && is_scalar(ty);
            unless(holds, &|| format!("give a scalar twice as wide as {half}, not {ty}"))
        }
        Opcode::SETCC => {
            let compared = operand(0).filter(|from| from.bits().and(ty.bits()).is_some())?;
            let holds = compared.lanes() == ty.lanes();
            unless(holds, &|| format!("give a result for each element of {compared}, not {ty}"))
        }
        Opcode::VECTOR_SHUFFLE => {
            let Some(Payload::Shuffle(mask)) = node.payload() else { return None };
            let lanes = u64::from(ty.lanes()?);
            let holds = mask.len() as u64 == lanes
                && mask.iter().flatten().all(|lane| u64::from(*lane) < 2 * lanes);
            unless(holds, &|| format!("have {lanes} indices for {ty}, each below {}", 2 * lanes))
        }
        Opcode::CONCAT_VECTORS if !node.is_cut() => {
            let part = operand(0)?;
            let holds = u64::from(part.lanes()?) * count as u64 == u64::from(ty.lanes()?)
                && (1..count).all(|position| operand(position).is_none_or(|other| other == part));
            unless(holds, &|| format!("join vectors of one type that add up to {ty}"))
        }
        Opcode::SIGN_EXTEND_INREG | Opcode::ASSERT_SEXT | Opcode::ASSERT_ZEXT => {
            let Some(&Payload::Type(from)) = node.operand_node(1)?.payload() else { return None };
            let holds = from.element().is_int() && from.element().bits()? <= ty.element().bits()?;
            unless(holds, &|| format!("name an integer type no wider than {ty}, not {from}"))
        }
        Opcode::SHL | Opcode::SRA | Opcode::SRL | Opcode::ROTL | Opcode::ROTR => {
            let amount = operand(1)?;
            let holds = class_of(amount)? == Class::Integer && (is_scalar(ty) || amount == ty);
            let wanted = if is_scalar(ty) { "an integer".into() } else { ty.to_string() };
            unless(holds, &|| format!("have {wanted} for its amount, not {amount}"))
        }
        Opcode::EXTRACT_VECTOR_ELT => {
            let vector = operand(0)?;
            let holds = !is_scalar(vector) && ty.bits()? >= vector.element().bits()?;
            unless(holds, &|| format!("take a vector whose elements fit {ty}, not {vector}"))
        }
        Opcode::INSERT_VECTOR_ELT | Opcode::INSERT_SUBVECTOR => {
            unless(!is_scalar(ty), &|| format!("give a vector, not {ty}"))
        }
        Opcode::EXTRACT_SUBVECTOR => {
            let whole = operand(0).filter(|from| from.bits().and(ty.bits()).is_some())?;
            let holds = !is_scalar(ty) && !is_scalar(whole) && whole.element() == ty.element();
            unless(holds, &|| format!("give a vector of the elements of {whole}, not {ty}"))
        }
        _ => None,
    }
}

/// An integer operand can be wider than the element, and is then truncated.
fn build_vector_fault(node: Node<'_>, ty: ValueType) -> Option<String> {
    let (element, count) = (ty.element(), node.edges().len());
    let Some(lanes) = ty.lanes() else {
        return is_scalar(ty).then(|| format!("give a vector, not {ty}"));
    };
    if lanes as usize != count && !node.is_cut() {
        return Some(format!("have {lanes} operands for {ty}, but has {count}"));
    }
    let mut types = (0..count).filter_map(|position| operand_type(node, position)).peekable();
    let first = *types.peek()?;
    let fits =
        first == element || first.is_int() && element.is_int() && first.bits() > element.bits();
    let odd = if fits { types.find(|other| *other != first)? } else { first };
    Some(format!("have operands of one type that holds {element}, but has {odd}"))
}
