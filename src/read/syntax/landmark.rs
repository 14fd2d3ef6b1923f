//! Recognising the lines that matter, wherever in the line they start.

use super::cursor::{Cursor, is_word};
use crate::ir::{Conventions, Label, Phase, Title, quote};

pub(in crate::read) const HEADER: &str = "SelectionDAG has ";

/// The id at the start of `text`, if a definition could follow it.
pub(in crate::read) fn starts_node(text: &str) -> Option<Label> {
    let (label, len) = Label::scan(text.as_bytes())?;
    matches!(text.as_bytes()[len..], [b':'] | [b':', b' ' | b'\t', ..]).then_some(label)
}

/// head := id ": " (types " = " | "<multiple use>")
pub(in crate::read) fn has_node_head(text: &str) -> bool {
    let Some([b':', b' ', rest @ ..]) =
        Label::scan(text.as_bytes()).map(|(_, len)| &text.as_bytes()[len..])
    else {
        return false;
    };
    let plain = rest.iter().position(|byte| !is_word(*byte) && *byte != b',').unwrap_or(0);
    if plain > 0 && rest[plain..].starts_with(b" = ") {
        return true;
    }
    // A mirrored node's types can be quoted, or none.
    let mut is_quoted = false;
    let is_in_types = |byte: &&u8| {
        is_quoted ^= **byte == b'"';
        is_word(**byte) || is_quoted || b",\"()".contains(byte)
    };
    let types = rest.iter().take_while(is_in_types).count();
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
pub(in crate::read) fn find_node(line: &str) -> Option<(usize, Label)> {
    let mut starts = ids_in(line).filter(|(at, _)| starts_node(&line[*at..]).is_some());
    let first = starts.next()?;
    std::iter::once(first).chain(starts).find(|(at, _)| has_node_head(&line[*at..])).or(Some(first))
}

/// Where a line's whole definition starts, and its id.
pub(crate) fn node_in(line: &str) -> Option<(usize, Label)> {
    find_node(line).filter(|(at, _)| has_node_head(&line[*at..]))
}

/// `str::find`, without the setup that is most of its cost on one line.
pub(in crate::read) fn locate(text: &str, word: &str) -> Option<usize> {
    let (text, word) = (text.as_bytes(), word.as_bytes());
    memchr::memchr_iter(word[0], text).find(|at| text[*at..].starts_with(word))
}

fn split_at_word<'t>(text: &'t str, word: &str) -> Option<(&'t str, &'t str)> {
    locate(text, word).map(|at| (&text[..at], &text[at + word.len()..]))
}

/// A line that opens or closes a DAG. Offsets are where the line's prefix ends.
pub(in crate::read) enum Landmark<'t> {
    Title(TitleLine<'t>),
    /// `SelectionDAG has 8 nodes:`
    Header {
        at: usize,
        count: u64,
    },
    /// `Cannot select:`, with the offset of what follows it.
    Crash(usize),
    /// `In function:`, and the name.
    Function(usize, &'t str),
    /// `=== name`, with which a log starts on a function.
    NextFunction(&'t str),
    Roots(Roots),
}

/// roots := ("Mirrored graph" | "Mirrored IR") ", roots:" {" " value} | "Root: " value
///        | "Mirrored code, roots besides statements:" {" " value}
///
/// It follows a header of ours.
#[derive(Clone, PartialEq)]
pub(in crate::read) struct Roots {
    pub(in crate::read) conventions: Conventions,
    pub(in crate::read) values: Vec<(Label, u32)>,
}

fn roots(line: &str) -> Option<Roots> {
    let starts = [
        ("Mirrored graph, roots:", Conventions::MIRROR),
        ("Mirrored IR, roots:", Conventions::MIRRORED_IR),
        ("Mirrored code, roots besides statements:", Conventions::MIRRORED_CODE),
        ("Root: ", Conventions::LLVM),
    ];
    let ((_, list), conventions) = starts
        .into_iter()
        .find_map(|(words, conventions)| Some((split_at_word(line, words)?, conventions)))?;
    let value = |word: &str| {
        let (id, result) =
            word.split_once(':').or(conventions.lists_roots.then_some((word, "0")))?;
        if !conventions.has_own_syntax && !Label::is_llvms(id) {
            return None;
        }
        Some((id.parse().ok()?, result.parse().ok()?))
    };
    let values: Vec<_> = list.split_whitespace().map(value).collect::<Option<_>>()?;
    (conventions.lists_roots || values.len() == 1).then_some(Roots { conventions, values })
}

/// title := phase " selection DAG:" [" " ("%bb." | "BB#") number] marks [" '" function ":" block "'"]
/// marks := [" [first]"] [" [renumbered]"], which only our own logs have
pub(in crate::read) struct TitleLine<'t> {
    pub(in crate::read) start: usize,
    phase: &'t str,
    block: Option<&'t str>,
    is_first: bool,
    is_renumbered: bool,
    /// What is in the quotes, or all that follows the first if there is no other.
    pub(in crate::read) names: Option<&'t str>,
    /// All that follows ` selection DAG:`.
    pub(in crate::read) rest: &'t str,
    /// Whether LLVM could have written the line.
    pub(in crate::read) is_exact: bool,
}

/// The lines of LLVM's own that show a name or assembly, and are no part of a DAG.
const NAMING_LINES: [&str; 4] =
    ["# Machine code for function ", "# End machine code for function ", "INLINEASM", "====="];

pub(in crate::read) fn landmark(line: &str) -> Option<Landmark<'_>> {
    if let Some(name) = line.strip_prefix("=== ") {
        return Some(Landmark::NextFunction(name));
    }
    let start = line.trim_ascii_start();
    if start.starts_with(['#', 'I', '='])
        && NAMING_LINES.iter().any(|words| start.starts_with(words))
    {
        return None;
    }
    // A name can say anything, so only what comes first in the line counts.
    let mut lead = &line[..find_node(line).map_or(line.len(), |(at, _)| at)];
    let mut found = None;
    if let Some(at) = locate(lead, "In function:") {
        found = Some(Landmark::Function(at, line[at + "In function:".len()..].trim()));
        lead = &lead[..at];
    }
    if let Some((before, after)) = split_at_word(lead, "select:")
        && (before.ends_with("Cannot ") || before.ends_with("Cannot yet "))
    {
        found = Some(Landmark::Crash(lead.len() - after.trim_start().len()));
        lead = before;
    }
    if let Some(before) = locate(lead, "DAG:").and_then(|at| lead[..at].strip_suffix(" selection "))
    {
        let rest = &line[before.len() + " selection DAG:".len()..];
        return Some(Landmark::Title(TitleLine::new(before, rest)));
    }
    let Some((before, after)) = split_at_word(lead, HEADER) else {
        return found
            .or_else(|| roots(lead).filter(|_| lead.len() == line.len()).map(Landmark::Roots));
    };
    let digits = after.bytes().take_while(u8::is_ascii_digit).count();
    let words = after[digits..].trim_end_matches(|c: char| !c.is_ascii_graphic());
    let count = after[..digits].parse().unwrap_or(u64::MAX);
    (digits > 0 && " nodes:".starts_with(words))
        .then_some(Landmark::Header { at: before.len(), count })
}

impl<'t> TitleLine<'t> {
    fn new(before: &'t str, rest: &'t str) -> Self {
        /// LLVM's phases have up to three words. Prose that ends like a title has many more.
        const MAX_WORDS: usize = 3;
        let text = &mut Cursor::new(rest.trim_matches([' ', '\t']));
        let has_block = text.eat("%bb.") || text.eat("BB#");
        let block = has_block.then(|| text.take_while(|byte| byte.is_ascii_digit()));
        let (is_first, is_renumbered) = (text.eat(" [first]"), text.eat(" [renumbered]"));
        let quoted = text.rest().split_once('\'');
        let closed = quoted.and_then(|(_, inside)| inside.rsplit_once('\''));
        let is_exact = match quoted {
            // A name can hold a newline, so any text can follow the first quote but a whole dump.
            Some((gap, inside)) => {
                gap.len() <= 1 && (inside.ends_with('\'') || !inside.contains(HEADER))
            }
            _ => text.is_done() || text.rest().starts_with(HEADER) && rest.ends_with(" nodes:"),
        };

        // Only a title's first word is capitalised, unless its words are in quotes.
        let last_word = before.trim_end_matches(|c: char| !c.is_whitespace()).len();
        let is_short =
            |start: &usize| has_block || before[*start..].matches(' ').count() < MAX_WORDS;
        let words = before
            .strip_suffix(')')
            .and_then(|open| open.rsplit_once('('))
            .map_or(before, |(words, _)| words);
        let opening_quote = before.strip_suffix('"').and_then(|inside| inside.rfind('"'));
        let capital = || words.rfind(char::is_uppercase).filter(is_short);
        let start = opening_quote.or_else(capital).unwrap_or(last_word);
        let names = closed.map(|(names, _)| names).or(quoted.map(|(_, inside)| inside));
        Self {
            start,
            phase: &before[start..],
            block,
            is_first,
            is_renumbered,
            names,
            rest,
            is_exact,
        }
    }

    /// Either name can hold a colon. The last one parts them, unless the log has named `function`.
    pub(in crate::read) fn to_title(&self, function: Option<&str>) -> Title {
        let names = self.names.map(|names| {
            let known = function
                .and_then(|name| Some((name, names.strip_prefix(name)?.strip_prefix(':')?)));
            let parted = known.or_else(|| names.rsplit_once(':'));
            parted.map_or((names, None), |(function, block)| (function, Some(block)))
        });
        Title {
            phase: Phase::spelled(&quote::unquoted(self.phase)),
            is_first: self.is_first,
            is_renumbered: self.is_renumbered,
            is_bare: self.block.is_none() && names.is_none(),
            block_number: self.block.and_then(|digits| digits.parse().ok()),
            old_block_syntax: self.rest.trim_start().starts_with("BB#"),
            function: names.map(|(function, _)| function.into()),
            block_name: names.and_then(|(_, block)| block).map(Into::into),
        }
    }
}
