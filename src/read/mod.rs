//! Reading DAGs back from text, as LLVM wrote it or as people pasted it.
//!
//! Each stage uses only those before it:
//!
//! | Stage | Takes | Gives |
//! |---|---|---|
//! | `text` | bytes | numbered lines |
//! | `syntax` | one line | a node, a title, an event, or what was expected |
//! | `repair` | lines that `syntax` refused | lines that it accepts, or the whole start of one that is cut |
//! | `scan` | lines | the sections of a log |
//! | `link` | a section, on demand | a `Dag`, and diagnostics |

mod dump;
mod error;
mod graph;
mod limits;
mod link;
mod outline;
mod repair;
mod rules;
mod scan;
mod section;
mod syntax;
mod text;

pub use dump::{Dump, DumpKind};
pub use error::{Diagnostic, ReadError};
pub use scan::{Omission, OmissionKind};
pub use syntax::FailureKind;

pub(crate) use outline::Outline;
pub(crate) use syntax::{Event, Role, ids_in, node_in};

use std::collections::VecDeque;
use std::fmt;
use std::io::BufRead;
use std::str::FromStr;
use std::sync::Arc;

use crate::dag::Dag;
use crate::ir::{Phase, Title};
use graph::LazyGraph;
use scan::Scanner;
use section::Section;

/// Finds the DAGs in a log, a crash report or a paste, one at a time.
///
/// Memory follows the largest DAG, not the input. A bad line is a [`Diagnostic`] of its [`Dump`],
/// and reading goes on; after a [`ReadError`] it does not.
///
/// ```
/// use selection_dag::Reader;
///
/// let mail = "> LLVM ERROR: Cannot select: t4: i32 = ctpop t2\n> In function: count\n";
/// for dump in Reader::new(mail.as_bytes()) {
///     let dump = dump?;
///     assert_eq!(dump.function(), Some("count"));
///     assert_eq!(dump.dag().at(dump.dag().root()).name(), "ctpop");
/// }
/// # Ok::<(), selection_dag::ReadError>(())
/// ```
pub struct Reader<R> {
    scanner: Scanner<R>,
    count: usize,
    /// The last DAG, if it was a whole dump.
    previous: Option<Previous>,
    follows_logged_node: bool,
    has_failed: bool,
}

struct Previous {
    title: Option<Title>,
    section: Arc<Section>,
    graph: LazyGraph,
    /// The section's fingerprint, if it has been computed.
    fingerprint: Option<u64>,
}

impl<'a> Reader<&'a mut dyn BufRead> {
    /// The reader for the library's own use. With one type of input, the scanner is compiled once.
    pub(crate) fn of_any(input: &'a mut dyn BufRead) -> Self {
        Self::new(input)
    }
}

impl<R: BufRead> Reader<R> {
    /// A reader of UTF-8 or UTF-16 text.
    pub fn new(input: R) -> Self {
        Self {
            scanner: Scanner::new(input),
            count: 0,
            previous: None,
            follows_logged_node: false,
            has_failed: false,
        }
    }

    /// Also keeps the rewrites that are logged between dumps, for a [`History`](crate::History)
    /// and for [`rewrite_cycle`](Self::rewrite_cycle). Reading is then slower.
    #[must_use]
    pub fn with_events(mut self) -> Self {
        self.scanner.notes.wants_events = true;
        self
    }

    /// Also reads which block each branch goes to, from the machine code that LLVM logs after a
    /// function. Once the reader is past that, a [diff](Dag::diff) of DAGs from two such readers
    /// tells apart blocks that have no name.
    #[must_use]
    pub fn with_branch_targets(mut self) -> Self {
        self.scanner.keep_branches();
        self
    }

    /// The line of LLVM's last error so far that came without a DAG.
    pub fn error_line(&self) -> Option<u64> {
        self.scanner.notes.failure.map(|(_, line)| line)
    }

    /// What the input so far shows that LLVM did, or should have done, without a dump of it. Only a
    /// reader [with events](Self::with_events) looks for these.
    pub fn omissions(&self) -> &[Omission] {
        &self.scanner.notes.omissions.found
    }

    /// From now on keeps events, the lines around each that `is_wanted`, and the last lines.
    pub(crate) fn keep_excerpts(&mut self, is_wanted: fn(&str) -> bool) {
        self.scanner.notes.wants_events = true;
        self.scanner.notes.excerpts = Some(scan::Excerpts::new(is_wanted));
    }

    pub(crate) fn excerpts(&self) -> impl Iterator<Item = &(u64, String)> {
        self.scanner.notes.excerpts.iter().flat_map(scan::Excerpts::lines)
    }

    pub(crate) fn take_excerpts(&mut self) -> Vec<(u64, String)> {
        self.scanner.notes.excerpts.take().map(scan::Excerpts::into_lines).unwrap_or_default()
    }

    /// The events since the last DAG.
    pub(crate) fn trailing_events(&self) -> &VecDeque<Event> {
        &self.scanner.notes.events
    }

    /// Numbers a dump, and relates it to the one before.
    fn place(&mut self, mut dump: Dump) -> Dump {
        let mut fingerprint = None;
        if let Some(Previous { title, section, graph, fingerprint: before }) = self.previous.take()
        {
            if let (Some(before), Some(own)) = (&title, &mut dump.title)
                && own.is_bare
                && own.phase != Phase::INITIAL
                && before.phase != Phase::SELECTED
            {
                *own = Title {
                    phase: own.phase.clone(),
                    is_bare: true,
                    is_first: false,
                    ..before.clone()
                };
            }
            dump.continues_block = continues(title.as_ref(), &dump);
            rules::complete_events(&mut dump.events, &section, &dump.section);
            let may_be_unchanged = dump.continues_block && dump.kind() == DumpKind::Dump;
            if may_be_unchanged && dump.section.is_copy_of(&section) {
                (dump.is_unchanged, dump.graph, fingerprint) = (true, graph, before);
            } else if may_be_unchanged && dump.section.nodes().count() == section.nodes().count() {
                fingerprint = Some(dump.section.fingerprint());
                dump.is_unchanged = fingerprint == before.or_else(|| Some(section.fingerprint()));
            }
        }
        self.previous = (dump.kind() == DumpKind::Dump).then(|| Previous {
            title: dump.title().cloned(),
            section: dump.section.clone(),
            graph: dump.graph.share(),
            fingerprint,
        });
        // The lines that passes log one after another are of one block.
        let is_logged_node = dump.kind() == DumpKind::Node && !dump.events.is_empty();
        dump.continues_block |=
            std::mem::replace(&mut self.follows_logged_node, is_logged_node) && is_logged_node;
        dump.index = self.count;
        self.count += 1;
        dump
    }
}

/// Whether `dump` is a later view of the block that had the title `before`.
fn continues(before: Option<&Title>, dump: &Dump) -> bool {
    let Some(before) = before else {
        return dump.title().is_none() && dump.kind() != DumpKind::Node;
    };
    let is_same_block = match dump.title() {
        Some(title) => !title.starts_block() && title.block_number() == before.block_number(),
        None => dump.kind() == DumpKind::CannotSelect,
    };
    is_same_block
        && *before.phase() != Phase::SELECTED
        && dump.function().is_none_or(|function| Some(function) == before.function())
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Dump, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        // A compiler may hang after a dump, which must not hold that dump back.
        let found = self
            .scanner
            .next_dag(|dag| graph::parse(&dag.section).diagnostics.is_empty())
            .transpose()?;
        self.has_failed = found.is_err();
        Some(found.map(|found| self.place(Dump::new(found))))
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("dags_read", &self.count).finish_non_exhaustive()
    }
}

/// Reads one DAG in any dialect and layout. A header is optional, and without one an operand need
/// not be defined.
///
/// ```
/// use selection_dag::Dag;
///
/// let dag: Dag = "
///     t2: i32,ch = CopyFromReg t0, Register:i32 %0
///     t4: i32 = add t2, Constant:i32<7>"
///     .parse()?;
/// assert_eq!(dag.at(dag.root()).name(), "add");
/// # Ok::<(), selection_dag::Diagnostic>(())
/// ```
impl FromStr for Dag {
    type Err = Diagnostic;

    /// Unlike a [`Reader`], this fails on a warning, and on any line that is not a node's.
    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let error = |line: u64, message: &str| Diagnostic {
            is_error: true,
            line,
            indent: 0,
            text: text.lines().nth(line as usize - 1).unwrap_or("").into(),
            offset: 0,
            message: message.into(),
        };
        // With its newline, a bad last line is not taken for input that was cut short.
        let input = &mut std::io::Read::chain(text.as_bytes(), &b"\n"[..]);
        let mut scanner = Reader::of_any(input).scanner;
        scanner.expect_one_dag();
        let mut next = || {
            let found = scanner.next_dag(|_| false).map_err(|cause| error(1, &cause.to_string()));
            found.map(|found| found.map(Dump::new))
        };
        let dump =
            next()?.ok_or_else(|| error(1, "expected a node such as `t2: i32 = add t0, t1`"))?;
        if let Some(second) = next()? {
            return Err(error(second.line(), "expected one DAG, but another starts here"));
        }
        if let Some(diagnostic) = dump.diagnostics().first() {
            return Err(Diagnostic { is_error: true, ..diagnostic.clone() });
        }
        Ok(dump.into_dag())
    }
}
