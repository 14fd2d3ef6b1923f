//! One offline HTML page for a whole log.
//!
//! All that comes from the input is in `<template>` elements, as escaped text and attributes. The
//! script only moves those into view, so nothing from the input is ever parsed as code.

use std::fmt::{self, Write};

use hashbrown::HashMap;
use itertools::Itertools;

use super::markup::Escaped;
use super::{card, svg};
use crate::compare::{Change, DiffOptions, History};
use crate::dag::NodeIndex;
use crate::read::{Dump, DumpKind};

/// At about 600 bytes a node, this keeps a page small enough to attach to a bug report.
const MAX_NODES: u64 = 40_000;

/// A self-contained web page that shows blocks phase by phase. It displays as its HTML.
///
/// ```
/// use selection_dag::{History, Page, Reader};
///
/// let log = "LLVM ERROR: Cannot select: t4: i32 = ctpop t2\nIn function: count\n";
/// let mut page = Page::new("crash.txt");
/// for history in History::group(Reader::new(log.as_bytes()).with_events()) {
///     page.add("count", &history?)?;
/// }
/// assert!(page.to_string().starts_with("<!doctype html>"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Page {
    title: String,
    templates: String,
    blocks: usize,
    nodes: u64,
}

/// A [`Page`] has no room for another block: it draws at most 40,000 nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageFull;

impl fmt::Display for PageFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "too large for one page, which draws at most {MAX_NODES} nodes")
    }
}

impl std::error::Error for PageFull {}

impl Page {
    /// A page with no blocks yet.
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), templates: String::new(), blocks: 0, nodes: 0 }
    }

    /// Adds a block, to be listed under the name `function`. Unchanged phases take no room.
    ///
    /// # Errors
    /// If the block does not fit. The page is then as it was.
    pub fn add(&mut self, function: &str, history: &History) -> Result<(), PageFull> {
        let dumps = history.dumps();
        let is_drawn = |at: &usize| *at == 0 || !dumps[*at].is_unchanged();
        let nodes: u64 =
            (0..dumps.len()).filter(is_drawn).map(|at| dumps[at].dag().node_count() as u64).sum();
        if self.nodes + nodes > MAX_NODES {
            return Err(PageFull);
        }
        for (at, dump) in dumps.iter().enumerate() {
            let before = at.checked_sub(1).map(|before| &dumps[before]);
            // Writing to a string cannot fail.
            let _ = self.write_phase(function, before, dump);
        }
        (self.blocks, self.nodes) = (self.blocks + 1, self.nodes + nodes);
        Ok(())
    }

    fn write_phase(&mut self, function: &str, before: Option<&Dump>, dump: &Dump) -> fmt::Result {
        let out = &mut self.templates;
        let is_crash = dump.kind() == DumpKind::CannotSelect;
        let phase = match dump.phase() {
            Some(phase) => phase.to_string(),
            None if is_crash => "cannot-select".into(),
            None => format!("line {}", dump.line()),
        };
        let block = match dump.title() {
            Some(title) => title
                .block_number()
                .map(|it| format!("%bb.{it}"))
                .into_iter()
                .chain(title.block_name().map(String::from))
                .join(" "),
            None => String::new(),
        };
        write!(
            out,
            r#"<template data-function="{}" data-block="{}""#,
            Escaped(function),
            self.blocks
        )?;
        write!(out, r#" data-name="{}" data-phase="{}""#, Escaped(&block), Escaped(&phase))?;
        write!(out, r#" data-index="{}" data-line="{}""#, dump.index(), dump.line())?;
        let dag = dump.dag();
        if is_crash && dag.contains(dag.root()) {
            write!(out, r#" data-failed="{}""#, dag.label_of(dag.root_index()))?;
        }
        if before.is_some() && dump.is_unchanged() {
            return writeln!(out, " data-unchanged></template>");
        }
        writeln!(out, ">")?;
        svg::write_embedded(&card::cards(&dag.svg()), out)?;
        write_text(before.filter(|_| !is_crash), dump, out)?;
        writeln!(out, "</template>")
    }
}

/// Each node's line, with what the phase did to it and the nodes that went into it.
fn write_text(before: Option<&Dump>, dump: &Dump, out: &mut impl Write) -> fmt::Result {
    let dag = dump.dag();
    let (mut changes, mut removed) = (HashMap::new(), Vec::new());
    let sources: HashMap<NodeIndex, Vec<(u8, u8)>> = HashMap::new();
    if let Some(before) = before {
        let old = before.dag();
        for change in DiffOptions::new().match_ids(true).diff(old, dag).changes() {
            match *change {
                Change::Changed(from, to) if old.label_of(from.index) == dag.label_of(to.index) => {
                    changes.insert(to.index, "changed");
                }
                Change::Changed(from, to) => {
                    changes.insert(to.index, "added");
                    removed.extend(old.at(from).label().map(|_| old.quote(from.index)));
                }
                Change::Added(to) => changes.extend([(to.index, "added")]),
                Change::Removed(from) => removed.push(old.quote(from.index)),
            }
        }
    }
    writeln!(out, r#"<div class="lines">"#)?;
    let has_line = |index: &NodeIndex| {
        let node = dag.view(*index);
        node.is_shown() && (!node.is_leaf() || node.use_count() == 0)
    };
    for index in dag.sorted_indices().into_iter().filter(has_line) {
        write!(out, r#"<div data-id="{}""#, dag.label_of(index))?;
        changes.get(&index).map_or(Ok(()), |change| write!(out, r#" data-change="{change}""#))?;
        if let Some(sources) = sources.get(&index) {
            write!(out, r#" data-from="{}""#, sources.iter().sorted().map(|it| it.1).format(" "))?;
        }
        writeln!(out, ">{}</div>", Escaped(&dag.quote(index)))?;
    }
    writeln!(out, r#"</div><div class="removed">"#)?;
    removed.iter().try_for_each(|line| writeln!(out, "<div>{}</div>", Escaped(line)))?;
    writeln!(out, "</div>")
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(include_str!("head.html"))?;
        writeln!(f, "<title>{}</title>", Escaped(&self.title))?;
        writeln!(f, "<style>\n{}{}</style>", svg::STYLE, include_str!("page.css"))?;
        f.write_str(include_str!("body.html"))?;
        f.write_str(&self.templates)?;
        writeln!(f, "<script type=\"module\">\n{}</script>\n</html>", include_str!("page.js"))
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("title", &self.title)
            .field("blocks", &self.blocks)
            .finish_non_exhaustive()
    }
}
