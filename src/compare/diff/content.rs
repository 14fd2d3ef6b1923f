//! Hashing what nodes say of themselves, so that two DAGs compare by integers.

use std::fmt::Write;
use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::DiffOptions;
use crate::dag::{Dag, Node, NodeIndex, NodeTable};
use crate::ir::{Dialect, Float, Opcode, Payload};
use crate::print::{LineWriter, mask_addresses};

/// One of the two DAGs.
pub(super) struct Side<'a> {
    pub(super) dag: &'a Dag,
    /// Every node, operands first.
    pub(super) order: Vec<NodeIndex>,
    /// A hash, which is equal for nodes that are the same but for their ids and operands.
    pub(super) content: NodeTable<u64>,
}

impl<'a> Side<'a> {
    pub(super) fn pair(dags: [&'a Dag; 2], options: &DiffOptions) -> [Self; 2] {
        let hasher = RandomState::default();
        // Text has seven digits of a float and nothing of a register mask, so a DAG that was built
        // cannot be held to more.
        let is_mixed = dags[0].style().is_some() != dags[1].style().is_some();
        dags.map(|dag| {
            let order = dag.sorted_indices();
            let printer = dag.display().dialect(Dialect::Llvm22);
            let describer = Describer { lines: LineWriter::new(&printer), options, is_mixed };
            let (mut content, mut text) = (dag.table(0), String::new());
            for index in &order {
                describer.describe(dag.view(*index), &mut text);
                content[*index] = hasher.hash_one(&text);
            }
            Self { dag, order, content }
        })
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
        self.dag.try_view(index).is_some_and(|node| {
            node.edges().is_empty() && node.is_shown() && node.opcode() != Opcode::ENTRY_TOKEN
        })
    }
}

struct Describer<'a> {
    lines: LineWriter<'a>,
    options: &'a DiffOptions,
    is_mixed: bool,
}

impl<'a> Describer<'a> {
    fn describe(&self, node: Node<'a>, text: &mut String) {
        text.clear();
        text.push_str(node.name());
        // The entry token has had two types, and a node that is not shown has none.
        if node.opcode() == Opcode::ENTRY_TOKEN || !node.is_shown() {
            return;
        }
        text.extend([":", node.types_text()]);
        if !self.options.ignore_flags {
            self.lines.flags(node, text);
        }
        // Writing to a string cannot fail.
        let _ = match node.payload() {
            None => Ok(()),
            Some(Payload::RegisterMask(_)) if self.is_mixed => Ok(()),
            Some(Payload::Float(value)) if self.is_mixed => match value.to_f64() {
                Some(value) => write!(text, "<{}>", Float::from(value)),
                None if value.to_string().starts_with("nan") => write!(text, "<nan>"),
                None => write!(text, "<{value}>"),
            },
            Some(_) => text
                .write_str(&mask_addresses(node, |it| if self.options.match_ids { it } else { 0 })),
        };
        text.push_str(if node.is_divergent() { " #" } else { "" });
        if let Some(location) = node.location_text().filter(|_| !self.options.ignore_locations) {
            text.extend([", ", location]);
        }
    }
}
