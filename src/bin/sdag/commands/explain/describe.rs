//! Reading out the nodes of a text that has no failure.

use std::io::Write;

use selection_dag::{Description, Dump, DumpKind, Label, Node};
use serde::Serialize;

use super::answer::WIDTH;
use crate::input::select::{has_opcode, no_such_node};
use crate::options::{Selectors, TextOrJson};
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};
use crate::output::{json, names};

/// A DAG with no more lines than this is a question about all of them. Of a larger one, the root is read.
const FEW_LINES: usize = 12;
/// A log has at least five dumps of a block. Fewer were picked by hand.
const FEW_DUMPS: usize = 4;
/// They wait in memory until the input is known to have no failure, and nobody reads more.
const MAX_NODES: usize = 200;

#[derive(Serialize)]
struct NodeObject {
    #[serde(flatten)]
    head: json::Head,
    #[serde(skip)]
    place: Option<String>,
    text: String,
    summary: String,
    parts: Vec<PartObject>,
}

#[derive(Serialize)]
struct PartObject {
    name: String,
    value: Option<String>,
    meaning: String,
}

/// The nodes that the options choose, from the dumps that they admit.
pub(super) struct Chosen<'a> {
    labels: &'a [Label],
    selectors: &'a Selectors,
    nodes: Vec<NodeObject>,
    whole_dumps: usize,
    /// The first few that have lines which were repaired or could not be read.
    pub(super) damaged: Vec<Dump>,
    has_more: bool,
    /// Whether only the root of some DAG was read.
    has_only_root: bool,
    /// Why the first dump has none of the nodes that were asked for.
    pub(super) miss: Option<Stop>,
}

impl<'a> Chosen<'a> {
    pub(super) fn new(labels: &'a [Label], selectors: &'a Selectors) -> Self {
        Self {
            labels,
            selectors,
            nodes: Vec::new(),
            whole_dumps: 0,
            damaged: Vec::new(),
            has_more: false,
            has_only_root: false,
            miss: None,
        }
    }

    /// Whether it is a whole log, of which nothing was asked but its failure.
    fn is_log(&self) -> bool {
        let Selectors { function, block, phase, index, opcode } = self.selectors;
        let has_selector =
            [function, block, phase, opcode].iter().any(|name| name.is_some()) || index.is_some();
        self.whole_dumps > FEW_DUMPS && self.labels.is_empty() && !has_selector
    }

    pub(super) fn is_empty(&self) -> bool {
        self.nodes.is_empty() || self.is_log()
    }

    pub(super) fn add(&mut self, dump: &Dump) {
        self.whole_dumps += usize::from(dump.kind() == DumpKind::Dump);
        if self.has_more || self.is_log() {
            return;
        }
        if self.damaged.len() < FEW_DUMPS && !dump.diagnostics().is_empty() {
            self.damaged.push(dump.clone());
        }
        let dag = dump.dag();
        let shown = || dag.nodes().filter(|node| node.is_shown());
        let lines = || {
            shown().filter(|node| {
                !node.is_leaf() && node.label().is_some() || node.id() == dag.root().node()
            })
        };
        let nodes: Vec<Node<'_>> = if !self.labels.is_empty() {
            let named = self.labels.iter().filter_map(|label| dag.find(*label));
            named
                .map(|node| dag.at(node))
                .filter(|node| node.is_shown() && node.label().is_some())
                .collect()
        } else if let Some(opcode) = &self.selectors.opcode {
            shown().filter(|node| has_opcode(*node, opcode)).collect()
        } else if lines().nth(FEW_LINES).is_none() {
            lines().collect()
        } else {
            self.has_only_root = true;
            dag.get(dag.root()).into_iter().collect()
        };
        if nodes.is_empty() && !self.labels.is_empty() {
            self.miss.get_or_insert_with(|| no_such_node(self.labels, dump));
        }
        for node in nodes {
            // A leaf that the text only shows inline has no id of its own.
            let printer = if node.label().is_some() {
                dag.display_node(node)
            } else {
                dag.display_value(node.id().value(0))
            };
            let text = printer.as_read().to_string();
            // Most phases leave most nodes as they were.
            if self.nodes.iter().all(|known| known.text != text) {
                self.has_more = self.nodes.len() == MAX_NODES;
                if self.has_more {
                    return;
                }
                self.nodes.push(NodeObject::new(dump, node, text));
            }
        }
    }

    pub(super) fn write(&self, format: TextOrJson, console: &mut Console) -> Outcome {
        let mut place = &None;
        for (at, node) in self.nodes.iter().enumerate() {
            if format == TextOrJson::Json {
                json::write_line(node, console)?;
                continue;
            }
            write!(console, "{}", if at > 0 { "\n" } else { "" })?;
            if std::mem::replace(&mut place, &node.place) != &node.place {
                node.place.iter().try_for_each(|place| writeln!(console, "{place}:\n"))?;
            }
            node.write_text(console)?;
        }
        if self.has_more {
            console.note(format!("sdag: these are the first {MAX_NODES} nodes; select fewer"));
        } else if self.has_only_root {
            console.note("sdag: that is the root; --node ID and --opcode NAME choose other nodes");
        }
        Ok(())
    }
}

impl NodeObject {
    fn new(dump: &Dump, node: Node<'_>, text: String) -> Self {
        let description = Description::of(node);
        let part = |(name, value, meaning): (&str, Option<_>, &str)| PartObject {
            name: name.into(),
            value: value.map(|value| dump.dag().display_value(value).as_read().to_string()),
            meaning: meaning.into(),
        };
        Self {
            head: json::Head::new("description", dump),
            place: dump.title().map(|_| names::describe(dump)),
            text,
            summary: format!("{}: {}", node.name(), description.summary()),
            parts: description.parts().map(part).collect(),
        }
    }

    fn write_text(&self, console: &mut Console) -> Outcome {
        let fill = |text: &str| {
            textwrap::fill(
                text,
                textwrap::Options::new(WIDTH)
                    .initial_indent("  ")
                    .subsequent_indent("      ")
                    .break_words(false),
            )
        };
        writeln!(console, "{}\n{}", self.text, fill(&self.summary))?;
        for PartObject { name, value, meaning } in &self.parts {
            let value = value.as_ref().map_or_else(String::new, |value| format!(", {value}"));
            writeln!(console, "{}", fill(&format!("- {name}{value}: {meaning}")))?;
        }
        Ok(())
    }
}
