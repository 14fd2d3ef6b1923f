//! Building a mirrored IR from its section. Each id has one line, and the text names the roots.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::Linked;
use super::audit::{Findings, audit};
use crate::dag::{Form, NodeIndex, Output, RawBuilder, RawNode};
use crate::ir::{Dialect, Ids, Label, Layout, Payload, Style, quote};
use crate::read::error::Diagnostic;
use crate::read::section::{Row, RowKind, Section};
use crate::read::syntax::{Body, Expected, NodeLine, Operand, defined_ids, heading};

pub(in crate::read) fn link_own(section: &Section) -> Linked {
    let first_id = section.nodes().find_map(|row| defined_ids(section.text(row)).pop());
    let ids = if first_id.is_some_and(Label::is_address) { Ids::Address } else { Ids::Persistent };
    // What follows the last node is simply the rest of the input.
    let end = section.rows.iter().rposition(|row| row.is_node()).map_or(0, |last| last + 1);
    let rows = &section.rows[..end];
    let group_of = |row| Some(heading(section.readable_text(row))?.0);
    let headings = rows.iter().filter(|_| section.conventions().has_control_flow);
    let mut linker = Linker {
        builder: RawBuilder::new(end + 1, ids, section.conventions()),
        ids: HashMap::new(),
        leaves: HashMap::new(),
        groups: headings.filter_map(group_of).collect(),
        successors: HashMap::new(),
        findings: Findings::default(),
    };
    // Nodes keep the order of their lines, even if a use comes first.
    let declare = |row: &Row| row.is_node().then(|| linker.declare(section.text(row)))?;
    let declared: Vec<Option<NodeIndex>> = rows.iter().map(declare).collect();

    let mut line = NodeLine::default();
    line.conventions = section.conventions();
    let (mut group, mut roots, mut diagnostics) = (None, Vec::new(), Vec::new());
    for (position, row) in rows.iter().enumerate() {
        if row.kind == RowKind::Heading {
            group = group_of(row);
            continue;
        }
        let defined = line.parse(section.readable_text(row)).and_then(|()| {
            let index = match (declared[position], line.form) {
                (Some(index), _) => index,
                (None, Some(Form::Statement)) => linker.builder.declare(None),
                (None, _) => return Err(Expected::new(0, "an id that no line above defines")),
            };
            linker.define(index, position, &mut line);
            group.iter().for_each(|name| linker.builder.set_group(index, name));
            if line.form == Some(Form::Statement) {
                roots.push(index.output(0));
            }
            Ok(())
        });
        if let Err(Expected { mut at, mut what, .. }) = defined {
            // A broken statement was not taken for a node, and so still has its indentation.
            let text = section.readable_text(row);
            if text.starts_with(' ')
                && line.conventions.has_control_flow
                && let Err(later) = line.parse(text.trim_start())
            {
                (at, what) = (later.at + text.len() - text.trim_start().len(), later.what);
            }
            let warning = section.warning(row, at, format!("expected {what}"));
            diagnostics.push(Diagnostic { is_error: true, ..warning });
        }
    }

    let listed = section.roots.iter().flat_map(|roots| &roots.values).filter(|_| end > 0);
    roots.extend(listed.map(|&(label, result)| linker.named(label, result, end - 1)));
    let Linker { builder, mut findings, leaves, successors, .. } = linker;
    findings.is_complete = diagnostics.is_empty();
    let inline = (leaves.len() + successors.len()) as u64;
    (findings.inline_leaves, findings.inline_uses) = (inline, inline);
    let (dialect, layout, verbose) = (Dialect::Llvm22, Layout::Dump, line.clues.verbose);
    let style = Style { dialect, layout, verbose, glues_locations: false };
    let mut dag = builder.finish(&roots, Some(style), section.header_count(), "");
    dag.detect_cycle();
    audit(&dag, section, &findings, &mut diagnostics);
    Linked { dag, diagnostics, is_complete: findings.is_complete }
}

struct Linker<'t> {
    builder: RawBuilder,
    ids: HashMap<Label, Output>,
    /// The inline nodes, by their text.
    leaves: HashMap<&'t str, NodeIndex>,
    /// The names that are successors even without `()`, unless they are ids.
    groups: HashSet<Cow<'t, str>>,
    /// By their names and their numbers of arguments.
    successors: HashMap<(String, u32), NodeIndex>,
    findings: Findings,
}

impl<'t> Linker<'t> {
    /// The node of a line, unless an earlier line has one of its ids.
    fn declare(&mut self, line: &str) -> Option<NodeIndex> {
        let labels = defined_ids(line);
        if labels.iter().any(|label| self.ids.contains_key(label)) || !labels.iter().all_unique() {
            return None;
        }
        let index = self.builder.declare_as(&labels);
        self.ids.extend(labels.into_iter().zip((0..).map(|result| index.output(result))));
        Some(index)
    }

    fn define(&mut self, index: NodeIndex, row: usize, line: &mut NodeLine<'t>) {
        let name = quote::unquoted(line.body.name);
        self.builder.define(index, raw_node(&name, &mut line.body));
        if !line.location.is_empty() {
            self.builder.set_location(index, line.location, 0);
        }
        if let Some(form) = line.form {
            self.builder.set_form(index, form);
        }
        let target = |operand: &mut Operand<'t>| match operand {
            Operand::Id(label, 0) if self.is_group(*label) => self.successor(&label.to_string(), 0),
            Operand::Id(label, result) => self.named(*label, *result, row),
            Operand::Leaf(body, text) => self.leaf(body, text),
            Operand::Null | Operand::Definition(..) => NodeIndex::NONE.output(0),
        };
        let operands: Vec<Output> = line.operands.iter_mut().map(target).collect();
        self.builder.set_operands(index, &operands);
    }

    fn is_group(&self, label: Label) -> bool {
        label.is_own()
            && !self.ids.contains_key(&label)
            && self.groups.contains(&*label.to_string())
    }

    fn named(&mut self, label: Label, result: u32, row: usize) -> Output {
        let value = *self.ids.entry(label).or_insert_with(|| {
            let index = self.builder.declare_as(&[label]);
            self.findings.undefined.push((row, index));
            index.output(0)
        });
        value.node.output(value.result.saturating_add(result))
    }

    fn successor(&mut self, group: &str, arguments: u32) -> Output {
        let add = || self.builder.add_successor(group, arguments);
        self.successors.entry((group.into(), arguments)).or_insert_with(add).output(0)
    }

    fn leaf(&mut self, body: &mut Body<'t>, text: &'t str) -> Output {
        let name = quote::unquoted(body.name);
        match body.payload {
            Some(Payload::Successor { arguments }) => self.successor(&name, arguments),
            _ if text == body.name && self.groups.contains(&name) => self.successor(&name, 0),
            _ => {
                let add = || self.builder.add_inline(raw_node(&name, body));
                self.leaves.entry(text).or_insert_with(add).output(0)
            }
        }
    }
}

fn raw_node<'a, 't: 'a>(name: &'a str, body: &mut Body<'t>) -> RawNode<'a> {
    RawNode {
        name,
        types: body.types,
        flags: body.flags,
        payload: body.payload.take(),
        is_divergent: body.divergence == Some(true),
        ir_order: body.rare.as_ref().map_or(0, |rare| rare.ir_order),
        ..RawNode::default()
    }
}
