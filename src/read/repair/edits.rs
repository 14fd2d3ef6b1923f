//! What people add to a dump, or leave out of it, before they post it.

use super::fit::{Fit, fit};

/// `t4: i32 = shl t2, t3   // times four`, in any language's comment, or with an arrow.
pub(super) fn drop_comment(line: &str) -> Option<String> {
    const MARKS: [&str; 12] =
        ["//", "/*", "#", ";", "--", "<-", "<=", "<<", "\u{2190}", "->", "***", "("];
    /// A comment is tried at this many marks. Payloads have a few, and the comment may have more.
    const MAX_TRIALS: usize = 16;
    let is_mark = |at: &usize| {
        let rest = &line[*at..];
        rest.starts_with("//")
            || rest.starts_with(' ') && MARKS.iter().any(|mark| rest[1..].starts_with(mark))
    };
    let starts = line.char_indices().map(|(at, _)| at).filter(is_mark);
    let nodes = starts.map(|at| (line[..at].trim_end(), &line[at..]));
    // The operands of a divergent node follow a `#` too.
    let mut nodes = nodes.filter(|(_, comment)| !comment.starts_with(" # D:")).take(MAX_TRIALS);
    nodes.find(|(node, _)| fit(node) == Fit::Whole).map(|(node, _)| node.into())
}

/// Whether a line only says that something was left out.
pub(in crate::read) fn is_elision(text: &str) -> bool {
    const WORDS: [&str; 9] =
        ["snip", "snipped", "cut", "omitted", "truncated", "skipped", "elided", "more", "etc"];
    let inner = text.trim_matches(|c: char| c.is_whitespace() || "[]()<>{}/#;*+-".contains(c));
    let has_dots = ["..", ". .", "\u{2026}", "\u{22ee}"].iter().any(|dots| inner.starts_with(dots));
    let is_aside = inner.len() < text.len() || !inner.contains(' ');
    let says_so = || {
        inner
            .split([' ', '.'])
            .any(|word| WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
    };
    !inner.contains([':', '%']) && (has_dots || is_aside && says_so())
}
