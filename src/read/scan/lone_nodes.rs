//! Node lines that no title, header or error vouches for.

use hashbrown::HashSet;

use super::collect::Collector;
use crate::ir::Label;
use crate::read::section::Section;
use crate::read::syntax::{ids_in, starts_node};

/// The lines as one DAG if one of them uses another, and otherwise each node as a DAG of its own.
pub(super) fn split(found: Collector) -> Vec<Collector> {
    let section = &found.section;
    let edited = section.nodes().filter(|row| starts_node(section.text(row)).is_none()).count();
    match (section.nodes().count(), edited) {
        // One line such as `x: i32 = Y` is as likely to be source code.
        (1, 1) if !section.text(&section.rows[0]).contains(['[', '<']) => Vec::new(),
        (1, _) | (_, 1..) => vec![found],
        _ if is_connected(section) => vec![found],
        _ => section.chunks().map(|rows| Collector::of_rows(section, rows)).collect(),
    }
}

fn is_connected(section: &Section) -> bool {
    let ids = |row| ids_in(section.text(row)).map(|(_, label)| label);
    let defined: HashSet<Label> = section.nodes().filter_map(|row| ids(row).next()).collect();
    let mut used = section.rows.iter().flat_map(|row| ids(row).skip(row.is_node().into()));
    used.any(|label| defined.contains(&label))
}
