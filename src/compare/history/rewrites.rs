//! The links that a log's events show.
//!
//! A pass names a node, creates others, and may say which replaces which. What it creates descends
//! from the node that it named, unless it goes to replace another.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::lineage::{LifeIndex, Link, LinkKind, Moment, Part, Sighting};
use super::replay::{Claim, Replay};
use crate::read::{Event, Outline, Role};

/// A node, and the event that names it.
type Mention = (LifeIndex, Moment);

/// All that the log says from one visited node to the next.
#[derive(Default)]
pub(super) struct Rewrite {
    subject: Option<Mention>,
    /// The node that the next replacement is for.
    replaced: Option<Mention>,
    /// The new nodes, each with whether a line says that it was created.
    created: Vec<(Mention, bool)>,
    replacements: Vec<[Mention; 2]>,
    /// The type legalizer puts in nodes that it made long before, so one that is new to the log
    /// need not be new.
    is_retyping: bool,
}

impl Replay {
    pub(super) fn take_events(&mut self, stage: usize, events: &[Event], is_mirror: bool) {
        for (at, event) in events.iter().enumerate() {
            self.take_event(event, Moment { stage, part: Part::Event(at) }, is_mirror);
        }
    }

    fn take_event(&mut self, event: &Event, moment: Moment, is_mirror: bool) {
        if event.role.is_visit() {
            self.end_rewrite();
        }
        let Some(outline) = Outline::parse(&event.text, is_mirror) else { return };
        let subject = self.rewrite.subject;
        let is_subject = subject.is_some_and(|it| self.lineage[it.0].label == event.label);
        let claim = match event.role {
            Role::Created => Claim::IsNew,
            Role::Selected | Role::Result if is_subject => Claim::IsMorphed,
            _ => Claim::Nothing,
        };
        let first_new = self.states.len();
        let life = self.identify(event.label, &outline, claim);
        let is_first_sight = self.lineage[life].sightings.is_empty();
        let sighting = Sighting {
            moment,
            node: None,
            flags: outline.flags,
            has_location: outline.has_location,
            is_morph: claim == Claim::IsMorphed,
        };
        self.observe(life, outline, sighting);
        let new = (first_new..self.states.len()).map(LifeIndex);

        let rewrite = &mut self.rewrite;
        match event.role {
            Role::Visited | Role::Retyped => {
                rewrite.is_retyping = event.role == Role::Retyped;
                // Selection visits the entry token last, and what follows is not for it.
                let is_entry = &*self.states[life.0].name == "EntryToken";
                rewrite.subject = (!is_entry).then_some((life, moment));
                // Without the creations, this is the first line to show what a result is made of.
                if let Some(owner) = self.lineage.owner(life).filter(|_| is_first_sight) {
                    new.for_each(|it| self.infer([owner, it], LinkKind::Part, true, moment));
                }
                return;
            }
            Role::Replaced => rewrite.replaced = Some((life, moment)),
            Role::Replacement => {
                rewrite.replacements.extend(rewrite.replaced.map(|it| [it, (life, moment)]))
            }
            Role::Result | Role::Selected => {
                rewrite.replacements.extend(subject.map(|it| [it, (life, moment)]));
            }
            Role::Created | Role::Mentioned => {}
        }
        let is_logged = |it: LifeIndex| it == life && event.role == Role::Created;
        let is_new =
            |it: &LifeIndex| is_logged(*it) || !rewrite.is_retyping && event.role != Role::Replaced;
        let new: Vec<_> = new.filter(is_new).map(|it| ((it, moment), is_logged(it))).collect();
        rewrite.created.extend(new);
    }

    pub(super) fn end_rewrite(&mut self) {
        let Rewrite { subject, created, mut replacements, is_retyping, .. } =
            std::mem::take(&mut self.rewrite);
        if created.is_empty() && replacements.is_empty() {
            return;
        }
        let is_subject = |life: LifeIndex| subject.is_some_and(|it| it.0 == life);
        replacements.sort_by_key(|[old, _]| !is_subject(old.0));
        let mut owners: HashMap<LifeIndex, Option<LifeIndex>> =
            created.iter().map(|it| (it.0.0, None)).collect();
        for [old, new] in &replacements {
            self.claim_new_nodes(old.0, new.0, &mut owners);
        }
        let moved =
            subject.filter(|_| !is_retyping).and_then(|it| self.moved_operand(it.0, &owners));
        if let Some([old, new]) = moved {
            let moment = created.iter().find(|it| it.0.0 == new).map(|it| it.0.1);
            moment.into_iter().for_each(|it| self.infer([old, new], LinkKind::Replaced, true, it));
        }
        let is_moved = |life: LifeIndex| moved.is_some_and(|it| it[1] == life);

        let mut linked = HashSet::new();
        replacements.retain(|[old, new]| linked.insert((old.0, new.0)));
        for ((successor, moment), is_logged) in created {
            let Some(source) = owners[&successor].or(subject.map(|it| it.0)) else { continue };
            if !self.is_leaf(successor) && !linked.contains(&(source, successor)) {
                let subject = subject.filter(|it| is_logged && it.0 == source).map(|it| it.1);
                let (kind, is_own) = (LinkKind::Part, !is_moved(successor));
                self.lineage.add(Link { source, successor, kind, is_own, moment, subject });
            }
        }
        for [(source, subject), (successor, moment)] in replacements {
            let is_own = owners.get(&successor) == Some(&Some(source))
                && !self.is_leaf(successor)
                && !is_moved(successor);
            let (kind, subject) = (LinkKind::Replaced, Some(subject));
            self.lineage.add(Link { source, successor, kind, is_own, moment, subject });
        }
    }

    /// An operand of the node being combined, and the new node that is really that operand's.
    ///
    /// LLVM gives the operand's source location to a load that it narrows, and to the inner node
    /// when it moves a constant outwards, as from `(x + 4) + y` to `(x + y) + 4`, or through
    /// a `shl`.
    fn moved_operand(
        &self,
        subject: LifeIndex,
        owners: &HashMap<LifeIndex, Option<LifeIndex>>,
    ) -> Option<[LifeIndex; 2]> {
        let own = owners.iter().filter(|it| *it.1 == Some(subject)).map(|it| *it.0);
        let (own, combined) = (own.sorted().collect_vec(), self.state(subject));
        let is_inner = |new: LifeIndex| {
            own.last().is_some_and(|it| self.state(*it).operands.first() == Some(&Some((new, 0))))
        };
        let is_version = |old: LifeIndex, new: LifeIndex| {
            let (before, after) = (self.state(old), self.state(new));
            let is_narrowed = &*before.name == "load" && after.name == before.name;
            let is_reassociated = matches!(before.operands[..], [Some(_), None])
                && after.name == combined.name
                && (before.name == combined.name || &*combined.name == "shl")
                && is_inner(new)
                && own.last().is_some_and(|it| self.state(*it).name == before.name);
            before.operands.first() == after.operands.first() && (is_narrowed || is_reassociated)
        };
        // Both are combines of a unary or binary node, of which this is the value and not the chain.
        let operands = combined
            .operands
            .iter()
            .flatten()
            .filter(|it| it.1 == 0 && combined.operands.len() <= 2);
        let pairs = operands.cartesian_product(&own);
        pairs.map(|(old, new)| [old.0, *new]).find(|[old, new]| is_version(*old, *new))
    }

    /// Gives `old` its replacement and the new nodes below that, but for those that have an owner.
    fn claim_new_nodes(
        &self,
        old: LifeIndex,
        replacement: LifeIndex,
        owners: &mut HashMap<LifeIndex, Option<LifeIndex>>,
    ) {
        let mut waiting = vec![replacement];
        while let Some(life) = waiting.pop() {
            if let Some(owner @ None) = owners.get_mut(&life) {
                *owner = Some(old);
                waiting.extend(self.state(life).operands.iter().flatten().map(|it| it.0));
            }
        }
    }
}
