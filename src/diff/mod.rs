//! The structural diff.

mod assert;
mod content;
mod matching;
mod pairing;
mod partners;
mod sequence;

pub use assert::ExpectedDag;
pub use pairing::Pair;

use std::fmt;

use anstyle::{AnsiColor, Style};
use hashbrown::{HashMap, HashSet};
use itertools::{EitherOrBoth, Itertools};

use crate::dag::{Dag, Node, NodeId, NodeIndex, NodeTable};
use crate::ir::{Layout, Opcode, quote};
use content::{Side, nameless_block};
use partners::{Matching, NEW, OLD};

/// How to compare two DAGs. [`Dag::diff`] uses the defaults.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DiffOptions {
    match_ids: bool,
    ignore_flags: bool,
    ignore_locations: bool,
    loose: bool,
}

impl DiffOptions {
    /// Matches nodes by structure, and ignores only ids, order and addresses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes nodes with the same id for the same node, as they are within one block's history.
    pub fn match_ids(self, match_ids: bool) -> Self {
        Self { match_ids, ..self }
    }

    /// Ignores flags such as `nsw`.
    pub fn ignore_flags(self, ignore_flags: bool) -> Self {
        Self { ignore_flags, ..self }
    }

    /// Ignores source locations.
    pub fn ignore_locations(self, ignore_locations: bool) -> Self {
        Self { ignore_locations, ..self }
    }

    /// Ignores what versions of LLVM spell differently: `poison` for `undef`, also in a name such
    /// as `ctlz_zero_poison`, the flag `inbounds`, the type of a `Constant`, the range of a lifetime
    /// marker, and the numbers of virtual registers, though not their order.
    pub fn loose(self, loose: bool) -> Self {
        Self { loose, ..self }
    }

    /// Compares two DAGs, in near linear time.
    pub fn diff<'a>(&self, old: &'a Dag, new: &'a Dag) -> Diff<'a> {
        let mut matching = Matching::new(Side::pair([old, new], self), self.match_ids);
        pair_shared_leaves(&mut matching);
        let misplaced = match matching.lists_roots() {
            true => matching.sequence_changes(),
            false => root_changes(&matching).collect(),
        };
        let mut changes = changes(&matching, &misplaced);
        matching.sort_by_lines(&mut changes);
        Diff {
            old,
            new,
            changes,
            moved: misplaced.into_iter().filter(|_| matching.lists_roots()).collect(),
            partners: matching.into_partners(),
            color: false,
        }
    }
}

impl Dag {
    /// What would turn this DAG into `new`, whatever their ids, order and addresses.
    pub fn diff<'a>(&'a self, new: &'a Self) -> Diff<'a> {
        DiffOptions::new().diff(self, new)
    }
}

/// One difference between two DAGs.
///
/// A leaf with one user is part of that user. The users of a changed node are not changed by that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Change {
    /// A node of the old DAG only.
    Removed(NodeId),
    /// A node of the new DAG only.
    Added(NodeId),
    /// A node of the old DAG, and what stands in its place in the new one.
    Changed(NodeId, NodeId),
}

impl Change {
    /// The node of the old DAG, and that of the new one.
    pub fn nodes(self) -> (Option<NodeId>, Option<NodeId>) {
        match self {
            Self::Removed(old) => (Some(old), None),
            Self::Added(new) => (None, Some(new)),
            Self::Changed(old, new) => (Some(old), Some(new)),
        }
    }
}

/// The differences between two DAGs. It displays as `-` and `+` lines, each side with its own ids,
/// and a user of each change for context. Nodes in groups come under their groups' names.
#[derive(Clone)]
pub struct Diff<'a> {
    old: &'a Dag,
    new: &'a Dag,
    changes: Vec<Change>,
    /// The changes to the order of a mirrored graph's lines or roots.
    moved: HashSet<Change>,
    /// By node of the old DAG.
    partners: NodeTable<NodeIndex>,
    color: bool,
}

impl Diff<'_> {
    /// Whether the DAGs are the same.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// The differences, operands before their users; for graphs with groups, as their lines come.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// What stands in the new DAG for a node of the old one.
    pub(crate) fn partner(&self, old: NodeIndex) -> Option<NodeIndex> {
        Some(self.partners[old]).filter(|new| *new != NodeIndex::NONE)
    }

    /// Displays with ANSI colours.
    #[must_use]
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// `line` gives the text of a node of the old DAG if the sign is `-`, and else of the new one.
    fn write(
        &self,
        out: &mut dyn fmt::Write,
        line: &dyn Fn(char, NodeIndex) -> String,
    ) -> fmt::Result {
        let mut last_group = None;
        let mut write_line = |sign: char, node: NodeIndex, note: &str| {
            let group = if sign == '-' { self.old } else { self.new }.view(node).group();
            if let Some(name) = group.filter(|name| last_group.replace(*name) != Some(*name)) {
                writeln!(out, "{}:", quote::group_text(name))?;
            }
            let style = match sign {
                '-' if self.color => AnsiColor::Red.on_default(),
                '+' if self.color => AnsiColor::Green.on_default(),
                _ => Style::new(),
            };
            let text = line(sign, node) + note;
            text.split('\n').try_for_each(|line| writeln!(out, "{style}{sign} {line}{style:#}"))
        };
        let mut is_listed = self.new.table(false);
        for new in self.changes.iter().filter_map(|change| change.nodes().1) {
            is_listed[new.index] = true;
        }
        for change in &self.changes {
            let (old, new) = change.nodes();
            let reads_alike =
                old.zip(new).is_some_and(|(old, new)| line('-', old.index) == line('+', new.index));
            let [old_note, new_note] = self.notes(*change, reads_alike);
            old.map_or(Ok(()), |old| write_line('-', old.index, &old_note))?;
            let Some(new) = new else { continue };
            write_line('+', new.index, &new_note)?;
            let users = || self.new.uses_of(new.index).map(|edge| edge.user);
            let oldest = users().min_by_key(|user| self.new.id_of(*user));
            if !users().any(|user| is_listed[user])
                && let Some(user) = oldest
            {
                is_listed[user] = true;
                write_line(' ', user, "")?;
            }
        }
        Ok(())
    }

    /// What to say after the lines of a change that they do not show.
    fn notes(&self, change: Change, reads_alike: bool) -> [String; 2] {
        let (old, new) = (self.old.root(), self.new.root());
        let is_paired = |node: NodeId| self.partners[node.index] != NodeIndex::NONE;
        match change {
            _ if change == Change::Changed(old.node(), new.node())
                && old.result() != new.result() =>
            {
                [old, new].map(|root| format!("   (the root is result {})", root.result()))
            }
            Change::Removed(node) if is_paired(node) && self.old.conventions().lists_roots => {
                ["   (as a root)".into(), String::new()]
            }
            Change::Changed(before, after)
                if self.moved.contains(&change)
                    || self.old.at(before).group() != self.new.at(after).group() =>
            {
                [String::new(), "   (moved)".into()]
            }
            Change::Changed(..) if reads_alike => {
                [String::new(), "   (it prints alike, but is or uses another node)".into()]
            }
            Change::Changed(before, after) => {
                [self.old.at(before), self.new.at(after)].map(targets)
            }
            _ => Default::default(),
        }
    }
}

/// Where a branch goes, if its line has only addresses for that and the log has more.
fn targets(node: Node<'_>) -> String {
    let blocks = node.operand_nodes().chain([node]).filter_map(nameless_block);
    let numbers = blocks.filter_map(|address| node.dag.block_number(address));
    numbers.map(|number| format!("   (to %bb.{number})")).collect()
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &|sign, node| {
            if sign == '-' { self.old } else { self.new }.quote_as_seen(node)
        })
    }
}

impl fmt::Debug for Diff<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Diff").field(&self.changes).finish()
    }
}

/// A leaf that several nodes use, and that gave way to another in all of them, is one change.
fn pair_shared_leaves(matching: &mut Matching<'_>) {
    let [old, new] = &matching.sides;
    let mut swaps: HashMap<(NodeIndex, NodeIndex), (u32, NodeIndex, bool)> = HashMap::new();
    for (user, partner) in
        old.order.iter().filter_map(|node| Some((*node, matching.partner(OLD, *node)?)))
    {
        for (before, after) in old.dag.view(user).edges().iter().zip(new.dag.view(partner).edges())
        {
            if old.is_leaf(before.def)
                && new.is_leaf(after.def)
                && !matching.is_same_operand(before, after)
            {
                let swap = swaps.entry((before.def, after.def)).or_insert((0, user, false));
                *swap = (swap.0 + 1, user, swap.2 || swap.1 != user);
            }
        }
    }
    let (old, new) = (old.dag, new.dag);
    for ((before, after), (uses, _, has_several_users)) in swaps {
        if has_several_users && uses == old.use_count(before) && uses == new.use_count(after) {
            matching.pair(before, after);
        }
    }
}

/// Each removed node comes just before the first change that used it, or else at the start. Of
/// the `misplaced`, those that are not listed already come last.
fn changes(matching: &Matching<'_>, misplaced: &[Change]) -> Vec<Change> {
    let [old, new] = &matching.sides;
    // Text need not define the entry token.
    let has_line = |side: usize, index: NodeIndex| {
        let node = matching.view(side, index);
        node.is_shown() && node.opcode() != Opcode::ENTRY_TOKEN
    };
    let mut keyed = Vec::new();
    let mut places = old.dag.table(usize::MAX);
    for (place, &after) in new.order.iter().enumerate() {
        let before = matching.partner(NEW, after);
        if before.is_some_and(|before| matching.is_same_node(before, after)) {
            continue;
        }
        before.inspect(|before| places[*before] = place);
        let is_own = before.is_some() || matching.is_free(NEW, after);
        let before =
            before.filter(|before| has_line(OLD, *before)).map(|node| old.dag.handle(node));
        let after = (is_own && has_line(NEW, after)).then(|| new.dag.handle(after));
        keyed.extend(match (before, after) {
            (Some(before), Some(after)) => {
                Some(((place + 1, usize::MAX), Change::Changed(before, after)))
            }
            (Some(before), None) => Some(((place + 1, usize::MAX), Change::Removed(before))),
            (None, Some(after)) => Some(((place + 1, usize::MAX), Change::Added(after))),
            (None, None) => None,
        });
    }
    for (position, &before) in old.order.iter().enumerate().rev() {
        if matching.is_free(OLD, before) && has_line(OLD, before) {
            let users = old.dag.uses_of(before).map(|edge| places[edge.user]);
            places[before] = users.min().unwrap_or(usize::MAX);
            let place = places[before].wrapping_add(1);
            keyed.push(((place, position), Change::Removed(old.dag.handle(before))));
        }
    }
    let mut is_listed = (old.dag.table(false), new.dag.table(false));
    for (before, after) in keyed.iter().map(|(_, change)| change.nodes()) {
        before.inspect(|node| is_listed.0[node.index] = true);
        after.inspect(|node| is_listed.1[node.index] = true);
    }
    // Other changes usually account for a new root, and can leave the old one's partner behind.
    let is_news = |change: &Change| match change.nodes() {
        _ if !old.dag.conventions().lists_roots && !keyed.is_empty() => false,
        (before, after) => {
            before.is_none_or(|node| !is_listed.0[node.index])
                && after.is_none_or(|node| !is_listed.1[node.index])
        }
    };
    let roots: Vec<Change> = misplaced.iter().copied().filter(is_news).collect();
    keyed.extend(roots.into_iter().map(|change| ((usize::MAX, usize::MAX), change)));
    keyed.sort_by_cached_key(|(key, _)| *key);
    keyed.into_iter().map(|(_, change)| change).collect()
}

/// The roots that are not each other's counterparts.
fn root_changes(matching: &Matching<'_>) -> impl Iterator<Item = Change> {
    let [old, new] = &matching.sides;
    // Text that does not name the root's result means the usual one only if it is a whole dump with
    // no chain to choose instead. Two texts are held to the same rule, and so can be compared.
    let is_vague = |dag: &Dag| {
        dag.style().is_some_and(|style| style.layout != Layout::Dump || dag.root().result() != 0)
    };
    let are_dumps = [old, new]
        .iter()
        .all(|side| side.dag.style().is_some_and(|style| style.layout == Layout::Dump));
    let has_results = are_dumps || !is_vague(old.dag) && !is_vague(new.dag);
    old.dag.roots().zip_longest(new.dag.roots()).filter_map(move |roots| match roots {
        EitherOrBoth::Both(before, after) => {
            let (from, to) = (before.node().index, after.node().index);
            let is_same = matching.partner(OLD, from) == Some(to)
                || old.is_leaf(from) && matching.has_same_content(from, to);
            (!is_same || has_results && before.result() != after.result())
                .then(|| Change::Changed(before.node(), after.node()))
        }
        EitherOrBoth::Left(before) => {
            old.dag.conventions().lists_roots.then(|| Change::Removed(before.node()))
        }
        EitherOrBoth::Right(after) => {
            new.dag.conventions().lists_roots.then(|| Change::Added(after.node()))
        }
    })
}
