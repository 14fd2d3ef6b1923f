//! The JSON form of a DAG, version 1.

use std::collections::HashMap;
use std::io;

use selection_dag::{Dag, Dump, DumpKind, Node, NodeId, Printer, Value};
use serde::{Deserialize, Serialize};

use super::console::Console;
use super::names;

pub(crate) const VERSION: u32 = 1;

/// The keys that every object has.
#[derive(Serialize)]
pub(crate) struct Head {
    version: u32,
    kind: String,
    function: Option<String>,
    block: Option<String>,
    block_number: Option<u32>,
}

impl Head {
    pub(crate) fn new(kind: &str, dump: &Dump) -> Self {
        Self {
            version: VERSION,
            kind: kind.into(),
            function: dump.function().map(String::from),
            block: dump.title().and_then(|title| title.block_name()).map(String::from),
            block_number: dump.title().and_then(|title| title.block_number()),
        }
    }
}

#[derive(Serialize)]
struct DagObject {
    #[serde(flatten)]
    head: Head,
    phase: Option<String>,
    line: u64,
    index: usize,
    title: Option<String>,
    unchanged: bool,
    node_count: u64,
    root: Option<usize>,
    /// Only a mirrored graph has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    roots: Option<Vec<OperandObject>>,
    /// Only a mirrored graph with groups has this.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    groups: Vec<GroupObject>,
    nodes: Vec<NodeObject>,
}

/// The positions of a group's nodes, in its order. The nodes that are in none have no name.
#[derive(Serialize, Deserialize)]
pub(crate) struct GroupObject {
    pub(crate) name: Option<String>,
    pub(crate) nodes: Vec<usize>,
}

#[derive(Serialize)]
struct NodeObject {
    id: Option<String>,
    opcode: Option<String>,
    types: Vec<String>,
    operands: Vec<OperandObject>,
    flags: Vec<String>,
    details: Option<String>,
    location: Option<String>,
    text: Option<String>,
}

#[derive(Serialize)]
struct OperandObject {
    node: Option<usize>,
    result: u32,
}

pub(crate) fn write_line(object: &impl Serialize, out: &mut Console) -> io::Result<()> {
    let mut line = serde_json::to_vec(object)?;
    line.push(b'\n');
    out.write_exactly(&line)
}

/// `dag` is the dump's own, or a slice or a rewrite of it, and `printer` is that DAG's.
pub(crate) fn write_dag(
    dump: &Dump,
    dag: &Dag,
    printer: &Printer<'_>,
    out: &mut Console,
) -> io::Result<()> {
    let lines: Vec<(Node<'_>, String)> = printer.lines().collect();
    let is_whole = std::ptr::eq(dag, dump.dag());
    let positions: HashMap<_, _> =
        lines.iter().enumerate().map(|(at, (node, _))| (node.id(), at)).collect();
    let operand = |value: Value| OperandObject {
        node: positions.get(&value.node()).copied(),
        result: value.result(),
    };
    let node = |(node, text): (Node<'_>, String)| NodeObject {
        id: node.label().and(text.split([':', ',']).next()).map(String::from),
        opcode: node.is_shown().then(|| node.name().into()),
        types: node.type_names().collect(),
        operands: node.operands().map(operand).collect(),
        flags: node.flags().names().map(String::from).collect(),
        details: node
            .payload()
            .map(|payload| payload.to_string().trim_start().into())
            .filter(|details: &String| !details.is_empty()),
        location: node.location_text().map(String::from),
        text: (node.is_shown() && (node.label().is_some() || !node.is_leaf())).then_some(text),
    };
    // A slice of a crash need not have the node that failed.
    let is_other_part =
        dump.kind() == DumpKind::CannotSelect && !is_whole && !names::is_crash(dump, dag);
    let kind = if is_other_part { "dump" } else { names::kind(dump) };
    let object = DagObject {
        head: Head::new(kind, dump),
        phase: dump.phase().map(ToString::to_string),
        line: dump.line(),
        index: dump.index(),
        title: dump.title().map(ToString::to_string),
        unchanged: dump.is_unchanged(),
        node_count: if is_whole { dump.node_count() } else { dag.node_count() as u64 },
        root: positions.get(&dag.root().node()).copied(),
        roots: dag.is_mirror().then(|| dag.roots().map(operand).collect()),
        groups: groups(dag, &positions),
        nodes: lines.into_iter().map(node).collect(),
    };
    write_line(&object, out)
}

/// A DAG that was read has its nodes in the order of their lines.
fn groups(dag: &Dag, positions: &HashMap<NodeId, usize>) -> Vec<GroupObject> {
    if dag.nodes().all(|node| node.group().is_none()) {
        return Vec::new();
    }
    let lines: Vec<Node<'_>> =
        dag.nodes().filter(|node| node.is_shown() && !node.is_leaf()).collect();
    let object = |members: &[Node<'_>]| GroupObject {
        name: members[0].group().map(String::from),
        nodes: members.iter().map(|node| positions[&node.id()]).collect(),
    };
    lines.chunk_by(|node, next| node.group() == next.group()).map(object).collect()
}
