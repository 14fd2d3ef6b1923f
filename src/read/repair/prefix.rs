//! Telling the prefix that a log or a mail puts on every line from the words of LLVM's own.

/// A prefix without what varies from line to line: digits, spaces and diff marks.
fn shape(prefix: &str) -> impl Iterator<Item = char> {
    prefix.chars().filter(|c| c.is_alphabetic())
}

pub(in crate::read) fn same_shape(a: &str, b: &str) -> bool {
    shape(a).eq(shape(b)) || is_directive(a) && is_directive(b)
}

/// `; CHECK-NEXT:`: a word in capitals, of the test's choosing, that starts a comment.
fn is_directive(prefix: &str) -> bool {
    let prefix = prefix.trim_start_matches(['+', '-', '>', ' ']).trim_end();
    let is_comment = prefix.starts_with([';', '/', '#']) || prefix.contains("CHECK");
    is_comment && prefix.ends_with(':') && !prefix.contains(char::is_lowercase)
}

/// Whether `prefix` can stand before a line of the DAG whose last line had `previous`. One that
/// ends like `Combining:` or `$1 =` introduces a node of its own, unless that line had it too.
pub(in crate::read) fn continues(prefix: &str, previous: &str) -> bool {
    let last_word = prefix.split_whitespace().next_back().unwrap_or("");
    let is_level = ["note:", "error:", "warning:"].iter().any(|level| last_word.ends_with(level));
    !last_word.ends_with([':', '='])
        || is_level
        || is_directive(prefix)
        || ["-NEXT:", "-DAG:"].iter().any(|suffix| last_word.ends_with(suffix))
        || shape(prefix).next().is_some()
            && shape(prefix).eq(shape(previous).take(shape(prefix).count()))
        || previous.split_whitespace().any(|word| same_shape(word, last_word))
}

/// Removes as much of `previous`, another line's prefix, as `line` starts with. Numbers may differ.
pub(in crate::read) fn strip<'t>(line: &'t str, previous: &str) -> &'t str {
    let (mut rest, mut wanted) = (line, previous.trim_end());
    let mut stripped = line;
    let is_digit = |c: char| c.is_ascii_digit();
    while let Some(c) = wanted.chars().next() {
        if is_digit(c) && rest.starts_with(is_digit) {
            (rest, wanted) =
                (rest.trim_start_matches(is_digit), wanted.trim_start_matches(is_digit));
        } else if c == ' ' && rest.starts_with(c) {
            stripped = &rest[1..];
            (rest, wanted) = (rest.trim_start_matches(c), wanted.trim_start_matches(c));
        } else if let Some(further) = rest.strip_prefix(c) {
            (rest, wanted) = (further, &wanted[c.len_utf8()..]);
        } else {
            // An empty line can lack the end of a prefix, but a bare number is no part of a time.
            return if rest.is_empty() && (c == ' ' || !line.ends_with(char::is_alphanumeric)) {
                rest
            } else {
                stripped
            };
        }
        if wanted.is_empty() || matches!(c, '>' | '|') {
            stripped = rest.strip_prefix(' ').unwrap_or(rest);
        }
    }
    stripped
}
