//! Following one node through the phases of its block.

mod assemble;
mod hang;
mod lineage;
mod phase;
mod renumbered;
mod replay;
mod rewrites;
mod steps;
mod trace;
mod tracer;

pub use hang::RewriteCycle;
pub use trace::{Step, StepKind, Trace};

pub(crate) use lineage::{Lineage, LoggedIndex, Position, Within};

use std::fmt;
use std::sync::OnceLock;

use itertools::Itertools;

use crate::eval::Evaluator;
use crate::ir::Label;
use crate::read::{Dump, DumpKind};
use tracer::Tracer;

/// The dumps of one block, in order. Within it, an id names one node.
///
/// ```
/// use selection_dag::{History, Reader};
///
/// let log = "
///     Initial selection DAG: %bb.0 'f:entry'
///       t3: i32 = mul t1, Constant:i32<2>
///     Optimized lowered selection DAG: %bb.0 'f:entry'
///       t5: i32 = add t1, t1";
/// let history = History::group(Reader::new(log.as_bytes()).with_events()).next().unwrap()?;
/// let trace = history.trace("t3".parse()?).unwrap();
/// assert_eq!(trace.steps()[1].text(), "t5: i32 = add t1, t1");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct History {
    dumps: Vec<Dump>,
    /// Worked out when a node is first traced.
    lineage: Box<OnceLock<Lineage>>,
    /// What a filter has made this of.
    unfiltered: Option<Box<Self>>,
    evaluator: Evaluator<'static>,
}

impl History {
    fn new(dumps: Vec<Dump>) -> Self {
        Self { dumps, lineage: Box::default(), unfiltered: None, evaluator: Evaluator::new() }
    }

    /// Follows values with the target and the meanings that `evaluator` knows.
    #[must_use]
    pub fn with_evaluator(self, evaluator: Evaluator<'static>) -> Self {
        Self { evaluator, lineage: Box::default(), ..self }
    }

    /// Groups what a [`Reader`](crate::Reader) yields by block. Errors pass through in their turn.
    pub fn group<E>(
        dumps: impl IntoIterator<Item = Result<Dump, E>>,
    ) -> impl Iterator<Item = Result<Self, E>> {
        let mut dumps = dumps.into_iter().peekable();
        std::iter::from_fn(move || {
            Some(dumps.next()?.map(|first| {
                let continues =
                    |next: &Result<Dump, E>| next.as_ref().is_ok_and(Dump::continues_block);
                Self::new(
                    [first]
                        .into_iter()
                        .chain(std::iter::from_fn(|| dumps.next_if(continues)?.ok()))
                        .collect(),
                )
            }))
        })
    }

    /// The dumps: at least one, and last of all the crash, if the block ended in one.
    pub fn dumps(&self) -> &[Dump] {
        &self.dumps
    }

    /// The history with only the dumps that are `wanted`, if any is.
    pub fn filter(mut self, wanted: impl FnMut(&Dump) -> bool) -> Option<Self> {
        let wanted: Vec<bool> = self.dumps.iter().map(wanted).collect();
        if wanted.iter().all_equal() {
            return wanted.contains(&true).then_some(self);
        }
        let (mut kept, mut events, mut is_unchanged) = (Vec::new(), Vec::new(), false);
        for (mut dump, is_wanted) in self.dumps.iter().cloned().zip(wanted) {
            events.append(&mut dump.events);
            is_unchanged &= dump.is_unchanged;
            if is_wanted {
                (dump.events, dump.is_unchanged) = (std::mem::take(&mut events), is_unchanged);
                is_unchanged = true;
                kept.push(dump);
            }
        }
        let evaluator = self.evaluator.clone();
        let unfiltered = self.unfiltered.take().unwrap_or_else(|| self.into());
        Some(Self { unfiltered: Some(unfiltered), evaluator, ..Self::new(kept) })
    }

    /// The block with all its dumps, which shows what each phase really changed.
    pub(crate) fn unfiltered(&self) -> &Self {
        self.unfiltered.as_deref().unwrap_or(self)
    }

    /// A crash shows too little of its block to compare it with the dump before.
    pub(crate) fn whole_dumps(&self) -> &[Dump] {
        match &self.dumps[..] {
            [whole @ .., last] if !whole.is_empty() && last.kind() == DumpKind::CannotSelect => {
                whole
            }
            all => all,
        }
    }

    pub(crate) fn lineage(&self) -> &Lineage {
        self.lineage.get_or_init(|| assemble::lineage(self.whole_dumps(), &self.evaluator))
    }

    /// Where a node came from and what it became, unless the block never had it.
    ///
    /// If several nodes had the address in turn, it is the first that a dump shows.
    pub fn trace(&self, node: Label) -> Option<Trace> {
        let dumps = self.whole_dumps();
        // `t<N>` can be the short id of a node that has an address, in the last dump.
        let last =
            dumps.last().filter(|dump| dump.line_numbers().any(|(label, _)| label.is_address()));
        let addressed = last.map(Dump::dag).and_then(|dag| dag.at(dag.find(node)?).label());
        // In a mirror, each result can have an id, and the node goes by the first.
        let first_of = |dump: &Dump| dump.dag().at(dump.dag().find(node)?).label();
        let label = addressed
            .or_else(|| dumps.iter().filter(|_| node.is_own()).find_map(first_of))
            .unwrap_or(node);
        let mentions = |dump: &Dump| {
            dump.line_numbers().any(|(defined, _)| defined == label)
                || dump.events.iter().any(|event| event.label == label)
        };
        if !dumps.iter().any(mentions) {
            return None;
        }
        let lineage = self.lineage();
        let nodes =
            (0..lineage.nodes.len()).map(LoggedIndex).filter(|node| lineage[*node].label == label);
        let is_dumped = |node: &LoggedIndex| {
            lineage[*node].versions.iter().any(|version| version.in_dump.is_some())
        };
        let node = match label == node {
            true => nodes.min_by_key(|node| !is_dumped(node)),
            false => nodes.max(),
        };
        self.tracer()(node?)
    }

    /// Gives what [`trace`](Self::trace) does, without going through the whole block for each node.
    pub(crate) fn tracer(&self) -> impl FnMut(LoggedIndex) -> Option<Trace> {
        let mut tracer = Tracer::new(self.whole_dumps(), self.lineage());
        move |node| tracer.trace(node)
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("History").field(&self.dumps).finish()
    }
}
