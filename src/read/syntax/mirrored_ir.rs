//! The grammar of a mirrored IR: a graph with groups, inline nodes or its owner's ids. Only we
//! write it, so it has one spelling, and nothing in it is ambiguous.

use std::borrow::Cow;

use super::cursor::{Cursor, Expected};
use super::node::{Body, NodeLine, Operand, flag, name, types};
use super::payload::{Context, Place, payload};
use crate::dag::{Form, PARAMETER};
use crate::ir::{Conventions, Flags, Label, Payload, quote};

impl<'t> NodeLine<'t> {
    /// line := head details [" " item {", " item}] [" @ " location]
    pub(super) fn parse_own(&mut self, line: &'t str) -> Result<(), Expected> {
        let text = &mut Cursor::new(line);
        self.operands.clear();
        self.location = "";
        let mut body;
        (body, self.form) = self.own_head(text)?;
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
            self.push_item(text)?;
        }
        Ok(())
    }

    /// head := ids ": " types " = " name | parameter | name
    fn own_head(&mut self, text: &mut Cursor<'t>) -> Result<(Body<'t>, Option<Form>), Expected> {
        if self.conventions.has_control_flow && text.clone().attempt(ids).is_none() {
            let Some(name) = name(text) else { return text.expected("a node id or an opcode") };
            return Ok((Body { name, types: "()", ..Body::default() }, Some(Form::Statement)));
        }
        let whole_parameter = |text: &mut Cursor<'t>| {
            parameter(text).filter(|_| text.is_done() || text.rest().starts_with(" # D:"))
        };
        if self.conventions.has_control_flow
            && let Some(types) = text.attempt(whole_parameter)
        {
            return Ok((Body { name: PARAMETER, types, ..Body::default() }, Some(Form::Parameter)));
        }
        if text.attempt(ids).is_none() && id(text).is_none() {
            return text.expected("a node id such as `t7` or `v13`");
        }
        Ok((self.head(text)?, None))
    }

    /// item := operand | name "(" [operand {", " operand}] ")"
    ///
    /// A successor without its `()` is known by the headings, which only the linker has.
    fn push_item(&mut self, text: &mut Cursor<'t>) -> Result<(), Expected> {
        let (start, mut arguments) = (text.at, Vec::new());
        let has_successors = self.conventions.has_control_flow;
        let first =
            match text.attempt(|text| name(text).filter(|_| has_successors && text.eat("("))) {
                Some(name) => {
                    while !text.eat(")") {
                        if !arguments.is_empty() && !text.eat(", ") {
                            return text.expected("`, ` or the `)` that ends the arguments");
                        }
                        arguments.push(self.own_operand(text)?);
                    }
                    let payload = Some(Payload::Successor { arguments: arguments.len() as u32 });
                    let body = Body { name, types: "()", payload, ..Body::default() };
                    Operand::Leaf(body, text.since(start))
                }
                None => self.own_operand(text)?,
            };
        self.operands.extend([first].into_iter().chain(arguments));
        Ok(())
    }

    /// operand := id [":" result] | "<null>" | name [":" types] details
    fn own_operand(&mut self, text: &mut Cursor<'t>) -> Result<Operand<'t>, Expected> {
        let value = |text: &mut Cursor<'_>| {
            let (label, result) = (id(text)?, text.number_in(":", "").unwrap_or(0));
            matches!(text.bytes(), [] | [b',' | b' ' | b')', ..])
                .then_some(Operand::Id(label, result))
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

/// ids := id {", " id}, which a colon follows
fn ids(text: &mut Cursor<'_>) -> Option<Vec<Label>> {
    let mut labels = vec![id(text)?];
    while text.eat(", ") {
        labels.push(id(text)?);
    }
    text.rest().starts_with(": ").then_some(labels)
}

/// parameter := id ": " type
fn parameter<'t>(text: &mut Cursor<'t>) -> Option<&'t str> {
    id(text)?;
    text.need(": ")?;
    types(text).ok()
}

/// The labels that a line gives its node's results.
pub(in crate::read) fn defined_ids(line: &str) -> Vec<Label> {
    ids(&mut Cursor::new(line)).unwrap_or_default()
}

/// Where a node's definition starts in a line.
pub(in crate::read) fn find_own_node(line: &str) -> Option<usize> {
    let id_before = |end: usize| {
        let start = line[..end].trim_end_matches(|c: char| c.is_ascii_graphic()).len();
        line[start..end].parse::<Label>().is_ok().then_some(start)
    };
    line.match_indices(": ").find_map(|(colon, _)| {
        let text = &mut Cursor::new(&line[colon + ": ".len()..]);
        types(text).ok()?;
        text.need(" = ")?;
        let earlier = |start: &usize| id_before(line[..*start].strip_suffix(", ")?.len());
        std::iter::successors(id_before(colon), earlier).last()
    })
}

/// heading := name ["(" parameter {", " parameter} ")"] ":"
///
/// Returns the group's name and the text of each parameter.
pub(in crate::read) fn heading(line: &str) -> Option<(Cow<'_, str>, Vec<&str>)> {
    let text = &mut Cursor::new(line);
    let (name, mut parameters) = (name(text)?, Vec::new());
    while text.eat(if parameters.is_empty() { "(" } else { ", " }) {
        let start = text.at;
        parameter(text)?;
        parameters.push(text.since(start));
    }
    let end = if parameters.is_empty() { ":" } else { "):" };
    (text.rest() == end).then(|| (quote::unquoted(name), parameters))
}

/// Whether all of `text` is a node's line in a graph with control flow. A word of prose is one too.
pub(in crate::read) fn is_code_line(text: &str) -> bool {
    let mut parsed = NodeLine::default();
    parsed.conventions = Conventions::MIRRORED_CODE;
    parsed.parse(text).is_ok()
}

/// Whether a line, after any prefix, is as we write those of a mirrored IR.
pub(in crate::read) fn is_whole_own_line(line: &str) -> bool {
    let Some(start) = find_own_node(line) else {
        return (line.ends_with("\":") || line.ends_with("):"))
            && heading(line.trim_start()).is_some();
    };
    is_code_line(&line[start..]) && !line.contains(char::is_control)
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
