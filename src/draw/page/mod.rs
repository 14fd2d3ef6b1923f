//! One offline HTML page for a whole log.
//!
//! The layout is done here, and the script in `script` only draws it. All that comes from the input
//! is compressed JSON, which the script puts into text nodes, so none of it is ever parsed as markup.

mod block;
mod contents;
mod json;
mod links;
mod pack;
mod pictures;
mod rewrites;

use std::fmt;

use hashbrown::HashSet;
use itertools::Itertools;

use super::markup::Escaped;
use super::svg;
use crate::compare::History;
use crate::explain::Explanation;
use crate::ir::Ids;
use crate::read::Dump;
use contents::Contents;
use pack::Chunks;

/// A picture of this many nodes takes up to 10 s and 1 GB to lay out, and seconds to open.
const MAX_DAG_NODES: usize = 100_000;
/// Counted with the lines of rewrites. The page is then 100 to 150 MB, which a browser still opens.
const MAX_NODES: usize = 10_000_000;

/// The script's modules, each after those whose values it needs as it starts.
const SCRIPT: [&str; 17] = [
    include_str!("script/dom.js"),
    include_str!("script/data.js"),
    include_str!("script/scene.js"),
    include_str!("script/state.js"),
    include_str!("script/history.js"),
    include_str!("script/camera.js"),
    include_str!("script/wires.js"),
    include_str!("script/graph.js"),
    include_str!("script/overview.js"),
    include_str!("script/list.js"),
    include_str!("script/search.js"),
    include_str!("script/blocks.js"),
    include_str!("script/panel.js"),
    include_str!("script/lines.js"),
    include_str!("script/screen.js"),
    include_str!("script/commands.js"),
    include_str!("script/main.js"),
];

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
    chunks: Chunks,
    contents: Contents,
    /// The dumps that are drawn with the ids that an explanation uses.
    explainable: HashSet<(usize, u64, u64)>,
    nodes: usize,
}

/// A [`Page`] has no room for a block: it draws at most 100,000 nodes in a DAG, and 10,000,000 in all.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageFull;

impl fmt::Display for PageFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "too large for one page, which draws at most {MAX_DAG_NODES} nodes in a DAG and {MAX_NODES} in all"
        )
    }
}

impl std::error::Error for PageFull {}

impl Page {
    /// A page with no blocks yet.
    pub fn new(title: &str) -> Self {
        let (chunks, contents, explainable) = Default::default();
        Self { title: title.into(), chunks, contents, explainable, nodes: 0 }
    }

    /// Adds a block, to be listed under the name `function`. Unchanged phases take no room.
    ///
    /// If the history has been [filtered](History::filter), the page has the dumps that are left,
    /// each with what its own phase changed.
    ///
    /// # Errors
    /// If the block does not fit. The page is then as it was.
    pub fn add(&mut self, function: &str, history: &History) -> Result<(), PageFull> {
        let dumps = history.dumps();
        self.make_room(dumps)?;
        let place = self.chunks.push(&block::of_history(history));
        let keys = dumps.iter().map(|dump| dump.index().to_string());
        self.contents.add_block(function, dumps, keys, place);
        let has_short_ids = |dump: &&Dump| block::ids_of(dump) == Ids::Persistent;
        self.explainable.extend(dumps.iter().filter(has_short_ids).map(identity));
        Ok(())
    }

    /// Adds a failure in the function called `function`. The page opens on the first, with its
    /// node marked and its findings beside it. Add the blocks first, so that it is shown in its own.
    ///
    /// # Errors
    /// If its DAG is not on the page yet and does not fit. The page is then as it was.
    pub fn add_failure(&mut self, function: &str, failure: &Explanation) -> Result<(), PageFull> {
        let key = match failure.dump() {
            None => None,
            Some(dump) if self.explainable.contains(&identity(dump)) => {
                Some(dump.index().to_string())
            }
            Some(dump) => {
                let dumps = std::slice::from_ref(dump);
                self.make_room(dumps)?;
                let key = format!("failure{}", self.contents.counts().1 + 1);
                let place = self.chunks.push(&block::of_failure(dump));
                self.contents.add_block(function, dumps, [key.clone()].into_iter(), place);
                Some(key)
            }
        };
        let node = failure.dump().zip(failure.node());
        let node = node.map(|(dump, node)| block::short_id(dump, node.id()));
        self.contents.add_failure(function, failure, key, node);
        Ok(())
    }

    fn make_room(&mut self, dumps: &[Dump]) -> Result<(), PageFull> {
        let mut nodes = self.nodes;
        for (at, dump) in dumps.iter().enumerate() {
            let drawn = if at > 0 && dump.is_unchanged() { 0 } else { dump.dag().node_count() };
            nodes += drawn + dump.events.len();
            if drawn > MAX_DAG_NODES || nodes > MAX_NODES {
                return Err(PageFull);
            }
        }
        self.nodes = nodes;
        Ok(())
    }
}

/// An explanation can make a DAG of scattered lines, which has the index or the line of another.
fn identity(dump: &Dump) -> (usize, u64, u64) {
    (dump.index(), dump.line(), dump.node_count())
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(include_str!("head.html"))?;
        writeln!(f, "<title>{}</title>", Escaped(&self.title))?;
        writeln!(f, "<style>\n{}{}</style>", svg::STYLE, include_str!("page.css"))?;
        f.write_str(include_str!("body.html"))?;
        self.chunks.write(&[self.contents.to_json().to_string(), script()], f)?;
        writeln!(f, "<script>\n{}</script>\n</html>", include_str!("script/loader.js"))
    }
}

/// The modules as one, which needs neither their imports nor their comments.
fn script() -> String {
    let is_code = |line: &&str| !["import ", "//", "/*", "*"].iter().any(|it| line.starts_with(it));
    SCRIPT.iter().flat_map(|module| module.lines()).map(str::trim).filter(is_code).join("\n")
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("title", &self.title)
            .field("blocks", &self.contents.counts().0)
            .finish_non_exhaustive()
    }
}
