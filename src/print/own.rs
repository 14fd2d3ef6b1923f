//! The text of a mirrored graph that has groups, inline nodes or its owner's ids.

use super::LineWriter;
use super::buffer::Buffer;
use crate::dag::{Dag, Node, NodeIndex};
use crate::ir::{Flags, Ids, Label, Sink, quote};

/// Whether the text needs the grammar of a mirrored IR. Canonical text does not show how ids were
/// spelled, so those alone make no difference to it.
pub(super) fn has_own_syntax(dag: &Dag, ids: Ids) -> bool {
    let needs_it = |node: Node<'_>| node.group().is_some() || node.is_leaf();
    dag.conventions().has_own_syntax && (ids != Ids::Canonical || dag.nodes().any(needs_it))
}

/// groups := {line} {name ":" {line}}
pub(super) fn write_groups(lines: &LineWriter<'_>, order: &[NodeIndex], out: &mut Buffer<'_>) {
    let mut group = None;
    for node in order.iter().map(|index| lines.dag.view(*index)) {
        if !lines.has_line(node) || out.has_failed() {
            continue;
        }
        if let Some(name) = node.group().filter(|name| group.replace(*name) != Some(*name)) {
            out.text_in("", &quote::group_text(name), ":\n");
        }
        lines.line(node, 2, out);
        out.text("\n");
    }
    out.text("\n\n");
}

/// inline := name [":" types] details
///
/// A node without results goes without its `()`, unless it would then read as an id or a flag.
#[cold]
pub(super) fn write_inline(lines: &LineWriter<'_>, node: Node<'_>, out: &mut Buffer<'_>) {
    let name = node.printed_name();
    out.text(name);
    if !node.types().is_empty() || name.parse::<Label>().is_ok() || Flags::from_name(name).is_some()
    {
        out.text_in(":", node.types_text(), "");
    }
    lines.details(node, out);
}
