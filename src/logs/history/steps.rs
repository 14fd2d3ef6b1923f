//! Turning a lineage's links and versions into steps, with the lines that show them.

use itertools::Itertools;

use super::lineage::{Link, LoggedIndex, Position, Version};
use super::trace::{Step, StepKind};
use super::tracer::Tracer;
use crate::ir::Flags;

impl Tracer<'_> {
    /// The step that arrives at a link's successor, and where in the log its line is.
    pub(super) fn link_step(&mut self, kind: StepKind, link: &Link) -> (Step, Position) {
        match (link.subject, self.lineage[link.successor].version_from(link.position)) {
            (Some(_), _) => (self.logged_step(kind, link.position), link.position),
            (None, Some(version)) => (self.step(kind, link.successor, version), version.position),
            (None, None) => (self.unseen_step(kind, link.successor, link.position), link.position),
        }
    }

    pub(super) fn blank_step(&self, kind: StepKind, stage: usize, line: u64) -> Step {
        Step {
            kind,
            phase: self.dumps[stage].phase().cloned(),
            line,
            label: None,
            text: String::new(),
            is_logged: false,
            rule: None,
            parent: None,
            lost_flags: Flags::default(),
            loses_location: false,
        }
    }

    /// For a node that the log only has as an operand.
    pub(super) fn unseen_step(
        &self,
        kind: StepKind,
        node: LoggedIndex,
        position: Position,
    ) -> Step {
        let line = position
            .event(self.dumps)
            .map_or(self.dumps[position.stage].line(), |event| event.line);
        let label = self.lineage[node].label;
        Step {
            label: Some(label),
            text: label.to_string(),
            ..self.blank_step(kind, position.stage, line)
        }
    }

    pub(super) fn logged_step(&self, kind: StepKind, position: Position) -> Step {
        let blank = self.blank_step(kind, position.stage, self.dumps[position.stage].line());
        let Some(event) = position.event(self.dumps) else { return blank };
        let (label, text) = (Some(event.label), event.text.to_string());
        Step { line: event.line, label, text, is_logged: true, rule: event.rule.clone(), ..blank }
    }

    /// A step to the line of a version, which shows the node but not the link.
    pub(super) fn step(&mut self, kind: StepKind, node: LoggedIndex, version: &Version) -> Step {
        let Some(dumped) = version.in_dump else {
            return Step { is_logged: false, ..self.logged_step(kind, version.position) };
        };
        let (stage, label) = (version.position.stage, self.lineage[node].label);
        let dump = &self.dumps[stage];
        let lines = self
            .lines
            .entry(stage)
            .or_insert_with(|| dump.line_numbers().collect_vec().into_iter().rev().collect());
        let line = lines.get(&label).copied().unwrap_or(dump.line());
        Step {
            label: Some(label),
            text: dump.dag().quote(dumped),
            ..self.blank_step(kind, stage, line)
        }
    }
}
