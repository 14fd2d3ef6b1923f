//! The limits on input. `docs/formats.md` says what happens past each.

/// The longest line, in bytes.
pub(super) const MAX_LINE_BYTES: usize = 16 << 20;
/// The deepest nesting of `<…>` in a payload.
pub(super) const MAX_NESTING: usize = 1000;
/// Longer constants stay text, because converting them takes quadratic time.
pub(super) const MAX_DIGITS: usize = 20_000;
/// The most text in one DAG, without indentation.
pub(super) const MAX_DAG_BYTES: usize = 1 << 30;
/// The most lines in one DAG. Real lines reach the limit on bytes first.
pub(super) const MAX_DAG_LINES: usize = 32_000_000;
/// The most nodes that a dump may have beyond those that its header counts.
pub(super) const MAX_UNCOUNTED_NODES: u64 = 4_000_000;
/// The most lines that one wrapped line can be rejoined from.
pub(super) const MAX_WRAPPED_LINES: usize = 200;
/// The most lines in the text of inline assembly.
pub(super) const MAX_ASSEMBLY_LINES: usize = 100_000;
/// Lone nodes are held back in case a whole DAG follows, but only this many.
pub(super) const MAX_HELD_NODES: usize = 20_000;
/// A hung compiler logs without end, so only the latest events are kept.
pub(super) const MAX_EVENTS: usize = 500_000;
