//! What LLVM prints with raw newlines in the middle of a node's line.

use super::cursor::is_word;
use super::landmark::locate;
use super::node::NodeLine;

/// A part of a line that goes on in the next.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::read) enum RawText {
    /// The text of inline assembly, on the line of its `inlineasm` node.
    Assembly,
    /// Any other symbol's, such as that text again on a line of its own.
    Symbol,
    /// A debug value's expression, after which LLVM ends the line.
    DebugValue,
    /// A constant-pool entry that is a whole function.
    Function,
}

impl RawText {
    /// What a node's line leaves open, if anything.
    pub(in crate::read) fn open_in(line: &str) -> Option<Self> {
        // Nearly every line has none of the marks that open raw text.
        memchr::memchr3(b'\'', b'"', b'<', line.as_bytes())?;
        if let Some(text) = assembly_text(line) {
            return end_of_assembly(text).is_none().then_some(Self::Assembly);
        }
        if Self::ends_with_debug_value(line) {
            return Some(Self::DebugValue);
        }
        if !line.contains('\'') && locate(line, "ConstantPool").is_none() {
            return None;
        }
        let text = &line[NodeLine::default().parse(line).err()?.raw_from?..];
        let is_function = ["<declare ", "<define ", "<; "].iter().any(|it| text.starts_with(it));
        is_function.then_some(Self::Function).or(text.starts_with('\'').then_some(Self::Symbol))
    }

    pub(in crate::read) fn ends_with_debug_value(line: &str) -> bool {
        let inside = line.trim_ascii_end().strip_suffix(')');
        let expression = inside.and_then(|it| it.rsplit_once("\"!DIExpression("));
        expression.is_some_and(|(_, operations)| !operations.contains(')'))
    }

    pub(in crate::read) fn is_closed_by(self, line: &str) -> bool {
        match self {
            Self::Assembly => end_of_assembly(line).is_some(),
            Self::Symbol => end_of_symbol(line).is_some(),
            Self::DebugValue => true,
            Self::Function => line.starts_with('>'),
        }
    }

    /// Whether `line` starts a symbol of its own, which shows that an open one was cut short.
    pub(in crate::read) fn starts_symbol(line: &str) -> bool {
        line.contains("ExternalSymbol") && super::find_node(line).is_some()
    }
}

/// The rest of an `inlineasm` node's line, from the start of its assembly.
fn assembly_text(line: &str) -> Option<&str> {
    let (head, text) = line.split_once('\'')?;
    let (_, definition) = head.split_once(" = ")?;
    let leaf = definition.trim_end_matches(|c: char| c.is_ascii() && is_word(c as u8));
    (is_assembly_opcode(definition) && leaf.ends_with("ExternalSymbol:")).then_some(text)
}

pub(super) fn is_assembly_opcode(name: &str) -> bool {
    name.starts_with("inlineasm") || name.starts_with("INLINEASM")
}

/// The quotes in `text`, each with what follows it and the marks that a leaf can have.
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

fn end_of_symbol(text: &str) -> Option<usize> {
    symbol_ends(text).next()
}
