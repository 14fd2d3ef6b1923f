//! One offline HTML page for a whole log.
//!
//! The layout is done here, and the script in `script` only draws it. All that comes from the input
//! is compressed JSON, which the script puts into text nodes, so none of it is ever parsed as markup.

mod block;
mod check;
mod contents;
mod failures;
mod json;
mod pack;
mod pictures;
mod rewrites;
mod room;
mod script;
mod traces;
mod witness;

pub use room::PageFull;

use std::borrow::Borrow;
use std::fmt;

use hashbrown::HashSet;

use crate::draw::markup::Escaped;
use crate::draw::svg;
use crate::ir::{Ids, Phase};
use crate::logs::History;
use crate::logs::explain::Explanation;
use crate::read::Dump;
use contents::Contents;
use failures::{Failure, Place};
use pack::Chunks;
use room::Room;
use witness::Witnesses;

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
    room: Room,
    unfinished: Option<Unfinished>,
}

/// The last block, if its selection is not logged. A failure may follow, and it is then drawn again.
#[derive(Clone)]
struct Unfinished {
    number: usize,
    history: History,
    witnesses: Witnesses,
}

impl Page {
    /// A page with no blocks yet.
    pub fn new(title: &str) -> Self {
        let (chunks, contents, explainable, room) = Default::default();
        Self { title: title.into(), chunks, contents, explainable, room, unfinished: None }
    }

    /// Whether one page has room for these blocks. It takes little more time than reading them, and
    /// stops at the first that does not fit.
    ///
    /// # Errors
    /// If [adding](Self::add) them would fail.
    #[doc(hidden)]
    pub fn check_room(
        blocks: impl IntoIterator<Item = impl Borrow<History>>,
    ) -> Result<(), PageFull> {
        let mut room = Room::default();
        blocks.into_iter().try_for_each(|history| room.take(history.borrow().dumps()))
    }

    /// Adds a block, to be listed under the name `function`. Unchanged phases take no room.
    ///
    /// If the history has been [filtered](History::filter), the page has the dumps that are left,
    /// each with what its own phase changed.
    ///
    /// # Errors
    /// If the block does not fit. The page is then as it was.
    pub fn add(&mut self, function: &str, history: &History) -> Result<(), PageFull> {
        self.room.take(history.dumps())?;
        self.draw(function, history, Witnesses::default());
        Ok(())
    }

    fn draw(&mut self, function: &str, history: &History, witnesses: Witnesses) {
        let dumps = history.dumps();
        let data = self.chunks.push(&block::of_history(
            history,
            &witnesses,
            None,
            &mut self.contents.words,
        ));
        let number = self.contents.add_block(function, dumps, data);
        let has_short_ids = |dump: &&Dump| block::ids_of(dump) == Ids::Persistent;
        self.explainable.extend(dumps.iter().filter(has_short_ids).map(identity));
        let phase = history.unfiltered().dumps().last().and_then(Dump::phase);
        let is_unfinished = phase.is_some_and(|phase| *phase != Phase::SELECTED);
        self.unfinished =
            is_unfinished.then(|| Unfinished { number, history: history.clone(), witnesses });
    }

    /// Adds a failure in the function called `function`. The page opens on the first, with its
    /// node marked and its findings beside it. Add the blocks first, so that it is shown in its own.
    ///
    /// # Errors
    /// If its DAG is not on the page yet and does not fit. The page is then as it was.
    pub fn add_failure(&mut self, function: &str, failure: &Explanation) -> Result<(), PageFull> {
        let place = failure.dump().map(|dump| {
            let node = failure.node().map(|node| block::short_id(dump, node.id()));
            let dag = self.dag_of_failure(function, failure, dump)?;
            Ok(Place { dag, rewrite_line: None, node, fault: None })
        });
        self.contents.add_failure(Failure::new(function, failure, place.transpose()?));
        Ok(())
    }

    /// The key of the DAG that shows a failure, which is drawn if the page lacks it.
    fn dag_of_failure(
        &mut self,
        function: &str,
        failure: &Explanation,
        dump: &Dump,
    ) -> Result<String, PageFull> {
        if self.explainable.contains(&identity(dump)) {
            return Ok(Place::of_dump(dump).dag);
        }
        self.room.take(std::slice::from_ref(dump))?;
        let key = format!("failure{}", self.contents.counts().1 + 1);
        let follows = |block: &mut Unfinished| {
            let last = block.history.unfiltered().dumps().last();
            last.map(identity) == failure.unfinished_block.as_ref().map(identity)
        };
        match self.unfinished.take_if(follows) {
            Some(Unfinished { number, history, witnesses }) => {
                let data = self.chunks.push(&block::of_history(
                    &history,
                    &witnesses,
                    Some(dump),
                    &mut self.contents.words,
                ));
                self.contents.extend_block(number, key.clone(), data);
            }
            None => {
                let data = self.chunks.push(&block::of_failure(dump, &mut self.contents.words));
                self.contents.add_lone_dag(function, dump, key.clone(), data);
            }
        }
        Ok(key)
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
        let contents = self.contents.to_json().to_string();
        self.chunks.write(&[contents, script::joined()], f)?;
        writeln!(f, "<script>\n{}</script>\n</html>", include_str!("script/loader.js"))
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("title", &self.title)
            .field("blocks", &self.contents.counts().0)
            .finish_non_exhaustive()
    }
}
