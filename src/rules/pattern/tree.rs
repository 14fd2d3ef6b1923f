//! One part of a pattern or a template, with its operands.

use super::{UnknownOpcode, check_opcode};
use crate::dag::Node;
use crate::ir::{Flags, Payload, quote};

/// What one value must be, or how it is built. A part that is absent asks for nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    pub(crate) opcode: Option<String>,
    pub(crate) flags: Flags,
    /// The names of types, where `()` is no result.
    pub(crate) types: Vec<String>,
    pub(crate) constant: Option<i128>,
    /// With their brackets. A constant matches by its value instead.
    pub(crate) details: Option<String>,
    /// A number or a type that stands alone, and so may be the name of a mirrored node.
    pub(crate) word: Option<String>,
    /// Positions in the list of names that was parsed with it.
    pub(crate) variables: Vec<usize>,
    pub(crate) operands: Option<Vec<Tree>>,
    pub(crate) allows_more_operands: bool,
    pub(crate) result: Option<u32>,
    /// As it was spelled.
    pub(crate) text: String,
}

impl Tree {
    /// Itself and all below it, in the order of the text.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let tree = pending.pop()?;
            pending.extend(tree.operands.iter().flatten().rev());
            Some(tree)
        })
    }

    pub(crate) fn check_opcodes(&self) -> Result<(), UnknownOpcode> {
        self.parts().filter_map(|tree| tree.opcode.as_deref()).try_for_each(check_opcode)
    }

    /// Whether it says what kind of node gives the value, as `$x` and `i32` do not.
    pub(crate) fn names_node(&self) -> bool {
        self.opcode.is_some() || self.operands.is_some() || self.constant.is_some()
    }

    pub(crate) fn is_named_as(&self, node: Node<'_>) -> bool {
        self.opcode.as_ref().is_none_or(|opcode| node.name() == opcode)
    }

    pub(crate) fn takes(&self, count: usize) -> bool {
        self.operands.as_ref().is_none_or(|trees| {
            count == trees.len() || self.allows_more_operands && count > trees.len()
        })
    }

    /// An offset or a target's flags can follow the brackets. A register prints without any.
    pub(crate) fn has_details_of(&self, node: Node<'_>) -> bool {
        self.details.iter().all(|details| match node.payload() {
            Some(Payload::Register(register)) => {
                details[1..details.len() - 1] == register.to_string()
            }
            payload => payload.is_some_and(|payload| payload.to_string().starts_with(details)),
        })
    }

    /// Whether the value is what this part asks, its variables and operands aside.
    pub(super) fn fits(&self, node: Node<'_>, result: u32) -> bool {
        let has_type = |name: &String| {
            let own = quote::type_names(node.types_text()).nth(result as usize);
            own.as_deref().unwrap_or("()") == name
                || matches!(node.payload(), Some(Payload::Type(named)) if name.parse() == Ok(*named))
        };
        let has_content = || match self.constant {
            Some(wanted) => {
                has_constant(node, wanted) || self.details.is_some() && self.has_details_of(node)
            }
            None => self.has_details_of(node),
        };
        let is_result = match self.result {
            Some(wanted) => wanted == result && (result as usize) < node.types().len().max(1),
            None => result == 0 || !self.names_node(),
        };
        let is_named_so =
            self.word.as_deref() == Some(node.name()) && !node.dag.conventions().has_llvm_names;
        self.is_named_as(node)
            && is_result
            && node.flags().contains(self.flags)
            && (is_named_so && self.constant.is_none()
                || self.types.iter().all(has_type) && (is_named_so || has_content()))
            && self.takes(node.edges().len())
    }
}

/// LLVM prints an `i8` of all ones as -1, and people write it as 255 too.
fn has_constant(node: Node<'_>, wanted: i128) -> bool {
    let Some(Payload::Int(value)) = node.payload() else { return false };
    let bits = node.types().first().and_then(|ty| ty.element().bits()).unwrap_or(64);
    let signed = match node.name().ends_with("Constant") {
        true => value.clone().wrapped(bits).to_string().parse::<i128>().ok(),
        false => None,
    };
    signed.is_some_and(|signed| {
        signed == wanted
            || signed < 0 && bits < u64::from(i128::BITS - 1) && signed + (1 << bits) == wanted
    })
}
