//! The grammar of memory operands, in each era. What it cannot rebuild exactly, it does not match.

use super::cursor::{Cursor, is_word};
use crate::ir::{AtomicOrdering, Era, Extension, Indexing, MemOperand, Payload, Size, Trait};

/// memory := "<" access {", " access} [conversion] [indexing] suffixes ">"
///         | "<Mem:" access {" " access} ">"
pub(super) fn payload(text: &mut Cursor<'_>) -> Option<Payload> {
    if text.eat("<Mem:") {
        let mut accesses = vec![access(text)?];
        while text.eat(" ") {
            accesses.push(access(text)?);
        }
        return text.need(">").map(|()| Payload::MachineMemory(accesses.into()));
    }
    text.need("<")?;
    let (mut earlier, mut access) = (Vec::new(), self::access(text)?);
    while text.eat(", (") {
        earlier.push(std::mem::replace(&mut access, parenthesized(text)?));
    }
    if !text.bytes().starts_with(b">") {
        access.extension = text.one_of(&Extension::WORDS);
        access.truncating = access.extension.is_none() && text.eat(", trunc to ");
        if access.extension.is_some() || access.truncating {
            access.ty = Some(text.take_while(is_word).parse().ok()?);
        }
        access.indexing = text.one_of(&Indexing::WORDS);
    }
    if text.bytes().starts_with(b", ") {
        let suffixes = text.take_while(|byte| is_word(byte) || b", -".contains(&byte));
        access.rare.get_or_insert_default().suffixes = suffixes.into();
    }
    text.need(">")?;
    if earlier.is_empty() {
        return Some(access.into());
    }
    earlier.push(access);
    Some(Payload::Accesses(earlier.into()))
}

fn access(text: &mut Cursor<'_>) -> Option<MemOperand> {
    if text.eat("(") { parenthesized(text) } else { bracketed(text) }
}

/// access := "(" kind size [preposition pointer [offset]] alignment metadata [addrspace] ")"
fn parenthesized(text: &mut Cursor<'_>) -> Option<MemOperand> {
    let mut access = MemOperand::blank(Era::Typed);
    kind(text, &mut access)?;
    size(text, &mut access)?;
    if text.eat(access.preposition()) {
        let pointer = pointer(text)?;
        access.offset = match text.number_in::<i64>(" + ", "") {
            Some(offset) => offset,
            None => text.number_in::<i64>(" - ", "").map_or(Some(0), i64::checked_neg)?,
        };
        let is_unknown = pointer == "unknown-address" && access.offset != 0;
        access.pointer = (!is_unknown).then(|| pointer.into());
    }
    access.align = exponent(text.number_in(", align ", ""))?;
    access.base_align = exponent(text.number_in(", basealign ", ""))?;
    let start = text.at;
    while text.eat(", !") {
        text.skip_while(|byte| is_word(byte) || byte == b'.');
        text.need(" ")?;
        text.skip_while(|byte| is_word(byte) || b"!<>".contains(&byte));
    }
    access.metadata = text.since(start).into();
    access.address_space = text.number_in(", addrspace ", "").unwrap_or(0);
    text.need(")").map(|()| access)
}

/// kind := traits {'"' flag '" '} ["load "] ["store "] ['syncscope("' name '") '] orderings
fn kind(text: &mut Cursor<'_>, access: &mut MemOperand) -> Option<()> {
    for (kind, word) in Trait::WORDS {
        access.traits |= if text.eat(word) { kind as u8 } else { 0 };
    }
    let start = text.at;
    while text.eat("\"") {
        text.skip_while(|byte| byte != b'"');
        text.need("\" ")?;
    }
    if text.at > start {
        access.rare.get_or_insert_default().target_flags = text.since(start).into();
    }
    for (kind, word) in [(Trait::Load, "load "), (Trait::Store, "store ")] {
        access.traits |= if text.eat(word) { kind as u8 } else { 0 };
    }
    if text.bytes().starts_with(b"(") {
        return Some(());
    }
    if text.eat("syncscope(\"") {
        access.rare.get_or_insert_default().scope =
            Some(text.take_while(|byte| byte != b'"').into());
        text.need("\") ")?;
    }
    access.ordering = text.one_of(&AtomicOrdering::WORDS);
    access.failure_ordering = text.one_of(&AtomicOrdering::WORDS);
    Some(())
}

/// size := "(s" bits ")" | "(" type ")" | "unknown-size" | bytes
fn size(text: &mut Cursor<'_>, access: &mut MemOperand) -> Option<()> {
    let start = text.at;
    if let Some(bits) = text.number_in("(s", ")") {
        access.size = Size::Bits(bits);
    } else if let Some(bits) = text.number_in("(<vscale x 1 x s", ">)") {
        access.size = Size::ScalableBits(bits);
    } else if text.eat("(") {
        let lanes = text.number_in::<u32>("<", " x s").zip(text.number_in::<u32>("", ">"));
        let bits = lanes.and_then(|(lanes, bits)| lanes.checked_mul(bits));
        access.size = bits.map_or(Size::Unknown, Size::Bits);
        text.skip_while(|byte| byte != b')');
        text.need(")")?;
        access.rare.get_or_insert_default().size = Some(text.since(start).into());
    } else if !text.eat("unknown-size") {
        access.era = Era::Bytes;
        match text.number::<u64>()?.checked_mul(8).and_then(|bits| bits.try_into().ok()) {
            Some(bits) => access.size = Size::Bits(bits),
            None => access.rare.get_or_insert_default().size = Some(text.since(start).into()),
        }
    }
    Some(())
}

/// pointer := "`" constant "`" | ["call-entry " | "custom "] name, which may have quoted parts
fn pointer<'t>(text: &mut Cursor<'t>) -> Option<&'t str> {
    let start = text.at;
    let _ = text.eat("call-entry ") || text.eat("custom ");
    loop {
        text.skip_while(|byte| !matches!(byte, b' ' | b',' | b')' | b'"' | b'`'));
        let Some(&quote @ (b'"' | b'`')) = text.bytes().first() else {
            return Some(text.since(start));
        };
        text.take(2 + memchr::memchr(quote, &text.bytes()[1..])?);
    }
}

/// The exponent of an optional alignment. Fails if the alignment is not a power of two.
fn exponent(bytes: Option<u64>) -> Option<Option<u8>> {
    bytes.map_or(Some(None), |bytes| {
        bytes.is_power_of_two().then_some(Some(bytes.trailing_zeros() as u8))
    })
}

/// access := ["Volatile "] ["LD"] ["ST"] bytes "[" pointer attributes ["+" offset] "]" attributes
fn bracketed(text: &mut Cursor<'_>) -> Option<MemOperand> {
    let mut access = MemOperand::blank(Era::Bracketed);
    for (kind, word) in [(Trait::Volatile, "Volatile "), (Trait::Load, "LD"), (Trait::Store, "ST")]
    {
        access.traits |= if text.eat(word) { kind as u8 } else { 0 };
    }
    if !access.is_load() && !access.is_store() {
        return None;
    }
    access.size = Size::Bits(text.number_in::<u32>("", "[")?.checked_mul(8)?);
    let pointer = bracketed_pointer(text)?;
    access.pointer = (pointer != "<unknown>").then(|| pointer.into());
    access.address_space = text.number_in("(addrspace=", ")").unwrap_or(0);
    access.base_align = exponent(text.number_in("(align=", ")"))?;
    access.offset = text.number_in("+", "").unwrap_or(0);
    text.need("]")?;
    access.align = exponent(text.number_in("(align=", ")"))?;
    let start = text.at;
    while text.eat("(") {
        text.skip_while(|byte| byte != b')');
        text.need(")")?;
    }
    access.metadata = text.since(start).into();
    Some(access)
}

/// A name, or a constant expression such as `getelementptr ([2 x i8]* @a, i32 0, i32 1)`.
fn bracketed_pointer<'t>(text: &mut Cursor<'t>) -> Option<&'t str> {
    let (bytes, mut depth, mut is_quoted) = (text.bytes(), 0_usize, false);
    for (at, byte) in bytes.iter().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' if depth > 0 || bytes[..at].ends_with(b" ") => depth += 1,
            b'(' | b'+' | b']' if depth == 0 => return Some(text.take(at)),
            b')' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}
