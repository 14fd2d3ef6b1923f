//! Keeping what a log says outside its DAGs: context, events, the last failure, and excerpts.

use std::collections::VecDeque;
use std::sync::Arc;

use super::excerpts::Excerpts;
use super::omissions::Ledger;
use crate::ir::Label;
use crate::read::limits::MAX_EVENTS;
use crate::read::repair::plain_prose;
use crate::read::syntax::{Event, FailureKind, Role, find_own_node, node_in, rule_in, rule_line};
use crate::read::text::Line;

/// What the last `Target:` and `Attributes:` lines said.
#[derive(Clone, Default)]
pub(in crate::read) struct Context {
    pub(in crate::read) target: Option<Arc<str>>,
    pub(in crate::read) attributes: Option<Arc<str>>,
}

#[derive(Default)]
pub(in crate::read) struct Notes {
    pub(super) context: Context,
    /// The function of the first title after the attributes, which is the one that has them.
    attributed_function: Option<Box<str>>,
    pub(in crate::read) wants_events: bool,
    /// Whether the last DAG was a mirrored graph.
    pub(super) follows_mirror: bool,
    /// The events since the last DAG.
    pub(in crate::read) events: VecDeque<Event>,
    /// The kind and the line of the last failure.
    pub(in crate::read) failure: Option<(FailureKind, u64)>,
    pub(in crate::read) excerpts: Option<Excerpts>,
    pub(in crate::read) omissions: Ledger,
}

impl Notes {
    /// Without events, most lines between dumps are passed over, so the ledger would be wrong.
    pub(super) fn ledger(&mut self) -> Option<&mut Ledger> {
        self.wants_events.then_some(&mut self.omissions)
    }

    /// Offers any line for the excerpts.
    pub(super) fn note_line(&mut self, line: &Line) {
        if let Some(excerpts) = &mut self.excerpts {
            let plain = node_in(&line.text).map_or_else(|| plain_prose(&line.text), |_| None);
            excerpts.offer(line.number, plain.unwrap_or_else(|| line.text.clone()));
        }
    }

    /// context := "Target: " triple | "Attributes:" {" " word}
    pub(super) fn note_context(&mut self, line: &Line) {
        if line.is_cut {
            return;
        }
        let is_in_triple = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if let Some(triple) = line.text.trim_end().strip_prefix("Target: ")
            && triple.bytes().all(is_in_triple)
        {
            self.context.target = Some(triple.into());
        } else if let Some(words) = line.text.strip_prefix("Attributes:") {
            (self.context.attributes, self.attributed_function) = (Some(words.trim().into()), None);
        }
    }

    /// A log can lack the `=== name` that ends a function's attributes, so a title ends them too.
    pub(super) fn note_function(&mut self, name: &str) {
        if **self.attributed_function.get_or_insert_with(|| name.into()) != *name {
            self.context.attributes = None;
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
        } else if let Some(at) = find_own_node(&line.text) {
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
        let Some(kind) = FailureKind::of_line(text) else { return false };
        self.ledger().into_iter().for_each(|ledger| ledger.note_failure(line.number));
        let is_vaguer = |(known, _)| {
            kind == FailureKind::Fatal
                && (known != FailureKind::Fatal || text.contains("Stack dump:"))
        };
        if !self.failure.is_some_and(is_vaguer) {
            self.failure = Some((kind, line.number));
        }
        true
    }
}
