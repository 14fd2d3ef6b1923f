//! The three things that LLVM prints with raw newlines in the middle of a node's line.

/// How a line that is not over will go on.
#[derive(Clone, Copy)]
pub(super) enum Open {
    /// In the text of inline assembly, on the line of its `inlineasm` node or on its own.
    Symbol { is_operand: bool },
    /// After a debug value's expression.
    DebugValue,
    /// In a constant-pool entry that is a whole function.
    Function,
}

impl Open {
    /// What `line` leaves open, if anything.
    pub(super) fn after(line: &str) -> Option<Self> {
        let payload_of = |opcode: &str| {
            let after = line.rsplit_once(opcode)?.1;
            Some(after.trim_start_matches(|c: char| c == ':' || c.is_ascii_alphanumeric()))
        };
        if let Some(text) = payload_of("ExternalSymbol").and_then(|it| it.strip_prefix('\'')) {
            let is_operand = line.contains("= inlineasm") || line.contains("= INLINEASM");
            // Any other symbol that is left open is a long name, and was wrapped.
            let is_assembly = is_operand
                || line.contains("Symbol'") && (text.len() < 16 || text.contains([' ', '\t']));
            if is_assembly && closing_quote(text, is_operand).is_none() {
                return Some(Self::Symbol { is_operand });
            }
        }
        if let Some(entry) = payload_of("ConstantPool").and_then(|it| it.strip_prefix('<'))
            && !entry.contains("> ")
            && ["declare ", "define ", "; "].iter().any(|start| entry.starts_with(start))
        {
            return Some(Self::Function);
        }
        let expression = line.rsplit_once("\"!DIExpression(")?.1;
        (expression.find(')') == Some(expression.trim_end().len().saturating_sub(1)))
            .then_some(Self::DebugValue)
    }

    pub(super) fn is_closed_by(self, line: &str) -> bool {
        match self {
            Self::Symbol { is_operand } => closing_quote(line, is_operand).is_some(),
            Self::DebugValue => true,
            Self::Function => line.starts_with('>'),
        }
    }
}

/// The end of a symbol's text, which is not escaped. Assembly is followed by its metadata.
pub(super) fn closing_quote(text: &str, is_assembly: bool) -> Option<usize> {
    memchr::memchr_iter(b'\'', text.as_bytes()).find(|at| {
        let mut rest = text[at + 1..].trim_start_matches([' ', '\t']);
        let is_marked =
            ["[TF=", "[ORD=", "[ID=", "# D:", "dbg:"].iter().any(|it| rest.starts_with(it));
        if is_marked || !is_assembly {
            return is_marked || rest.is_empty() || rest.starts_with(',');
        }
        rest = rest.strip_prefix(',').map_or("?", str::trim_start);
        rest.is_empty() || rest.starts_with("MDNode")
    })
}
