//! Characters that editors and operating systems add, or put in the place of others.

use itertools::Itertools;

use crate::read::error::Diagnostic;
use crate::read::section::Section;
use crate::read::syntax::has_node_head;

/// Space, or what is left of a stray byte.
pub(in crate::read) fn is_padding(c: char) -> bool {
    c.is_whitespace() || c == char::REPLACEMENT_CHARACTER
}

fn replace(line: &str, unwanted: &[char], with: &str) -> Option<String> {
    unwanted.iter().any(|c| line.contains(*c)).then(|| line.replace(unwanted, with))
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
        spaced.dedup_by(|a, b| *a == (false, ' ') && a == b).map(|(_, c)| c).collect();
    (text != line).then_some(text)
}

/// Whether `text` starts as a node's line does, however its words are spaced.
pub(in crate::read) fn has_loose_node_head(text: &str) -> bool {
    /// The id, the types, `=` and the opcode.
    const HEAD_WORDS: usize = 4;
    has_node_head(text) || has_node_head(&text.split_whitespace().take(HEAD_WORDS).join(" "))
}

/// Bytes that are not UTF-8 cannot be repaired, so the first row that had some gets a warning.
pub(in crate::read) fn bad_bytes_warning(section: &Section) -> Option<Diagnostic> {
    let mut rows = section.has_bad_bytes.then(|| section.rows.iter())?;
    let row = rows.find(|row| section.text(row).contains(char::REPLACEMENT_CHARACTER))?;
    Some(section.warning(
        row,
        0,
        "bytes that are not UTF-8 are shown as \u{fffd} in this DAG".into(),
    ))
}
