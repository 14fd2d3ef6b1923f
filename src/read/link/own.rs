//! Building a mirrored IR from its section. Each id has one line, and the text names the roots.

use hashbrown::HashMap;

use super::Linked;
use super::audit::{Findings, audit};
use crate::dag::{NodeIndex, Output, RawBuilder, RawNode};
use crate::ir::{Dialect, Ids, Label, Layout, Style, quote};
use crate::read::error::Diagnostic;
use crate::read::section::{RowKind, Section};
use crate::read::syntax::{Body, Expected, NodeLine, Operand, group_in};

pub(in crate::read) fn link_own(section: &Section) -> Linked {
    let id_of = |row| Some(Label::scan_any(section.text(row).as_bytes())?.0);
    let has_addresses = section.nodes().filter_map(id_of).next().is_some_and(Label::is_address);
    let ids = if has_addresses { Ids::Address } else { Ids::Persistent };
    let mut linker = Linker {
        builder: RawBuilder::new(section.rows.len() + 1, ids, section.conventions()),
        ids: HashMap::new(),
        leaves: HashMap::new(),
        findings: Findings::default(),
    };
    // Nodes keep the order of their lines, even if a use comes first.
    for label in section.nodes().filter_map(id_of) {
        linker.ids.entry(label).or_insert_with(|| linker.builder.declare_as(label));
    }

    let mut line = NodeLine::default();
    line.conventions = section.conventions();
    let (mut group, mut diagnostics) = (None, Vec::new());
    // What follows the last node is simply the rest of the input.
    let end = section.rows.iter().rposition(|row| row.is_node()).map_or(0, |last| last + 1);
    for (position, row) in section.rows[..end].iter().enumerate() {
        let text = section.readable_text(row);
        if row.kind == RowKind::Heading {
            group = group_in(text);
            continue;
        }
        let defined = line.parse(text).and_then(|()| {
            let index = id_of(row).and_then(|label| linker.undefined(label));
            let index = index.ok_or(Expected::new(0, "an id that no line above defines"))?;
            linker.define(index, position, &mut line);
            group.iter().for_each(|name| linker.builder.set_group(index, name));
            Ok(())
        });
        if let Err(Expected { at, what, .. }) = defined {
            let warning = section.warning(row, at, format!("expected {what}"));
            diagnostics.push(Diagnostic { is_error: true, ..warning });
        }
    }

    let roots = section.roots.iter().flat_map(|roots| &roots.values).filter(|_| end > 0);
    let roots: Vec<Output> =
        roots.map(|&(label, result)| linker.named(label, end - 1).output(result)).collect();
    let Linker { builder, mut findings, leaves, .. } = linker;
    findings.is_complete = diagnostics.is_empty();
    (findings.inline_leaves, findings.inline_uses) = (leaves.len() as u64, leaves.len() as u64);
    let (dialect, layout, verbose) = (Dialect::Llvm22, Layout::Dump, line.clues.verbose);
    let style = Style { dialect, layout, verbose, glues_locations: false };
    let mut dag = builder.finish(&roots, Some(style), section.header_count(), "");
    dag.detect_cycle();
    audit(&dag, section, &findings, &mut diagnostics);
    Linked { dag, diagnostics, is_complete: findings.is_complete }
}

struct Linker<'t> {
    builder: RawBuilder,
    ids: HashMap<Label, NodeIndex>,
    /// The inline nodes, by their text.
    leaves: HashMap<&'t str, NodeIndex>,
    findings: Findings,
}

impl<'t> Linker<'t> {
    /// The node that a line's id was declared for, unless an earlier line has defined it.
    fn undefined(&self, label: Label) -> Option<NodeIndex> {
        self.ids.get(&label).copied().filter(|index| !self.builder.graph().view(*index).is_shown())
    }

    fn define(&mut self, index: NodeIndex, row: usize, line: &mut NodeLine<'t>) {
        self.describe(index, &mut line.body);
        if !line.location.is_empty() {
            self.builder.set_location(index, line.location, 0);
        }
        let target = |operand: &mut Operand<'t>| match operand {
            Operand::Id(label, result) => self.named(*label, row).output(*result),
            Operand::Leaf(body, text) => self.leaf(body, text).output(0),
            Operand::Null | Operand::Definition(..) => NodeIndex::NONE.output(0),
        };
        let operands: Vec<Output> = line.operands.iter_mut().map(target).collect();
        self.builder.set_operands(index, &operands);
    }

    fn named(&mut self, label: Label, row: usize) -> NodeIndex {
        *self.ids.entry(label).or_insert_with(|| {
            let index = self.builder.declare_as(label);
            self.findings.undefined.push((row, index));
            index
        })
    }

    fn leaf(&mut self, body: &mut Body<'t>, text: &'t str) -> NodeIndex {
        if let Some(known) = self.leaves.get(text) {
            return *known;
        }
        let index = self.builder.declare(None);
        self.describe(index, body);
        self.builder.put_inline(index);
        self.leaves.insert(text, index);
        index
    }

    fn describe(&mut self, index: NodeIndex, body: &mut Body<'t>) {
        let node = RawNode {
            name: &quote::unquoted(body.name),
            types: body.types,
            flags: body.flags,
            payload: body.payload.take(),
            is_divergent: body.divergence == Some(true),
            ir_order: body.rare.as_ref().map_or(0, |rare| rare.ir_order),
            ..RawNode::default()
        };
        self.builder.define(index, node);
    }
}
