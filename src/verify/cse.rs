//! The CSE table against the nodes. Nothing here uses the table's own look-up, which could share a
//! fault with the table and so hide it.

use alloc::format;
use alloc::vec::Vec;

use hashbrown::HashMap;
use itertools::Itertools;

use super::{FaultKind, Verifier};
use crate::dag::{CseEntry, Edge, Node, NodeIndex};

fn have_same_content(one: Node<'_>, other: Node<'_>) -> bool {
    (one.opcode(), one.types_text()) == (other.opcode(), other.types_text())
        && one.edges().iter().map(Edge::target).eq(other.edges().iter().map(Edge::target))
        && match (one.payload(), other.payload()) {
            (Some(ours), Some(theirs)) => ours.same_identity(theirs),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
}

impl Verifier<'_> {
    pub(super) fn check_cse(&mut self) {
        let dag = self.dag;
        let (mut entry_hashes, mut strays) = (dag.table(None), Vec::new());
        for CseEntry { index, id, hash } in dag.cse_entries() {
            match dag.try_view(index).filter(|node| node.persistent_id == id) {
                Some(node) if node.cse_state().is_some() => entry_hashes[index] = Some(hash),
                node => strays.push((id, node.map(|node| node.index))),
            }
        }

        // The nodes that are where their content says that they should be, by its hash.
        let mut findable: HashMap<u32, Vec<NodeIndex>> = HashMap::new();
        let mut recorded = Vec::new();
        for node in dag.nodes() {
            let Some(state) = node.cse_state() else { continue };
            let has_entry = entry_hashes[node.index] == Some(state.hash);
            if state.is_current && (has_entry || !state.needs_entry) {
                findable.entry(state.hash).or_default().push(node.index);
            }
            recorded.push((node, state.hash));
        }
        for (node, hash) in recorded {
            let is_it = |other: &NodeIndex| have_same_content(node, dag.view(*other));
            self.check_found(
                node.index,
                findable.get(&hash).into_iter().flatten().copied().find(is_it),
            );
        }

        // A hash table has no order.
        for (id, live) in strays.into_iter().sorted_by_key(|(id, _)| *id) {
            let message = format!(
                "each entry of the CSE table should be a live, recorded node, but {} {}",
                dag.label_of_id(id),
                if live.is_some() { "is not recorded" } else { "was removed" },
            );
            self.report(FaultKind::CseStray, message, live.as_slice());
        }
    }

    /// `found` is the first findable node with the content of `node`.
    fn check_found(&mut self, node: NodeIndex, found: Option<NodeIndex>) {
        let id = self.dag.label_of(node);
        match found {
            Some(found) if found == node => {}
            Some(found) => {
                let other = self.dag.label_of(found);
                let message =
                    format!("looking up {id} in the CSE table should find it, but finds {other}");
                self.report(FaultKind::CseDuplicate, message, &[node, found]);
            }
            None => {
                let message = format!(
                    "{id} should be in the CSE table under its current content, but is not; \
                     call rebuild_cse() after unchecked edits"
                );
                self.report(FaultKind::CseMissing, message, &[node]);
            }
        }
    }
}
