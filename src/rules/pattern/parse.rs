//! From the text of a pattern to its trees.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use super::{Pattern, Tree};
use crate::ir::{Flags, Opcode, ValueType, quote};
use crate::verify::operand_counts;

/// Far more than any combine looks through, and little enough for the stack.
const MAX_DEPTH: usize = 100;

/// Why a text is not a [`Pattern`]. It displays with the text, and a mark under the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsePatternError {
    text: String,
    /// In bytes.
    offset: usize,
    expected: Cow<'static, str>,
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
        let (root, names) = parse(text)?;
        Ok(Self { root, names, is_commutative: false })
    }
}

/// A pattern or a template, and its variables without `$`.
pub(crate) fn parse(text: &str) -> Parsed<(Tree, Vec<String>)> {
    let mut parser = Parser { text, rest: text, names: Vec::new() };
    let root = parser.tree(0)?;
    match parser.rest.trim_start() {
        "" => Ok((root, parser.names)),
        _ => Err(parser.error("the end of the pattern")),
    }
}

impl Pattern {
    /// Checks that each generic opcode has as many operands as its nodes have. A mirrored graph may use
    /// the same names in other ways.
    ///
    /// # Errors
    /// For a part such as `(add $x)`, which would match nothing.
    pub fn check_operands(&self) -> Result<(), ParsePatternError> {
        self.root.check_operands(|_| 0)
    }
}

impl Tree {
    /// `optional` says how many operands of an opcode may be left out.
    pub(crate) fn check_operands(
        &self,
        optional: impl Fn(Opcode) -> usize,
    ) -> Result<(), ParsePatternError> {
        for tree in self.parts() {
            let Some((name, operands)) = tree.opcode.as_deref().zip(tree.operands.as_ref()) else {
                continue;
            };
            let Some((opcode, [least, most])) =
                Opcode::generic(name).and_then(|opcode| Some((opcode, operand_counts(opcode)?)))
            else {
                continue;
            };
            if operands.len() > most
                || operands.len() + optional(opcode) < least && !tree.allows_more_operands
            {
                let noun = if least == 1 { "operand" } else { "operands" };
                let expected =
                    format!("{least} {noun} for `{name}`, and not {}", operands.len()).into();
                return Err(ParsePatternError {
                    text: self.text.clone(),
                    offset: self.text.find(&tree.text).unwrap_or(0),
                    expected,
                });
            }
        }
        Ok(())
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    names: Vec<String>,
}

type Parsed<T> = Result<T, ParsePatternError>;

impl<'a> Parser<'a> {
    fn error(&self, expected: impl Into<Cow<'static, str>>) -> ParsePatternError {
        let offset = self.text.len() - self.rest.trim_start().len();
        ParsePatternError { text: self.text.into(), offset, expected: expected.into() }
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

    fn tree(&mut self, depth: usize) -> Parsed<Tree> {
        if depth > MAX_DEPTH {
            return Err(self.error("a pattern that is nested at most 100 deep"));
        }
        let start = self.rest.trim_start();
        let is_list = self.eat("(");
        let mut tree = self.head()?;
        if is_list {
            tree = self.list(tree, depth)?;
        }
        tree.text = start[..start.len() - self.rest.len()].trim_end().into();
        Ok(tree)
    }

    /// What follows the head of a list.
    fn list(&mut self, mut tree: Tree, depth: usize) -> Parsed<Tree> {
        if tree.opcode.is_none() && !tree.types.is_empty() {
            let cast = std::mem::replace(&mut tree, Tree { word: None, ..self.tree(depth + 1)? });
            tree.types.extend(cast.types);
            tree.variables.extend(cast.variables);
            self.expect(")", "`)`, since a type takes one pattern")?;
        } else {
            while let Some(flag) = self.word(Flags::from_name) {
                tree.flags |= flag;
            }
            self.operands(&mut tree, depth)?;
        }
        self.suffixes(&mut tree)?;
        Ok(tree)
    }

    /// Up to and with the `)`.
    fn operands(&mut self, tree: &mut Tree, depth: usize) -> Parsed<()> {
        let operands = tree.operands.insert(Vec::new());
        while !self.eat(")") {
            if !operands.is_empty() {
                self.expect(",", "`,` or `)`")?;
            }
            if self.eat("...") {
                tree.allows_more_operands = true;
                return self.expect(")", "`)` after `...`");
            }
            operands.push(self.tree(depth + 1)?);
        }
        Ok(())
    }

    fn head(&mut self) -> Parsed<Tree> {
        let mut tree = Tree::default();
        if self.eat("$") {
            tree.variables.push(self.variable()?);
        } else if let Some(name) = self.enclosed_name()? {
            tree.opcode = Some(name);
        } else {
            let expected = "an opcode, a type, a number, `_`, `$name` or `(`";
            let word = self.word(|word| Some(word).filter(|word| !word.starts_with("..")));
            let word = word.ok_or_else(|| self.error(expected))?;
            // Only a node has details, or a type after its name.
            let is_name = self.rest.starts_with(['<', ':']) && !self.rest.starts_with(":$");
            if !is_name && let Some(ty) = ValueType::built_in(word) {
                (tree.types, tree.word) = (vec![ty.to_string()], Some(word.into()));
            } else if self.rest.starts_with(":$")
                && word
                    .strip_prefix('v')
                    .and_then(ValueType::built_in)
                    .is_some_and(|element| element.is_int() || element.is_float())
            {
                tree.types = vec![word.into()];
            } else if let Some(value) = integer(word) {
                (tree.constant, tree.word) = (Some(value), Some(word.into()));
            } else {
                // TableGen's word for any operand is `node`.
                tree.opcode = (word != "_" && word != "node").then(|| word.into());
            }
        }
        self.suffixes(&mut tree)?;
        Ok(tree)
    }

    /// Any of `:i32`, `:$x`, `:1` and `<8>`.
    fn suffixes(&mut self, tree: &mut Tree) -> Parsed<()> {
        loop {
            if self.eat(":$") {
                tree.variables.push(self.variable()?);
            } else if self.eat(":") {
                match self.word(|word| word.parse().ok()) {
                    Some(result) => tree.result = Some(result),
                    None => tree.types.push(self.type_name()?),
                }
            } else if tree.details.is_none() && self.rest.trim_start().starts_with('<') {
                // A number with details is a name.
                tree.opcode = tree.word.take().or(tree.opcode.take());
                let details = self.details()?;
                tree.constant = integer(details[1..details.len() - 1].trim());
                tree.details = Some(details.into());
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
