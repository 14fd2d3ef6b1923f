//! What goes in each node's box, whatever draws it.

use itertools::Itertools;

use super::Drawing;
use crate::dag::{Node, NodeIndex};
use crate::ir::{Dialect, ValueType};
use crate::print::{Buffer, LineWriter};

/// Text is wrapped at this many characters, and cut after this many rows.
const ROW_CHARS: usize = 30;
const MAX_ROWS: usize = 4;
/// A long vector of constants would make a tower.
const MAX_LEAVES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wire {
    Value,
    Chain,
    Glue,
}

#[derive(Clone)]
pub(crate) struct Port {
    pub(crate) label: String,
    pub(crate) wire: Wire,
    pub(crate) result: u32,
}

#[derive(Clone)]
pub(crate) struct Card {
    pub(crate) node: NodeIndex,
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) group: Option<String>,
    /// The groups that it names as successors, each once.
    pub(crate) successors: Vec<String>,
    /// Details, folded leaves and the location.
    pub(crate) rows: Vec<String>,
    /// The whole line, for a tooltip.
    pub(crate) line: String,
    /// The card and the result port that each operand is wired to, unless it is folded or null.
    pub(crate) operands: Vec<Option<(usize, usize)>>,
    pub(crate) results: Vec<Port>,
    pub(crate) is_root: bool,
    pub(crate) is_shown: bool,
    pub(crate) has_memory: bool,
}

/// The cards in topological order, but for the edges that close cycles; or else group by group.
pub(crate) fn cards(drawing: &Drawing<'_>) -> Vec<Card> {
    let dag = drawing.dag;
    let printer = dag.display().dialect(Dialect::Llvm22).ids(drawing.ids);
    let lines = LineWriter::new(&printer);
    let has_card =
        |node: &Node<'_>| !drawing.fold_leaves || !node.is_shown() || lines.has_line(*node);
    let order = dag.grouped_order().unwrap_or_else(|| lines.topological_order());
    let nodes: Vec<Node<'_>> =
        order.into_iter().map(|index| dag.view(index)).filter(has_card).collect();
    let mut positions = dag.table(usize::MAX);
    for (position, node) in (0..).zip(&nodes) {
        positions[node.index] = position;
    }

    let mut cards: Vec<Card> = nodes.iter().map(|node| card(*node, &lines)).collect();
    for (position, node) in nodes.iter().enumerate() {
        let mut leaves = Vec::new();
        for (number, edge) in node.edges().iter().enumerate() {
            let def = positions.get(edge.def).and_then(|def| Some((*def, cards.get(*def)?)));
            let port = def.and_then(|(def, card)| Some((def, card.port_of(edge.result)?)));
            cards[position].operands.push(port);
            if port.is_none() {
                let operand = Buffer::collect(&|out| lines.operand(edge.target(), out));
                leaves.push(format!("{number}: {operand}"));
            }
        }
        let rows = &mut cards[position].rows;
        leaves.iter().take(MAX_LEAVES).for_each(|leaf| wrap(leaf, rows));
        rows.extend(
            leaves
                .len()
                .checked_sub(MAX_LEAVES + 1)
                .map(|more| format!("\u{2026} {} more", more + 1)),
        );
        rows.extend(node.location_text().map(short_location));
    }
    cards
}

impl Card {
    /// Its classes in the style sheets.
    pub(crate) fn marks(&self) -> impl Iterator<Item = &'static str> {
        let marks =
            [(self.is_root, "root"), (!self.is_shown, "absent"), (self.has_memory, "memory")];
        marks.into_iter().filter(|mark| mark.0).map(|mark| mark.1)
    }

    pub(crate) fn port_of(&self, result: u32) -> Option<usize> {
        self.results.binary_search_by_key(&result, |port| port.result).ok()
    }
}

fn card(node: Node<'_>, lines: &LineWriter<'_>) -> Card {
    let mut rows = Vec::new();
    let details = Buffer::collect(&|out| lines.details(node, out));
    wrap(details.trim(), &mut rows);
    if node.is_divergent() {
        rows.push("# D:1".into());
    }

    let port = |result: u32, ty: Option<&ValueType>, name: Option<String>| Port {
        label: name.unwrap_or_else(|| format!(":{result}")),
        wire: match ty {
            Some(&ValueType::CHAIN) if !node.is_leaf() => Wire::Chain,
            Some(&ValueType::GLUE) => Wire::Glue,
            _ => Wire::Value,
        },
        result,
    };
    let mut results: Vec<Port> = (0..)
        .zip(node.types())
        .zip(node.type_names())
        .map(|((at, ty), name)| port(at, Some(ty), Some(name)))
        .collect();
    // Where the text does not give the types, the uses show which results there are.
    let untyped = node.uses().filter(|used| used.value().result() as usize >= node.types().len());
    for used in untyped
        .into_iter()
        .sorted_by_key(|used| used.value())
        .collect_vec()
        .into_iter()
        .dedup_by(|a, b| a.value() == b.value())
    {
        let is_chain = node.dag.at(used.user()).operand_is_chain(used.operand());
        let ty = is_chain.then_some(&ValueType::CHAIN);
        results.push(port(used.value().result(), ty, ty.map(ValueType::to_string)));
    }
    let successors = node.operand_nodes().filter(|leaf| leaf.successor_arguments().is_some());
    Card {
        node: node.index,
        id: Buffer::collect(&|out| lines.id(node.index, out)),
        name: if node.is_shown() {
            node.name().chars().take(4 * ROW_CHARS).collect()
        } else {
            "(not shown)".into()
        },
        group: node.group().map(String::from),
        successors: successors.map(Node::name).unique().map(String::from).collect(),
        rows,
        line: Buffer::collect(&|out| {
            if node.is_shown() {
                lines.line(node, 0, out)
            }
        }),
        operands: Vec::new(),
        results,
        is_root: node.is_root(),
        is_shown: node.is_shown(),
        has_memory: node.memory().is_some(),
    }
}

/// As much of a group's name as a picture shows.
pub(crate) fn group_title(name: &str) -> String {
    name.chars().take(2 * ROW_CHARS).collect()
}

/// Breaks at spaces where it can.
pub(crate) fn wrap(mut text: &str, rows: &mut Vec<String>) {
    for row in 1..=MAX_ROWS {
        let Some((limit, _)) = text.char_indices().nth(ROW_CHARS) else {
            return rows.extend((!text.is_empty()).then(|| text.into()));
        };
        let end = text[..limit].rfind(' ').filter(|at| *at > limit / 3).unwrap_or(limit);
        rows.push(format!("{}{}", &text[..end], if row == MAX_ROWS { "\u{2026}" } else { "" }));
        text = text[end..].trim_start();
    }
}

/// The innermost place, without its folders.
fn short_location(location: &str) -> String {
    let place = location.split(" @[ ").next().unwrap_or(location);
    let file = place.rsplit(['/', '\\']).next().unwrap_or(place);
    let skipped = file.chars().count().saturating_sub(ROW_CHARS);
    file.chars().skip(skipped).collect()
}
