//! Recognising the lines that matter, wherever in the line they start.

use super::cursor::is_word;
use crate::ir::{Label, Phase, Title};

pub(super) const HEADER: &str = "SelectionDAG has ";

/// The id at the start of `text`, if a definition could follow it.
#[inline]
pub(super) fn starts_node(text: &str) -> Option<Label> {
    let (label, len) = Label::scan(text.as_bytes())?;
    matches!(text.as_bytes()[len..], [b':'] | [b':', b' ' | b'\t', ..]).then_some(label)
}

/// head := id ": " (types " = " | "<multiple use>")
#[inline]
pub(super) fn has_node_head(text: &str) -> bool {
    let Some([b':', b' ', rest @ ..]) =
        Label::scan(text.as_bytes()).map(|it| &text.as_bytes()[it.1..])
    else {
        return false;
    };
    let types = rest.iter().take_while(|it| is_word(**it) || **it == b',').count();
    types > 0 && rest[types..].starts_with(b" = ") || rest.starts_with(b"<multiple use>")
}

/// Every id that is a word of its own, with its offset.
pub(crate) fn ids_in(line: &str) -> impl Iterator<Item = (usize, Label)> {
    let bytes = line.as_bytes();
    memchr::memchr2_iter(b't', b'0', bytes)
        .filter(|at| *at == 0 || !bytes[at - 1].is_ascii_alphanumeric())
        .filter_map(|at| Some((at, Label::scan(&bytes[at..])?.0)))
}

/// Where a line's definition starts. A prefix can hold things like ids, so a whole head wins.
pub(super) fn find_node(line: &str) -> Option<(usize, Label)> {
    let mut starts = ids_in(line).filter(|(at, _)| starts_node(&line[*at..]).is_some());
    let first = starts.next()?;
    std::iter::once(first).chain(starts).find(|(at, _)| has_node_head(&line[*at..])).or(Some(first))
}

/// `str::find`, without the setup that is most of its cost on one line.
pub(super) fn locate(text: &str, word: &str) -> Option<usize> {
    let (text, word) = (text.as_bytes(), word.as_bytes());
    memchr::memchr_iter(word[0], text).find(|at| text[*at..].starts_with(word))
}

fn split_at_word<'t>(text: &'t str, word: &str) -> Option<(&'t str, &'t str)> {
    locate(text, word).map(|at| (&text[..at], &text[at + word.len()..]))
}

/// A line that opens or closes a DAG. Offsets are where the line's prefix ends.
pub(super) enum Landmark<'t> {
    Title(usize, Title),
    Header(usize, u64),
    /// `Cannot select:`, with the offset of what follows it.
    Crash(usize),
    Function(usize, &'t str),
}

pub(super) fn landmark(line: &str) -> Option<Landmark<'_>> {
    // Quoted names in a node line can say anything.
    let lead = &line[..find_node(line).map_or(line.len(), |(at, _)| at)];
    if let Some(at) =
        locate(lead, "DAG:").and_then(|at| lead[..at].strip_suffix(" selection ")).map(str::len)
    {
        let (start, title) = title(&line[..at], line[at + " selection DAG:".len()..].trim());
        return Some(Landmark::Title(start, title));
    }
    if let Some((before, after)) = split_at_word(lead, HEADER) {
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let count = after[..digits].parse().unwrap_or(u64::MAX);
        let is_header =
            digits > 0 && " nodes:".starts_with(after[digits..].trim_end_matches(is_padding));
        return is_header.then_some(Landmark::Header(before.len(), count));
    }
    if let Some((before, after)) = split_at_word(lead, "select:")
        && (before.ends_with("Cannot ") || before.ends_with("Cannot yet "))
    {
        return Some(Landmark::Crash(lead.len() - after.trim_start().len()));
    }
    let at = locate(lead, "In function:")?;
    Some(Landmark::Function(at, line[at + "In function:".len()..].trim()))
}

/// title := phase " selection DAG:" [" " ("%bb." | "BB#") number] [" '" function ":" block "'"]
fn title(before: &str, after: &str) -> (usize, Title) {
    let block = after.strip_prefix("%bb.").or(after.strip_prefix("BB#"));
    let digits = block.map(|it| &it[..it.bytes().take_while(u8::is_ascii_digit).count()]);
    let names =
        after.split_once(is_quote).map(|(_, it)| it.rsplit_once(is_quote).map_or(it, |it| it.0));
    let (function, block_name) = match names.and_then(|names| names.rsplit_once(':')) {
        Some((function, block)) => (Some(function), Some(block)),
        None => (names, None),
    };

    // Only a title's first word is capitalised. Prose that ends like a title has many more words.
    let last_word = before.trim_end_matches(|c: char| !c.is_whitespace()).len();
    let is_short = |start: &usize| block.is_some() || before[*start..].matches(' ').count() < 3;
    let words =
        before.strip_suffix(')').and_then(|it| it.rsplit_once('(')).map_or(before, |it| it.0);
    let start = words.rfind(char::is_uppercase).filter(is_short).unwrap_or(last_word);
    let title = Title {
        phase: Phase::spelled(&before[start..]),
        is_bare: block.is_none() && names.is_none(),
        block_number: digits.and_then(|digits| digits.parse().ok()),
        old_block_syntax: after.starts_with("BB#"),
        function: function.map(Into::into),
        block_name: block_name.map(Into::into),
    };
    (start, title)
}

/// Whether a line only says that something was left out.
pub(super) fn is_elision(text: &str) -> bool {
    const WORDS: [&str; 9] =
        ["snip", "snipped", "cut", "omitted", "truncated", "skipped", "elided", "more", "etc"];
    let inner = text.trim_matches(|c: char| c.is_whitespace() || "[]()<>{}/#;*+-".contains(c));
    let has_dots = ["..", ". .", "\u{2026}", "\u{22ee}"].iter().any(|dots| inner.starts_with(dots));
    let is_aside = inner.len() < text.len() || !inner.contains(' ');
    let says_so =
        || inner.split([' ', '.']).any(|word| WORDS.iter().any(|it| word.eq_ignore_ascii_case(it)));
    !inner.contains([':', '%']) && (has_dots || is_aside && says_so())
}

/// Whether a line is empty but for markup.
pub(super) fn is_blank(text: &str) -> bool {
    let text = text.trim_matches(is_padding);
    matches!(text, "" | "+" | "-")
        || text.starts_with("```")
        || text.starts_with("~~~")
        || ["-EMPTY:", "-NEXT:"].iter().any(|directive| text.ends_with(directive))
}

/// Space, or what is left of a stray byte.
pub(super) fn is_padding(c: char) -> bool {
    c.is_whitespace() || c == char::REPLACEMENT_CHARACTER
}

/// Forums make a title's quotes curly.
pub(super) fn is_quote(c: char) -> bool {
    matches!(c, '\'' | '\u{2018}' | '\u{2019}')
}

/// The text before whatever closes the code span or the string that it was pasted in.
pub(super) fn without_markup(text: &str) -> &str {
    let backtick = text.rfind('`').filter(|_| text.matches('`').count() % 2 == 1);
    let tags = ["```", "</pre>", "</code>"].into_iter().filter_map(|tag| text.find(tag));
    let text = &text[..tags.chain(backtick).min().unwrap_or(text.len())];
    text.trim_end_matches([')', '}', ',', ';']).strip_suffix('"').unwrap_or(text)
}
