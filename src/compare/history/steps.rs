//! Turning a lineage's links and sightings into steps, with the lines that show them.

use itertools::Itertools;

use super::lineage::{LifeIndex, Link, Moment, Sighting};
use super::trace::{Step, StepKind};
use super::tracer::Tracer;
use crate::ir::Flags;

impl Tracer<'_> {
    /// The step that arrives at a link's successor, and the moment that it shows.
    pub(super) fn link_step(&mut self, kind: StepKind, link: &Link) -> (Step, Moment) {
        match (link.subject, self.lineage[link.successor].sighting_from(link.moment)) {
            (Some(_), _) => (self.logged_step(kind, link.moment), link.moment),
            (None, Some(sighting)) => (self.step(kind, link.successor, sighting), sighting.moment),
            (None, None) => (self.unseen_step(kind, link.successor, link.moment), link.moment),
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
    pub(super) fn unseen_step(&self, kind: StepKind, life: LifeIndex, moment: Moment) -> Step {
        let line = moment.event(self.dumps).map_or(self.dumps[moment.stage].line(), |it| it.line);
        let label = self.lineage[life].label;
        Step {
            label: Some(label),
            text: label.to_string(),
            ..self.blank_step(kind, moment.stage, line)
        }
    }

    pub(super) fn logged_step(&self, kind: StepKind, moment: Moment) -> Step {
        let blank = self.blank_step(kind, moment.stage, self.dumps[moment.stage].line());
        let Some(event) = moment.event(self.dumps) else { return blank };
        let (label, text) = (Some(event.label), event.text.to_string());
        Step { line: event.line, label, text, is_logged: true, rule: event.rule.clone(), ..blank }
    }

    /// A step to the line of a sighting, which shows the node but not the link.
    pub(super) fn step(&mut self, kind: StepKind, life: LifeIndex, sighting: &Sighting) -> Step {
        let Some(node) = sighting.node else {
            return Step { is_logged: false, ..self.logged_step(kind, sighting.moment) };
        };
        let (stage, label) = (sighting.moment.stage, self.lineage[life].label);
        let dump = &self.dumps[stage];
        let lines = self
            .lines
            .entry(stage)
            .or_insert_with(|| dump.line_numbers().collect_vec().into_iter().rev().collect());
        let line = lines.get(&label).copied().unwrap_or(dump.line());
        Step {
            label: Some(label),
            text: dump.dag().quote(node),
            ..self.blank_step(kind, stage, line)
        }
    }
}
