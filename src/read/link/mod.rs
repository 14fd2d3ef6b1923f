//! Building a DAG from a section. Nodes are linked by id; indentation only tells apart two nodes
//! that have the same one.

mod audit;
mod ids;
mod mirrored_ir;
mod style;

pub(super) use mirrored_ir::link_own;

use std::borrow::Cow;
use std::cell::LazyCell;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use itertools::Itertools;

use super::error::Diagnostic;
use super::section::{RowKind, Section};
use super::syntax::{Body, Clues, Expected, NodeLine, Operand};
use crate::dag::{Dag, NodeIndex, Output, RawBuilder, RawNode};
use crate::ir::{Dialect, Ids, Label, Layout, Opcode, Style, quote};
use audit::{Findings, audit};
use ids::{Definition, may_wrap};

const ONE_KIND_OF_ID: &str = "ids of one kind, all `t<N>` or all addresses";

pub(super) struct Linked {
    pub(super) dag: Dag,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// Whether every row could be read.
    pub(super) is_complete: bool,
}

/// Adds to `diagnostics`. Each row must be a node's.
pub(super) fn link(section: &Section, mut diagnostics: Vec<Diagnostic>) -> Linked {
    let mut linker = Linker::new(section);
    let mut kinds: Vec<Kind> = (0..section.rows.len()).map(|row| linker.declare(row)).collect();
    // If the line of the node that failed is unreadable, no other node takes the blame.
    let failed = kinds.first().and_then(Kind::node).unwrap_or(NodeIndex::NONE);
    let clues = linker.define_all(&mut kinds, &mut diagnostics);

    let mut nodes = kinds.iter().filter_map(Kind::node);
    let first = nodes.next().unwrap_or(NodeIndex::NONE);
    let last = nodes.next_back().unwrap_or(first);
    let style = style::style_of(&linker.builder, section, (clues, &linker.findings), [first, last]);
    let root = match style.layout {
        _ if section.is_crash => failed,
        Layout::Once | Layout::Tree => first,
        _ => last,
    };
    let (dag, findings) = linker.finish(root, style);
    audit(&dag, section, &findings, &mut diagnostics);
    Linked { dag, diagnostics, is_complete: findings.is_complete }
}

/// Leaves that print alike inline are one node, as far as the text can tell.
type LeafKey<'t> = (&'t str, &'t str, &'t str);

/// What a row turned out to be.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Definition(NodeIndex),
    /// The same line again, as in a tree.
    Repeat(NodeIndex),
    Marker,
    Unreadable,
}

impl Kind {
    fn node(&self) -> Option<NodeIndex> {
        match self {
            Self::Definition(index) | Self::Repeat(index) => Some(*index),
            Self::Marker | Self::Unreadable => None,
        }
    }
}

struct Linker<'t> {
    section: &'t Section,
    builder: RawBuilder,
    has_addresses: bool,
    /// The first definition of each id.
    ids: HashMap<u64, Definition>,
    /// The inline leaves, by their text.
    leaves: HashMap<&'t str, NodeIndex>,
    /// The rows on which a tree shows each leaf again, with an id.
    leaf_rows: HashMap<LeafKey<'t>, Vec<Definition>>,
    uses_in_line: HashMap<LeafKey<'t>, usize>,
    operands: Vec<Output>,
    /// The nodes that have a `# D:n`.
    marked: Vec<NodeIndex>,
    /// The leaves that have a line of their own.
    named_leaves: Vec<(NodeIndex, LeafKey<'t>)>,
    /// Whether a row uses itself or a later row. If none does, there can be no cycle.
    uses_later_rows: bool,
    findings: Findings,
}

impl<'t> Linker<'t> {
    fn new(section: &'t Section) -> Self {
        let rows = section.rows.len();
        let first_id =
            section.rows.iter().find_map(|row| Label::scan(section.text(row).as_bytes()));
        let has_addresses = first_id.is_some_and(|(label, _)| label.is_address());
        // About half the nodes of a dump are leaves, which have no row.
        let ids = if has_addresses { Ids::Address } else { Ids::Persistent };
        let builder = RawBuilder::new(2 * rows + 1, ids, section.conventions());
        Self {
            section,
            builder,
            has_addresses,
            ids: HashMap::with_capacity(rows),
            leaves: HashMap::with_capacity(rows),
            leaf_rows: HashMap::new(),
            uses_in_line: HashMap::new(),
            operands: Vec::new(),
            marked: Vec::new(),
            named_leaves: Vec::new(),
            uses_later_rows: false,
            findings: Findings { is_complete: true, ..Findings::default() },
        }
    }

    fn text(&self, row: usize) -> &'t str {
        self.section.text(&self.section.rows[row]).trim_end_matches([' ', '\t'])
    }

    fn is_partial(&self, row: usize) -> bool {
        matches!(self.section.rows[row].kind, RowKind::PartOfNode { .. })
    }

    /// Gives a row's node its place, so that a use can come before the definition.
    fn declare(&mut self, row: usize) -> Kind {
        let text = self.text(row);
        let Some((label, len)) = Label::scan(text.as_bytes())
            .filter(|(label, _)| label.is_address() == self.has_addresses)
        else {
            return Kind::Unreadable;
        };
        if &text[len..] == ": <multiple use>" {
            return Kind::Marker;
        }
        let earlier = self.ids.get(&label.value()).copied();
        if let Some(earlier) = earlier.filter(|earlier| self.text(earlier.row) == text)
            && !may_wrap(self.section)
        {
            self.findings.repeated.push(row);
            return Kind::Repeat(earlier.node);
        }
        let node = match is_entry_token(&text[len..]) && self.section.conventions().has_llvm_names {
            true => self.builder.declare_entry(label.value()),
            false => self.builder.declare(Some(label.value())),
        };
        match earlier {
            Some(earlier) => {
                self.findings.redefinitions.add(label.value(), earlier, Definition { node, row });
            }
            None => drop(self.ids.insert(label.value(), Definition { node, row })),
        }
        Kind::Definition(node)
    }

    fn define_all(&mut self, kinds: &mut [Kind], diagnostics: &mut Vec<Diagnostic>) -> Clues {
        if !self.findings.redefinitions.is_empty() {
            self.findings.redefinitions.find_nested(self.section);
        }
        if self.section.header.is_none() {
            self.find_leaf_rows(kinds);
        }
        let mut line = NodeLine::default();
        // Growing these from nothing would take several steps in each small dump.
        const USUAL_OPERANDS: usize = 8;
        line.operands.reserve(USUAL_OPERANDS);
        self.operands.reserve(USUAL_OPERANDS);
        line.conventions = self.section.conventions();
        for (row, kind) in kinds.iter_mut().enumerate() {
            line.clues.classic |= *kind == Kind::Marker;
            if matches!(kind, Kind::Marker | Kind::Repeat(_)) {
                continue;
            }
            let is_partial = self.is_partial(row);
            let text = self.section.readable_text(&self.section.rows[row]);
            let result = line.parse(text).and_then(|()| self.check_ids(row, &line));
            self.findings.is_complete &= result.is_ok() && !is_partial;
            if is_partial
                && !text.is_empty()
                && let Some(node) = kind.node()
            {
                self.builder.spelling(node).is_cut = true;
            }
            match result.map(|()| *kind) {
                Ok(Kind::Definition(index)) => self.define(index, row, &mut line),
                // The row has its warning already.
                _ if is_partial => *kind = Kind::Unreadable,
                refused => {
                    let expected = refused.err().unwrap_or(Expected::new(0, ONE_KIND_OF_ID));
                    diagnostics.push(self.error(row, expected));
                    *kind = Kind::Unreadable;
                }
            }
        }
        line.clues
    }

    fn find_leaf_rows(&mut self, kinds: &[Kind]) {
        let mut line = NodeLine::default();
        for (row, kind) in kinds.iter().enumerate() {
            if let Some(node) = kind.node()
                && line.parse(self.text(row)).is_ok()
                && line.operands.is_empty()
            {
                self.leaf_rows
                    .entry(leaf_key(&line.body))
                    .or_default()
                    .push(Definition { node, row });
            }
        }
    }

    fn check_ids(&self, row: usize, line: &NodeLine<'_>) -> Result<(), Expected> {
        let other_kind = line.operands.iter().find_map(|operand| match operand {
            Operand::Id(label, _) | Operand::Definition(label, _) => {
                Some(*label).filter(|label| label.is_address() != self.has_addresses)
            }
            _ => None,
        });
        other_kind.map_or(Ok(()), |label| {
            let at = self.text(row).find(&label.to_string()).unwrap_or(0);
            Err(Expected::new(at, ONE_KIND_OF_ID))
        })
    }

    fn error(&self, row: usize, Expected { at, what, .. }: Expected) -> Diagnostic {
        let warning = self.section.warning(&self.section.rows[row], at, format!("expected {what}"));
        Diagnostic { is_error: true, ..warning }
    }

    fn define(&mut self, index: NodeIndex, row: usize, line: &mut NodeLine<'t>) {
        self.describe(index, &mut line.body);
        self.locate(index, line.location);
        if !line.address.is_empty() {
            self.builder.spelling(index).address = line.address.into();
        }
        if line.operands.is_empty() {
            return self.named_leaves.push((index, leaf_key(&line.body)));
        }
        self.uses_in_line.clear();
        self.operands.clear();
        for operand in &mut line.operands {
            let target = match operand {
                Operand::Null => NodeIndex::NONE.output(0),
                Operand::Id(label, result) => self.named((*label, *result), row).output(*result),
                Operand::Leaf(body, text) => self.leaf(body, text, row).output(0),
                Operand::Definition(label, body) => {
                    let leaf = self.named((*label, 0), row);
                    if !self.builder.graph().view(leaf).is_shown() {
                        self.describe(leaf, body);
                    }
                    leaf.output(0)
                }
            };
            self.operands.push(target);
        }
        self.builder.set_operands(index, &self.operands);
    }

    fn locate(&mut self, index: NodeIndex, location: &str) {
        if !location.is_empty() {
            // Locations are about a quarter of a dump that has them.
            self.builder.set_location(index, location, self.section.byte_count() / 4);
        }
    }

    fn named(&mut self, (label, result): (Label, u32), row: usize) -> NodeIndex {
        let redefinitions = &mut self.findings.redefinitions;
        if !redefinitions.is_empty()
            && let Some(definition) = redefinitions.resolve(self.section, row, (label, result))
        {
            self.uses_later_rows |= definition.row >= row;
            return definition.node;
        }
        match self.ids.entry(label.value()) {
            Entry::Occupied(definition) => {
                self.uses_later_rows |= definition.get().row >= row;
                redefinitions.has_use_before_definition |= definition.get().row > row;
                definition.get().node
            }
            Entry::Vacant(place) => {
                let node = self.builder.declare(Some(label.value()));
                self.findings.undefined.push((row, node));
                place.insert(Definition { node, row }).node
            }
        }
    }

    fn leaf(&mut self, body: &mut Body<'t>, text: &'t str, row: usize) -> NodeIndex {
        self.findings.inline_uses += 1;
        // Look-alikes take the rows that follow their user, in order.
        if !self.leaf_rows.is_empty()
            && let key = leaf_key(body)
            && let Some(rows) = self.leaf_rows.get(&key)
        {
            let uses = self.uses_in_line.entry(key).and_modify(|uses| *uses += 1).or_insert(0);
            let position = rows.partition_point(|definition| definition.row < row) + *uses;
            self.findings.has_leaf_rows = true;
            return rows[position.min(rows.len() - 1)].node;
        }
        match self.leaves.entry(text) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                let index = *place.insert(self.builder.declare(None));
                self.describe(index, body);
                index
            }
        }
    }

    fn describe(&mut self, index: NodeIndex, body: &mut Body<'t>) {
        let node = RawNode {
            opcode: body.opcode,
            name: &if body.opcode.is_some() {
                Cow::Borrowed("")
            } else {
                quote::unquoted(body.name)
            },
            is_machine: body.opcode.is_none()
                && self.section.conventions().has_llvm_names
                && is_machine_name(body.name),
            types: body.types,
            flags: body.flags,
            payload: body.payload.take(),
            is_divergent: body.divergence == Some(true),
            ir_order: body.rare.as_ref().map_or(0, |rare| rare.ir_order),
        };
        self.builder.define(index, node);
        self.marked.extend(body.divergence.map(|_| index));
        if let Some(rare) = &body.rare {
            self.locate(index, rare.location);
            let spelling = self.builder.spelling(index);
            (spelling.flags, spelling.remarks) = (rare.spelled_flags.into(), rare.remarks.into());
            spelling.scratch_id = rare.scratch_id;
        }
    }

    /// The roots that the text names, or else `node`.
    fn roots(&mut self, node: NodeIndex, layout: Layout) -> Vec<Output> {
        let Some(roots) = &self.section.roots else {
            let usual = self.builder.graph().usual_root_result(node);
            return vec![node.output(if layout == Layout::Dump { usual } else { 0 })];
        };
        self.builder.name_root();
        let last_row = self.section.rows.len().saturating_sub(1);
        let values = roots.values.iter().filter(|_| !self.section.rows.is_empty());
        values
            .map(|&(label, result)| self.named((label, result), last_row).output(result))
            .collect()
    }

    fn finish(mut self, root: NodeIndex, style: Style) -> (Dag, Findings) {
        let roots = self.roots(root, style.layout);
        self.findings.inline_leaves = self.leaves.len() as u64;
        let builder = &mut self.builder;
        // LLVM names a leaf that has debug values, and a snapshot one that prints as another does.
        // Otherwise its operands were cut off.
        let keys = self.named_leaves.iter().map(|(_, key)| *key);
        let alike = LazyCell::new(|| keys.filter(|_| self.section.header.is_some()).counts());
        for &(index, key) in self.named_leaves.iter().filter(|_| style.dialect != Dialect::Classic)
        {
            let node = builder.graph().view(index);
            let is_cut = !self.findings.has_leaf_rows
                && node.payload().is_none()
                && node.opcode() != Opcode::UNDEF;
            if node.use_count() > 0
                && (is_cut || builder.has_remarks(index) || alike.get(&key) > Some(&1))
            {
                builder.keep_out_of_line(index);
            }
        }
        if style.verbose {
            let mut is_marked = builder.graph().table(false);
            self.marked.iter().for_each(|index| is_marked[*index] = true);
            for index in
                builder.graph().indices().filter(|index| !is_marked[*index]).collect::<Vec<_>>()
            {
                builder.spelling(index).lacks_divergence_mark = true;
            }
        }
        for index in self.findings.redefinitions.doubtful_heads() {
            builder.spelling(index).heads_group = true;
        }
        builder.set_block_numbers(self.section.block_numbers.clone());
        let count = self.section.header_count();
        let mut dag = self.builder.finish(&roots, Some(style), count, &self.section.debug_values);
        if self.uses_later_rows {
            self.findings.cycle = dag.detect_cycle();
        }
        (dag, self.findings)
    }
}

/// Whether the text after a line's id defines the entry token.
fn is_entry_token(text: &str) -> bool {
    [": ch = ", ": ch,glue = "]
        .iter()
        .any(|types| text.strip_prefix(types).is_some_and(|name| name.starts_with("EntryToken")))
}

fn leaf_key<'t>(body: &Body<'t>) -> LeafKey<'t> {
    (body.name, body.types, body.details)
}

/// The text does not mark machine nodes, so they are known by their names. Target nodes have a namespace,
/// intrinsics start with `llvm.`, and a name in lower case is a target-independent opcode of a later LLVM.
fn is_machine_name(name: &str) -> bool {
    !name.bytes().any(|byte| matches!(byte, b':' | b'.'))
        && name.bytes().any(|byte| byte.is_ascii_uppercase())
        && (!name.starts_with("<<") || name.contains("Machine"))
}
