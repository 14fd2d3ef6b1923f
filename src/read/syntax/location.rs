//! Telling a source location from operands. A file's name is not escaped, and can hold anything.

use super::cursor::{Cursor, is_word};
use crate::ir::{Label, ValueType};

/// location := file ":" line [":" column] [" @[ " location " ]"]
pub(in crate::read) fn is_location(text: &str) -> bool {
    let mut text = text.as_bytes();
    while let [inner @ .., b' ', b']'] = text {
        text = inner;
    }
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && text[..text.len() - digits].ends_with(b":")
}

/// Whether each ` @[ ` of an inlined location has its ` ]`. Otherwise the line goes on.
pub(super) fn is_closed(location: &str) -> bool {
    let pairs = location.as_bytes().rchunks_exact(2);
    let closed = pairs.take_while(|pair| *pair == b" ]").count();
    let mut opened = memchr::memchr_iter(b'@', location.as_bytes()).filter(|at| {
        location[..*at].strip_suffix(' ').is_some_and(is_location)
            && location[*at..].starts_with("@[ ")
    });
    opened.by_ref().take(closed + 1).count() == closed
}

/// Whether what ends like a location is rather a bad operand and the rest of its line, as in
/// `???, t2:1`, `Constant:i32<1, a.c:3` or `t2 // see a.c:3`.
pub(super) fn holds_operands(text: &str) -> bool {
    let commas = memchr::memrchr_iter(b',', text.as_bytes());
    let Some(comma) = commas.into_iter().find(|at| text[*at..].starts_with(", ")) else {
        return starts_operand(text) && has_remark(text);
    };
    let (before_last, last) = (&text[..comma], &text[comma + 2..]);
    // No operand has this, so it is in a name that looks like a node.
    let is_named_like_a_node = text.contains(" = ");
    let is_value = |text: &str| {
        let (id, result) = text.split_once(':').unwrap_or((text, "0"));
        Label::is_llvms(id) && result.parse::<u32>().is_ok()
    };
    !is_named_like_a_node && (is_value(last) || before_last.split(", ").any(starts_operand))
}

fn has_remark(text: &str) -> bool {
    let Some((_, rest)) = text.split_once(' ') else { return false };
    let rest = rest.trim_start();
    rest.starts_with(['/', '#', ';', '<', '(', '[']) || starts_operand(rest)
}

/// Whether `text` starts with an id, or with the name and the type of a leaf.
fn starts_operand(text: &str) -> bool {
    if let Some((_, len)) = Label::scan(text.as_bytes()) {
        return matches!(text.as_bytes()[len..], [] | [b' ', ..] | [b':', b'0'..=b'9', ..]);
    }
    let text = &mut Cursor::new(text);
    text.skip_while(is_word);
    text.eat(":") && ValueType::built_in(text.take_while(is_word)).is_some()
}

/// How much of `text` is a location that operands follow, as in LLVM 3.7's `once` layout.
pub(super) fn length_before_operands(text: &str) -> Option<usize> {
    let is_end = |end: &usize| {
        let rest = text[*end..].trim_start_matches([',', ' ']);
        rest.is_empty() || Label::scan(rest.as_bytes()).is_some() || rest.starts_with("<null>")
    };
    let ends = memchr::memchr2_iter(b',', b' ', text.as_bytes()).chain([text.len()]);
    ends.filter(|end| is_location(&text[..*end])).find(is_end)
}
