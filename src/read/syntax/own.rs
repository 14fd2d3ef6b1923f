//! The grammar of a mirrored IR: a graph with groups, inline nodes or its owner's ids. Only we
//! write it, so it has one spelling, and nothing in it is ambiguous.

use std::borrow::Cow;

use super::cursor::{Cursor, Expected};
use super::node::{Body, NodeLine, Operand, flag, name, types};
use super::payload::{Context, Place, payload};
use crate::ir::{Conventions, Flags, Label, quote};

impl<'t> NodeLine<'t> {
    /// line := id head details [" " operand {", " operand}] [" @ " location]
    pub(super) fn parse_own(&mut self, line: &'t str) -> Result<(), Expected> {
        let text = &mut Cursor::new(line);
        self.operands.clear();
        self.location = "";
        if id(text).is_none() {
            return text.expected("a node id such as `t7` or `v13`");
        }
        let mut body = self.head(text)?;
        self.own_details(text, &mut body)?;
        self.body = body;
        while !text.is_done() {
            if text.eat(" @ ") {
                self.location = text.rest();
                break;
            }
            if !text.eat(if self.operands.is_empty() { " " } else { ", " }) {
                return text.expected("`, `, ` @ ` or the end of the line");
            }
            let operand = self.own_operand(text)?;
            self.operands.push(operand);
        }
        Ok(())
    }

    /// operand := id [":" result] | "<null>" | name [":" types] details
    fn own_operand(&mut self, text: &mut Cursor<'t>) -> Result<Operand<'t>, Expected> {
        let value = |text: &mut Cursor<'_>| {
            let (label, result) = (id(text)?, text.number_in(":", "").unwrap_or(0));
            matches!(text.bytes(), [] | [b',' | b' ', ..]).then_some(Operand::Id(label, result))
        };
        if let Some(value) = text.attempt(value) {
            return Ok(value);
        } else if text.eat("<null>") {
            return Ok(Operand::Null);
        }
        let start = text.at;
        let Some(name) = name(text) else {
            return text.expected("an operand such as `v13`, `v13:1` or `const:i32<1>`");
        };
        let types = if text.eat(":") { types(text)? } else { "()" };
        let mut body = Body { name, types, ..Body::default() };
        self.own_details(text, &mut body)?;
        Ok(Operand::Leaf(body, text.since(start)))
    }

    /// details := {" " flag} [payload] marks, where a word that is no known flag is an operand
    fn own_details(&mut self, text: &mut Cursor<'t>, body: &mut Body<'t>) -> Result<(), Expected> {
        while let Some(flag) = text.attempt(|text| Flags::from_name(flag(text)?)) {
            body.flags |= flag;
        }
        let (place, conventions) = (Place::Operand, self.conventions);
        body.payload =
            payload(text, Context { opcode: None, types: body.types, place, conventions })?;
        self.marks(text, body);
        Ok(())
    }
}

fn id(text: &mut Cursor<'_>) -> Option<Label> {
    let (label, len) = Label::scan_any(text.bytes())?;
    text.at += len;
    Some(label)
}

/// Where a node's definition starts in a line, and its id.
pub(in crate::read) fn find_own_node(line: &str) -> Option<(usize, Label)> {
    line.match_indices(": ").find_map(|(colon, _)| {
        let start = line[..colon].trim_end_matches(|c: char| c.is_ascii_graphic()).len();
        let text = &mut Cursor::new(&line[colon + ": ".len()..]);
        types(text).ok()?;
        text.need(" = ")?;
        Some((start, line[start..colon].parse().ok()?))
    })
}

/// heading := name ":"
pub(in crate::read) fn group_in(line: &str) -> Option<Cow<'_, str>> {
    let text = &mut Cursor::new(line);
    let name = name(text)?;
    (text.rest() == ":").then(|| quote::unquoted(name))
}

/// Whether a line, after any prefix, is as we write those of a mirrored IR.
pub(in crate::read) fn is_whole_own_line(line: &str) -> bool {
    let Some((start, _)) = find_own_node(line) else {
        return line.ends_with("\":") && group_in(line.trim_start()).is_some();
    };
    let mut parsed = NodeLine::default();
    parsed.conventions = Conventions::MIRRORED_IR;
    parsed.parse(&line[start..]).is_ok() && !line.contains(char::is_control)
}

/// rule := "Rule " quoted " replaces " id " by " id, which [`PhaseLog`](crate::PhaseLog) writes
pub(in crate::read) fn rule_line(line: &str) -> Option<(Cow<'_, str>, [Label; 2])> {
    let text = &mut Cursor::new(&line[line.find("Rule \"")? + "Rule ".len()..]);
    let rule = name(text)?;
    text.need(" replaces ")?;
    let old = id(text)?;
    text.need(" by ")?;
    Some((quote::unquoted(rule), [old, id(text)?]))
}
