//! The features with which a real llc compiles an intrinsic, or a node that one is lowered to.

use crate::dag::Node;
use crate::ir::ValueType;

/// Each row is features, a stem, and the ends of the names that start with the stem.
const TABLE: &str = include_str!("features.txt");

pub(super) fn of_intrinsic(name: &str) -> Option<Vec<&'static str>> {
    look_up(name)
}

/// A node is listed with its type and its first operand's, as `X86ISD::MOVMSK:i32:v32i8`.
pub(super) fn of_node(node: Node<'_>) -> Option<Vec<&'static str>> {
    let mut types = node.operands().map(|operand| node.dag.type_of(operand));
    // A chain's line is not printed, so its type may be unknown.
    let operand = types.find_map(|ty| ty.filter(|ty| *ty != ValueType::CHAIN))?;
    look_up(&format!("{}:{}:{operand}", node.name(), node.types().first()?))
}

fn look_up(name: &str) -> Option<Vec<&'static str>> {
    TABLE.lines().find_map(|row| {
        let mut words = row.split(' ');
        let (features, stem) = (words.next()?, words.next()?);
        let end = name.strip_prefix(stem)?;
        words.any(|word| word == end).then(|| features.split(',').collect())
    })
}

/// What rustc calls a feature of LLVM's.
pub(super) fn in_rust(feature: &str) -> &str {
    match feature {
        "pclmul" => "pclmulqdq",
        "rdrnd" => "rdrand",
        "bmi" => "bmi1",
        "fullfp16" => "fp16",
        "fptoint" => "frintts",
        _ => feature,
    }
}
