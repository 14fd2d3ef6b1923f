//! Finding the sections of a log among its lines. This stage knows nothing of the arena.

mod branches;
mod collect;
mod excerpts;
mod finished;
mod landmarks;
mod lone_nodes;
mod notes;
mod omissions;
mod raw_text;
mod skim;

pub(super) use collect::Collector;
pub(super) use excerpts::Excerpts;
pub(super) use finished::Found;
pub(super) use notes::Context;
pub use omissions::{Omission, OmissionKind};

use std::io::Read;

use super::error::ReadError;
use super::repair::{Lines, find_edited_node, has_loose_node_head, prefix};
use super::syntax::{find_node, landmark};
use super::text::Line;
use crate::ir::Label;
use branches::Branches;
use finished::Finished;
use notes::Notes;
use raw_text::{Framing, rest_of_node};
use skim::{GapSkipper, PlainNodes};

/// Sorts each line into landmark, node or prose, and gives it to the DAG that it belongs to.
pub(super) struct Scanner<R> {
    lines: Lines<R>,
    gaps: GapSkipper,
    plain_nodes: PlainNodes,
    current: Option<Collector>,
    finished: Finished,
    /// Whether all the text is meant as one DAG.
    is_strict: bool,
    /// The function that the log last said it had started on.
    function: Option<String>,
    function_line: Option<u64>,
    branches: Option<Branches>,
    pub(super) notes: Notes,
}

impl<R: Read> Scanner<R> {
    pub(super) fn new(input: R) -> Self {
        let lines = Lines::new(input);
        Self {
            gaps: GapSkipper::new(lines.signs()),
            lines,
            plain_nodes: PlainNodes::new(),
            current: None,
            finished: Finished::default(),
            is_strict: false,
            function: None,
            function_line: None,
            branches: None,
            notes: Notes::default(),
        }
    }

    pub(super) fn keep_branches(&mut self) {
        self.branches = Some(Branches::default());
    }

    /// Whether something is wanted of the lines up to the next DAG.
    fn reads_gap(&self) -> bool {
        self.notes.wants_events
            || self.branches.as_ref().is_some_and(|branches| branches.awaits_code)
    }

    /// Takes every line for a node of one DAG, but for its title and its header.
    pub(super) fn expect_one_dag(&mut self) {
        self.is_strict = true;
        self.current = Some(Collector::default());
    }

    /// If the input pauses where a dump may have ended, `is_complete` decides whether it has.
    pub(super) fn next_dag(
        &mut self,
        is_complete: fn(&Collector) -> bool,
    ) -> Result<Option<Found>, ReadError> {
        let mut line = Line::default();
        while self.finished.ready.is_empty() {
            let is_paused = self.lines.unread_text().is_some_and(|text| text.waiting().is_empty());
            match &self.current {
                None if self.finished.has_whole_dag && !self.reads_gap() => {
                    self.gaps.skip(&mut self.lines)?
                }
                Some(dag) if is_paused && dag.ends_like_a_dump() && is_complete(dag) => {
                    self.finish();
                    break;
                }
                _ => {}
            }
            if !self.lines.read(&mut line)? {
                self.finish_input();
                self.finished.release_held();
                break;
            }
            self.take(&line)?;
            let Some(dag) = &mut self.current else { continue };
            // Excerpts need the lines of a crash, but not those of a dump.
            let is_excerpted = self.notes.excerpts.is_some() && dag.section.header.is_none();
            if dag.expects_plain_node() && !is_excerpted {
                self.plain_nodes.take(&mut self.lines, dag);
            }
            if dag.section.is_too_large() {
                return Err(ReadError::DagTooLarge(dag.line));
            }
        }
        Ok(self.finished.ready.pop_front())
    }

    fn take(&mut self, line: &Line) -> Result<(), ReadError> {
        if line.text.is_empty() {
            self.current.iter_mut().for_each(|dag| dag.take_empty(line));
            return Ok(());
        }
        self.notes.note_line(line);
        if self.current.as_mut().is_some_and(|dag| dag.take_own_line(line)) {
            return Ok(());
        }
        if let Some(landmark) = landmark(&line.text) {
            return self.take_landmark(line, landmark);
        }
        if let Some(at) = self.node_start(&line.text) {
            return self.take_node(line, at);
        }
        self.take_prose(line)
    }

    fn take_prose(&mut self, line: &Line) -> Result<(), ReadError> {
        let start = line.text.trim_start();
        if self.is_strict && self.current.as_ref().is_none_or(|dag| dag.takes_as_node(start)) {
            return self.push_node(line, line.text.len() - start.len());
        }
        let is_failure = self.notes.note_failure(line);
        if self.current.as_mut().is_some_and(|current| is_failure || !current.take_other(line)) {
            self.finish();
        }
        self.notes.note_context(line);
        self.notes
            .ledger()
            .into_iter()
            .for_each(|ledger| ledger.note_prose(&line.text, line.number));
        self.notes.note_owners_event(line);
        self.branches.iter_mut().for_each(|branches| branches.note_line(&line.text));
        Ok(())
    }

    fn node_start(&self, line: &str) -> Option<usize> {
        // Only a line that is a node's from its start may be one that was cut short.
        let is_node = |(at, _): &(usize, Label)| {
            let prefix = self.current.as_ref().map(|current| current.prefix.as_str());
            has_loose_node_head(&line[*at..])
                || prefix.is_some_and(|prefix| prefix::same_shape(&line[..*at], prefix))
                || prefix.is_some() && !line[..*at].contains(char::is_alphabetic)
        };
        let is_misspelled =
            || self.current.as_ref().is_some_and(|dag| dag.is_misspelled(line.trim_start()));
        let edited = || find_edited_node(line).filter(|_| !self.is_strict && !is_misspelled());
        find_node(line).filter(is_node).map(|(at, _)| at).or_else(edited)
    }

    fn take_node(&mut self, line: &Line, at: usize) -> Result<(), ReadError> {
        if self.current.as_mut().is_some_and(|current| self.is_strict || current.accepts(line, at))
        {
            return self.push_node(line, at);
        }
        self.finish();
        let role = self.notes.note_node(line, at);
        if !self.finished.has_whole_dag {
            self.start(line, at).is_single = role.is_some();
            return self.push_node(line, at);
        }
        // Its assembly must not be taken for more of the log.
        rest_of_node(
            &line.text[at..],
            &mut self.lines,
            Framing { prefix: "", is_double_spaced: false },
        )
        .map(drop)
    }

    /// Adds a node's line, and the lines that raw newlines have made of its rest.
    fn push_node(&mut self, line: &Line, at: usize) -> Result<(), ReadError> {
        let Some(current) = &mut self.current else { return Ok(()) };
        current.push_node(line, at);
        let framing =
            Framing { prefix: &current.prefix, is_double_spaced: current.is_double_spaced() };
        for piece in rest_of_node(&line.text[at..], &mut self.lines, framing)? {
            current.section.extend_row(&piece);
        }
        Ok(())
    }

    fn start(&mut self, line: &Line, prefix_end: usize) -> &mut Collector {
        self.finish();
        let dag = self.current.insert(Collector::new(line, prefix_end));
        (dag.function_line, dag.context) = (self.function_line, self.notes.context.clone());
        dag
    }

    fn finish_input(&mut self) {
        let is_within_dump = self.current.as_ref().is_some_and(Collector::has_only_head);
        if self.finished.has_whole_dag
            && let Some(dag) = self.current.as_mut()
        {
            dag.note_end_of_input();
        }
        self.finish();
        let line = self.lines.unread_text().map_or(0, |text| text.line_count());
        self.notes.ledger().into_iter().for_each(|ledger| ledger.note_end(is_within_dump, line));
    }

    fn finish(&mut self) {
        let Some(mut current) = self.current.take() else { return };
        if current.section.nodes().next().is_none() && !current.section.conventions().lists_roots {
            return;
        }
        self.branches.iter_mut().for_each(|branches| branches.note_dag(&mut current));
        if let Some(ledger) = self.notes.ledger() {
            match &current.title {
                _ if current.section.is_crash => ledger.note_failure(current.line),
                Some(title) => ledger.note_dump(title.phase(), current.line),
                None => {}
            }
        }
        self.notes.follows_mirror = !current.section.conventions().has_llvm_names;
        current.section.has_bad_bytes = self.lines.has_bad_bytes();
        if current.is_announced() || self.is_strict {
            let events = self.notes.events.drain(..).collect();
            self.finished.push_whole(Found { dag: current, events });
        } else {
            self.finished.push_lone(current, self.notes.events.back());
        }
    }
}
