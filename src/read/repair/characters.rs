//! Characters that editors and operating systems add, or put in the place of others.

use itertools::Itertools;

/// Space, or what is left of a stray byte.
pub(in crate::read) fn is_padding(c: char) -> bool {
    c.is_whitespace() || c == char::REPLACEMENT_CHARACTER
}

fn replace(line: &str, unwanted: &[char], with: &str) -> Option<String> {
    unwanted.iter().any(|it| line.contains(*it)).then(|| line.replace(unwanted, with))
}

/// `t\01\0`: UTF-16 that lost its byte-order mark, or a hole in a file that two processes wrote.
pub(super) fn drop_nuls(line: &str) -> Option<String> {
    replace(line, &['\0'], "")
}

/// Windows ends a line with a carriage return too, and a terminal can add a second.
pub(super) fn drop_final_return(line: &str) -> Option<String> {
    line.strip_suffix('\r').map(String::from)
}

/// Old Macs and some terminal captures end lines with a carriage return alone.
pub(super) fn split_at_returns(line: &str) -> Option<String> {
    line.contains('\r').then(|| line.strip_suffix('\r').unwrap_or(line).replace('\r', "\n"))
}

/// Zero-width spaces from web pages, and the byte-order marks of files that were joined.
pub(super) fn drop_invisible(line: &str) -> Option<String> {
    replace(line, &['\u{200b}', '\u{feff}'], "")
}

/// No-break spaces. Latin-1's is not UTF-8, and arrives as U+FFFD.
pub(super) fn plain_spaces(line: &str) -> Option<String> {
    replace(line, &['\u{a0}', '\u{2007}', '\u{202f}', char::REPLACEMENT_CHARACTER], " ")
}

/// `t1: i8\t=   abs`: tabs and runs of spaces that line up columns, outside a symbol's quotes.
pub(super) fn single_spaces(line: &str) -> Option<String> {
    let quoted = line.find('\'').zip(line.rfind('\'')).map_or(0..0, |(first, last)| first..last);
    let spaced = line.char_indices().map(|(at, c)| match quoted.contains(&at) {
        true => (true, c),
        false => (false, if c == '\t' { ' ' } else { c }),
    });
    let text: String =
        spaced.dedup_by(|a, b| *a == (false, ' ') && a == b).map(|it| it.1).collect();
    (text != line).then_some(text)
}
