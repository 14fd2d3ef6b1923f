//! Hashing what nodes say of themselves, so that two DAGs compare by integers.

use std::fmt::Write;
use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use hashbrown::HashSet;
use itertools::Itertools;

use super::DiffOptions;
use crate::dag::{Dag, Node, NodeIndex, NodeTable};
use crate::ir::{Float, Layout, Opcode, Payload, quote};
use crate::print::canonical::mask_addresses;
use crate::print::flags;

/// One of the two DAGs.
pub(super) struct Side<'a> {
    pub(super) dag: &'a Dag,
    /// Every node, operands first.
    pub(super) order: Vec<NodeIndex>,
    /// A hash, which is equal for nodes that are the same but for their ids and operands.
    pub(super) content: NodeTable<u64>,
    is_leaf: NodeTable<bool>,
}

impl<'a> Side<'a> {
    pub(super) fn pair(dags: [&'a Dag; 2], options: &DiffOptions) -> [Self; 2] {
        let hasher = RandomState::default();
        // Text has seven digits of a float and nothing of a register mask, so a DAG that was built
        // cannot be held to more.
        let is_mixed = dags[0].style().is_some() != dags[1].style().is_some();
        let numbers_blocks = dags.iter().all(|dag| {
            dag.nodes()
                .filter_map(nameless_block)
                .all(|address| dag.block_number(address).is_some())
        });
        let mut sides = dags.map(|dag| {
            let order = dag.sorted_indices();
            let numbers = dag.nodes().filter(|_| options.loose).filter_map(virtual_number);
            let registers = numbers.into_iter().sorted().dedup().collect_vec();
            let describer = Describer { options, is_mixed, numbers_blocks, registers };
            let (mut content, mut is_leaf, mut text) =
                (dag.table(0), dag.table(false), String::new());
            for node in order.iter().map(|index| dag.view(*index)) {
                describer.describe(node, &mut text);
                content[node.index] = hasher.hash_one(&text);
                is_leaf[node.index] = node.is_terminal() && node.opcode() != Opcode::ENTRY_TOKEN;
            }
            Self { dag, order, content, is_leaf }
        });
        if !dags.into_iter().any(may_have_merged_leaves) {
            let look_alikes: HashSet<u64> = sides.iter().flat_map(Self::look_alikes).collect();
            if !look_alikes.is_empty() {
                for side in &mut sides {
                    for index in &side.order {
                        side.is_leaf[*index] &= !look_alikes.contains(&side.content[*index]);
                    }
                }
            }
        }
        sides
    }

    /// The contents that several leaves have. Which of those a node uses is a part of the graph.
    fn look_alikes(&self) -> impl Iterator<Item = u64> {
        let leaves =
            self.order.iter().filter(|node| self.is_leaf(**node) && !self.is_block(**node));
        // Only leaves that are alike in full count, and not those that the options make so.
        let in_full = |index: &NodeIndex| {
            let node = self.dag.view(*index);
            (self.content(*index), node.opcode(), node.types(), node.payload(), node.flags())
        };
        leaves.map(in_full).duplicates().map(|(content, ..)| content)
    }

    pub(super) fn content(&self, index: NodeIndex) -> u64 {
        self.content[index]
    }

    /// Blocks often have no name, so equal content does not make two of them the same.
    pub(super) fn is_block(&self, index: NodeIndex) -> bool {
        self.dag.try_view(index).is_some_and(|node| node.opcode() == Opcode::BASIC_BLOCK)
    }

    /// Whether a node is part of its users' lines.
    pub(super) fn is_leaf(&self, index: NodeIndex) -> bool {
        self.is_leaf.get(index) == Some(&true)
    }
}

/// Whether a DAG was read from text that does not show how many of its inline leaves are distinct.
fn may_have_merged_leaves(dag: &Dag) -> bool {
    let is_counted = dag.style().is_none_or(|style| style.layout == Layout::Dump)
        && dag.source().is_none_or(|source| source.unseen_nodes == 0);
    !is_counted && dag.nodes().any(Node::is_anonymous)
}

struct Describer<'a> {
    options: &'a DiffOptions,
    is_mixed: bool,
    /// Whether both logs give the number of each block that has no name.
    numbers_blocks: bool,
    /// For a loose comparison, the numbers of the DAG's virtual registers, in order.
    registers: Vec<u32>,
}

/// The address of a block that has no name.
pub(super) fn nameless_block(node: Node<'_>) -> Option<u64> {
    let Some(Payload::Block { name, address }) = node.payload() else { return None };
    name.as_deref().is_none_or(str::is_empty).then_some(*address)
}

fn virtual_number(node: Node<'_>) -> Option<u32> {
    let Some(Payload::Register(register)) = node.payload() else { return None };
    register.virtual_number()
}

impl<'a> Describer<'a> {
    fn describe(&self, node: Node<'a>, text: &mut String) {
        text.clear();
        let is_loose = |opcode| self.options.loose && node.opcode() == opcode;
        // LLVM 23 has renamed each `*_zero_undef`.
        match node.name().strip_suffix("_zero_poison") {
            Some(stem) if self.options.loose => text.extend([stem, "_zero_undef"]),
            _ => {
                text.push_str(if is_loose(Opcode::POISON) { "undef" } else { node.printed_name() })
            }
        }
        // The entry token has had two types, and a node that is not shown has none.
        if node.opcode() == Opcode::ENTRY_TOKEN || !node.is_shown() {
            return;
        }
        // LLVM 22 gives the amount of a shift its final type sooner.
        if !is_loose(Opcode::CONSTANT) {
            text.extend([":", node.types_text()]);
        }
        if !self.options.ignore_flags {
            flags(node, text);
            if self.options.loose {
                *text = text.replace(" inbounds", "");
            }
        }
        let rank =
            virtual_number(node).and_then(|number| self.registers.binary_search(&number).ok());
        // Writing to a string cannot fail.
        let _ = match node.payload() {
            None => Ok(()),
            Some(_) if is_loose(Opcode::LIFETIME_START) || is_loose(Opcode::LIFETIME_END) => Ok(()),
            Some(_) if rank.is_some() => write!(text, " {rank:?}"),
            Some(Payload::RegisterMask(_)) if self.is_mixed => Ok(()),
            Some(Payload::Float(value)) if self.is_mixed => match value.to_f64() {
                Some(value) => write!(text, "<{}>", Float::from(value)),
                None if value.to_string().starts_with("nan") => write!(text, "<nan>"),
                None => write!(text, "<{value}>"),
            },
            Some(_) => text.write_str(&mask_addresses(node, &mut |address| {
                if self.options.match_ids { address } else { 0 }
            })),
        };
        if self.numbers_blocks
            && let Some(address) = nameless_block(node)
        {
            text.extend(node.dag.block_number(address).map(|number| number.to_string()));
        }
        if node.dag.conventions().has_own_syntax && (node.is_leaf() || node.group().is_some()) {
            text.extend(["\n", if node.is_leaf() { "inline" } else { "in " }]);
            text.extend(node.group().map(quote::quoted));
        }
        text.push_str(if node.form().is_some() { "\nshort" } else { "" });
        text.push_str(if node.is_divergent() { " #" } else { "" });
        if !self.options.ignore_locations
            && let Some(location) = node.location_text()
        {
            text.extend([", ", location]);
        }
    }
}
