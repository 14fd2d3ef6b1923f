//! Working out how a DAG's text was printed, and with that, which line is the root's.

use super::audit::Findings;
use crate::dag::{Node, NodeIndex, RawBuilder};
use crate::ir::{Dialect, Layout, Style};
use crate::read::section::Section;
use crate::read::syntax::Clues;

/// `ends` are the nodes of the first and the last line that could be read.
pub(super) fn style_of(
    builder: &RawBuilder,
    section: &Section,
    (clues, findings): (Clues, &Findings),
    [first, last]: [NodeIndex; 2],
) -> Style {
    let dag = builder.graph();
    let is_used = |index| dag.use_count(index) > 0;
    let starts_with_user = dag.try_view(first).is_some_and(|node| !node.edges().is_empty());
    let is_root_first =
        starts_with_user && !is_used(first) && (is_used(last) || clues.classic_once);
    let has_locations = || dag.nodes().any(|node| node.location_text().is_some());
    let layout = match section.header {
        Some(_) => Layout::Dump,
        None if section.is_crash => Layout::Tree,
        None if !is_root_first => Layout::Flat,
        None if clues.classic_once => Layout::Once,
        None if clues.classic || findings.has_leaf_rows || has_locations() => Layout::Tree,
        None if findings.repeated.is_empty() => Layout::Once,
        None => Layout::Tree,
    };
    let is_named_leaf =
        |node: Node<'_>| node.is_leaf() && builder.has_label(node.index) && node.use_count() > 0;
    // Where the lines do not tell, a classic dump has an empty one after each, or it is no dump.
    let is_spaced = || section.rows.windows(2).any(|pair| pair[1].number > pair[0].number + 1);
    let may_be_classic = || match section.conventions().has_leaves {
        false => is_spaced(),
        true => dag.nodes().any(is_named_leaf) && (section.header.is_none() || is_spaced()),
    };
    let is_classic = clues.classic || clues.classic_once || !clues.modern && may_be_classic();
    let dialect = match findings.has_leaf_rows {
        _ if is_classic => Dialect::Classic,
        true => Dialect::Llvm20,
        false => Dialect::Llvm22,
    };
    let verbose = clues.verbose || clues.marks && !is_classic;
    Style { dialect, layout, verbose, glues_locations: clues.glued_location }
}
