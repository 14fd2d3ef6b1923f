//! Which node of a block came from which: a graph that branches and merges.

use std::cmp::Reverse;
use std::ops::{Index, IndexMut};

use crate::dag::{NodeIndex, NodeTable};
use crate::ir::{Flags, Label};
use crate::read::{Dump, Event};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LifeIndex(pub(crate) usize);

/// A place in a block's log. A stage is a dump with the events that lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Moment {
    pub(crate) stage: usize,
    pub(crate) part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Part {
    Event(usize),
    Dump,
}

impl Moment {
    pub(crate) fn of_dump(stage: usize) -> Self {
        Self { stage, part: Part::Dump }
    }

    /// Its event among the block's `dumps`, unless it is a dump.
    pub(crate) fn event(self, dumps: &[Dump]) -> Option<&Event> {
        let Part::Event(at) = self.part else { return None };
        dumps[self.stage].events.get(at)
    }
}

/// A line that shows a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    pub(crate) moment: Moment,
    /// The node, if the line is a dump's.
    pub(crate) node: Option<NodeIndex>,
    pub(crate) flags: Flags,
    pub(crate) has_location: bool,
    /// Whether the line says that the node has been changed in place.
    pub(crate) is_morph: bool,
}

/// How a life ended that has no successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// Nothing used it any more.
    Removed,
    /// It had a user, and nothing shows what that uses now.
    Lost,
}

/// One node, from its creation to its deletion. An address can name several, one after another.
#[derive(Clone, Debug)]
pub(crate) struct Life {
    pub(crate) label: Label,
    /// In order: each dump that has it, and the events that show something new.
    pub(crate) sightings: Vec<Sighting>,
    /// Positions in [`Lineage::links`].
    pub(crate) successors: Vec<usize>,
    pub(crate) sources: Vec<usize>,
    pub(crate) end: Option<(usize, End)>,
    /// A pass tried it out and dropped it, so that nothing came of it.
    pub(crate) is_discarded: bool,
    /// Whether it only orders other nodes, as a `TokenFactor` does.
    pub(crate) is_token: bool,
    /// Whether it only hands on its operands as one node's results, as `merge_values` does.
    pub(crate) is_bundle: bool,
}

impl Life {
    /// The first line that shows it from `moment` on, or else the last.
    pub(crate) fn sighting_from(&self, moment: Moment) -> Option<&Sighting> {
        let at = self.sightings.partition_point(|it| it.moment < moment);
        self.sightings.get(at).or(self.sightings.last())
    }

    /// How it reads once the rewrite at `moment` is over. LLVM can set a new node's flags after it
    /// has logged the node.
    pub(crate) fn sighting_after_rewrite(&self, moment: Moment) -> Option<&Sighting> {
        let near = self.sightings.iter().skip_while(|it| it.moment < moment).take(2);
        near.max_by_key(|it| (it.flags.names().count(), it.has_location))
    }

    /// The last line that shows it before `moment`, or else the first.
    pub(crate) fn sighting_before(&self, moment: Moment) -> Option<&Sighting> {
        self.sightings
            .get(self.sightings.partition_point(|it| it.moment < moment).saturating_sub(1))
    }

    pub(crate) fn is_in_dump(&self, stage: usize) -> bool {
        self.sighting_from(Moment::of_dump(stage))
            .is_some_and(|it| it.moment == Moment::of_dump(stage))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LinkKind {
    /// The successor took the source's place.
    Replaced,
    /// The successor was made for the source, and may be one of several.
    Part,
    /// The successor was made for another node, and took the source in.
    Folded,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) source: LifeIndex,
    pub(crate) successor: LifeIndex,
    pub(crate) kind: LinkKind,
    /// Whether the successor was made for the source. Otherwise it has work of its own too.
    pub(crate) is_own: bool,
    pub(crate) moment: Moment,
    /// If the event at `moment` shows the link: the one before it that names the source.
    pub(crate) subject: Option<Moment>,
}

impl Link {
    /// The last of a node's links with the highest rank stands for it: its first result, or else
    /// the last of its parts.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        ((self.kind == LinkKind::Replaced).then_some(Reverse(self.moment)), self.is_own)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Lineage {
    pub(crate) lives: Vec<Life>,
    pub(crate) links: Vec<Link>,
    /// For each stage that has a dump, the life of each of its nodes that has an id.
    pub(crate) dumps: Vec<NodeTable<Option<LifeIndex>>>,
}

impl Lineage {
    pub(crate) fn successors(&self, life: LifeIndex) -> impl DoubleEndedIterator<Item = &Link> {
        self[life].successors.iter().map(|at| &self.links[*at])
    }

    /// The links from a node, without those to parts that a pass tried out and dropped.
    pub(crate) fn kept_successors(&self, life: LifeIndex) -> impl Iterator<Item = &Link> {
        self.successors(life)
            .filter(|link| link.kind != LinkKind::Part || !self[link.successor].is_discarded)
    }

    pub(crate) fn sources(&self, life: LifeIndex) -> impl DoubleEndedIterator<Item = &Link> {
        self[life].sources.iter().map(|at| &self.links[*at])
    }

    /// The node that it was made for.
    pub(super) fn owner(&self, life: LifeIndex) -> Option<LifeIndex> {
        self.sources(life).find(|link| link.is_own).map(|link| link.source)
    }

    pub(super) fn add(&mut self, link: Link) {
        if link.source != link.successor {
            let at = self.links.len();
            self[link.source].successors.push(at);
            self[link.successor].sources.push(at);
            self.links.push(link);
        }
    }

    /// Whether it is in the last dump or, where there are only events, was not replaced.
    pub(crate) fn is_final(&self, life: LifeIndex) -> bool {
        match self.dumps.len().checked_sub(1) {
            Some(last) => self[life].is_in_dump(last),
            None => {
                self[life].end.is_none()
                    && self.successors(life).all(|link| link.kind != LinkKind::Replaced)
            }
        }
    }
}

impl Index<LifeIndex> for Lineage {
    type Output = Life;

    fn index(&self, life: LifeIndex) -> &Life {
        &self.lives[life.0]
    }
}

impl IndexMut<LifeIndex> for Lineage {
    fn index_mut(&mut self, life: LifeIndex) -> &mut Life {
        &mut self.lives[life.0]
    }
}
