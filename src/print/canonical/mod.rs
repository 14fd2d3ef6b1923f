//! A numbering of nodes, and a spelling of payloads, that depend on the graph's structure alone.

mod order;

pub(crate) use order::canonical_order;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::HashMap;

use crate::dag::{Dag, Form, Node, NodeIndex, NodeTable};
use crate::ir::{Dialect, Payload, Sink};

pub(crate) struct Canonical {
    /// Every node, operands first.
    pub(crate) order: Vec<NodeIndex>,
    pub(crate) numbers: NodeTable<u32>,
    /// The leaves that could not be told from another if they were written inline.
    look_alikes: NodeTable<bool>,
    /// What each address in a payload prints as.
    aliases: HashMap<u64, u64>,
}

impl Canonical {
    pub(crate) fn new(dag: &Dag, dialect: Dialect) -> Self {
        let order = canonical_order(dag);
        let mut aliases = HashMap::new();
        for node in
            order.iter().map(|index| dag.view(*index)).filter(|node| may_have_address(*node))
        {
            mask_addresses(node, &mut |address| {
                let next = aliases.len() as u64 + 1;
                *aliases.entry(address).or_insert(next)
            });
        }
        let look_alikes = look_alikes(dag);
        // Ids that never print come last, so that the ones that do are consecutive.
        let prints = |index: &NodeIndex| {
            let node = dag.view(*index);
            if node.form() == Some(Form::Statement) {
                return false;
            }
            dialect == Dialect::Classic
                || !node.is_leaf()
                || node.use_count() == 0
                || node.is_root()
                || look_alikes[*index]
        };
        let (printed, unprinted): (Vec<NodeIndex>, Vec<NodeIndex>) =
            dag.grouped_order().as_ref().unwrap_or(&order).iter().copied().partition(prints);
        let mut numbers = dag.table(order.len() as u32);
        for (number, index) in printed.into_iter().chain(unprinted).enumerate() {
            numbers[index] = number as u32;
        }
        Self { order, numbers, look_alikes, aliases }
    }

    /// A dangling operand gets a number that no node has.
    pub(crate) fn number_of(&self, node: NodeIndex) -> u64 {
        self.numbers.get(node).map_or(self.order.len() as u64, |number| (*number).into())
    }

    pub(crate) fn needs_id(&self, leaf: Node<'_>) -> bool {
        self.look_alikes[leaf.index]
    }

    pub(crate) fn payload(&self, node: Node<'_>) -> String {
        mask_addresses(node, &mut |address| self.aliases.get(&address).copied().unwrap_or(0))
    }
}

/// The leaves that print as another one does, unless the header's count settles which use is whose:
/// it does if no leaf at all has two uses.
fn look_alikes(dag: &Dag) -> NodeTable<bool> {
    let mut found = dag.table(false);
    let leaves = || dag.nodes().filter(|node| node.is_leaf());
    if leaves().all(|leaf| leaf.use_count() + usize::from(leaf.is_root()) <= 1) {
        return found;
    }
    let mut first_by_text = HashMap::new();
    for leaf in leaves().filter(|leaf| leaf.use_count() > 0 || leaf.is_root()) {
        let text = (
            leaf.name(),
            leaf.types_text(),
            leaf.flags(),
            mask_addresses(leaf, &mut |address| address),
        );
        let first = *first_by_text.entry(text).or_insert(leaf.index);
        if first != leaf.index {
            (found[first], found[leaf.index]) = (true, true);
        }
    }
    found
}

/// A mirrored node's details are its owner's text, and have no address of LLVM's.
fn may_have_address(node: Node<'_>) -> bool {
    let is_text =
        matches!(node.payload(), Some(Payload::Text(_))) && node.dag.conventions().has_llvm_names;
    is_text
        || node.memory().is_some()
        || matches!(node.payload(), Some(Payload::Block { .. } | Payload::Address(_)))
}

/// A node's payload, with floats in full and with `alias` for the addresses that vary by run.
pub(crate) fn mask_addresses(node: Node<'_>, alias: &mut dyn FnMut(u64) -> u64) -> String {
    let mut text = String::new();
    let Some(payload) = node.payload() else {
        return text;
    };
    if let (Payload::Float(value), [ty, ..]) = (payload, node.types())
        && let Some(digits) = value.exact_digits(*ty)
    {
        return format!("<{digits}>");
    }
    if let Payload::RegisterMask(id) = payload {
        return format!("<{id}>");
    }
    payload.spell(&mut text);
    if !may_have_address(node) || !text.contains("0x") {
        return text;
    }
    let mut masked = String::new();
    for piece in text.split_inclusive('>') {
        let address = piece.strip_suffix('>').and_then(|piece| piece.rsplit_once("0x"));
        match address.map(|(before, digits)| (before, u64::from_str_radix(digits, 16))) {
            Some((before, Ok(address))) if before.ends_with(['<', ' ']) => {
                masked.text(before);
                masked.address(alias(address));
                masked.text(">");
            }
            _ => masked.text(piece),
        }
    }
    masked
}
