//! Reading our own JSON back, however a tool has laid it out: an object a line, indented, with its
//! keys in any order, or as one array. It becomes a log again, so that every command reads it.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use selection_dag::Label;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Bytes;
use crate::output::json::{GroupObject, VERSION};

/// The keys that a DAG is rebuilt from. Others are passed over.
#[derive(Deserialize)]
struct Object {
    version: u32,
    kind: String,
    function: Option<String>,
    title: Option<String>,
    node_count: Option<u64>,
    root: Option<usize>,
    roots: Option<Vec<Root>>,
    #[serde(default)]
    groups: Vec<GroupObject>,
    nodes: Option<Vec<Node>>,
}

#[derive(Deserialize)]
struct Root {
    node: usize,
    result: u32,
}

#[derive(Deserialize)]
struct Node {
    id: Option<String>,
    opcode: Option<IgnoredAny>,
    details: Option<String>,
    location: Option<String>,
    text: Option<String>,
}

impl Node {
    /// Whether a mirrored node is a successor, or has the short line of a statement or a parameter.
    fn has_control_flow(&self) -> bool {
        let is_short = |text: &str| {
            self.id.is_none() || !text.split('"').step_by(2).any(|part| part.contains(" = "))
        };
        self.details.as_ref().is_some_and(|details| details.starts_with('('))
            || self.text.as_deref().is_some_and(is_short)
    }

    /// Whether a mirrored graph with this node is a mirrored IR: it is inline, or has its owner's ids,
    /// or its line has the location after an `@`.
    fn has_own_syntax(&self) -> bool {
        let Some(id) = &self.id else { return true };
        let line = self.text.as_deref().zip(self.location.as_deref());
        !matches!(id.parse(), Ok(Label::Number(_) | Label::Address(_)))
            || self.text.as_ref().is_some_and(|text| text.starts_with(&format!("{id},")))
            || line
                .and_then(|(text, at)| text.strip_suffix(at))
                .is_some_and(|rest| rest.ends_with(" @ "))
    }
}

/// The line above a group, with every byte of its name escaped.
fn heading(name: &str) -> String {
    format!("\"{}\":", name.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>())
}

/// The log that `bytes` stand for if they are our JSON, and otherwise `bytes` as they are.
pub(super) fn as_log(bytes: Bytes) -> io::Result<Bytes> {
    let mut objects = Objects(BufReader::new(Recorder { bytes, copy: Some(Vec::new()) }));
    let first = objects.next();
    let copy = objects.0.get_mut().copy.take().unwrap_or_default();
    // Other programs log JSON too, and a crash can be a string in it.
    let has_key = |key: &[u8]| copy.windows(key.len()).any(|window| window == key);
    let is_ours = match &first {
        Ok(Some(object)) => object.nodes.is_some() || has_key(b"\"block_number\""),
        Ok(None) => false,
        Err(_) => {
            has_key(b"\"block_number\":") && copy.trim_ascii_start().starts_with(b"{")
                || has_key(b"\"operands\":")
        }
    };
    if !is_ours {
        return Ok(Box::new(Cursor::new(copy).chain(objects.0.into_inner().bytes)));
    }
    let text = Cursor::new(log_text(first, 1)?.unwrap_or_default());
    Ok(Box::new(Log { objects, count: 1, text }))
}

/// Keeps what is read, until it is known not to be needed again.
struct Recorder {
    bytes: Bytes,
    copy: Option<Vec<u8>>,
}

impl Read for Recorder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.bytes.read(buffer)?;
        self.copy.iter_mut().for_each(|copy| copy.extend_from_slice(&buffer[..len]));
        Ok(len)
    }
}

struct Objects(BufReader<Recorder>);

impl Objects {
    /// The next object, past the spaces and the array's punctuation before it.
    fn next(&mut self) -> serde_json::Result<Option<Object>> {
        /// Text that starts with more of those than this is not JSON of ours.
        const MAX_LEAD: usize = 1 << 16;
        for _ in 0..MAX_LEAD {
            match self.0.fill_buf().map_err(serde_json::Error::io)?.first() {
                None => return Ok(None),
                Some(b'[' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n') => self.0.consume(1),
                Some(_) => break,
            }
        }
        Object::deserialize(&mut serde_json::Deserializer::from_reader(&mut self.0)).map(Some)
    }
}

struct Log {
    objects: Objects,
    count: u64,
    text: Cursor<String>,
}

impl Read for Log {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.text.fill_buf()?.is_empty() {
            self.count += 1;
            self.text = Cursor::new(log_text(self.objects.next(), self.count)?.unwrap_or_default());
        }
        self.text.read(buffer)
    }
}

fn log_text(object: serde_json::Result<Option<Object>>, count: u64) -> io::Result<Option<String>> {
    let error = |cause: String| io::Error::other(format!("JSON object {count}: {cause}"));
    let Some(dag) = object.map_err(|cause| error(cause.to_string()))? else { return Ok(None) };
    if dag.version != VERSION {
        let version = dag.version;
        return Err(error(format!(
            "it has version {version}, and this sdag reads version {VERSION}"
        )));
    }
    let nodes = dag.nodes.ok_or_else(|| error(format!("it is a {}, and not a DAG", dag.kind)))?;
    let text_of = |at: usize| nodes.get(at)?.text.as_deref();
    let root = dag.root.and_then(text_of);
    let others = (0..nodes.len()).filter(|at| Some(*at) != dag.root).filter_map(text_of);
    let function = format!("In function: {}", dag.function.as_deref().unwrap_or(""));
    let header =
        format!("SelectionDAG has {} nodes:", dag.node_count.unwrap_or(nodes.len() as u64));

    let value =
        |root: &Root| Some(format!(" {}:{}", nodes.get(root.node)?.id.as_ref()?, root.result));
    let is_ir = !dag.groups.is_empty() || nodes.iter().any(Node::has_own_syntax);
    let words = match nodes.iter().any(Node::has_control_flow) {
        true => "Mirrored code, roots besides statements:",
        false if is_ir => "Mirrored IR, roots:",
        false => "Mirrored graph, roots:",
    };
    let roots = dag
        .roots
        .map(|roots| words.to_owned() + &roots.iter().filter_map(value).collect::<String>());
    let headings: Vec<_> =
        dag.groups.iter().map(|group| group.name.as_deref().map(heading)).collect();

    let mut lines: Vec<&str> = Vec::new();
    match &*dag.kind {
        "cannot-select" => {
            lines.extend(
                ["Cannot select:"].into_iter().chain(root).chain(others).chain([&*function]),
            );
        }
        "node" => lines.extend(root),
        _ => {
            lines
                .extend(dag.title.as_deref().into_iter().chain([&*header]).chain(roots.as_deref()));
            if nodes.iter().any(|node| node.opcode.is_none()) {
                lines.push("...");
            }
            for (group, heading) in dag.groups.iter().zip(&headings) {
                lines.extend(heading.as_deref());
                lines.extend(group.nodes.iter().copied().filter_map(text_of));
            }
            lines.extend(others.chain(root).filter(|_| dag.groups.is_empty()));
            if dag.title.is_none() && dag.function.is_some() {
                lines.push(&*function);
            }
        }
    }
    // A line of prose after empty ones ends any DAG.
    lines.extend(["", "", "end of a DAG", ""]);
    Ok(Some(lines.join("\n")))
}
