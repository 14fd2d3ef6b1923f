//! A position in a line, and the tokens that every part of the grammar needs.

use std::str::FromStr;

/// Where a line stopped making sense.
#[derive(Clone, Copy, Debug)]
pub(in crate::read) struct Expected {
    pub(in crate::read) at: usize,
    pub(in crate::read) what: &'static str,
    /// Where the text that LLVM does not escape starts, if the line ends inside such text.
    pub(in crate::read) raw_from: Option<usize>,
}

impl Expected {
    pub(in crate::read) fn new(at: usize, what: &'static str) -> Self {
        Self { at, what, raw_from: None }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    text: &'t str,
    pub(in crate::read) at: usize,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { text, at: 0 }
    }

    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub(super) fn bytes(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    pub(super) fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    pub(super) fn since(&self, start: usize) -> &'t str {
        &self.text[start..self.at]
    }

    pub(super) fn take(&mut self, len: usize) -> &'t str {
        self.at += len;
        self.since(self.at - len)
    }

    /// `wanted` must accept all non-ASCII bytes or none, or the cursor could stop inside a character.
    pub(super) fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let mut at = self.at;
        while self.text.as_bytes().get(at).is_some_and(|byte| wanted(*byte)) {
            at += 1;
        }
        self.at = at;
    }

    /// As `skip_while`, and returns what was skipped.
    pub(super) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'t str {
        let start = self.at;
        self.skip_while(wanted);
        self.since(start)
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.bytes().starts_with(token.as_bytes());
        self.at += if found { token.len() } else { 0 };
        found
    }

    /// As `eat`, for use with `?`.
    pub(super) fn need(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    pub(super) fn one_of<T: Copy>(&mut self, words: &[(T, &str)]) -> Option<T> {
        words.iter().find(|(_, word)| self.eat(word)).map(|(value, _)| *value)
    }

    /// number := ["-"] digits
    pub(super) fn number<T: FromStr>(&mut self) -> Option<T> {
        let start = self.at;
        self.eat("-");
        self.skip_while(|byte| byte.is_ascii_digit());
        self.since(start).parse().ok()
    }

    /// Runs `rule`, and goes back if it does not match.
    pub(super) fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let found = rule(self);
        if found.is_none() {
            self.at = start;
        }
        found
    }

    /// `before`, a number, `after`; or nothing.
    pub(super) fn number_in<T: FromStr>(&mut self, before: &str, after: &str) -> Option<T> {
        self.attempt(|text| {
            text.need(before)?;
            let number = text.number()?;
            text.need(after).map(|()| number)
        })
    }

    pub(super) fn expected<T>(&self, what: &'static str) -> Result<T, Expected> {
        Err(Expected::new(self.at, what))
    }

    /// For raw text that starts here and is not closed.
    pub(super) fn unclosed<T>(&self, what: &'static str) -> Result<T, Expected> {
        Err(Expected { at: self.text.len(), what, raw_from: Some(self.at) })
    }
}

/// Which bytes are letters, digits, `_`, or among `more`.
const fn word_table(mut more: &[u8]) -> [bool; 256] {
    let (mut table, mut at) = ([false; 256], 0);
    while at < 128 {
        table[at] = (at as u8).is_ascii_alphanumeric() || at == b'_' as usize;
        at += 1;
    }
    while let [byte, rest @ ..] = more {
        (table[*byte as usize], more) = (true, rest);
    }
    table
}

/// A byte of a type or a flag.
pub(in crate::read) fn is_word(byte: u8) -> bool {
    static TABLE: [bool; 256] = word_table(b"");
    TABLE[usize::from(byte)]
}

/// A byte of an opcode's name.
pub(super) fn is_name(byte: u8) -> bool {
    static TABLE: [bool; 256] = word_table(b".$-");
    TABLE[usize::from(byte)]
}
