//! The structural diff.

mod assert;
mod content;
mod matching;
mod pairing;

pub use pairing::Pair;

use std::fmt;

use anstyle::{AnsiColor, Style};
use hashbrown::HashMap;

use crate::dag::{Dag, NodeId, NodeIndex};
use crate::ir::Opcode;
use content::Side;
use matching::{Matching, NEW, OLD};

/// How to compare two DAGs. [`Dag::diff`] uses the defaults.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DiffOptions {
    match_ids: bool,
    ignore_flags: bool,
    ignore_locations: bool,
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

    /// Compares two DAGs, in near linear time.
    pub fn diff<'a>(&self, old: &'a Dag, new: &'a Dag) -> Diff<'a> {
        let mut matching = Matching::new(Side::pair([old, new], self), self.match_ids);
        pair_shared_leaves(&mut matching);
        Diff { old, new, changes: changes(&matching), color: false }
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
/// and a user of each change for context.
#[derive(Clone)]
pub struct Diff<'a> {
    old: &'a Dag,
    new: &'a Dag,
    changes: Vec<Change>,
    color: bool,
}

impl Diff<'_> {
    /// Whether the DAGs are the same.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// The differences, operands before their users.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Displays with ANSI colours.
    #[must_use]
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    fn write_line(&self, f: &mut fmt::Formatter<'_>, sign: char, node: NodeId) -> fmt::Result {
        let (dag, color) = match sign {
            '-' => (self.old, AnsiColor::Red.on_default()),
            '+' => (self.new, AnsiColor::Green.on_default()),
            _ => (self.new, Style::new()),
        };
        let style = if self.color { color } else { Style::new() };
        let text = dag.quote_as_seen(node.index);
        text.split('\n').try_for_each(|line| writeln!(f, "{style}{sign} {line}{style:#}"))
    }
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut is_listed = self.new.table(false);
        for new in self.changes.iter().filter_map(|change| change.nodes().1) {
            is_listed[new.index] = true;
        }
        for (old, new) in self.changes.iter().map(|change| change.nodes()) {
            old.map_or(Ok(()), |old| self.write_line(f, '-', old))?;
            let Some(new) = new else { continue };
            self.write_line(f, '+', new)?;
            let users = || self.new.uses_of(new.index).map(|edge| edge.user);
            if let Some(user) = users()
                .min_by_key(|it| self.new.id_of(*it))
                .filter(|_| !users().any(|user| is_listed[user]))
            {
                is_listed[user] = true;
                self.write_line(f, ' ', self.new.handle(user))?;
            }
        }
        Ok(())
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
        old.order.iter().filter_map(|it| Some((*it, matching.partner(OLD, *it)?)))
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

/// Each removed node comes just before the first change that used it, or else at the start.
fn changes(matching: &Matching<'_>) -> Vec<Change> {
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
        let before = before.filter(|before| has_line(OLD, *before)).map(|it| old.dag.handle(it));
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
    let (before, after) = (old.dag.root().output(), new.dag.root().output());
    let has_roots = old.dag.is_live(before.0) && new.dag.is_live(after.0);
    let root = matching.partner(OLD, before.0).unwrap_or(NodeIndex::NONE);
    if keyed.is_empty()
        && has_roots
        && root != after.0
        && !(old.is_leaf(before.0) && matching.has_same_content(before.0, after.0))
    {
        return vec![Change::Changed(old.dag.handle(before.0), new.dag.handle(after.0))];
    }
    keyed.sort_by_key(|(key, _)| *key);
    keyed.into_iter().map(|(_, change)| change).collect()
}
