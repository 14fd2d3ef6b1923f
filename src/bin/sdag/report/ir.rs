//! What a report needs to know of a module's text, and making that text suit older versions.

use itertools::Itertools;

/// The parts of an intrinsic's declaration, before and after its `@`.
fn declaration(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("declare ")?.split_once(" @").filter(|(_, rest)| rest.starts_with("llvm."))
}

pub(crate) fn intrinsics(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| declaration(line)?.1.split('(').next())
}

/// The pieces between the separators that no bracket encloses.
fn split_outside_brackets(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |letter| {
        depth += i32::from("(<[{".contains(letter)) - i32::from(")>]}".contains(letter));
        letter == separator && depth <= 0
    })
}

/// `ptr addrspace(1)`, from `ptr addrspace(1) readonly captures(none)`.
fn parameter_type(parameter: &str) -> String {
    let words = split_outside_brackets(parameter.trim(), ' ').enumerate();
    words
        .filter(|(at, word)| *at == 0 || word.starts_with("addrspace("))
        .map(|(_, word)| word)
        .join(" ")
}

fn bare_declaration(line: &str) -> Option<String> {
    let (result, rest) = declaration(line)?;
    let (name, rest) = rest.split_once('(')?;
    let parameters =
        split_outside_brackets(rest.rsplit_once(')')?.0, ',').map(parameter_type).join(", ");
    // The attributes of a result come before its type.
    let words = split_outside_brackets(result, ' ').collect_vec();
    let start = words.iter().rposition(|word| !word.starts_with("addrspace("))?;
    Some(format!("declare {} @{name}({parameters})", words[start..].join(" ")))
}

/// LLVM gives each intrinsic its attributes as it reads a module, and then prints them. An older
/// version cannot parse the newer ones, and no version needs them, so this takes them out.
pub(crate) fn without_implied_attributes(text: &str) -> String {
    let is_remark =
        |line: &&str| line.starts_with("; ModuleID") || line.starts_with("; Function Attrs:");
    let lines = text.lines().filter(|line| !is_remark(line));
    let lines = lines.map(|line| bare_declaration(line).unwrap_or(line.into())).collect_vec();
    let group_of =
        |line: &str| Some(line.strip_prefix("attributes ")?.split(' ').next()?.to_owned());
    let users = lines.iter().filter(|line| group_of(line).is_none());
    let used: std::collections::HashSet<_> =
        users.flat_map(|line| line.split([' ', ','])).collect();
    let kept =
        lines.iter().filter(|line| group_of(line).is_none_or(|group| used.contains(&*group)));
    kept.flat_map(|line| [line, "\n"]).collect()
}
