//! The grammar of the node line, in every dialect at once.

use super::cursor::{Cursor, Expected, is_word};
use super::payload::{Context, payload};
use crate::ir::{CondCode, Flags, Label, Opcode, Payload, ValueType};

/// All of a node but its id, operands and location.
#[derive(Default)]
pub(super) struct Body<'t> {
    pub(super) types: &'t str,
    pub(super) name: &'t str,
    pub(super) opcode: Option<Opcode>,
    pub(super) flags: Flags,
    pub(super) payload: Option<Payload>,
    pub(super) divergence: Option<bool>,
    pub(super) rare: Option<Box<RareDetails<'t>>>,
    /// The text of all that follows the name and types.
    pub(super) details: &'t str,
}

/// Apart from [`Body`], so that it is small enough to move cheaply.
#[derive(Default)]
pub(super) struct RareDetails<'t> {
    /// The flags' text, if they would not print back as it.
    pub(super) spelled_flags: &'t str,
    pub(super) ir_order: u32,
    pub(super) scratch_id: Option<i32>,
    pub(super) remarks: &'t str,
}

pub(super) enum Operand<'t> {
    Null,
    Id(Label, u32),
    Leaf(Body<'t>),
    /// Classic `once` defines a leaf where it is used.
    Definition(Label, Body<'t>),
}

/// What a line shows of the way it was printed.
#[derive(Clone, Copy, Default)]
pub(super) struct Clues {
    pub(super) classic: bool,
    pub(super) modern: bool,
    pub(super) classic_once: bool,
    /// `[ORD=n]` or `[ID=n]`, which the modern dialects only print when verbose.
    pub(super) marks: bool,
    pub(super) verbose: bool,
}

/// A parsed line. It is reused from line to line.
#[derive(Default)]
pub(super) struct NodeLine<'t> {
    pub(super) body: Body<'t>,
    pub(super) operands: Vec<Operand<'t>>,
    pub(super) location: &'t str,
    /// Of all lines so far.
    pub(super) clues: Clues,
    /// How many parts are allowed but unusual, as a wrong guess at a wrapped line makes them.
    pub(super) oddities: u32,
}

impl<'t> NodeLine<'t> {
    /// line := head details [" " operand {", " operand}] details [location]
    pub(super) fn parse(&mut self, line: &'t str) -> Result<(), Expected> {
        let text = &mut Cursor::new(line);
        self.operands.clear();
        (self.location, self.oddities) = ("", 0);
        let Some((_, len)) = Label::scan(text.bytes()) else {
            return text.expected("a node id such as `t7` or `0x55e1007204e0`");
        };
        text.take(len);
        let mut body = self.head(text)?;
        let in_assembly = body.name.starts_with("inlineasm") || body.name.starts_with("INLINEASM");
        self.details(text, &mut body, false)?;

        let follows_newline =
            body.details.ends_with('\n') && !matches!(text.bytes(), [] | [b',', ..]);
        if !text.bytes().starts_with(b" dbg:") && (text.eat(" ") || follows_newline) {
            let first = self.operand(text, in_assembly)?;
            self.operands.push(first);
            self.further_operands(text, in_assembly)?;
            if !body.details.is_empty() {
                self.clues.modern = true;
            } else if matches!(self.operands.last(), Some(Operand::Id(..) | Operand::Null)) {
                self.details(text, &mut body, false)?;
                self.clues.classic |= !body.details.is_empty();
            }
        }
        self.body = body;
        self.location(text)
    }

    /// head := id ": " type {"," type} " = " name
    #[inline]
    fn head(&mut self, text: &mut Cursor<'t>) -> Result<Body<'t>, Expected> {
        if !text.eat(": ") {
            return text.expected("`: ` after the node's id");
        }
        let types = types(text)?;
        if !text.eat(" = ") {
            text.eat(" =");
            return text.expected("` = ` and an opcode after the types");
        }
        let Some(name) = name(text) else { return text.expected("an opcode") };
        Ok(self.body(name, types))
    }

    #[inline]
    fn body(&mut self, name: &'t str, types: &'t str) -> Body<'t> {
        let mut body = Body { types, name, opcode: Opcode::generic(name), ..Body::default() };
        if body.opcode.is_none() && name.starts_with(|c: char| c.is_ascii_lowercase()) {
            body.payload = CondCode::from_name(name).map(Payload::CondCode);
            match body.payload {
                Some(_) => body.opcode = Some(Opcode::COND_CODE),
                None => self.oddities += u32::from(!name.contains('.')),
            }
        }
        body
    }

    #[inline]
    fn further_operands(
        &mut self,
        text: &mut Cursor<'t>,
        in_assembly: bool,
    ) -> Result<(), Expected> {
        while let [b',', b' ' | b'\n', ..] = text.bytes() {
            let (comma, oddities) = (*text, self.oddities);
            text.take(2);
            let operand = self.operand(text, in_assembly);
            // A location also follows a comma, and can start like an operand.
            let is_whole = operand.is_ok() && matches!(text.bytes(), [] | [b',' | b'<' | b'[', ..]);
            if !is_whole && is_location(&comma.rest()[2..]) {
                let is_classic_end =
                    matches!(operand, Ok(Operand::Id(..))) && text.bytes().starts_with(b" ");
                if !is_classic_end {
                    (self.location, self.oddities) = (&comma.rest()[2..], oddities);
                    self.clues.modern = true;
                    text.take(text.rest().len());
                    return Ok(());
                }
            }
            self.operands.push(operand?);
        }
        Ok(())
    }

    /// operand := id [":" result] | name ":" types details | head details | "<null>"
    #[inline]
    fn operand(
        &mut self,
        text: &mut Cursor<'t>,
        in_assembly: bool,
    ) -> Result<Operand<'t>, Expected> {
        if let Some((label, len)) = Label::scan(text.bytes())
            && !text.bytes().get(len).is_some_and(|next| is_word(*next) || *next == b'.')
        {
            text.take(len);
            if text.bytes().starts_with(b": ") {
                let mut body = self.head(text)?;
                self.details(text, &mut body, false)?;
                self.clues.classic_once = true;
                return Ok(Operand::Definition(label, body));
            }
            return match text.eat(":").then(|| text.number()) {
                Some(None) => text.expected("a result number"),
                result => Ok(Operand::Id(label, result.flatten().unwrap_or(0))),
            };
        }
        if text.eat("<null>") {
            return Ok(Operand::Null);
        }
        let Some(name) = text.attempt(|text| name(text).filter(|_| text.eat(":"))) else {
            return text
                .expected("an operand such as `t7`, `t7:1` or `Constant:i32<1>`, or a location");
        };
        let mut body = self.body(name, types(text)?);
        self.details(text, &mut body, in_assembly)?;
        self.clues.modern = true;
        Ok(Operand::Leaf(body))
    }

    /// details := {" " flag} [payload] marks
    #[inline]
    fn details(
        &mut self,
        text: &mut Cursor<'t>,
        body: &mut Body<'t>,
        in_assembly: bool,
    ) -> Result<(), Expected> {
        let start = text.at;
        if matches!(text.bytes(), [] | [b',', ..]) {
            return Ok(());
        }
        let mut prints_back = true;
        while let Some(word) = text.attempt(flag) {
            let known = Flags::from_name(word);
            prints_back &= known.is_some_and(|flag| body.flags.all_print_before(flag));
            self.oddities += u32::from(known.is_none());
            body.flags |= known.unwrap_or_default();
        }
        if !prints_back {
            body.rare.get_or_insert_default().spelled_flags = text.since(start);
        }
        let context = Context { opcode: body.opcode, types: body.types, in_assembly };
        if let Some(payload) = payload(text, context)? {
            self.oddities += u32::from(matches!(payload, Payload::Text(_)));
            body.payload = Some(payload);
        }
        if let [b' ', b'[' | b'#' | b'D', ..] = text.bytes() {
            self.marks(text, body);
        }
        body.details = text.since(start);
        Ok(())
    }

    /// marks := [" [ORD=" n "]"] [" [ID=" n "]"] [" # D:" n] {" [" text "]" | debug_value}
    fn marks(&mut self, text: &mut Cursor<'t>, body: &mut Body<'t>) {
        let ir_order = text.number_in(" [ORD=", "]").unwrap_or(0);
        let scratch_id = text.number_in(" [ID=", "]");
        body.divergence = text.number_in::<u8>(" # D:", "").map(|mark| mark != 0);
        let start = text.at;
        while text.attempt(remark).is_some() {}
        let (remarks, has_numbers) = (text.since(start), ir_order != 0 || scratch_id.is_some());
        if has_numbers || !remarks.is_empty() {
            let rare = body.rare.get_or_insert_default();
            (rare.ir_order, rare.scratch_id, rare.remarks) = (ir_order, scratch_id, remarks);
        }
        self.clues.marks |= has_numbers;
        self.clues.verbose |= body.divergence == Some(false) || !remarks.is_empty();
    }

    /// location := (", " | " dbg:" | nothing) file ":" line [":" column] {" @[ " location " ]"}
    fn location(&mut self, text: &mut Cursor<'t>) -> Result<(), Expected> {
        if text.is_done() {
            return Ok(());
        }
        let is_glued = text.since(0).ends_with([']', '>']) && !text.bytes().starts_with(b" ");
        if text.eat(" dbg:") {
            self.clues.classic = true;
            self.oddities += u32::from(!is_location(text.rest()));
        } else if text.eat(",") {
            if !text.eat(" ") || !is_location(text.rest()) {
                return text.expected("an operand or a location after the comma");
            }
            self.clues.modern = true;
        } else if is_glued && is_location(text.rest()) {
            self.clues.classic = true;
        } else {
            return text.expected("`, ` or the end of the line");
        }
        self.location = text.rest();

        Ok(())
    }
}

#[inline]
fn types<'t>(text: &mut Cursor<'t>) -> Result<&'t str, Expected> {
    let start = text.at;
    loop {
        let before = *text;
        let ty = text.take_while(is_word);
        if !(1..=ValueType::MAX_NAME).contains(&ty.len()) || ty.as_bytes()[0].is_ascii_digit() {
            return before.expected("a type such as `i32` or `ch`");
        }
        match text.bytes() {
            [b',', next, ..] if is_word(*next) => text.at += 1,
            _ => return Ok(text.since(start)),
        }
    }
}

/// name := "<<" text ">>" | word {"::" word}
#[inline]
fn name<'t>(text: &mut Cursor<'t>) -> Option<&'t str> {
    let start = text.at;
    if text.bytes().starts_with(b"<<") {
        return Some(text.take(text.rest().find(">>")? + 2));
    }
    loop {
        text.take_while(|byte| is_word(byte) || matches!(byte, b'.' | b'$' | b'-'));
        if text.at == start || !text.eat("::") {
            return (text.at > start).then(|| text.since(start));
        }
    }
}

/// A lower-case word that is neither an id nor the start of a leaf.
#[inline]
fn flag<'t>(text: &mut Cursor<'t>) -> Option<&'t str> {
    text.need(" ")?;
    let word = text.take_while(|byte| byte.is_ascii_lowercase());
    let ends = matches!(text.bytes(), [] | [b' ' | b',' | b'<' | b'[', ..]);
    (word.len() > 1 && ends).then_some(word)
}

/// debug_value := " DbgVal(" text '):"' name '"' ["!DIExpression(" text ")" newline]
fn remark(text: &mut Cursor<'_>) -> Option<()> {
    if text.eat(" [") {
        text.take_while(|byte| byte != b']');
        return text.need("]");
    }
    text.eat(" ");
    text.need("DbgVal(")?;
    text.take(text.rest().find(":\"")? + 2);
    text.take_while(|byte| byte != b'"');
    text.need("\"")?;
    if text.eat("!DIExpression(") {
        text.take_while(|byte| byte != b')');
        text.need(")")?;
        text.eat("\n");
    }
    Some(())
}

/// Whether each place ends in a line number, and only its closing brackets follow the last.
fn is_location(text: &str) -> bool {
    let bytes = text.as_bytes();
    let mut frames = 0;
    for colon in memchr::memchr2_iter(b':', b',', bytes) {
        // A file's name can hold anything, but operands here mean that an earlier one is damaged.
        if starts_operand(&text[colon..]) {
            return false;
        } else if bytes[colon] == b',' {
            continue;
        }
        let digits = bytes[colon + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        match &bytes[colon + 1 + digits..] {
            _ if digits == 0 => {}
            [b' ', b'@', b'[', b' ', ..] => frames += 1,
            end @ ([] | [b' ' | b',' | b'@', ..]) => {
                return end.len() == 2 * frames && end.chunks(2).all(|pair| pair == b" ]");
            }
            _ => {}
        }
    }
    false
}

/// Whether `text` is a comma and an id, or the colon and the type of a leaf.
#[inline]
fn starts_operand(text: &str) -> bool {
    match text.as_bytes() {
        [b',', b' ', rest @ ..] => {
            Label::scan(rest).is_some_and(|(_, len)| matches!(rest[len..], [] | [b',' | b':', ..]))
        }
        [b':', b'a'..=b'z' | b'U', ..] => {
            ValueType::built_in(Cursor::new(&text[1..]).take_while(is_word)).is_some()
        }
        _ => false,
    }
}
