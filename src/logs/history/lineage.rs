//! Which node of a block came from which: a graph that branches and merges.

use std::cmp::Reverse;
use std::ops::{Index, IndexMut};

use crate::dag::{NodeIndex, NodeTable};
use crate::ir::{Flags, Label};
use crate::read::{Dump, Event};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LoggedIndex(pub(crate) usize);

/// A place in a block's log. A stage is a dump with the events that lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Position {
    pub(crate) stage: usize,
    pub(crate) within: Within,
}

/// Where in a stage a line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Within {
    Event(usize),
    Dump,
}

impl Position {
    pub(crate) fn of_dump(stage: usize) -> Self {
        Self { stage, within: Within::Dump }
    }

    /// Its event among the block's `dumps`, unless it is a dump.
    pub(crate) fn event(self, dumps: &[Dump]) -> Option<&Event> {
        let Within::Event(at) = self.within else { return None };
        dumps[self.stage].events.get(at)
    }
}

/// A node as one line of the log shows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Version {
    pub(crate) position: Position,
    /// The node, if the line is a dump's.
    pub(crate) in_dump: Option<NodeIndex>,
    pub(crate) flags: Flags,
    pub(crate) has_location: bool,
    /// Whether the line says that the node has been changed in place.
    pub(crate) is_morph: bool,
}

/// What became of a node that has no successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// Nothing used it any more.
    Removed,
    /// It had a user, and nothing shows what that uses now.
    Lost,
}

/// What a node is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Job {
    Work,
    /// It only orders other nodes.
    Token,
    /// It only hands on its operands as one node's results.
    Bundle,
    /// It only names a half of its operand, which a legalizer has at hand.
    Half,
}

impl Job {
    pub(super) fn of(opcode: &str) -> Self {
        match opcode {
            "TokenFactor" => Self::Token,
            "merge_values" => Self::Bundle,
            "extract_element" | "extract_subvector" => Self::Half,
            _ => Self::Work,
        }
    }
}

/// One node, from its creation to its deletion. An address can name several, one after another.
#[derive(Clone, Debug)]
pub(crate) struct LoggedNode {
    pub(crate) label: Label,
    /// In order: each dump that has it, and the events that show something new.
    pub(crate) versions: Vec<Version>,
    /// Positions in [`Lineage::links`].
    pub(crate) successors: Vec<usize>,
    pub(crate) sources: Vec<usize>,
    pub(crate) end: Option<(usize, End)>,
    /// A pass tried it out and dropped it, so that nothing came of it.
    pub(crate) is_discarded: bool,
    pub(crate) job: Job,
}

impl LoggedNode {
    pub(super) fn is_token(&self) -> bool {
        self.job == Job::Token
    }

    /// The first line that shows it from `position` on, or else the last.
    pub(crate) fn version_from(&self, position: Position) -> Option<&Version> {
        let at = self.versions.partition_point(|version| version.position < position);
        self.versions.get(at).or(self.versions.last())
    }

    /// How it reads once the rewrite at `position` is over. LLVM can set a new node's flags after it
    /// has logged the node.
    pub(crate) fn version_after_rewrite(&self, position: Position) -> Option<&Version> {
        let near = self.versions.iter().skip_while(|version| version.position < position).take(2);
        near.max_by_key(|version| (version.flags.names().count(), version.has_location))
            .or(self.versions.last())
    }

    /// The last line that shows it before `position`, or else the first.
    pub(crate) fn version_before(&self, position: Position) -> Option<&Version> {
        self.versions.get(
            self.versions.partition_point(|version| version.position < position).saturating_sub(1),
        )
    }

    pub(crate) fn is_in_dump(&self, stage: usize) -> bool {
        self.version_from(Position::of_dump(stage))
            .is_some_and(|version| version.position == Position::of_dump(stage))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LinkKind {
    /// The successor took the source's place.
    Replaced,
    /// The successor was made for the source, and may be one of several.
    Expanded,
    /// The successor was made for another node, and took the source in.
    Folded,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) source: LoggedIndex,
    pub(crate) successor: LoggedIndex,
    pub(crate) kind: LinkKind,
    /// Whether the successor was made for the source. Otherwise it has work of its own too.
    pub(crate) is_own: bool,
    pub(crate) position: Position,
    /// If the event at `position` shows the link: the one before it that names the source.
    pub(crate) subject: Option<Position>,
}

impl Link {
    /// The last of a node's links with the highest rank stands for it: its first result, or else
    /// the last of its parts.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        ((self.kind == LinkKind::Replaced).then_some(Reverse(self.position)), self.is_own)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Lineage {
    pub(crate) nodes: Vec<LoggedNode>,
    pub(crate) links: Vec<Link>,
    /// For each stage that has a dump, which logged node each of its nodes with an id is.
    pub(crate) dumps: Vec<NodeTable<Option<LoggedIndex>>>,
}

impl Lineage {
    pub(crate) fn successors(&self, node: LoggedIndex) -> impl DoubleEndedIterator<Item = &Link> {
        self[node].successors.iter().map(|at| &self.links[*at])
    }

    /// The links from a node, without those to parts that a pass tried out and dropped.
    pub(crate) fn kept_successors(&self, node: LoggedIndex) -> impl Iterator<Item = &Link> {
        self.successors(node)
            .filter(|link| link.kind != LinkKind::Expanded || !self[link.successor].is_discarded)
    }

    pub(crate) fn sources(&self, node: LoggedIndex) -> impl DoubleEndedIterator<Item = &Link> {
        self[node].sources.iter().map(|at| &self.links[*at])
    }

    /// The node that it was made for.
    pub(super) fn parent(&self, node: LoggedIndex) -> Option<LoggedIndex> {
        self.sources(node).find(|link| link.is_own).map(|link| link.source)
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
    pub(crate) fn is_final(&self, node: LoggedIndex) -> bool {
        match self.dumps.len().checked_sub(1) {
            Some(last) => self[node].is_in_dump(last),
            None => {
                self[node].end.is_none()
                    && self.successors(node).all(|link| link.kind != LinkKind::Replaced)
            }
        }
    }
}

impl Index<LoggedIndex> for Lineage {
    type Output = LoggedNode;

    fn index(&self, node: LoggedIndex) -> &LoggedNode {
        &self.nodes[node.0]
    }
}

impl IndexMut<LoggedIndex> for Lineage {
    fn index_mut(&mut self, node: LoggedIndex) -> &mut LoggedNode {
        &mut self.nodes[node.0]
    }
}
