//! The grammar of payloads. The opcode says which kind to expect; any other `<…>` is kept as text.

use itertools::Itertools;

use super::cursor::{Cursor, Expected, is_word};
use super::memory;
use super::symbol::{end_of_assembly, symbol_ends};
use crate::ir::{Conventions, Float, Int, Label, Opcode, Payload, Register, Symbol, ValueType};
use crate::read::limits::{MAX_DIGITS, MAX_NESTING};

/// What a payload's grammar depends on.
#[derive(Clone, Copy)]
pub(super) struct Context<'t> {
    pub(super) opcode: Option<Opcode>,
    pub(super) types: &'t str,
    pub(super) place: Place,
    pub(super) conventions: Conventions,
}

/// Where a node is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    OwnLine,
    Operand,
    OperandOfAssembly,
}

pub(super) fn payload(
    text: &mut Cursor<'_>,
    context: Context<'_>,
) -> Result<Option<Payload>, Expected> {
    Ok(match (text.bytes(), context.opcode) {
        // Only a block's name can start like `</pre>` or `</code>`.
        ([b'<', b'/', b'p' | b'c', ..], opcode) if opcode != Some(Opcode::BASIC_BLOCK) => None,
        ([b'<', ..], _) => Some(match text.attempt(|text| angled(text, context)) {
            Some(payload) => payload,
            None => Payload::Text(balanced(text)?.into()),
        }),
        ([b' ', ..], Some(Opcode::REGISTER)) => text.attempt(register),
        ([b':', ..], Some(Opcode::VALUE_TYPE)) => text.attempt(|text| {
            text.need(":")?;
            text.take_while(is_word).parse().ok().map(Payload::Type)
        }),
        ([b'\'', ..], _) => Some(external(text, context.place)?),
        ([b'[', ..], Some(Opcode::ADDRSPACECAST)) => text.attempt(|text| {
            let (from, to) = (text.number_in("[", " -> ")?, text.number_in("", "]")?);
            Some(Payload::AddrSpaceCast { from, to })
        }),
        _ => None,
    })
}

fn register(text: &mut Cursor<'_>) -> Option<Payload> {
    text.need(" ")?;
    let name = text.take_while(|byte| byte.is_ascii_graphic() && !b",\\".contains(&byte));
    let is_name =
        name.len() > 1 && name.starts_with(|c: char| "%$#".contains(c) || c.is_ascii_uppercase());
    is_name.then(|| Payload::Register(Register::spelled(name)))
}

/// external := "'" text "'" target_flags
fn external(text: &mut Cursor<'_>, place: Place) -> Result<Payload, Expected> {
    let rest = &text.rest()[1..];
    let end = match place {
        Place::OwnLine => symbol_ends(rest).next_back(),
        Place::Operand => symbol_ends(rest).next(),
        // A DAG that an embedder built need not have the metadata.
        Place::OperandOfAssembly => end_of_assembly(rest).or_else(|| symbol_ends(rest).next_back()),
    };
    let Some(end) = end else { return text.unclosed("the `'` that closes the symbol") };
    text.at += end + 2;
    let symbol = Symbol::new(&rest[..end]).with_target_flags(target_flags(text));
    Ok(Payload::external(symbol))
}

fn target_flags(text: &mut Cursor<'_>) -> u32 {
    text.number_in(" [TF=", "]").unwrap_or(0)
}

fn angled(text: &mut Cursor<'_>, context: Context<'_>) -> Option<Payload> {
    let Some(opcode) = context.opcode else {
        return if context.conventions.has_llvm_names { memory::payload(text) } else { None };
    };
    Some(match opcode {
        Opcode::CONSTANT
        | Opcode::TARGET_CONSTANT
        | Opcode::OPAQUE_CONSTANT
        | Opcode::OPAQUE_TARGET_CONSTANT => Payload::Int(Int::from_decimal(
            flat(text).filter(|digits| digits.len() <= MAX_DIGITS)?,
        )?),
        Opcode::CONSTANT_FP | Opcode::TARGET_CONSTANT_FP => {
            let ty = context.types.parse().unwrap_or(ValueType::UNTYPED);
            Payload::Float(Float::from_text(flat(text)?, ty))
        }
        Opcode::GLOBAL_ADDRESS
        | Opcode::TARGET_GLOBAL_ADDRESS
        | Opcode::GLOBAL_TLS_ADDRESS
        | Opcode::TARGET_GLOBAL_TLS_ADDRESS
        | Opcode::CONSTANT_POOL
        | Opcode::TARGET_CONSTANT_POOL
        | Opcode::BLOCK_ADDRESS
        | Opcode::TARGET_BLOCK_ADDRESS => global(text)?,
        Opcode::FRAME_INDEX | Opcode::TARGET_FRAME_INDEX => {
            Payload::FrameIndex(text.number_in("<", ">")?)
        }
        Opcode::JUMP_TABLE | Opcode::TARGET_JUMP_TABLE => Payload::JumpTable {
            index: text.number_in("<", ">")?,
            target_flags: target_flags(text),
        },
        Opcode::TARGET_INDEX => Payload::TargetIndex {
            index: text.number_in("<", "+")?,
            offset: text.number_in("", ">")?,
            target_flags: target_flags(text),
        },
        Opcode::BASIC_BLOCK => block(text)?,
        Opcode::MD_NODE | Opcode::SRC_VALUE => match flat(text)? {
            "null" => Payload::Address(0),
            digits => Payload::Address(address(digits).filter(|address| *address != 0)?),
        },
        Opcode::VECTOR_SHUFFLE => {
            let lane =
                |lane: &str| if lane == "u" { Some(None) } else { lane.parse().ok().map(Some) };
            Payload::Shuffle(flat(text)?.split(',').map(lane).collect::<Option<_>>()?)
        }
        Opcode::REGISTER_MASK => Payload::RegisterMask(text.number_in("<", ">")?),
        Opcode::ASSERT_ALIGN => Payload::Align(text.number_in("<", ">")?),
        _ => memory::payload(text)?,
    })
}

/// The inside of a `<…>` that holds no bracket and no space.
fn flat<'t>(text: &mut Cursor<'t>) -> Option<&'t str> {
    text.need("<")?;
    let inside = text.take_while(|byte| !matches!(byte, b'>' | b'<' | b' '));
    text.need(">").map(|()| inside)
}

/// An address that prints back as it is spelled.
fn address(text: &str) -> Option<u64> {
    let (label, len) = Label::scan(text.as_bytes())?;
    let is_exact = len == text.len() && (len == 3 || !text.starts_with("0x0"));
    (label.is_address() && is_exact && !text.bytes().any(|byte| byte.is_ascii_uppercase()))
        .then(|| label.value())
}

/// global := "<" constant ">" (" + " | " ") offset target_flags
fn global(text: &mut Cursor<'_>) -> Option<Payload> {
    let name = balanced(text).ok()?;
    let offset = text.number_in(" + ", "").or_else(|| text.number_in(" ", ""))?;
    let symbol = Symbol::new(&name[1..name.len() - 1]).with_offset(offset);
    Some(Payload::global(symbol.with_target_flags(target_flags(text))))
}

/// block := "<" [name " "] address ">", where the name is not escaped
fn block(text: &mut Cursor<'_>) -> Option<Payload> {
    let rest = &text.rest()[1..];
    let address_before = |end: usize| {
        let before = rest[..end].trim_end_matches(|c: char| c == 'x' || c.is_ascii_hexdigit());
        let name = if before.is_empty() { None } else { Some(before.strip_suffix(' ')?) };
        Some((end, name, address(&rest[before.len()..end])?))
    };
    // A block without an address must not take a later operand's.
    let ends = memchr::memchr_iter(b'>', rest.as_bytes())
        .take_while_inclusive(|end| !rest[*end..].starts_with(">, BasicBlock:"));
    let mut found = ends.take(MAX_NESTING).filter_map(address_before).peekable();
    let first = *found.peek()?;
    let is_last = |rest: &str| {
        rest.is_empty() || [", ", " [", " #"].iter().any(|next| rest.starts_with(next))
    };
    let (end, name, address) = found.find(|(end, ..)| is_last(&rest[end + 1..])).unwrap_or(first);
    text.at += end + 2;
    Some(Payload::Block { name: name.map(Box::from), address })
}

/// A `<…>` with all that is nested or quoted in it.
fn balanced<'t>(text: &mut Cursor<'t>) -> Result<&'t str, Expected> {
    let (mut depth, mut is_quoted) = (0, false);
    let bytes = text.bytes();
    for (at, byte) in bytes.iter().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'<' if depth == MAX_NESTING => {
                text.at += at;
                return text.expected("brackets nested no more than 1000 deep");
            }
            b'<' => depth += 1,
            // An arrow closes nothing: `<0 -> 1>`, `<a->b>`.
            b'>' if bytes[..at].ends_with(b" -") => {}
            b'>' if bytes[at - 1] == b'-' && !matches!(bytes[at + 1..], [] | [b' ' | b',', ..]) => {
            }
            b'>' if depth == 1 => return Ok(text.take(at + 1)),
            b'>' => depth -= 1,
            _ => {}
        }
    }
    text.unclosed("the `>` that closes the payload")
}

/// spaced := {" " "<" text ">"} [" alignment=" number], as LLVM 2 wrote a node's details
pub(super) fn spaced(text: &mut Cursor<'_>) -> Option<Payload> {
    let start = text.at;
    let group = |text: &mut Cursor<'_>| {
        text.need(" ")?;
        let is_group = text.bytes().starts_with(b"<") && !text.bytes().starts_with(b"<null>");
        is_group.then(|| balanced(text).ok())?.map(drop)
    };
    while text.attempt(group).is_some() {}
    text.number_in::<u64>(" alignment=", "");
    (text.at > start).then(|| Payload::Text(text.since(start).into()))
}
