//! Walking a lineage from one node, forwards and backwards.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::lineage::{End, Job, Lineage, Link, LinkKind, LoggedIndex, Position, Version};
use super::trace::{Step, StepKind, Trace};
use crate::ir::{Flags, Label};
use crate::read::{Dump, Role};

pub(super) struct Tracer<'a> {
    pub(super) dumps: &'a [Dump],
    pub(super) lineage: &'a Lineage,
    /// For each dump, once a step has needed it, the line that defines each id.
    pub(super) lines: HashMap<usize, HashMap<Label, u64>>,
}

/// The nodes that the traced one leads to.
struct Descendants {
    /// How many times the way to each has passed to a node with work of its own, at the least.
    merges: HashMap<LoggedIndex, u32>,
    ends: Vec<LoggedIndex>,
    /// Those from which a way leads to an end.
    leading_to_end: HashSet<LoggedIndex>,
}

struct Start {
    node: LoggedIndex,
    position: Position,
    step: Step,
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Tree,
    MainBranch,
}

/// The steps that show one node under its own id.
struct Changes {
    /// The place in the log from which each holds, and its index in the trace.
    steps: Vec<(Position, usize)>,
    last: Option<Version>,
}

/// A link that is still to be followed, and the position of the step that it leaves from.
struct Branch<'a> {
    link: &'a Link,
    parent: usize,
    /// Whether it is the only one that is followed from a node that is gone.
    is_sole: bool,
    /// The flags that no successor has kept, and whether none has kept the location.
    losses: (Flags, bool),
}

impl<'a> Tracer<'a> {
    pub(super) fn new(dumps: &'a [Dump], lineage: &'a Lineage) -> Self {
        Self { dumps, lineage, lines: HashMap::new() }
    }

    pub(super) fn trace(&mut self, node: LoggedIndex) -> Option<Trace> {
        let versions = &self.lineage[node].versions;
        let in_first_dump =
            versions.iter().find(|version| version.position == Position::of_dump(0));
        let version = in_first_dump.or(versions.first())?;
        let step = Step { is_logged: true, ..self.step(StepKind::Start, node, version) };
        let start = Start { node, position: version.position, step };
        let descendants = self.descendants(node, start.position);
        let tree = self.forwards(&start, &descendants, Extent::Tree);
        let main = self.forwards(&start, &descendants, Extent::MainBranch);
        let origins = self.backwards(node, start.step);

        // The backward tree goes down the nodes that each was made for first.
        let is_main =
            |(at, step): &(usize, &Step)| step.kind == StepKind::Origin && step.parent == Some(*at);
        let earlier = origins[1..].iter().enumerate().take_while(is_main).count();
        let steps = origins[1..=earlier].iter().rev().cloned().chain(main);
        let steps = steps.map(|step| Step { parent: None, ..step }).collect();
        let wants_channels =
            tree.iter().chain(&origins).any(Step::is_guess) && self.lacks_channels();
        let ends = descendants.ends.iter().map(|end| self.lineage[*end].label);
        Some(Trace {
            steps,
            tree,
            origins,
            ends: ends.into_iter().sorted().collect_vec(),
            wants_channels,
        })
    }

    /// Whether some phase changed the DAG with no word of its work, or no creation is logged.
    fn lacks_channels(&self) -> bool {
        let has = |dump: &Dump, role| dump.events.iter().any(|event| event.role == role);
        let is_silent = |dump: &Dump| {
            !dump.is_unchanged() && !has(dump, Role::Visited) && !has(dump, Role::Retyped)
        };
        let is_llvm = !self.lineage.dumps.is_empty() && self.dumps.iter().all(Dump::may_be_llvms);
        is_llvm
            && (!self.dumps.iter().any(|dump| has(dump, Role::Created))
                || self.dumps[1..].iter().any(is_silent))
    }

    fn links_from(
        &self,
        node: LoggedIndex,
        since: Position,
    ) -> impl Iterator<Item = &'a Link> + use<'a> {
        // A link is dated by the line that shows it, which can be after its successor's next rewrite.
        let is_later =
            move |link: &&Link| link.position >= since || link.kind != LinkKind::Expanded;
        self.lineage.kept_successors(node).filter(is_later)
    }

    fn descendants(&self, start: LoggedIndex, since: Position) -> Descendants {
        let (mut merges, mut ends) = (HashMap::new(), Vec::new());
        let mut waiting = VecDeque::from([(start, since, 0)]);
        while let Some((node, since, count)) = waiting.pop_front() {
            if ends.first().is_some_and(|end| merges[end] < count) {
                break;
            }
            if merges.try_insert(node, count).is_err() {
                continue;
            }
            if self.lineage.is_final(node)
                && self.lineage[start].is_token() == self.lineage[node].is_token()
            {
                ends.push(node);
            }
            for link in self.links_from(node, since) {
                match link.is_own {
                    true => waiting.push_front((link.successor, link.position, count)),
                    // What takes the place of a half is that half, and does its operand's work.
                    false
                        if self.lineage[node].job == Job::Half
                            && link.kind == LinkKind::Replaced => {}
                    false => waiting.push_back((link.successor, link.position, count + 1)),
                }
            }
        }
        let (mut leading_to_end, mut waiting) = (HashSet::new(), ends.clone());
        while let Some(node) = waiting.pop() {
            if merges.contains_key(&node) && leading_to_end.insert(node) {
                waiting.extend(self.lineage.sources(node).map(|link| link.source));
            }
        }
        Descendants { merges, ends, leading_to_end }
    }

    fn forwards(&mut self, start: &Start, descendants: &Descendants, extent: Extent) -> Vec<Step> {
        let mut steps = vec![start.step.clone()];
        let mut shown: HashSet<LoggedIndex> = HashSet::from([start.node]);
        let (mut arrival, mut waiting) = (Some((start.node, start.position)), Vec::new());
        loop {
            if let Some((node, since)) = arrival {
                let changes = self.follow_changes(node, since, &mut steps);
                waiting.extend(
                    self.branches(node, since, &changes, descendants, extent).into_iter().rev(),
                );
            }
            let Some(Branch { link, parent, losses, is_sole }) = waiting.pop() else {
                return steps;
            };
            let kind = match link.kind {
                LinkKind::Expanded if !is_sole => StepKind::Part,
                LinkKind::Expanded | LinkKind::Replaced => StepKind::Replaced,
                LinkKind::Folded => StepKind::Folded,
            };
            let (step, since) = self.link_step(kind, link);
            let (lost_flags, loses_location) = losses;
            steps.push(Step { parent: Some(parent), lost_flags, loses_location, ..step });
            // Where branches meet, the rest is told once, on the way that the ends were found by.
            let merges = descendants.merges[&link.source] + u32::from(!link.is_own);
            let is_on_the_way = |least: &u32| *least == merges || extent == Extent::MainBranch;
            let goes_on = descendants.merges.get(&link.successor).is_some_and(is_on_the_way)
                && shown.insert(link.successor);
            arrival = goes_on.then_some((link.successor, since));
        }
    }

    /// Adds what happened to a node under its own id, after the last step, which arrived at it.
    fn follow_changes(
        &mut self,
        node: LoggedIndex,
        since: Position,
        steps: &mut Vec<Step>,
    ) -> Changes {
        let record = &self.lineage[node];
        let (earlier, later) = record
            .versions
            .split_at(record.versions.partition_point(|version| version.position <= since));
        let mut changes =
            Changes { steps: vec![(since, steps.len() - 1)], last: earlier.last().copied() };
        for version in later {
            let (lost_flags, loses_location) =
                changes.last.map(|last| losses(&last, [version])).unwrap_or_default();
            let step = self.step(StepKind::Changed, node, version);
            let is_news = version.is_morph
                || version.in_dump.is_some()
                || loses_location
                || !lost_flags.is_empty();
            let parent = steps.len() - 1;
            if is_news && step.text != steps[parent].text {
                changes.steps.push((version.position, steps.len()));
                let (parent, is_logged) = (Some(parent), version.is_morph);
                steps.push(Step { parent, is_logged, lost_flags, loses_location, ..step });
            }
            changes.last = Some(*version);
        }
        if let Some((stage, end)) = record.end {
            let kind = if end == End::Lost { StepKind::Lost } else { StepKind::Removed };
            let step = self.blank_step(kind, stage, self.dumps[stage].line());
            steps.push(Step { parent: Some(steps.len() - 1), ..step });
        }
        changes
    }

    fn branches(
        &self,
        node: LoggedIndex,
        since: Position,
        changes: &Changes,
        descendants: &Descendants,
        extent: Extent,
    ) -> Vec<Branch<'a>> {
        let lineage = self.lineage;
        let mut links = self.links_from(node, since).collect_vec();
        // A bundle only lists the parts again.
        if extent == Extent::Tree && links.iter().any(|link| link.kind == LinkKind::Expanded) {
            links.retain(|link| lineage[link.successor].job != Job::Bundle);
        }
        let rank =
            |link: &&&Link| (descendants.leading_to_end.contains(&link.successor), link.rank());
        let has_successor = !lineage.is_final(node) && lineage[node].end.is_none();
        let main = links.iter().max_by_key(rank).filter(|_| has_successor).copied();
        let successors = links
            .iter()
            .filter_map(|link| lineage[link.successor].version_after_rewrite(link.position));
        let has_own_main = main.is_some_and(|main| main.is_own);
        let lost = changes.last.filter(|_| has_own_main).map(|last| losses(&last, successors));
        let branch = |link: &&'a Link| {
            let is_main = main.is_some_and(|main| std::ptr::eq(main, *link));
            let earlier = changes.steps.partition_point(|(from, _)| *from <= link.position);
            let (_, parent) = changes.steps[earlier.max(1) - 1];
            let losses = lost.filter(|_| is_main).unwrap_or_default();
            let is_sole = is_main && (links.len() == 1 || extent == Extent::MainBranch);
            (is_main || extent == Extent::Tree).then_some(Branch { link, parent, losses, is_sole })
        };
        links.iter().filter_map(branch).collect()
    }

    fn backwards(&mut self, node: LoggedIndex, start: Step) -> Vec<Step> {
        let (mut steps, mut shown) = (vec![start], HashSet::<LoggedIndex>::from([node]));
        let sources = |node, until: Option<Position>, parent: usize| {
            let is_shown = |link: &&Link| {
                // These say nothing that their own sources do not.
                let source = &self.lineage[link.source];
                let is_empty = source.is_discarded || source.job == Job::Bundle;
                link.is_own || !is_empty && until.is_none_or(|until| link.position <= until)
            };
            let links = self
                .lineage
                .sources(node)
                .filter(is_shown)
                .sorted_by_key(|link| !link.is_own)
                .collect_vec();
            links.into_iter().rev().map(move |link| (link, parent))
        };
        let mut waiting = sources(node, None, 0).collect_vec();
        let mut found = Vec::new();
        while let Some((link, parent)) = waiting.pop() {
            if shown.insert(link.source) {
                found.push((link, parent));
                waiting.extend(sources(link.source, Some(link.position), found.len()));
            }
        }
        for (link, parent) in found {
            let kind = if link.is_own { StepKind::Origin } else { StepKind::Absorbed };
            let step = match (link.subject, self.lineage[link.source].version_before(link.position))
            {
                (Some(subject), _) => self.logged_step(kind, subject),
                (None, Some(version)) => self.step(kind, link.source, version),
                (None, None) => self.unseen_step(kind, link.source, link.position),
            };
            steps.push(Step { parent: Some(parent), ..step });
        }
        steps
    }
}

/// The flags of `before` that none of `after` has, and whether the same goes for its location.
fn losses<'s>(before: &Version, after: impl IntoIterator<Item = &'s Version>) -> (Flags, bool) {
    after.into_iter().fold((before.flags, before.has_location), |(flags, location), later| {
        (flags - later.flags, location && !later.has_location)
    })
}
