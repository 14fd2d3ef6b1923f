//! The grammar of the node line, in every dialect at once.

use super::cursor::{Cursor, Expected, is_name, is_word};
use super::location::{holds_operands, is_closed, is_location, length_before_operands};
use super::payload::{Context, Place, payload, spaced};
use super::symbol::is_assembly_opcode;
use crate::dag::Form;
use crate::ir::{CondCode, Conventions, Flags, Label, Opcode, Payload, ValueType};

/// All of a node but its id, operands and location.
#[derive(Default)]
pub(in crate::read) struct Body<'t> {
    pub(in crate::read) types: &'t str,
    pub(in crate::read) name: &'t str,
    pub(in crate::read) opcode: Option<Opcode>,
    pub(in crate::read) flags: Flags,
    pub(in crate::read) payload: Option<Payload>,
    pub(in crate::read) divergence: Option<bool>,
    pub(in crate::read) rare: Option<Box<RareDetails<'t>>>,
    /// The text of all that follows the name and types.
    pub(in crate::read) details: &'t str,
}

/// Apart from [`Body`], so that it is small enough to move cheaply.
#[derive(Default)]
pub(in crate::read) struct RareDetails<'t> {
    /// The flags' text, if they would not print back as it.
    pub(in crate::read) spelled_flags: &'t str,
    pub(in crate::read) ir_order: u32,
    pub(in crate::read) scratch_id: Option<i32>,
    pub(in crate::read) remarks: &'t str,
    /// The location of a leaf that classic `once` defines among its user's operands.
    pub(in crate::read) location: &'t str,
}

pub(in crate::read) enum Operand<'t> {
    Null,
    Id(Label, u32),
    /// An inline leaf, and all its text.
    Leaf(Body<'t>, &'t str),
    /// Classic `once` defines a leaf where it is used.
    Definition(Label, Body<'t>),
}

/// What a line shows of the way it was printed.
#[derive(Clone, Copy, Default)]
pub(in crate::read) struct Clues {
    pub(in crate::read) classic: bool,
    pub(in crate::read) modern: bool,
    pub(in crate::read) classic_once: bool,
    /// `[ORD=n]` or `[ID=n]`, which the modern dialects only print when verbose.
    pub(in crate::read) marks: bool,
    pub(in crate::read) verbose: bool,
    pub(in crate::read) glued_location: bool,
}

/// A parsed line. It is reused from line to line.
#[derive(Default)]
pub(in crate::read) struct NodeLine<'t> {
    pub(in crate::read) body: Body<'t>,
    pub(in crate::read) operands: Vec<Operand<'t>>,
    pub(in crate::read) location: &'t str,
    /// ` ; 0x…`, which `-print-sdnode-addrs` adds.
    pub(in crate::read) address: &'t str,
    pub(in crate::read) form: Option<Form>,
    /// The clues of every line that has been parsed into this value.
    pub(in crate::read) clues: Clues,
    pub(in crate::read) conventions: Conventions,
    /// Whether the id is an address, as in every LLVM old enough to put spaces before payloads.
    has_address: bool,
}

/// Whether all of `text` parses as a node's line.
pub(in crate::read) fn is_whole_node(text: &str) -> bool {
    NodeLine::default().parse(text).is_ok()
}

impl<'t> NodeLine<'t> {
    /// line := head details [location] [" " operand {", " operand}] details [location] [address]
    pub(in crate::read) fn parse(&mut self, line: &'t str) -> Result<(), Expected> {
        if self.conventions.has_own_syntax {
            return self.parse_own(line);
        }
        let (line, address) = split_address(line);
        let text = &mut Cursor::new(line);
        self.operands.clear();
        (self.location, self.address) = ("", address);
        let Some((label, len)) = Label::scan(text.bytes()) else {
            return text.expected("a node id such as `t7` or `0x55e1007204e0`");
        };
        self.has_address = label.is_address();
        text.at += len;
        let mut body = self.head(text)?;
        let clues = self.clues;
        let mut last_comma = None;
        let result = self.after_head(text, &mut body, &mut last_comma);
        self.body = body;
        let Err(expected) = result else { return Ok(()) };

        // A location follows a comma too, and a file's name can start like an operand.
        let is_file = |comma: &Comma| {
            let rest = &line[comma.end..];
            is_location(rest) && is_closed(rest) && !holds_operands(rest)
        };
        let comma = last_comma.filter(is_file).ok_or(expected)?;
        self.operands.truncate(comma.operands);
        self.location = &line[comma.end..];
        self.clues = Clues { modern: true, classic_once: clues.classic_once, ..self.clues };
        Ok(())
    }

    fn after_head(
        &mut self,
        text: &mut Cursor<'t>,
        body: &mut Body<'t>,
        last_comma: &mut Option<Comma>,
    ) -> Result<(), Expected> {
        self.details(text, body, Place::OwnLine)?;
        let has_details = !body.details.is_empty();
        let follows_newline = body.details.ends_with('\n');
        let place =
            if is_assembly_opcode(body.name) { Place::OperandOfAssembly } else { Place::Operand };

        self.location = self.classic_location(text, Followed::ByOperands);
        let has_operands = match text.bytes() {
            [] | [b',', ..] => false,
            _ => text.eat(" ") || follows_newline,
        };
        if has_operands {
            self.push_operand(text, place)?;
            self.clues.classic_once |= !self.location.is_empty();
            self.clues.modern |= has_details;
        }
        while let [b',', b' ' | b'\n', ..] = text.bytes() {
            text.at += 2;
            *last_comma = Some(Comma { end: text.at, operands: self.operands.len() });
            // A path from the root is no operand.
            if !has_operands || text.bytes().starts_with(b"/") {
                return text.expected("an operand or a location after the comma");
            }
            self.push_operand(text, place)?;
        }
        if !has_details && matches!(self.operands.last(), Some(Operand::Id(..) | Operand::Null)) {
            self.classic_ending(text, body)?;
        }
        match text.bytes() {
            [] => Ok(()),
            [b',', ..] => {
                text.at += 1;
                text.expected("an operand or a location after the comma")
            }
            _ => text.expected("`, ` or the end of the line"),
        }
    }

    /// The details and the location that the classic dialect puts after the operands.
    fn classic_ending(
        &mut self,
        text: &mut Cursor<'t>,
        own: &mut Body<'t>,
    ) -> Result<(), Expected> {
        if text.is_done() {
            return Ok(());
        }
        let (mut body, start) = (Body { payload: None, rare: None, ..*own }, text.at);
        self.details(text, &mut body, Place::OwnLine)?;
        let location = self.classic_location(text, Followed::ByNothing);
        // Otherwise the last operand may yet turn out to be the start of a file's name.
        if text.is_done() && text.at > start {
            (*own, self.clues.classic) = (body, true);
            self.location = if location.is_empty() { self.location } else { location };
        }
        Ok(())
    }

    /// classic_location := " dbg:" location | location, which LLVM 3.7 glues to the details
    fn classic_location(&mut self, text: &mut Cursor<'t>, followed: Followed) -> &'t str {
        let is_glued = match text.bytes() {
            [] | [b',', ..] => return "",
            [b' ', ..] if text.eat(" dbg:") => false,
            [b' ', ..] => return "",
            _ => true,
        };
        let rest = text.rest();
        let whole = || (!is_glued || is_location(rest) && is_closed(rest)).then_some(rest.len());
        let before_operands =
            || length_before_operands(rest).filter(|_| followed == Followed::ByOperands);
        let follows_details = text.since(0).ends_with([']', '>']);
        let Some(len) = before_operands().or_else(whole).filter(|_| !is_glued || follows_details)
        else {
            return "";
        };
        self.clues.classic = true;
        self.clues.glued_location |= is_glued;
        text.take(len)
    }

    /// head := id ": " type {"," type} " = " name
    pub(super) fn head(&mut self, text: &mut Cursor<'t>) -> Result<Body<'t>, Expected> {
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

    fn body(&self, name: &'t str, types: &'t str) -> Body<'t> {
        if !self.conventions.has_llvm_names {
            return Body { types, name, ..Body::default() };
        }
        let mut body = Body { types, name, opcode: Opcode::generic(name), ..Body::default() };
        if body.opcode.is_none() && name.starts_with(|c: char| c.is_ascii_lowercase()) {
            body.payload = CondCode::from_name(name).map(Payload::CondCode);
            body.opcode = body.payload.is_some().then_some(Opcode::COND_CODE);
        }
        body
    }

    /// operand := id [":" result] | name ":" types details | head details | "<null>"
    fn push_operand(&mut self, text: &mut Cursor<'t>, place: Place) -> Result<(), Expected> {
        if let Some((label, len)) = Label::scan(text.bytes())
            && !text.bytes().get(len).is_some_and(|next| is_word(*next) || *next == b'.')
        {
            text.at += len;
            if text.bytes().starts_with(b": ") {
                let mut body = self.head(text)?;
                self.details(text, &mut body, Place::Operand)?;
                let location = self.classic_location(text, Followed::ByOperands);
                if !location.is_empty() {
                    body.rare.get_or_insert_default().location = location;
                }
                self.clues.classic_once = true;
                self.operands.push(Operand::Definition(label, body));
                return Ok(());
            }
            let Some(result) = (if text.eat(":") { text.number() } else { Some(0) }) else {
                return text.expected("a result number");
            };
            self.operands.push(Operand::Id(label, result));
            return Ok(());
        }
        if text.eat("<null>") {
            self.operands.push(Operand::Null);
            return Ok(());
        }
        let start = text.at;
        let Some(name) = text.attempt(|text| name(text).filter(|_| text.eat(":"))) else {
            return text
                .expected("an operand such as `t7`, `t7:1` or `Constant:i32<1>`, or a location");
        };
        let mut body = self.body(name, types(text)?);
        self.details(text, &mut body, place)?;
        self.clues.modern = true;
        self.operands.push(Operand::Leaf(body, text.since(start)));
        Ok(())
    }

    /// details := {" " flag} [payload] marks
    fn details(
        &mut self,
        text: &mut Cursor<'t>,
        body: &mut Body<'t>,
        place: Place,
    ) -> Result<(), Expected> {
        match text.bytes() {
            // Most nodes have none, and go on with an id.
            [] | [b',', ..] | [b' ', b't', b'0'..=b'9', ..] => Ok(()),
            _ => self.some_details(text, body, place),
        }
    }

    fn some_details(
        &mut self,
        text: &mut Cursor<'t>,
        body: &mut Body<'t>,
        place: Place,
    ) -> Result<(), Expected> {
        let start = text.at;
        let mut prints_back = true;
        while let Some(word) = text.attempt(flag) {
            let known = Flags::from_name(word);
            prints_back &= known.is_some_and(|flag| body.flags.all_print_before(flag));
            body.flags |= known.unwrap_or_default();
        }
        if !prints_back {
            body.rare.get_or_insert_default().spelled_flags = text.since(start);
        }
        let context = Context {
            opcode: body.opcode,
            types: body.types,
            place,
            conventions: self.conventions,
        };
        let may_be_spaced = self.has_address && place == Place::OwnLine;
        if let Some(payload) =
            payload(text, context)?.or_else(|| may_be_spaced.then(|| spaced(text))?)
        {
            body.payload = Some(payload);
        }
        if let [b' ', b'[' | b'#' | b'D', ..] = text.bytes() {
            self.marks(text, body);
        }
        body.details = text.since(start);
        Ok(())
    }

    /// marks := [" [ORD=" n "]"] [" [ID=" n "]"] [" # D:" n] {" [" text "]" | debug_value}
    pub(super) fn marks(&mut self, text: &mut Cursor<'t>, body: &mut Body<'t>) {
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
}

/// What may come after a classic location.
#[derive(Clone, Copy, PartialEq)]
enum Followed {
    ByOperands,
    ByNothing,
}

/// A comma after which the location may start, and how many operands come before it.
#[derive(Clone, Copy)]
struct Comma {
    end: usize,
    operands: usize,
}

/// address := " ; 0x" digits
fn split_address(line: &str) -> (&str, &str) {
    let digits = line.bytes().rev().take_while(u8::is_ascii_hexdigit).count();
    let start = line.as_bytes()[..line.len() - digits].strip_suffix(b" ; 0x");
    start.filter(|_| digits > 0).map_or((line, ""), |start| line.split_at(start.len()))
}

/// types := "()" | (word | quoted) {"," (word | quoted)}
pub(super) fn types<'t>(text: &mut Cursor<'t>) -> Result<&'t str, Expected> {
    let start = text.at;
    loop {
        let before = *text;
        text.skip_while(is_word);
        let ty = &before.bytes()[..text.at - before.at];
        let is_plain = (1..=ValueType::MAX_NAME).contains(&ty.len()) && !ty[0].is_ascii_digit();
        if !is_plain && !(ty.is_empty() && (text.eat("()") || text.attempt(quoted).is_some())) {
            return before.expected("a type such as `i32` or `ch`");
        }
        match text.bytes() {
            [b',', next, ..] if is_word(*next) || *next == b'"' => text.at += 1,
            _ => return Ok(text.since(start)),
        }
    }
}

/// quoted := '"' text '"', in which a quote is escaped
fn quoted<'t>(text: &mut Cursor<'t>) -> Option<&'t str> {
    let len = text.rest().strip_prefix('"')?.find('"')?;
    Some(text.take(len + 2))
}

/// name := "<<" text ">>" | word {"::" word} | quoted
pub(super) fn name<'t>(text: &mut Cursor<'t>) -> Option<&'t str> {
    let start = text.at;
    if text.bytes().starts_with(b"<<") {
        return Some(text.take(text.rest().find(">>")? + 2));
    } else if let [b'"', ..] | [b'.', b'.', ..] = text.bytes() {
        return quoted(text);
    }
    loop {
        text.skip_while(is_name);
        if text.at == start || !text.eat("::") {
            return (text.at > start).then(|| text.since(start));
        }
    }
}

/// A lower-case word that is neither an id nor the start of a leaf.
pub(super) fn flag<'t>(text: &mut Cursor<'t>) -> Option<&'t str> {
    text.need(" ")?;
    let word = text.take_while(|byte| byte.is_ascii_lowercase());
    let ends = matches!(text.bytes(), [] | [b' ' | b',' | b'<' | b'[', ..]);
    (word.len() > 1 && ends).then_some(word)
}

/// debug_value := " DbgVal(" text '):"' name '"' ["!DIExpression(" text ")" newline]
fn remark(text: &mut Cursor<'_>) -> Option<()> {
    if text.eat(" [") {
        text.skip_while(|byte| byte != b']');
        return text.need("]");
    }
    text.eat(" ");
    text.need("DbgVal(")?;
    text.take(text.rest().find(":\"")? + 2);
    text.skip_while(|byte| byte != b'"');
    text.need("\"")?;
    if text.eat("!DIExpression(") {
        text.skip_while(|byte| byte != b')');
        text.need(")")?;
        text.eat("\n");
    }
    Some(())
}
