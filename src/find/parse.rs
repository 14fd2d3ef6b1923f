//! From the text of a pattern to its terms.

use std::fmt;
use std::str::FromStr;

use super::{Pattern, Term};
use crate::ir::ValueType;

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
        let is_part = |c: char| c.is_alphanumeric() || "_.-".contains(c);
        let mut rest = start.trim_start_matches(is_part);
        while let Some(after) = rest.strip_prefix("::") {
            rest = after.trim_start_matches(is_part);
        }
        let word = &start[..start.len() - rest.len()];
        Some(word).filter(|word| !word.is_empty()).and_then(read).inspect(|_| self.rest = rest)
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
            let cast = std::mem::replace(&mut term, self.term(depth + 1)?);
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
        let is_name = |word: &&str| word.starts_with(|c: char| c.is_alphabetic() || c == '_');
        if self.eat("$") {
            term.variables.push(self.variable()?);
        } else if let Some(ty) = self.word(ValueType::built_in) {
            term.types.push(ty);
        } else if let Some(name) = self.word(|word| Some(word).filter(is_name)) {
            // TableGen's word for any operand is `node`.
            term.opcode = (name != "_" && name != "node").then(|| name.into());
        } else {
            let expected = "an opcode, a type, a number, `_`, `$name` or `(`";
            term.constant = Some(self.word(integer).ok_or_else(|| self.error(expected))?);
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
                let ty = self.word(|word| ValueType::from_str(word).ok());
                term.types.push(ty.ok_or_else(|| self.error("a type such as `i32`, or `$name`"))?);
            } else if term.constant.is_none() && self.eat("<") {
                term.constant = Some(self.word(integer).ok_or_else(|| self.error("a number"))?);
                self.expect(">", "`>`")?;
            } else {
                return Ok(());
            }
        }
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
