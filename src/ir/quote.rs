//! Quoting the names that LLVM's syntax has no room for, which other compilers' graphs have.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use core::fmt::Write;

use super::{Label, ValueType};

/// quoted := '"' {character | "\" two hexadecimal digits} '"', as in LLVM's IR
///
/// An apostrophe and a colon are escaped too, because they give a line of a log its meaning.
pub(crate) fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        if c.is_control() || "\\\"':".contains(c) {
            // Writing to a string cannot fail.
            c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(out, "\\{byte:02X}"));
        } else {
            out.push(c);
        }
    }
    out + "\""
}

/// What a name stands for, whether it is quoted or not.
pub(crate) fn unquoted(name: &str) -> Cow<'_, str> {
    let Some(inside) = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return name.into();
    };
    let mut pieces = inside.split('\\');
    let mut bytes = pieces.next().unwrap_or("").as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"\\".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// Whether an opcode's name reads back without quotes: `add`, `X86ISD::CALL`, `llvm.trap`,
/// `<<Unknown Node #7>>`.
pub(crate) fn is_plain_opcode(name: &str) -> bool {
    let is_word = |word: &str| {
        let is_part = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte);
        !word.is_empty() && word.bytes().all(is_part)
    };
    match name.strip_prefix("<<").and_then(|rest| rest.strip_suffix(">>")) {
        Some(inside) => {
            inside.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" #!".contains(&byte))
        }
        None => name.split("::").all(is_word) && !name.starts_with("..") && !Label::is_llvms(name),
    }
}

/// The name of a group, quoted if it has to be.
pub(crate) fn group_text(name: &str) -> Cow<'_, str> {
    if is_plain_opcode(name) { name.into() } else { quoted(name).into() }
}

/// A file's name, quoted if it could pass for an operand, a remark or the end of its line.
pub(crate) fn file_text(name: &str) -> Cow<'_, str> {
    let is_like_operand = |piece: &str| {
        let word = piece.split(' ').next().unwrap_or(piece);
        let is_leaf = word.split_once(':').is_some_and(|(_, ty)| !ty.starts_with(['\\', '/']));
        Label::is_llvms(word) || is_leaf
    };
    let is_odd = name.contains(char::is_control)
        || name.contains(" ; ")
        || name.contains(" @[ ")
        || Label::is_llvms(name)
        || name.contains(' ') && name.split(", ").any(is_like_operand);
    if is_odd { quoted(name).replace(' ', "\\20").into() } else { name.into() }
}

/// A type's name, quoted if it has to be.
pub(crate) fn type_text(name: &str) -> Cow<'_, str> {
    let is_plain = ValueType::is_name(name) && !name.starts_with(|c: char| c.is_ascii_digit());
    if is_plain { name.into() } else { quoted(name).into() }
}

/// The names in a list of types as it prints, where `()` is the empty list.
pub(crate) fn type_names(list: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut is_quoted = false;
    let is_separator = move |c: char| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    };
    list.split(is_separator).filter(|name| !matches!(*name, "" | "()")).map(unquoted)
}

/// A mirrored node's details as they print: `<7>`, or `<"a > b">` if they could end too soon.
pub(crate) fn details_text(details: &str) -> String {
    let is_plain = |c: char| !c.is_control() && !"<>\\\"':".contains(c);
    // `<null>` is an operand, `</code>` is markup, and ` ->` is an arrow.
    let is_special = details == "null" || details.starts_with('/') || details.ends_with('-');
    match details.chars().all(is_plain) && !is_special {
        true => format!("<{details}>"),
        false => format!("<{}>", quoted(details)),
    }
}
