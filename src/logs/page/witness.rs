//! Showing a miscompile: the values of the nodes on the inputs that reveal it.

use hashbrown::{HashMap, HashSet};

use super::pictures::{Entry, Shown};
use crate::draw::card::wrap;

/// The values in one picture. Nodes go by their ids.
#[derive(Clone, Default)]
pub(super) struct Values {
    /// The line of the dump that is wrong on these inputs.
    pub(super) fault: u64,
    pub(super) texts: HashMap<String, String>,
    /// Those whose value is not what it was before the phase, or will not be after it.
    pub(super) differing: HashSet<String>,
    /// The node whose rewrite is at fault.
    pub(super) culprit: Option<String>,
}

/// What a check has found in a block. Each entry goes by the first line of a dump or a rewrite.
#[derive(Clone, Default)]
pub(super) struct Witnesses {
    /// A dump between two faults has values for each.
    pub(super) dumps: HashMap<u64, Vec<Values>>,
    /// For the old nodes, and for the new ones.
    pub(super) rewrites: HashMap<u64, [Values; 2]>,
    /// How each other dump has compared with the one before, in words.
    pub(super) verdicts: HashMap<u64, String>,
}

impl Values {
    pub(super) fn show_on(&self, entry: &mut Entry) {
        let card = &mut entry.card;
        let differs = self.differing.contains(&card.id);
        if differs {
            entry.marks.push("differs");
        }
        if self.culprit.as_ref() == Some(&card.id) {
            entry.marks.push("failed");
        }
        if let Some(text) = self.texts.get(&card.id) {
            let before = card.rows.len();
            wrap(&format!("= {text}"), &mut card.rows);
            entry.value = Some(Shown { text: text.clone(), rows: card.rows.len() - before });
        }
    }
}
