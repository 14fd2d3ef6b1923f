//! The parts of a `report.md`.

use super::Verdict;
use crate::output::controls;

/// A longer module is attached to a report, and a longer error is cut.
pub(crate) const MAX_LINES: usize = 100;

/// A run of backticks that is longer than any in `text`, and at least `shortest`.
fn fence(text: &str, shortest: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest + 1))
}

pub(crate) fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

pub(crate) fn code(text: &str) -> String {
    let fence = fence(text, 1);
    let space = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

/// The words as a shell must be given them.
pub(crate) fn command_line(words: &[String]) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-+=_.,:/@".contains(letter);
    let quoted = |word: &String| match shlex::try_quote(word) {
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
        _ => word.clone(),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

pub(crate) fn module(ir: &[u8]) -> String {
    match str::from_utf8(ir) {
        Ok(ir) if ir.lines().count() <= MAX_LINES => format!("`bug.ll`:\n\n{}", block("llvm", ir)),
        _ => "The module is attached, as `bug.ll`.".into(),
    }
}

pub(crate) fn versions(verdicts: &[Verdict]) -> Option<String> {
    let mut table = String::from("## Versions\n\n| LLVM | On `bug.ll`, it |\n|---|---|");
    for verdict in verdicts {
        let detail = verdict.detail.as_deref().map(|detail| format!(": {}", code(detail)));
        let detail = detail.unwrap_or_default().replace('|', "\\|");
        table += &format!("\n| {} | {}{detail} |", verdict.llvm, verdict.result);
    }
    (!verdicts.is_empty()).then_some(table)
}

pub(crate) fn finish(mut parts: Vec<String>, skipped: &[String]) -> String {
    if !skipped.is_empty() {
        parts.push(format!("## Steps that were skipped\n\n- {}", skipped.join("\n- ")));
    }
    controls::visible(&(parts.join("\n\n") + "\n"))
}
