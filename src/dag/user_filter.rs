//! A shortcut for CSE, which spares most nodes an entry in its hash table.

/// What one node knows of its users: a bit for the hash of each, and whether they are many.
///
/// An equal node would be among the users of each operand. So a content that misses its bit in the
/// [intersection](Self::and) of its operands' filters equals no node, and otherwise a short use list can
/// be searched in place of the table.
#[derive(Clone, Copy, Default)]
pub(super) struct UserFilter(u32);

impl UserFilter {
    /// For a content whose operands say nothing, so that only the table can.
    pub(super) const FULL: Self = Self(u32::MAX);
    /// A longer use list is searched only once: over half of its filter is set by then.
    pub(super) const FEW_USES: u32 = 24;
    const MANY_USERS: u32 = 1 << 31;

    /// One of the 31 bits below [`MANY_USERS`](Self::MANY_USERS).
    fn bit(hash: u32) -> u32 {
        1 << ((u64::from(hash) * 31) >> u32::BITS)
    }

    pub(super) fn add(&mut self, hash: u32) {
        self.0 |= Self::bit(hash);
    }

    pub(super) fn may_have(self, hash: u32) -> bool {
        self.0 & Self::bit(hash) != 0
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether the users are too many to search. A node whose operands all are is in the table.
    pub(super) fn has_many_users(self) -> bool {
        self.0 & Self::MANY_USERS != 0
    }

    pub(super) fn set_many_users(&mut self) {
        self.0 |= Self::MANY_USERS;
    }
}
