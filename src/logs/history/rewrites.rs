//! The links that a log's events show.
//!
//! A pass names a node, creates others, and may say which replaces which. What it creates descends
//! from the node that it named, unless it goes to replace another.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::lineage::{End, Link, LinkKind, LoggedIndex, Position, Version, Within};
use super::replay::{Claim, Replay};
use crate::ir::Conventions;
use crate::read::{Event, Outline, Role};

/// A node, and the event that names it.
#[derive(Clone, Copy)]
struct Mention {
    node: LoggedIndex,
    position: Position,
}

/// A node that is new to the log.
struct Creation {
    mention: Mention,
    /// Whether a line says that it was created.
    is_logged: bool,
}

/// The node for which each new one was made, once that is known.
type Parents = HashMap<LoggedIndex, Option<LoggedIndex>>;

/// All that the log says from one visited node to the next.
#[derive(Default)]
pub(super) struct Rewrite {
    subject: Option<Mention>,
    /// The node that the next replacement is for.
    replaced: Option<Mention>,
    created: Vec<Creation>,
    replacements: Vec<[Mention; 2]>,
    /// The type legalizer puts in nodes that it made long before, so one that is new to the log
    /// need not be new.
    is_retyping: bool,
}

impl Rewrite {
    pub(super) fn take_events(
        &mut self,
        replay: &mut Replay,
        stage: usize,
        events: &[Event],
        conventions: Conventions,
    ) {
        for (at, event) in events.iter().enumerate() {
            if event.role.is_visit() {
                self.end(replay);
            }
            if let Some(outline) = Outline::parse(&event.text, conventions) {
                self.take_event(
                    replay,
                    event,
                    outline,
                    Position { stage, within: Within::Event(at) },
                );
            }
        }
    }

    fn take_event(
        &mut self,
        replay: &mut Replay,
        event: &Event,
        outline: Outline,
        position: Position,
    ) {
        let is_subject =
            self.subject.is_some_and(|subject| replay.lineage[subject.node].label == event.label);
        let claim = match event.role {
            Role::Created => Claim::IsNew,
            Role::Selected | Role::Result if is_subject => Claim::IsMorphed,
            _ => Claim::Nothing,
        };
        let first_new = replay.states.len();
        let node = replay.identify(event.label, &outline, claim);
        let is_first_sight = replay.lineage[node].versions.is_empty();
        let version = Version {
            position,
            in_dump: None,
            flags: outline.flags,
            has_location: outline.has_location,
            is_morph: claim == Claim::IsMorphed,
        };
        replay.observe(node, outline, version);
        let new_nodes = (first_new..replay.states.len()).map(LoggedIndex);

        let shown = Mention { node, position };
        match event.role {
            Role::Visited | Role::Retyped => {
                self.is_retyping = event.role == Role::Retyped;
                // Selection visits the entry token last, and what follows is not for it.
                let is_entry = &*replay.state(node).name == "EntryToken";
                self.subject = (!is_entry).then_some(shown);
                // Without the creations, this is the first line to show what a result is made of.
                if is_first_sight && let Some(parent) = replay.lineage.parent(node) {
                    new_nodes.for_each(|new| {
                        replay.infer([parent, new], LinkKind::Expanded, true, position)
                    });
                }
                return;
            }
            Role::Replaced => self.replaced = Some(shown),
            Role::Replacement => self.replacements.extend(self.replaced.map(|old| [old, shown])),
            Role::Result | Role::Selected => {
                self.replacements.extend(self.subject.map(|old| [old, shown]));
            }
            Role::Created | Role::Mentioned => {}
        }
        for new in new_nodes {
            let is_logged = new == node && event.role == Role::Created;
            if is_logged || !self.is_retyping && event.role != Role::Replaced {
                self.created.push(Creation { mention: Mention { node: new, position }, is_logged });
            }
        }
    }

    /// Adds the rewrite's links to the lineage, and starts on the next.
    pub(super) fn end(&mut self, replay: &mut Replay) {
        let Self { subject, created, mut replacements, is_retyping, .. } = std::mem::take(self);
        if created.is_empty() && replacements.is_empty() {
            return;
        }
        let subject_node = subject.map(|subject| subject.node);
        replacements.sort_by_cached_key(|[old, _]| Some(old.node) != subject_node);
        let mut parents: Parents =
            created.iter().map(|creation| (creation.mention.node, None)).collect();
        for [old, new] in &replacements {
            claim_new_nodes(replay, old.node, new.node, &mut parents);
        }
        let combined = subject_node.filter(|_| !is_retyping);
        let moved = combined.and_then(|combined| moved_operand(replay, combined, &parents));
        if let Some([old, new]) = moved
            && let Some(creation) = created.iter().find(|creation| creation.mention.node == new)
        {
            replay.infer([old, new], LinkKind::Replaced, true, creation.mention.position);
        }
        let is_moved = |node: LoggedIndex| moved.is_some_and(|[_, new]| new == node);

        let mut linked = HashSet::new();
        replacements.retain(|[old, new]| linked.insert((old.node, new.node)));
        for Creation { mention: Mention { node: successor, position }, is_logged } in created {
            let Some(source) = parents[&successor].or(subject_node) else { continue };
            if !replay.is_leaf(successor) && !linked.contains(&(source, successor)) {
                let named = subject.filter(|subject| is_logged && subject.node == source);
                let subject = named.map(|subject| subject.position);
                let (kind, is_own) = (LinkKind::Expanded, !is_moved(successor));
                replay.lineage.add(Link { source, successor, kind, is_own, position, subject });
            }
        }
        for [old, Mention { node: successor, position }] in replacements {
            // Of several stores that a new one replaces, each but the first follows it by then.
            if replay.is_skipped_by(old.node, successor) && !parents.contains_key(&successor) {
                replay.lineage[old.node].end = Some((position.stage, End::Removed));
                continue;
            }
            let is_own = parents.get(&successor) == Some(&Some(old.node))
                && !replay.is_leaf(successor)
                && !is_moved(successor);
            let (source, kind, subject) = (old.node, LinkKind::Replaced, Some(old.position));
            replay.lineage.add(Link { source, successor, kind, is_own, position, subject });
        }
    }
}

/// An operand of the node being combined, and the new node that is really that operand's.
///
/// LLVM gives the operand's source location to a load that it narrows, and to the inner node
/// when it moves a constant outwards, as from `(x + 4) + y` to `(x + y) + 4`, or through
/// a `shl`.
fn moved_operand(
    replay: &Replay,
    subject: LoggedIndex,
    parents: &Parents,
) -> Option<[LoggedIndex; 2]> {
    let own = parents.iter().filter(|(_, parent)| **parent == Some(subject)).map(|(node, _)| *node);
    let (own, combined) = (own.sorted().collect_vec(), replay.state(subject));
    let is_inner = |new: LoggedIndex| {
        own.last().is_some_and(|last| replay.state(*last).operands.first() == Some(&Some((new, 0))))
    };
    let is_version = |old: LoggedIndex, new: LoggedIndex| {
        let (before, after) = (replay.state(old), replay.state(new));
        let is_narrowed = &*before.name == "load" && after.name == before.name;
        let is_reassociated = matches!(before.operands[..], [Some(_), None])
            && after.name == combined.name
            && (before.name == combined.name || &*combined.name == "shl")
            && is_inner(new)
            && own.last().is_some_and(|last| replay.state(*last).name == before.name);
        before.operands.first() == after.operands.first() && (is_narrowed || is_reassociated)
    };
    // Both are combines of a unary or binary node, of which this is the value and not the chain.
    let operands = combined
        .operands
        .iter()
        .flatten()
        .filter(|(_, result)| *result == 0 && combined.operands.len() <= 2);
    let pairs = operands.cartesian_product(&own);
    pairs.map(|((old, _), new)| [*old, *new]).find(|[old, new]| is_version(*old, *new))
}

/// Gives `old` its replacement and the new nodes below that, but for those that have a parent.
fn claim_new_nodes(
    replay: &Replay,
    old: LoggedIndex,
    replacement: LoggedIndex,
    parents: &mut Parents,
) {
    let mut waiting = vec![replacement];
    while let Some(node) = waiting.pop() {
        if let Some(parent @ None) = parents.get_mut(&node) {
            *parent = Some(old);
            waiting
                .extend(replay.state(node).operands.iter().flatten().map(|(operand, _)| *operand));
        }
    }
}
