//! Filling a DAG with the nodes that an owner has described.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::hash::Hash;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::{MirrorError, MirrorNode, Operand};
use crate::dag::{Dag, NodeIndex, Output, RawBuilder, RawNode};
use crate::ir::{Conventions, Ids, Label, Payload, quote};

pub(super) fn copy(nodes: &[MirrorNode]) -> Result<Dag, MirrorError> {
    if let Some(id) = first_repeat(nodes.iter().map(|node| node.id)) {
        return Err(MirrorError::DuplicateId(id));
    }
    let labels: Vec<Vec<Label>> = nodes.iter().map(labels).try_collect()?;
    if let Some(label) = first_repeat(labels.iter().flatten()) {
        return Err(MirrorError::DuplicateLabel(*label));
    }
    let inline = inline_ids(nodes);
    let has_control_flow = |node: &MirrorNode| {
        node.form.is_some() || node.operands.iter().any(|operand| value(operand).is_none())
    };
    let is_plain = inline.is_empty()
        && nodes.iter().all(|node| node.group.is_none())
        && labels.iter().all(|labels| matches!(labels[..], [Label::Number(_)]));
    let conventions = match nodes.iter().any(has_control_flow) {
        true => Conventions::MIRRORED_CODE,
        false if is_plain => Conventions::MIRROR,
        false => Conventions::MIRRORED_IR,
    };
    let mut builder = RawBuilder::new(nodes.len() + 1, Ids::Persistent, conventions);

    let (mut indices, mut leaves) = (HashMap::with_capacity(nodes.len()), HashMap::new());
    for (node, labels) in nodes.iter().zip(labels) {
        let types = if node.types.is_empty() { "()".into() } else { node.types.join(",") };
        let details = (!node.details.is_empty()).then(|| quote::details_text(&node.details));
        let payload = details.map(|text| Payload::Text(text.into()));
        let raw = RawNode { name: &node.name, types: &types, payload, ..RawNode::default() };
        let index = match inline.contains(&node.id) {
            true => *leaves
                .entry((&node.name, &node.types, &node.details))
                .or_insert_with(|| builder.add_inline(raw)),
            false => add_line(&mut builder, node, &labels, raw),
        };
        indices.insert(node.id, index);
    }
    let mut successors = HashMap::new();
    for node in nodes.iter().filter(|node| !node.operands.is_empty()) {
        let resolve = |operand| match operand {
            &Operand::Value(operand, result) => {
                let unknown = MirrorError::UnknownOperand { user: node.id, operand };
                indices.get(&operand).map(|def| def.output(result)).ok_or(unknown)
            }
            Operand::Successor(group, arguments) => {
                let add = || builder.add_successor(group, *arguments);
                Ok(successors.entry((group, arguments)).or_insert_with(add).output(0))
            }
        };
        let operands: Vec<Output> = node.operands.iter().map(resolve).try_collect()?;
        builder.set_operands(indices[&node.id], &operands);
    }
    let roots = nodes.iter().filter(|node| node.is_root).map(|node| indices[&node.id].output(0));
    let mut dag = builder.finish(&roots.collect_vec(), None, None, "");
    dag.detect_cycle();
    Ok(dag)
}

fn labels(node: &MirrorNode) -> Result<Vec<Label>, MirrorError> {
    if node.labels.is_empty() {
        return Ok(vec![Label::Number(node.id)]);
    }
    let parse = |text: &String| {
        let label = text.parse().ok().filter(|label: &Label| !label.is_address());
        label.ok_or_else(|| MirrorError::BadLabel(text.clone()))
    };
    node.labels.iter().map(parse).collect()
}

fn value(operand: &Operand) -> Option<(u64, u32)> {
    let Operand::Value(id, result) = *operand else { return None };
    Some((id, result))
}

/// The nodes that are marked inline, and that their users' lines can show in full.
fn inline_ids(nodes: &[MirrorNode]) -> HashSet<u64> {
    let marked = nodes.iter().filter(|node| node.is_inline && node.operands.is_empty());
    let marked: HashSet<u64> = marked.filter(|node| !node.is_root).map(|node| node.id).collect();
    let uses = nodes.iter().flat_map(|node| &node.operands).filter_map(value);
    let uses = uses.filter(|(id, _)| marked.contains(id));
    let mut inline: HashSet<u64> = uses.clone().map(|(id, _)| id).collect();
    for (id, _) in uses.filter(|(_, result)| *result != 0) {
        inline.remove(&id);
    }
    inline
}

fn first_repeat<T: Copy + Eq + Hash>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = HashSet::new();
    items.find(|item| !seen.insert(*item))
}

fn add_line(
    builder: &mut RawBuilder,
    node: &MirrorNode,
    labels: &[Label],
    raw: RawNode<'_>,
) -> NodeIndex {
    let index = builder.declare_as(labels);
    builder.define(index, raw);
    if let Some(location) = &node.location {
        builder.set_location(index, location, 0);
    }
    if let Some(group) = &node.group {
        builder.set_group(index, group);
    }
    if let Some(form) = node.form {
        builder.set_form(index, form);
    }
    index
}
