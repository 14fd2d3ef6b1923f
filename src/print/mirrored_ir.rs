//! The text of a mirrored graph that has groups, inline nodes or its owner's ids.

use alloc::vec::Vec;

use hashbrown::HashSet;
use itertools::Itertools;

use super::LineWriter;
use super::buffer::Buffer;
use crate::dag::{Dag, Form, Node, NodeIndex, Output};
use crate::ir::{Flags, Ids, Label, Sink, quote};

/// Whether the text needs the grammar of a mirrored IR. Canonical text does not show how ids were
/// spelled, so those alone make no difference to it.
pub(super) fn has_own_syntax(dag: &Dag, ids: Ids) -> bool {
    let needs_it =
        |node: Node<'_>| node.group().is_some() || node.is_leaf() || node.form().is_some();
    dag.conventions().has_own_syntax && (ids != Ids::Canonical || dag.nodes().any(needs_it))
}

/// If the graph has control flow, the names that a reader takes for successors even without `()`:
/// those of the groups, but for any that is also an id.
pub(super) fn successor_names(dag: &Dag, ids: Ids) -> Option<HashSet<&str>> {
    let needs_it = |node: Node<'_>| node.form().is_some() || node.successor_arguments().is_some();
    if !dag.conventions().has_control_flow || !dag.nodes().any(needs_it) {
        return None;
    }
    let labels = dag.nodes().filter(|_| ids == Ids::Persistent).flat_map(|node| {
        dag.later_labels(node.persistent_id)
            .iter()
            .copied()
            .chain(dag.own_label(node.persistent_id))
    });
    let labels: HashSet<Label> = labels.collect();
    let is_id = |name: &str| name.parse::<Label>().is_ok_and(|label| labels.contains(&label));
    Some(dag.nodes().filter_map(Node::group).filter(|name| !is_id(name)).collect())
}

/// groups := {line} {name ["(" parameter {", " parameter} ")"] ":" {line}}
pub(super) fn write_groups(lines: &LineWriter<'_>, order: &[NodeIndex], out: &mut Buffer<'_>) {
    let nodes = order.iter().map(|index| lines.dag.view(*index));
    let nodes: Vec<Node<'_>> = nodes.filter(|node| lines.has_line(*node)).collect();
    // A heading has no room for annotations, so with those each parameter has a line.
    let fits_heading = |node: &Node<'_>| node.form() == Some(Form::Parameter) && !lines.has_extras;
    for members in nodes.chunk_by(|node, next| node.group() == next.group()) {
        let (group, mut members) = (members[0].group(), members.iter().copied());
        if let Some(name) = group {
            out.text(&quote::group_text(name));
            let mut lead = "(";
            for parameter in members.take_while_ref(fits_heading) {
                out.text(core::mem::replace(&mut lead, ", "));
                write_head(lines, parameter, out);
            }
            out.text(if lead == "(" { ":\n" } else { "):\n" });
        }
        for node in members {
            if out.has_failed() {
                return;
            }
            lines.line(node, 2, out);
            out.text("\n");
        }
    }
    out.text("\n\n");
}

/// head := id {", " id} kind | parameter | name
/// parameter := id ": " type
pub(super) fn write_head(lines: &LineWriter<'_>, node: Node<'_>, out: &mut Buffer<'_>) {
    if node.form() == Some(Form::Statement) {
        return lines.name(node, out);
    }
    lines.id(node.index, out);
    for label in later_labels(lines, node) {
        out.display(format_args!(", {label}"));
    }
    match node.form() {
        Some(_) => out.text_in(": ", node.types_text(), ""),
        None => lines.kind(node, out),
    }
}

fn later_labels<'a>(lines: &LineWriter<'_>, node: Node<'a>) -> &'a [Label] {
    if lines.options.ids == Ids::Persistent {
        node.dag.later_labels(node.persistent_id)
    } else {
        &[]
    }
}

/// The label that a result other than the first has of its own.
pub(super) fn later_label(lines: &LineWriter<'_>, value: Output) -> Option<Label> {
    let position = value.result.checked_sub(1)? as usize;
    later_labels(lines, lines.dag.try_view(value.node)?).get(position).copied()
}

/// operands := [" " item {", " item}]
/// item := operand | name ["(" [operand {", " operand}] ")"]
pub(super) fn write_operands(lines: &LineWriter<'_>, node: Node<'_>, out: &mut Buffer<'_>) {
    let (mut edges, mut lead) = (node.edges().iter(), " ");
    while let Some(edge) = edges.next() {
        out.text(core::mem::replace(&mut lead, ", "));
        lines.operand(edge.target(), out);
        let Some(leaf) = lines.dag.try_view(edge.def) else { continue };
        let Some(count) = leaf.successor_arguments() else { continue };
        // A line that stands alone has no headings to be read with, so it takes the short spelling.
        let has_heading = lines.successors.as_ref().is_none_or(|names| names.contains(leaf.name()));
        if count > 0 || !has_heading || Flags::from_name(leaf.name()).is_some() {
            out.text("(");
            for (position, argument) in edges.by_ref().take(count).enumerate() {
                out.text(if position > 0 { ", " } else { "" });
                lines.operand(argument.target(), out);
            }
            out.text(")");
        }
    }
}

/// inline := name [":" types] details
///
/// A node without results goes without its `()`, unless it would then read as an id, a flag or a
/// successor.
#[cold]
pub(super) fn write_inline(lines: &LineWriter<'_>, node: Node<'_>, out: &mut Buffer<'_>) {
    let name = node.printed_name();
    out.text(name);
    if node.successor_arguments().is_some() {
        return;
    }
    let is_ambiguous = name.parse::<Label>().is_ok()
        || Flags::from_name(name).is_some()
        || lines.successors.as_ref().is_some_and(|names| names.contains(node.name()));
    if !node.types().is_empty() || is_ambiguous {
        out.text_in(":", node.types_text(), "");
    }
    lines.details(node, out);
}
