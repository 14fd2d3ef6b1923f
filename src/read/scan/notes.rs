//! Keeping what a log says outside its DAGs: events, the last failure, and excerpts.

use std::collections::VecDeque;

use super::excerpts::Excerpts;
use crate::ir::Label;
use crate::read::limits::MAX_EVENTS;
use crate::read::repair::plain_prose;
use crate::read::syntax::{
    Event, Failure, FailureKind, Role, find_own_node, node_in, rule_in, rule_line,
};
use crate::read::text::Line;

#[derive(Default)]
pub(in crate::read) struct Notes {
    pub(in crate::read) wants_events: bool,
    /// Whether the last DAG was a mirrored graph.
    pub(super) follows_mirror: bool,
    /// The events since the last DAG.
    pub(in crate::read) events: VecDeque<Event>,
    pub(in crate::read) failure: Option<Failure>,
    pub(in crate::read) excerpts: Option<Excerpts>,
}

impl Notes {
    /// Offers any line for the excerpts.
    pub(super) fn note_line(&mut self, line: &Line) {
        if let Some(excerpts) = &mut self.excerpts {
            let plain = node_in(&line.text).map_or_else(|| plain_prose(&line.text), |_| None);
            excerpts.offer(line.number, plain.unwrap_or_else(|| line.text.clone()));
        }
    }

    /// Notes what a pass says of the node at offset `at`. Returns its role, if the line gives one.
    pub(super) fn note_node(&mut self, line: &Line, at: usize) -> Option<Role> {
        let (prefix, text) = line.text.split_at(at);
        // A target's selector shows what it made after `=>`. Elsewhere that is someone's arrow.
        let is_arrow = prefix.trim_end().ends_with("=>") && !self.events.is_empty();
        let role = Role::after(prefix).or(is_arrow.then_some(Role::Result))?;
        if self.wants_events
            && role != Role::Mentioned
            && let Some((label, _)) = Label::scan_any(text.as_bytes())
        {
            let (rule, text) = (rule_in(prefix), text.trim_end().into());
            self.push(Event { rule, role, label, line: line.number, text });
        }
        Some(role)
    }

    /// Notes a rewrite that is logged with a mirrored graph's own ids. A rule's line has only the
    /// ids, so those are all the text of its events.
    pub(super) fn note_owners_event(&mut self, line: &Line) {
        if !self.wants_events || !self.follows_mirror {
            return;
        }
        if let Some((rule, [old, new])) = rule_line(&line.text) {
            for (role, label, rule) in [(Role::Visited, old, None), (Role::Result, new, Some(rule))]
            {
                let (rule, text) = (rule.map(Box::from), label.to_string().into());
                self.push(Event { rule, role, label, line: line.number, text });
            }
        } else if let Some((at, _)) = find_own_node(&line.text) {
            self.note_node(line, at);
        }
    }

    fn push(&mut self, event: Event) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    /// Returns whether the line reports a failure.
    pub(super) fn note_failure(&mut self, line: &Line) -> bool {
        let plain = plain_prose(&line.text);
        let text = plain.as_deref().unwrap_or(&line.text);
        let Some(failure) = Failure::find(text, line.number) else { return false };
        let is_vaguer = |known: &Failure| {
            let is_specific = known.kind() != FailureKind::Fatal;
            failure.kind() == FailureKind::Fatal && (is_specific || text.contains("Stack dump:"))
        };
        if !self.failure.as_ref().is_some_and(is_vaguer) {
            self.failure = Some(failure);
        }
        true
    }
}
