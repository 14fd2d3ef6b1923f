//! From the text of a pattern to its terms.

use std::fmt;
use std::str::FromStr;

use super::{Pattern, Term};
use crate::ir::{ValueType, quote};

/// Far more than any combine looks through, and little enough for the stack.
const MAX_DEPTH: usize = 100;

/// Why a text is not a [`Pattern`]. It displays with the text, and a mark under the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsePatternError {
    text: String,
    /// In bytes.
    offset: usize,
    expected: &'static str,
}

impl fmt::Display for ParsePatternError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = self.text[..self.offset].chars().count();
        let text = self.text.replace(char::is_control, " ");
        let (column, indent) = (before + 1, " ".repeat(before));
        write!(f, "at column {column}, expected {}\n  {text}\n  {indent}^", self.expected)
    }
}

impl std::error::Error for ParsePatternError {}

impl FromStr for Pattern {
    type Err = ParsePatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parser = Parser { text, rest: text, names: Vec::new() };
        let root = parser.term(0)?;
        match parser.rest.trim_start() {
            "" => Ok(Self { root, names: parser.names, is_commutative: false }),
            _ => Err(parser.error("the end of the pattern")),
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    names: Vec<String>,
}

type Parsed<T> = Result<T, ParsePatternError>;

impl<'a> Parser<'a> {
    fn error(&self, expected: &'static str) -> ParsePatternError {
        let offset = self.text.len() - self.rest.trim_start().len();
        ParsePatternError { text: self.text.into(), offset, expected }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str, expected: &'static str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error(expected)) }
    }

    /// Takes a name or a number, if `read` accepts it. `::` is a part of a name, and `:` is not.
    fn word<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let start = self.rest.trim_start();
        let is_part = |c: char| c.is_alphanumeric() || "_.-$".contains(c);
        let mut rest = start.trim_start_matches(is_part);
        while let Some(after) = rest.strip_prefix("::") {
            rest = after.trim_start_matches(is_part);
        }
        let word = &start[..start.len() - rest.len()];
        Some(word).filter(|word| !word.is_empty()).and_then(read).inspect(|_| self.rest = rest)
    }

    /// Takes a name in quotes, with `\XX` for a byte, or one such as `<<Unknown Node #7>>`.
    fn enclosed_name(&mut self) -> Parsed<Option<String>> {
        let start = self.rest.trim_start();
        let closing = match start.as_bytes() {
            [b'"', ..] => "\"",
            [b'<', b'<', ..] => ">>",
            _ => return Ok(None),
        };
        let inside = start[closing.len()..].find(closing);
        let len = inside.ok_or_else(|| self.error("a name that is closed"))? + 2 * closing.len();
        self.rest = &start[len..];
        Ok(Some(quote::unquoted(&start[..len]).into()))
    }

    /// Takes a `<…>` with all that is nested or quoted in it.
    fn details(&mut self) -> Parsed<&'a str> {
        let (start, mut depth, mut is_quoted) = (self.rest.trim_start(), 0, false);
        let closes = |c: char| {
            is_quoted ^= c == '"';
            depth += if is_quoted { 0 } else { i32::from(c == '<') - i32::from(c == '>') };
            depth == 0
        };
        let end = start.find(closes).ok_or_else(|| self.error("details that a `>` closes"))?;
        self.rest = &start[end + 1..];
        Ok(&start[..=end])
    }

    fn term(&mut self, depth: usize) -> Parsed<Term> {
        if depth > MAX_DEPTH {
            return Err(self.error("a pattern that is nested at most 100 deep"));
        }
        let is_list = self.eat("(");
        let mut term = self.head()?;
        if !is_list {
            return Ok(term);
        }
        if term.opcode.is_none() && !term.types.is_empty() {
            let cast = std::mem::replace(&mut term, Term { word: None, ..self.term(depth + 1)? });
            term.types.extend(cast.types);
            term.variables.extend(cast.variables);
            self.expect(")", "`)`, since a type takes one pattern")?;
        } else {
            self.operands(&mut term, depth)?;
        }
        self.suffixes(&mut term)?;
        Ok(term)
    }

    /// Up to and with the `)`.
    fn operands(&mut self, term: &mut Term, depth: usize) -> Parsed<()> {
        let operands = term.operands.insert(Vec::new());
        while !self.eat(")") {
            if !operands.is_empty() {
                self.expect(",", "`,` or `)`")?;
            }
            if self.eat("...") {
                term.allows_more_operands = true;
                return self.expect(")", "`)` after `...`");
            }
            operands.push(self.term(depth + 1)?);
        }
        Ok(())
    }

    fn head(&mut self) -> Parsed<Term> {
        let mut term = Term::default();
        if self.eat("$") {
            term.variables.push(self.variable()?);
        } else if let Some(name) = self.enclosed_name()? {
            term.opcode = Some(name);
        } else {
            let expected = "an opcode, a type, a number, `_`, `$name` or `(`";
            let word = self.word(|word| Some(word).filter(|word| !word.starts_with("..")));
            let word = word.ok_or_else(|| self.error(expected))?;
            // Only a node has details, or a type after its name.
            let is_name = self.rest.starts_with(['<', ':']) && !self.rest.starts_with(":$");
            if let Some(ty) = ValueType::built_in(word).filter(|_| !is_name) {
                (term.types, term.word) = (vec![ty.to_string()], Some(word.into()));
            } else if let Some(value) = integer(word) {
                (term.constant, term.word) = (Some(value), Some(word.into()));
            } else {
                // TableGen's word for any operand is `node`.
                term.opcode = (word != "_" && word != "node").then(|| word.into());
            }
        }
        self.suffixes(&mut term)?;
        Ok(term)
    }

    /// Any of `:i32`, `:$x` and `<8>`.
    fn suffixes(&mut self, term: &mut Term) -> Parsed<()> {
        loop {
            if self.eat(":$") {
                term.variables.push(self.variable()?);
            } else if self.eat(":") {
                term.types.push(self.type_name()?);
            } else if term.details.is_none() && self.rest.trim_start().starts_with('<') {
                // A number with details is a name.
                term.opcode = term.word.take().or(term.opcode.take());
                let details = self.details()?;
                term.constant = integer(details[1..details.len() - 1].trim());
                term.details = Some(details.into());
            } else {
                return Ok(());
            }
        }
    }

    fn type_name(&mut self) -> Parsed<String> {
        if self.eat("()") {
            return Ok("()".into());
        }
        let name = self.enclosed_name()?;
        name.or_else(|| Some(self.word(|word| ValueType::from_str(word).ok())?.to_string()))
            .ok_or_else(|| self.error("a type such as `i32`, or `$name`"))
    }

    fn variable(&mut self) -> Parsed<usize> {
        let name = self.word(Some).ok_or_else(|| self.error("a name after `$`"))?;
        Ok(self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        }))
    }
}

fn integer(word: &str) -> Option<i128> {
    match word.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}
