//! Finding the end of a quoted symbol. LLVM does not escape the quotes inside one.

pub(super) fn is_assembly_opcode(name: &str) -> bool {
    name.starts_with("inlineasm") || name.starts_with("INLINEASM")
}

/// The offset of each quote in `text`, and what follows it once a leaf's marks are skipped.
fn quotes(text: &str) -> impl DoubleEndedIterator<Item = (usize, &str)> {
    memchr::memchr_iter(b'\'', text.as_bytes()).map(|at| {
        let mut rest = &text[at + 1..];
        while let Some(number) =
            [" [TF=", " [ORD=", " [ID=", " # D:"].iter().find_map(|mark| rest.strip_prefix(mark))
        {
            rest = number.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
            rest = rest.strip_prefix(']').unwrap_or(rest);
        }
        (at, rest)
    })
}

/// Assembly is not escaped, but its metadata always follows it.
pub(super) fn end_of_assembly(text: &str) -> Option<usize> {
    quotes(text).rfind(|(_, rest)| rest.starts_with(", MDNode:")).map(|(at, _)| at)
}

/// The quotes that can close a symbol, which is not escaped either.
pub(super) fn symbol_ends(text: &str) -> impl DoubleEndedIterator<Item = usize> {
    let can_end = |rest: &str| {
        rest.trim_end_matches([' ', '\t']).is_empty()
            || [",", " dbg:", " ; 0x"].iter().any(|next| rest.starts_with(next))
    };
    quotes(text).filter(move |(_, rest)| can_end(rest)).map(|(at, _)| at)
}
