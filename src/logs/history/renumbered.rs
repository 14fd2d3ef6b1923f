//! Following nodes into a dump whose ids say nothing of the dump before.

use hashbrown::HashSet;

use super::lineage::{Link, LinkKind, Position, Within};
use super::replay::Replay;
use crate::read::Dump;

impl Replay {
    /// Every node of the dump is new. It continues the one that a rule names, or else the one that a
    /// diff pairs it with.
    pub(super) fn observe_renumbered(&mut self, stage: usize, dumps: &[Dump]) {
        let (before, dump) = (dumps[stage - 1].dag(), &dumps[stage]);
        let old_ids = std::mem::take(&mut self.named);
        self.observe_dump(dump);
        let (kind, mut linked) = (LinkKind::Replaced, HashSet::new());
        let of_event = |number| Position { stage, within: Within::Event(number) };
        for (number, events) in dump.events.windows(2).enumerate() {
            // Only a rule's line has an id of each dump.
            if let [old, new] = events
                && old.line == new.line
                && let Some(&source) = old_ids.get(&old.label)
                && let Some(&successor) = self.named.get(&new.label)
            {
                let (subject, position) = (Some(of_event(number)), of_event(number + 1));
                self.lineage.add(Link { source, successor, kind, is_own: true, position, subject });
                linked.insert(source);
            }
        }
        let diff = before.diff(dump.dag());
        for node in before.indices() {
            if let Some(source) = self.lineage.dumps[stage - 1][node]
                && let Some(successor) =
                    diff.partner(node).and_then(|new| self.lineage.dumps[stage][new])
                && !linked.contains(&source)
            {
                self.infer([source, successor], kind, true, Position::of_dump(stage));
            }
        }
    }
}
