//! Warnings about a DAG whose lines were read, and yet cannot all be right.

use itertools::Itertools;

use super::ids::Redefinitions;
use crate::dag::{Dag, Node, NodeIndex};
use crate::ir::Label;
use crate::read::error::Diagnostic;
use crate::read::section::{Header, Section};
use crate::read::syntax::ids_in;

/// How many ids a message lists.
const MAX_LISTED: usize = 8;

/// What linking noticed. Numbers of type `usize` are rows.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) redefinitions: Redefinitions,
    pub(super) repeated: Vec<usize>,
    /// The first use of each id that no row defines.
    pub(super) undefined: Vec<(usize, NodeIndex)>,
    pub(super) cycle: Vec<NodeIndex>,
    pub(super) inline_uses: u64,
    pub(super) inline_leaves: u64,
    pub(super) has_leaf_rows: bool,
    /// Whether every row could be read.
    pub(super) is_complete: bool,
}

pub(super) fn audit(dag: &Dag, section: &Section, findings: &Findings, out: &mut Vec<Diagnostic>) {
    let own_id = |row: usize| ids_in(section.text(&section.rows[row])).next().map(|(_, id)| id);
    let row_of =
        |id: Label| (0..section.rows.len()).find(|row| own_id(*row) == Some(id)).unwrap_or(0);
    let mut warn = |row: usize, about: Option<Label>, message: String| {
        let row = &section.rows[row];
        let found = ids_in(section.text(row)).find(|(_, id)| Some(*id) == about);
        out.push(section.warning(row, found.map_or(0, |(at, _)| at), message));
    };

    // LLVM prints the root's group twice if something uses the root once.
    let repeats = section.header.is_some() && dag.use_count(dag.root_index()) != 1;
    let repeated = findings
        .repeated
        .first()
        .filter(|_| repeats)
        .and_then(|row| Some((*row, None, format!("{} is defined twice", own_id(*row)?))));
    if let Some((row, about, message)) = findings.redefinitions.doubt(section).or(repeated) {
        warn(row, about, message);
    }

    if let Some(first) = findings
        .cycle
        .first()
        .filter(|_| !dag.conventions().allows_cycles)
        .map(|index| dag.label_of(*index))
    {
        let row = row_of(first);
        let cycle = listed(dag, findings.cycle.iter().copied(), " -> ");
        warn(
            row,
            None,
            format!("the operands form a cycle, which a DAG cannot have: {cycle} -> {first}"),
        );
    }

    if section.is_crash && !section.is_elided && findings.is_complete {
        let is_stray = |node: &Node<'_>| node.use_count() == 0 && !node.is_root();
        if let Some(id) = dag.nodes().find(is_stray).and_then(Node::label) {
            let message = format!(
                "the node that failed does not use {id}: lines are missing, or two outputs are mixed"
            );
            warn(row_of(id), None, message);
        }
    }

    // What is left of `add t1, t23` can be `add t1, t2`, and the rest of a dump can be a DAG too.
    let has_all_lines = section.header_count().is_none_or(|count| count == dag.node_count() as u64);
    if section.is_unclosed
        && findings.is_complete
        && (section.is_cut || !has_all_lines)
        && let Some(last) = section.rows.len().checked_sub(1)
    {
        let message = "the input ends here, and not with the empty line that ends a dump; it may be cut short";
        return warn(last, None, message.into());
    }

    let Some(Header { line, count }) = section.header.filter(|_| !section.is_elided) else {
        return;
    };
    let undefined = findings.undefined.iter().filter(|(_, index)| !dag.view(*index).is_shown());
    if let Some(&(row, first)) = undefined.clone().next() {
        let ids = listed(dag, undefined.map(|(_, index)| *index), ", ");
        let message = format!("undefined operands: no line defines {ids}; the dump is incomplete");
        return warn(row, Some(dag.label_of(first)), message);
    }
    // Leaves that print alike may be distinct, up to one for each use.
    let fewest = dag.node_count() as u64;
    let most = fewest - findings.inline_leaves + findings.inline_uses;
    if findings.is_complete && !(fewest..=most).contains(&count) {
        let cause = match count < fewest {
            true => format!("at least {fewest}; it was edited, or two dumps have run together"),
            false => format!("at most {most}; lines are missing"),
        };
        out.push(Diagnostic {
            is_error: false,
            line,
            indent: 0,
            text: format!("SelectionDAG has {count} nodes:").into(),
            offset: "SelectionDAG has ".len(),
            message: format!("the header counts {count} nodes, but the dump shows {cause}").into(),
        });
    }
}

fn listed(dag: &Dag, mut nodes: impl Iterator<Item = NodeIndex>, separator: &str) -> String {
    let ids = nodes.by_ref().take(MAX_LISTED).map(|index| dag.label_of(index)).join(separator);
    match nodes.count() {
        0 => ids,
        more => format!("{ids}{separator}{more} more"),
    }
}
