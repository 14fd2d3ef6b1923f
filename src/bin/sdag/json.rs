//! The JSON form of a DAG, version 1, written and read back.

use std::collections::HashMap;
use std::io::{self, BufRead, Cursor, Read, Write};

use selection_dag::{Dag, Dump, Node, Printer};
use serde::{Deserialize, Serialize};

use crate::names;

const VERSION: u32 = 1;
/// How each object starts.
pub(crate) const START: &str = "{\"version\":";

/// The keys that every object has.
#[derive(Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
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
    nodes: Vec<NodeObject>,
}

#[derive(Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
struct OperandObject {
    node: Option<usize>,
    result: u32,
}

pub(crate) fn write_line(object: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    let mut line = serde_json::to_vec(object)?;
    line.push(b'\n');
    out.write_all(&line)
}

/// `dag` is the dump's own, or a slice or a rewrite of it, and `printer` is that DAG's.
pub(crate) fn write_dag(
    dump: &Dump,
    dag: &Dag,
    printer: &Printer<'_>,
    out: &mut impl Write,
) -> io::Result<()> {
    let lines: Vec<(Node<'_>, String)> = printer.lines().collect();
    let positions: HashMap<_, _> =
        lines.iter().enumerate().map(|(at, (node, _))| (node.id(), at)).collect();
    let node = |(node, text): (Node<'_>, String)| NodeObject {
        id: node.label().and(text.split(':').next()).map(String::from),
        opcode: node.is_shown().then(|| node.name().into()),
        types: node.types().iter().map(ToString::to_string).collect(),
        operands: node
            .operands()
            .map(|value| OperandObject {
                node: positions.get(&value.node()).copied(),
                result: value.result(),
            })
            .collect(),
        flags: node.flags().names().map(String::from).collect(),
        details: node
            .payload()
            .map(|it| it.to_string().trim_start().into())
            .filter(|it: &String| !it.is_empty()),
        location: node.location_text().map(String::from),
        text: node.label().filter(|_| node.is_shown()).map(|_| text),
    };
    let object = DagObject {
        head: Head::new(names::kind(dump), dump),
        phase: dump.phase().map(ToString::to_string),
        line: dump.line(),
        index: dump.index(),
        title: dump.title().map(ToString::to_string),
        unchanged: dump.is_unchanged(),
        node_count: if std::ptr::eq(dag, dump.dag()) {
            dump.node_count()
        } else {
            dag.node_count() as u64
        },
        root: positions.get(&dag.root().node()).copied(),
        nodes: lines.into_iter().map(node).collect(),
    };
    write_line(&object, out)
}

/// Turns stored JSON back into a log, so that every command reads it.
pub(crate) struct AsText<R> {
    lines: io::Lines<R>,
    line_number: u64,
    text: Cursor<String>,
}

impl<R: BufRead> AsText<R> {
    pub(crate) fn new(json: R) -> Self {
        Self { lines: json.lines(), line_number: 0, text: Cursor::default() }
    }
}

impl<R: BufRead> Read for AsText<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            let Some(line) = self.lines.next().transpose()? else { break };
            self.line_number += 1;
            if !line.trim().is_empty() {
                let error = |cause| {
                    io::Error::other(format!("the JSON on line {}: {cause}", self.line_number))
                };
                self.text =
                    Cursor::new(log_text(line.trim_start_matches('\u{feff}')).map_err(error)?);
            }
        }
        self.text.read(buffer)
    }
}

fn log_text(line: &str) -> Result<String, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = serde_json::from_str(line).map_err(|error| error.to_string())?;
    if version != VERSION {
        return Err(format!("it has version {version}, and this sdag reads version {VERSION}"));
    }
    let dag: DagObject =
        serde_json::from_str(line).map_err(|error| format!("not a DAG: {error}"))?;
    let text_of = |at: usize| Some(format!("{}\n", dag.nodes.get(at)?.text.as_ref()?));
    let root = dag.root.and_then(text_of).unwrap_or_default();
    let others: String =
        (0..dag.nodes.len()).filter(|at| Some(*at) != dag.root).filter_map(text_of).collect();
    let elision = if dag.nodes.iter().any(|node| node.opcode.is_none()) { "...\n" } else { "" };
    let text = match &*dag.head.kind {
        "cannot-select" => format!(
            "Cannot select: {root}{others}In function: {}",
            dag.head.function.unwrap_or_default()
        ),
        "node" => root,
        _ => {
            let title = dag.title.unwrap_or_default();
            format!("{title}\nSelectionDAG has {} nodes:\n{elision}{others}{root}", dag.node_count)
        }
    };
    // A line of prose after an empty one ends any DAG.
    Ok(text + "\n\nend of a DAG\n")
}
