//! Gathering the lines that a raw newline has made of a title or a node's line.

use std::io::Read;

use crate::read::error::ReadError;
use crate::read::limits::{MAX_ASSEMBLY_LINES, MAX_WRAPPED_LINES};
use crate::read::repair::{Lines, prefix};
use crate::read::syntax::{HEADER, RawText, find_node, has_node_head};
use crate::read::text::TextLines;

/// How the lines of a paste differ from LLVM's.
#[derive(Clone, Copy)]
pub(super) struct Framing<'a> {
    pub(super) prefix: &'a str,
    pub(super) is_double_spaced: bool,
}

/// The lines that go on with the node in `first`, which are taken from `lines`.
pub(super) fn rest_of_node(
    first: &str,
    lines: &mut Lines<impl Read>,
    framing: Framing<'_>,
) -> Result<Vec<String>, ReadError> {
    // Only assembly has spaces. Any other symbol that is left open was more likely wrapped.
    let is_assembly = |open: &RawText| {
        *open != RawText::Symbol || !first.contains("Symbol:") && first.contains("Symbol'")
    };
    let mut open = RawText::open_in(first).filter(is_assembly);
    let mut rest = Vec::new();
    while let Some(kind) = open
        && let Some(pieces) = up_to_closing(kind, lines, framing)?
    {
        let goes_on = pieces.last().is_some_and(|last| RawText::ends_with_debug_value(last));
        open = goes_on.then_some(RawText::DebugValue);
        rest.extend(pieces);
    }
    Ok(rest)
}

/// The lines up to the one that closes `kind`. If none does, the text was cut short or wrapped.
fn up_to_closing(
    kind: RawText,
    lines: &mut Lines<impl Read>,
    framing: Framing<'_>,
) -> Result<Option<Vec<String>>, ReadError> {
    let (mut pieces, mut position) = (Vec::new(), 0);
    loop {
        let is_blank = |line: &str| prefix::strip(line, framing.prefix).trim().is_empty();
        if framing.is_double_spaced
            && lines.peek(position)?.is_some_and(|line| is_blank(&line.text))
        {
            position += 1;
        }
        let Some(next) = lines.peek(position)? else { break };
        let piece = prefix::strip(&next.text, framing.prefix);
        let is_node = || find_node(piece).is_some_and(|(at, _)| has_node_head(&piece[at..]));
        let is_another = match kind {
            RawText::Assembly => RawText::starts_symbol(piece),
            RawText::Symbol => RawText::starts_symbol(piece) || piece.starts_with(HEADER),
            RawText::DebugValue | RawText::Function => is_node() || piece.contains(HEADER),
        };
        if is_another {
            break;
        }
        if pieces.len() == MAX_ASSEMBLY_LINES {
            // Text that runs on through other dumps is the rest of the log.
            if pieces.iter().any(|piece: &String| piece.starts_with(HEADER)) {
                break;
            }
            return Err(ReadError::AssemblyTooLong(
                next.number.saturating_sub(position as u64 + 1),
            ));
        }
        position += 1;
        pieces.push(piece.to_owned());
        if kind.is_closed_by(piece) {
            lines.advance(position);
            return Ok(Some(pieces));
        }
    }
    Ok(None)
}

/// A title with the lines that newlines in its names have made. LLVM's header follows the last.
pub(super) fn whole_title(
    first: &str,
    lines: &mut Lines<impl Read>,
) -> Result<Option<String>, ReadError> {
    let mut title = None::<String>;
    let is_followed = |text: &mut TextLines<_>| text.waiting().starts_with(HEADER);
    if first.ends_with('\'') && lines.unread_text().is_some_and(is_followed) {
        return Ok(None);
    }
    for position in 0..MAX_WRAPPED_LINES {
        let Some(next) = lines.peek(position)? else { break };
        let is_header = next.text.starts_with(HEADER) && next.text.ends_with(" nodes:");
        if is_header && title.as_deref().unwrap_or(first).ends_with('\'') {
            lines.advance(position);
            return Ok(title);
        } else if next.text.contains(" selection DAG: %bb.") {
            break;
        }
        title.get_or_insert_with(|| first.into()).extend(["\n", &next.text]);
    }
    Ok(None)
}
