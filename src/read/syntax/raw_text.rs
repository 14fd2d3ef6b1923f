//! What LLVM prints with raw newlines in the middle of a node's line.

use super::cursor::is_word;
use super::landmark::{find_node, locate};
use super::node::NodeLine;
use super::symbol::{end_of_assembly, is_assembly_opcode, symbol_ends};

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
        let is_function =
            ["<declare ", "<define ", "<; "].iter().any(|start| text.starts_with(start));
        is_function.then_some(Self::Function).or(text.starts_with('\'').then_some(Self::Symbol))
    }

    pub(in crate::read) fn ends_with_debug_value(line: &str) -> bool {
        let inside = line.trim_ascii_end().strip_suffix(')');
        let expression = inside.and_then(|inside| inside.rsplit_once("\"!DIExpression("));
        expression.is_some_and(|(_, operations)| !operations.contains(')'))
    }

    pub(in crate::read) fn is_closed_by(self, line: &str) -> bool {
        match self {
            Self::Assembly => end_of_assembly(line).is_some(),
            Self::Symbol => symbol_ends(line).next().is_some(),
            Self::DebugValue => true,
            Self::Function => line.starts_with('>'),
        }
    }

    /// Whether `line` starts a symbol of its own, which shows that an open one was cut short.
    pub(in crate::read) fn starts_symbol(line: &str) -> bool {
        line.contains("ExternalSymbol") && find_node(line).is_some()
    }
}

/// The rest of an `inlineasm` node's line, from the start of its assembly.
fn assembly_text(line: &str) -> Option<&str> {
    let (head, text) = line.split_once('\'')?;
    let (_, definition) = head.split_once(" = ")?;
    let leaf = definition.trim_end_matches(|c: char| c.is_ascii() && is_word(c as u8));
    (is_assembly_opcode(definition) && leaf.ends_with("ExternalSymbol:")).then_some(text)
}
