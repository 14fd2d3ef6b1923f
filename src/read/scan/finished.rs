//! The DAGs whose lines have all been seen, in the order in which they are handed out.

use std::collections::VecDeque;

use super::collect::Collector;
use super::lone_nodes;
use crate::read::limits::{MAX_EVENTS, MAX_HELD_NODES};
use crate::read::syntax::Event;

/// A DAG's lines, and what the log said between the DAG before and this one.
pub(in crate::read) struct Found {
    pub(in crate::read) dag: Collector,
    pub(in crate::read) events: Vec<Event>,
}

/// Lone nodes count as DAGs only in text that has no whole one, so they are held back.
#[derive(Default)]
pub(super) struct Finished {
    pub(super) ready: VecDeque<Found>,
    held: VecDeque<Found>,
    /// How many of those are not on a line of a pass.
    held_bare: usize,
    pub(super) has_whole_dag: bool,
}

impl Finished {
    pub(super) fn push_whole(&mut self, found: Found) {
        self.has_whole_dag = true;
        (self.held, self.held_bare) = (VecDeque::new(), 0);
        self.ready.push_back(found);
    }

    /// Holds back lines that nothing vouches for. If `last_event` shows one, it stays with that.
    pub(super) fn push_lone(&mut self, lines: Collector, last_event: Option<&Event>) {
        let (is_event, is_dump_due) = (lines.is_single, lines.function_line.is_some());
        let context = lines.context.clone();
        for mut dag in lone_nodes::split(lines) {
            dag.context = context.clone();
            let own_event = last_event.filter(|event| event.line == dag.line);
            self.held.push_back(Found { dag, events: own_event.into_iter().cloned().collect() });
            self.held_bare += usize::from(!is_event);
        }
        // LLVM logs each node of a block as it creates it, before the block's first dump.
        if is_event && is_dump_due && self.held.len() >= MAX_EVENTS {
            self.held.pop_front();
        } else if self.held_bare >= MAX_HELD_NODES || self.held.len() >= MAX_EVENTS {
            self.release_held();
        }
    }

    pub(super) fn release_held(&mut self) {
        self.ready.extend(self.held.drain(..));
        self.held_bare = 0;
    }
}
