//! The text of `report.md`.

use super::{Case, Evidence};
use crate::commands::explain::symptom::Symptom;

/// A longer module is attached to a report, and a longer error is cut.
const MAX_LINES: usize = 100;

/// A run of backticks that is longer than any in `text`, and at least `shortest`.
fn fence(text: &str, shortest: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest + 1))
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

fn code(text: &str) -> String {
    let fence = fence(text, 1);
    let space = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

/// The words as a shell must be given them.
fn command_line(words: &[String]) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-+=_.,:/@".contains(letter);
    let quoted = |word: &String| match shlex::try_quote(word) {
        Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
        _ => word.clone(),
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// The error with its stack dump. What follows that names this machine's files, and no function.
fn error(output: &str) -> String {
    let lines = output.lines().take_while(|line| !line.starts_with("Stack dump without symbol"));
    let is_noise =
        |line: &&str| line.starts_with("PLEASE submit") || line.contains("Program arguments:");
    block(
        "text",
        &lines.filter(|line| !is_noise(line)).take(MAX_LINES).collect::<Vec<_>>().join("\n"),
    )
}

pub(super) fn report(case: &Case<'_>, evidence: &Evidence) -> String {
    let target = case.failure.target().map_or_else(String::new, |target| format!("[{target}] "));
    let mut parts = vec![format!("# {target}{}", code(&Symptom::of(case.failure).0))];

    match evidence.ir.as_deref().map(str::from_utf8) {
        Some(Ok(ir)) if ir.lines().count() <= MAX_LINES => {
            parts.extend(["`bug.ll`:".into(), block("llvm", ir)]);
        }
        Some(_) => parts.push("The module is attached, as `bug.ll`.".into()),
        None => {}
    }
    let original = block("sh", &command_line(case.words));
    match &evidence.reproduction {
        Some((llc, output)) => {
            let words = [&["llc".into()], &llc.options[..], &["bug.ll".into()]].concat();
            parts.extend([
                format!("With LLVM {}:", llc.version),
                block("sh", &command_line(&words)),
            ]);
            parts.extend([error(output), "It was first seen with:".into(), original]);
        }
        None => parts.extend([original, error(&case.run.output)]),
    }

    if !evidence.verdicts.is_empty() {
        let mut table = String::from("## Versions\n\n| LLVM | On `bug.ll`, it |\n|---|---|");
        for verdict in &evidence.verdicts {
            let detail = verdict.detail.as_deref().map(|detail| format!(": {}", code(detail)));
            let detail = detail.unwrap_or_default().replace('|', "\\|");
            table += &format!("\n| {} | {}{detail} |", verdict.llvm, verdict.result);
        }
        parts.push(table);
    }
    parts.push("## Options".into());
    for fix in &case.search.fixes {
        parts.push(format!(
            "The original command compiles with {}.",
            code(&command_line(&fix.arguments))
        ));
    }
    parts.push(case.search.summary.clone());
    if !evidence.skipped.is_empty() {
        parts.push(format!("## Steps that were skipped\n\n- {}", evidence.skipped.join("\n- ")));
    }
    parts.join("\n\n") + "\n"
}
