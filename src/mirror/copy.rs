//! Filling a DAG with the nodes that an owner has described.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::{MirrorError, MirrorNode};
use crate::dag::{Dag, NodeIndex, Output, RawBuilder, RawNode};
use crate::ir::{Conventions, Ids, Label, Payload, quote};

pub(super) fn copy(nodes: &[MirrorNode]) -> Result<Dag, MirrorError> {
    if let Some(id) = nodes.iter().map(|node| node.id).duplicates().next() {
        return Err(MirrorError::DuplicateId(id));
    }
    let labels: Vec<Label> = nodes.iter().map(label).try_collect()?;
    if let Some(label) = labels.iter().duplicates().next() {
        return Err(MirrorError::DuplicateLabel(*label));
    }
    let inline = inline_ids(nodes);
    let is_plain = inline.is_empty()
        && nodes.iter().all(|node| node.group.is_none())
        && !labels.iter().any(|label| label.is_own());
    let conventions = if is_plain { Conventions::MIRROR } else { Conventions::MIRRORED_IR };
    let mut builder = RawBuilder::new(nodes.len() + 1, Ids::Persistent, conventions);

    let (mut indices, mut leaves) = (HashMap::with_capacity(nodes.len()), HashMap::new());
    for (node, label) in nodes.iter().zip(labels) {
        let index = match inline.contains(&node.id) {
            true => *leaves
                .entry((&node.name, &node.types, &node.details))
                .or_insert_with(|| add_inline(&mut builder, node)),
            false => add_line(&mut builder, node, label),
        };
        indices.insert(node.id, index);
    }
    for node in nodes.iter().filter(|node| !node.operands.is_empty()) {
        let resolve = |&(operand, result): &(u64, u32)| {
            let unknown = MirrorError::UnknownOperand { user: node.id, operand };
            indices.get(&operand).map(|def| def.output(result)).ok_or(unknown)
        };
        let operands: Vec<Output> = node.operands.iter().map(resolve).try_collect()?;
        builder.set_operands(indices[&node.id], &operands);
    }
    let roots = nodes.iter().filter(|node| node.is_root).map(|node| indices[&node.id].output(0));
    let mut dag = builder.finish(&roots.collect_vec(), None, None, "");
    dag.detect_cycle();
    Ok(dag)
}

fn label(node: &MirrorNode) -> Result<Label, MirrorError> {
    let Some(text) = &node.label else { return Ok(Label::Number(node.id)) };
    let label = text.parse().ok().filter(|label: &Label| !label.is_address());
    label.ok_or_else(|| MirrorError::BadLabel(text.clone()))
}

/// The nodes that are marked inline, and that their users' lines can show in full.
fn inline_ids(nodes: &[MirrorNode]) -> HashSet<u64> {
    let marked = nodes.iter().filter(|node| node.is_inline && node.operands.is_empty());
    let marked: HashSet<u64> = marked.filter(|node| !node.is_root).map(|node| node.id).collect();
    let uses = nodes.iter().flat_map(|node| &node.operands).filter(|(id, _)| marked.contains(id));
    let last_results = uses.copied().into_grouping_map().max();
    last_results.into_iter().filter(|(_, result)| *result == 0).map(|(id, _)| id).collect()
}

fn add_inline(builder: &mut RawBuilder, node: &MirrorNode) -> NodeIndex {
    let index = builder.declare(None);
    define(builder, index, node);
    builder.put_inline(index);
    index
}

fn add_line(builder: &mut RawBuilder, node: &MirrorNode, label: Label) -> NodeIndex {
    let index = builder.declare_as(label);
    define(builder, index, node);
    if let Some(location) = &node.location {
        builder.set_location(index, location, 0);
    }
    if let Some(group) = &node.group {
        builder.set_group(index, group);
    }
    index
}

fn define(builder: &mut RawBuilder, index: NodeIndex, node: &MirrorNode) {
    let details = (!node.details.is_empty()).then(|| quote::details_text(&node.details));
    let types = if node.types.is_empty() { "()".into() } else { node.types.join(",") };
    let payload = details.map(|text| Payload::Text(text.into()));
    builder
        .define(index, RawNode { name: &node.name, types: &types, payload, ..RawNode::default() });
}
