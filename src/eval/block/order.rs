//! What must happen before a node, as its operands say.

use std::rc::Rc;

use fixedbitset::FixedBitSet;

/// The number of an access, an effect or a copy to a register, within its DAG.
pub(crate) type Event = usize;

#[derive(Clone, Default)]
pub(crate) struct Past {
    events: Option<Rc<FixedBitSet>>,
    /// How many calls come first. So do other effects after which memory and registers are new inputs.
    pub(crate) calls: u32,
}

impl Past {
    pub(crate) fn has(&self, event: Event) -> bool {
        self.events.as_ref().is_some_and(|events| events.contains(event))
    }

    pub(super) fn add(&mut self, event: Event) {
        Rc::make_mut(self.events.get_or_insert_default()).grow_and_insert(event);
    }

    pub(crate) fn include(&mut self, other: &Self) {
        self.calls = self.calls.max(other.calls);
        match (&mut self.events, &other.events) {
            (_, None) => {}
            (Some(ours), Some(theirs)) if Rc::ptr_eq(ours, theirs) || theirs.is_subset(ours) => {}
            (Some(ours), Some(theirs)) if !ours.is_subset(theirs) => {
                Rc::make_mut(ours).union_with(theirs)
            }
            (ours, theirs) => ours.clone_from(theirs),
        }
    }
}
