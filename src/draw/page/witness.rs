//! Showing a miscompile: the values of the nodes on the inputs that reveal it.

use hashbrown::{HashMap, HashSet};

use super::pictures::Entry;
use crate::draw::card::wrap;

/// The values in one picture. Nodes go by their ids.
#[derive(Clone, Default)]
pub(super) struct Values {
    pub(super) texts: HashMap<String, String>,
    /// Those whose value is not what it was before the phase, or will not be after it.
    pub(super) differing: HashSet<String>,
    /// The node whose rewrite is at fault.
    pub(super) culprit: Option<String>,
}

/// The pictures of a block that have values.
#[derive(Clone, Default)]
pub(super) struct Witnesses {
    /// By the first line of the dump or the rewrite.
    pub(super) dumps: HashMap<u64, Values>,
    pub(super) rewrites: HashMap<u64, Values>,
}

/// What a card says of its node's value.
pub(super) struct Shown {
    pub(super) text: String,
    /// How many of the card's last rows it takes.
    pub(super) rows: usize,
}

impl Values {
    pub(super) fn show_on(&self, entry: &mut Entry) {
        let card = &mut entry.card;
        let differs = self.differing.contains(&card.id);
        entry.marks.extend(differs.then_some("differs"));
        entry.marks.extend((self.culprit.as_ref() == Some(&card.id)).then_some("failed"));
        if let Some(text) = self.texts.get(&card.id) {
            let before = card.rows.len();
            wrap(&format!("= {text}"), &mut card.rows);
            entry.value = Some(Shown { text: text.clone(), rows: card.rows.len() - before });
        }
    }
}
