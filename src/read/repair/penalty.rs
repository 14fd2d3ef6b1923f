//! Scoring a guess at how a wrapped line goes together.

use crate::ir::{Flags, Payload, ValueType};
use crate::read::syntax::{Body, NodeLine, Operand, is_location, is_whole_node};

/// Penalties, from the least to the most telling sign of a wrong join.
const MISSPACED: u32 = 1;
pub(super) const DROPS_PROSE: u32 = 1;
const UNUSUAL_PART: u32 = 2;
pub(super) const DROPS_IDS: u32 = 3;
pub(super) const UNREADABLE: u32 = 10;

/// Whether `node` is a whole line, and `next` does not read well as more of it.
pub(in crate::read) fn ends_before(node: &str, next: &str) -> bool {
    let reads_well = |glue: &&str| {
        join_penalty(&[node, next].join(glue)).is_some_and(|penalty| penalty <= MISSPACED)
    };
    is_whole_node(node) && ![" ", ""].iter().any(reads_well)
}

/// How unlike LLVM's usual output a line is, if it can be read at all.
pub(super) fn join_penalty(text: &str) -> Option<u32> {
    let mut line = NodeLine::default();
    line.parse(text).ok()?;
    let leaves = line.operands.iter().filter_map(|operand| match operand {
        Operand::Leaf(leaf, _) => Some(leaf),
        _ => None,
    });
    let is_unusual = |leaf: &&Body<'_>| match &leaf.payload {
        Some(Payload::Block { name: Some(name), .. }) => name.contains(' '),
        _ => leaf.types.split(',').any(|ty| ValueType::built_in(ty).is_none()),
    };
    let bodies = line.operands.iter().filter_map(|operand| match operand {
        Operand::Leaf(body, _) | Operand::Definition(_, body) => Some(body),
        _ => None,
    });
    let unusual = bodies.chain([&line.body]).map(unusual_parts).sum::<usize>()
        + leaves.clone().filter(is_unusual).count()
        + usize::from(lacks_line_number(line.location) || text.ends_with(" dbg:"));
    let is_misspaced = leaves.chain([&line.body]).any(has_misspaced_global)
        || text.contains("><")
        || has_misspaced_path(line.location);
    Some(UNUSUAL_PART * unusual as u32 + MISSPACED * u32::from(is_misspaced))
}

/// How many parts the grammar allows but LLVM seldom prints, such as an unknown opcode or flag.
fn unusual_parts(body: &Body<'_>) -> usize {
    let is_unknown_opcode = body.opcode.is_none()
        && body.name.starts_with(|c: char| c.is_ascii_lowercase())
        && !body.name.contains('.');
    let (flags, location) =
        body.rare.as_ref().map_or(("", ""), |rare| (rare.spelled_flags, rare.location));
    flags.split_whitespace().filter(|flag| Flags::from_name(flag).is_none()).count()
        + usize::from(is_unknown_opcode)
        + usize::from(matches!(body.payload, Some(Payload::Text(_))))
        + usize::from(lacks_line_number(location))
}

fn lacks_line_number(location: &str) -> bool {
    !location.is_empty() && !is_location(location)
}

/// A global is its type, one space and `@name`. A type is one word, `ptr` or `i8*`, unless it has
/// brackets.
fn has_misspaced_global(body: &Body<'_>) -> bool {
    let Some(Payload::Global(global)) = &body.payload else { return false };
    let Some((ty, name)) = global.name().split_once('@') else { return false };
    let is_one_word = |ty: &str| ty.contains(['(', '[', '{', '<', '"']) || !ty.contains(' ');
    let is_spaced = ty.ends_with('(') || ty.strip_suffix(' ').is_some_and(is_one_word);
    !is_spaced || name.starts_with(' ')
}

/// Paths can hold spaces, but seldom beside their punctuation, and seldom commas.
fn has_misspaced_path(location: &str) -> bool {
    let is_mark = |byte: u8| b":/.".contains(&byte);
    let is_odd = |pair: &[u8]| matches!(*pair, [b' ', mark] | [mark, b' '] if is_mark(mark));
    location.contains(',') || location.as_bytes().windows(2).any(is_odd)
}
