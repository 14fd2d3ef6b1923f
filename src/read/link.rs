//! Building a DAG from its lines. Nodes are linked by id; indentation is never trusted.

use hashbrown::HashMap;

use super::audit::{Findings, audit};
use super::cursor::Expected;
use super::error::Diagnostic;
use super::grammar::{Body, Clues, NodeLine, Operand};
use super::mend::{mend, parse_start};
use super::section::{Row, Section};
use crate::dag::{Bits, Dag, ENTRY, Index, NONE, NodeData, Source, TypeLists};
use crate::ir::{Dialect, Label, Layout, Opcode, Style, ValueType};

const ONE_KIND_OF_ID: &str = "ids of one kind, all `t<N>` or all addresses";

/// A clean section is parsed once. Only one with a doubtful line is mended and parsed again.
pub(super) fn build(section: &Section) -> (Dag, Vec<Diagnostic>) {
    if section.rows.iter().all(|row| row.is_node) {
        let mut diagnostics = Vec::new();
        let (dag, is_clean) = Linker::new(section).link(&mut diagnostics);
        if is_clean {
            return (dag, diagnostics);
        }
    }
    let mut diagnostics = Vec::new();
    let mended = mend(section, &mut diagnostics);
    let (dag, _) = Linker::new(&mended).link(&mut diagnostics);
    diagnostics.sort_by_key(Diagnostic::line);
    (dag, diagnostics)
}

/// Leaves that print alike inline are one node, as far as the text can tell.
type LeafKey<'t> = (&'t str, &'t str, &'t str);

/// What a row turned out to be.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Definition(Index),
    /// The same line again, as in a tree.
    Repeat(Index),
    Marker,
    Unreadable,
}

struct Linker<'t> {
    section: &'t Section,
    dag: Dag,
    labels: Vec<u64>,
    has_addresses: bool,
    /// The node that each id names, and the row that defines it.
    ids: HashMap<u64, (Index, usize)>,
    leaves: HashMap<LeafKey<'t>, Index>,
    /// The rows on which a tree shows each leaf again, with an id.
    leaf_rows: HashMap<LeafKey<'t>, Vec<(usize, Index)>>,
    uses_in_line: HashMap<LeafKey<'t>, usize>,
    type_lists: HashMap<&'t str, Index>,
    /// Without such a use there can be no cycle.
    uses_later_rows: bool,
    first_row_node: Index,
    findings: Findings,
}

impl<'t> Linker<'t> {
    fn new(section: &'t Section) -> Self {
        let rows = section.rows.len();
        let mut dag = Dag::new();
        dag.arena.reserve(2 * rows);
        dag.edges.reserve(3 * rows);
        dag.payloads.reserve(rows + 8);
        dag.notes.reserve(2 * rows, section.byte_count() / 4);
        dag.arena[ENTRY].set(Bits::HIDDEN, true);
        let first_id =
            section.rows.iter().find_map(|row| Label::scan(section.text(row).as_bytes()));
        let mut labels = Vec::with_capacity(2 * rows + 1);
        labels.push(0);
        Self {
            section,
            dag,
            labels,
            has_addresses: first_id.is_some_and(|(label, _)| label.is_address()),
            ids: HashMap::with_capacity(rows),
            leaves: HashMap::with_capacity(rows.min(64)),
            leaf_rows: HashMap::new(),
            uses_in_line: HashMap::new(),
            type_lists: HashMap::new(),
            uses_later_rows: false,
            first_row_node: NONE,
            findings: Findings::default(),
        }
    }

    fn text(&self, row: usize) -> &'t str {
        self.section.text(&self.section.rows[row]).trim_end_matches([' ', '\t'])
    }

    /// Returns whether every line was read.
    fn link(mut self, diagnostics: &mut Vec<Diagnostic>) -> (Dag, bool) {
        let rows = &self.section.rows;
        let mut kinds: Vec<Kind> = (0..rows.len()).map(|row| self.declare(row)).collect();
        if !self.findings.redefined.is_empty() {
            self.name_first_definitions(&kinds);
        }
        if let Some(Kind::Definition(index)) = kinds.first() {
            self.first_row_node = *index;
        }
        let mut line = NodeLine::default();
        if self.section.header.is_none() {
            self.find_leaf_rows(&kinds);
        }
        let mut is_clean = true;
        for (row, kind) in kinds.iter_mut().enumerate() {
            if matches!(kind, Kind::Marker | Kind::Repeat(_)) {
                continue;
            }
            let mut result = line.parse(self.text(row)).and_then(|()| self.check_ids(row, &line));
            if let Err(expected) = result {
                let diagnostic = self.report(row, expected);
                if !diagnostic.is_error && parse_start(&mut line, self.text(row)) {
                    result = self.check_ids(row, &line);
                }
                diagnostics.push(diagnostic);
                is_clean = false;
            }
            match (result, *kind) {
                (Ok(()), Kind::Definition(index)) => self.define(index, row, &mut line),
                (Ok(()), _) => {
                    diagnostics.push(self.report(row, Expected { at: 0, what: ONE_KIND_OF_ID }))
                }
                (Err(_), _) => *kind = Kind::Unreadable,
            }
            is_clean &= !self.text(row).ends_with(char::REPLACEMENT_CHARACTER);
        }
        line.clues.classic |= kinds.contains(&Kind::Marker);
        let style = self.settle_style(&kinds, line.clues);
        self.findings.is_complete = is_clean;
        self.finish(style);
        audit(&self.dag, self.section, &self.findings, diagnostics);
        (self.dag, is_clean)
    }

    /// Gives a row's node its place, so that a use can come before the definition.
    fn declare(&mut self, row: usize) -> Kind {
        let text = self.text(row);
        let Some((label, len)) =
            Label::scan(text.as_bytes()).filter(|it| it.0.is_address() == self.has_addresses)
        else {
            return Kind::Unreadable;
        };
        if &text[len..] == ": <multiple use>" {
            return Kind::Marker;
        }
        if let Some(&(index, earlier)) = self.ids.get(&label.value()) {
            if self.text(earlier) == text {
                self.findings.repeated.push(row);
                return Kind::Repeat(index);
            }
            self.findings.redefined.push((row, earlier));
        }
        let is_entry = self.dag.arena[ENTRY].has(Bits::HIDDEN) && text.contains("= EntryToken");
        let index = if is_entry { ENTRY } else { self.placeholder(label.value()) };
        self.dag.arena[index].set(Bits::HIDDEN, false);
        self.labels[index as usize] = label.value();
        self.ids.insert(label.value(), (index, row));
        Kind::Definition(index)
    }

    /// An id that is defined twice names the nearest definition above, or else the first.
    fn name_first_definitions(&mut self, kinds: &[Kind]) {
        for (row, kind) in kinds.iter().enumerate().rev() {
            if let Kind::Definition(index) = *kind {
                self.ids.insert(self.labels[index as usize], (index, row));
            }
        }
    }

    fn placeholder(&mut self, label: u64) -> Index {
        self.labels.push(label);
        self.dag
            .arena
            .insert(NodeData::new(self.dag.names.index(Opcode::NOT_SHOWN), TypeLists::EMPTY))
    }

    fn find_leaf_rows(&mut self, kinds: &[Kind]) {
        let mut line = NodeLine::default();
        for (row, kind) in kinds.iter().enumerate() {
            if let Kind::Definition(index) | Kind::Repeat(index) = *kind
                && line.parse(self.text(row)).is_ok()
                && line.operands.is_empty()
            {
                self.leaf_rows.entry(leaf_key(&line.body)).or_default().push((row, index));
            }
        }
    }

    fn check_ids(&self, row: usize, line: &NodeLine<'_>) -> Result<(), Expected> {
        let stranger = line.operands.iter().find_map(|operand| match operand {
            Operand::Id(label, _) | Operand::Definition(label, _) => {
                Some(*label).filter(|label| label.is_address() != self.has_addresses)
            }
            _ => None,
        });
        stranger.map_or(Ok(()), |label| {
            let at = self.text(row).find(&label.to_string()).unwrap_or(0);
            Err(Expected { at, what: ONE_KIND_OF_ID })
        })
    }

    fn report(&self, position: usize, Expected { at, what }: Expected) -> Diagnostic {
        let (row, text): (&Row, _) = (&self.section.rows[position], self.text(position));
        let is_elided = ["...", "\u{2026}"]
            .iter()
            .any(|dots| text[at..].contains(dots) || text.ends_with(dots));
        let stops = at == text.len() || self.section.is_cut;
        if is_elided || stops && position + 1 == self.section.rows.len() {
            let message =
                format!("this line is cut short, so its node is incomplete: expected {what}");
            return self.section.warning(row, at, message);
        }
        Diagnostic { is_error: true, ..self.section.warning(row, at, format!("expected {what}")) }
    }

    fn define(&mut self, index: Index, row: usize, line: &mut NodeLine<'t>) {
        if !self.findings.redefined.is_empty() {
            self.ids.insert(self.labels[index as usize], (index, row));
        }
        self.describe(index, &mut line.body);
        if !line.location.is_empty() {
            self.dag.notes.get_mut(index).location = self.dag.notes.store(line.location);
        }
        let node = &mut self.dag.arena[index];
        (node.first_edge, node.edge_count) =
            (self.dag.edges.len() as Index, line.operands.len() as u32);
        self.uses_in_line.clear();
        for operand in &mut line.operands {
            let target = match operand {
                Operand::Null => (NONE, 0),
                Operand::Id(label, result) => (self.named(*label, row), *result),
                Operand::Leaf(body) => (self.leaf(body, row), 0),
                Operand::Definition(label, body) => {
                    let leaf = self.named(*label, row);
                    if !self.dag.view(leaf).is_shown() {
                        self.describe(leaf, body);
                    }
                    (leaf, 0)
                }
            };
            self.dag.push_edge(index, target);
        }
    }

    #[inline]
    fn named(&mut self, label: Label, row: usize) -> Index {
        if let Some((index, defined_in)) = self.ids.get(&label.value()) {
            self.uses_later_rows |= *defined_in >= row;
            return *index;
        }
        let index = self.placeholder(label.value());
        self.ids.insert(label.value(), (index, row));
        self.findings.undefined.push((row, index));
        index
    }

    fn leaf(&mut self, body: &mut Body<'t>, row: usize) -> Index {
        let key = leaf_key(body);
        self.findings.inline_uses += 1;
        // Look-alikes take the rows that follow their user, in order.
        if let Some(rows) = self.leaf_rows.get(&key) {
            let uses = self.uses_in_line.entry(key).and_modify(|uses| *uses += 1).or_insert(0);
            let position = rows.partition_point(|(at, _)| *at < row) + *uses;
            self.findings.has_leaf_rows = true;
            return rows[position.min(rows.len() - 1)].1;
        }
        let next = self.dag.arena.next_index();
        let index = *self.leaves.entry(key).or_insert(next);
        if index == next {
            self.placeholder(0);
            self.describe(index, body);
            self.dag.arena[index].set(Bits::ANONYMOUS, true);
        }
        index
    }

    fn describe(&mut self, index: Index, body: &mut Body<'t>) {
        let opcode = match body.opcode {
            Some(opcode) => self.dag.names.index(opcode),
            None => self.dag.names.declare(body.name, is_machine_name(body.name)),
        };
        let types = self.type_list(body.types);
        let payload = self.dag.store_payload(body.payload.take());
        let mut node =
            NodeData { payload, flags: body.flags.pack(), ..NodeData::new(opcode, types) };
        node.set(Bits::DIVERGENT, body.divergence == Some(true));
        node.set(Bits::NO_DIVERGENCE_MARK, body.divergence.is_none());
        self.dag.has_divergence |= body.divergence == Some(true);
        self.dag.arena[index] = node;

        if let Some(rare) = &body.rare {
            let table = &mut self.dag.notes;
            let (spelled_flags, remarks) =
                (table.store(rare.spelled_flags), table.store(rare.remarks));
            let notes = table.get_mut(index);
            (notes.ir_order, notes.scratch_id) = (rare.ir_order, rare.scratch_id);
            (notes.spelled_flags, notes.remarks) = (spelled_flags, remarks);
        }
    }

    #[inline]
    fn type_list(&mut self, text: &'t str) -> Index {
        TypeLists::common(text).unwrap_or_else(|| {
            *self.type_lists.entry(text).or_insert_with(|| {
                let types: Vec<ValueType> =
                    text.split(',').filter_map(|name| name.parse().ok()).collect();
                self.dag.type_lists.intern(&types)
            })
        })
    }

    /// Works out how the text was printed, and with that, which line is the root's.
    fn settle_style(&mut self, kinds: &[Kind], clues: Clues) -> Style {
        let dag = &mut self.dag;
        let mut nodes = kinds.iter().filter_map(|kind| match kind {
            Kind::Definition(index) | Kind::Repeat(index) => Some(*index),
            _ => None,
        });
        let first = nodes.next().unwrap_or(NONE);
        let last = nodes.next_back().unwrap_or(first);
        let is_used = |index: Index| dag.arena.use_count(index) > 0;
        let starts_with_user = dag.try_view(first).is_some_and(|it| !it.edges().is_empty());
        let is_root_first =
            starts_with_user && !is_used(first) && (is_used(last) || clues.classic_once);
        let has_locations = || dag.nodes().any(|node| node.location_text().is_some());
        let layout = match self.section.header {
            Some(_) => Layout::Dump,
            None if self.section.is_crash => Layout::Tree,
            None if !is_root_first => Layout::Flat,
            None if clues.classic_once => Layout::Once,
            None if clues.classic || self.findings.has_leaf_rows || has_locations() => Layout::Tree,
            None if self.findings.repeated.is_empty() => Layout::Once,
            None => Layout::Tree,
        };
        let is_named_leaf = |node: crate::Node<'_>| {
            node.is_leaf() && node.label().is_some() && node.use_count() > 0
        };
        let is_modern = clues.modern && !clues.classic_once;
        let dialect = if clues.classic
            || !is_modern && dag.nodes().any(is_named_leaf)
            || clues.classic_once
        {
            Dialect::Classic
        } else if self.findings.has_leaf_rows {
            Dialect::Llvm20
        } else {
            Dialect::Llvm22
        };
        let root = match layout {
            // If the line of the node that failed is damaged, no other node takes the blame.
            _ if self.section.is_crash => self.first_row_node,
            Layout::Once | Layout::Tree => first,
            _ => last,
        };
        // The root of a whole block is a chain.
        let types =
            dag.try_view(root).filter(|_| layout == Layout::Dump).map_or(&[][..], |it| it.types());
        dag.root = (root, types.iter().position(|ty| *ty == ValueType::CHAIN).unwrap_or(0) as u32);
        Style {
            dialect,
            layout,
            verbose: clues.verbose || clues.marks && dialect != Dialect::Classic,
        }
    }

    fn finish(&mut self, style: Style) {
        let dag = &mut self.dag;
        let is_unnamed = |node: &NodeData| node.has(Bits::ANONYMOUS | Bits::HIDDEN);
        let named = (0..).zip(&self.labels).filter(|(index, _)| !is_unnamed(&dag.arena[*index]));
        let mut next_label = named.map(|(_, label)| *label).max().unwrap_or(0);
        for (index, label) in (0..).zip(&mut self.labels) {
            let is_used = dag.arena.use_count(index) > 0;
            let node = &mut dag.arena[index];
            if is_unnamed(node) {
                next_label = Source::label_after(next_label, 1, self.has_addresses);
                *label = next_label;
            } else if style.dialect != Dialect::Classic && is_used && node.is_inline_leaf() {
                // LLVM names a leaf that has debug values. Otherwise its operands were cut off.
                let has_debug_values =
                    dag.notes.get(index).is_some_and(|it| !it.remarks.is_empty());
                let is_cut =
                    !self.findings.has_leaf_rows && node.payload == NONE && !node.is(Opcode::UNDEF);
                node.set(Bits::NOT_INLINE, has_debug_values || is_cut);
            }
            if !style.verbose {
                node.set(Bits::NO_DIVERGENCE_MARK, false);
            }
        }
        // An unreadable line that nothing uses leaves no node behind.
        for index in 1..dag.arena.next_index() {
            if !self.findings.is_complete
                && !dag.view(index).is_shown()
                && dag.arena.use_count(index) == 0
                && index != dag.root.0
            {
                dag.erase(index);
            }
        }
        let counted = self.section.header.map(|(_, count)| count.min(i64::MAX as u64) as i64);
        dag.source = Some(Box::new(Source {
            style,
            labels: std::mem::take(&mut self.labels),
            has_addresses: self.has_addresses,
            next_label: Source::label_after(next_label, 1, self.has_addresses),
            unseen_nodes: counted.map_or(0, |count| count - dag.node_count() as i64),
            debug_values: self.section.debug_values.as_str().into(),
        }));
        (dag.cse.postponed, dag.ranks.stale) = (true, true);
        if self.uses_later_rows {
            self.findings.cycle = dag.cycles().into_iter().next().unwrap_or_default();
        }
        dag.ranks.may_have_cycle = !self.findings.cycle.is_empty();
    }
}

fn leaf_key<'t>(body: &Body<'t>) -> LeafKey<'t> {
    (body.name, body.types, body.details)
}

/// Text does not say. Target nodes have a namespace, and intrinsics start with `llvm.`.
fn is_machine_name(name: &str) -> bool {
    !name.contains([':', '.']) && (!name.starts_with("<<") || name.contains("Machine"))
}
