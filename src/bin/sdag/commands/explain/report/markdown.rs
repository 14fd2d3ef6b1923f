//! The text of `report.md`.

use super::{Case, Evidence};
use crate::commands::explain::symptom::Symptom;
use crate::report::markdown::{self, MAX_LINES, block, code, command_line};

/// The error with its stack dump and its backtrace, in which the folders of this machine say nothing.
fn error(output: &str) -> String {
    let output = anstream::adapter::strip_str(output).to_string();
    let is_noise =
        |line: &&str| line.starts_with("PLEASE submit") || line.contains("Program arguments:");
    // `#3 0x7f05 llvm::report_fatal_error(…) (/usr/lib/libLLVM.so+0x4b)`
    let shortened = |line: &str| match line.rsplit_once(" (/").zip(line.rsplit_once('/')) {
        Some(((frame, _), (_, file))) if line.trim_start().starts_with('#') => {
            format!("{frame} ({file}")
        }
        _ => line.into(),
    };
    let lines = output.lines().filter(|line| !is_noise(line)).map(shortened);
    let mut lines: Vec<_> = lines.collect();
    // A long tree must not crowd out the backtrace that follows it.
    let stack_dump =
        lines.iter().position(|line| line.contains("Stack dump:")).unwrap_or(lines.len());
    lines.truncate(stack_dump + MAX_LINES);
    if stack_dump > MAX_LINES {
        lines.splice(MAX_LINES..stack_dump, ["[...]".into()]);
    }
    block("text", &lines.join("\n"))
}

pub(super) fn report(case: &Case<'_>, evidence: &Evidence) -> String {
    let target = case.failure.target().map_or_else(String::new, |target| format!("[{target}] "));
    let mut parts = vec![format!("# {target}{}", code(&Symptom::of(case.failure).0))];
    if let Some(caution) = case.caution() {
        let fix = code(&command_line(&case.search.fixes[0].arguments));
        parts.push(format!("**{caution}** It compiles with {fix}."));
    }

    parts.extend(evidence.ir.as_deref().map(markdown::module));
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

    parts.extend(markdown::versions(&evidence.verdicts));
    parts.push("## Options".into());
    for fix in &case.search.fixes {
        parts.push(format!(
            "The original command compiles with {}.",
            code(&command_line(&fix.arguments))
        ));
    }
    parts.push(case.search.summary.clone());
    markdown::finish(parts, &evidence.skipped)
}
