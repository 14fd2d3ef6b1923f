//! Writing an explanation, with its facts apart from its guesses.

use std::fmt;
use std::io::Write;

use selection_dag::{Dialect, Dump, Explanation, FailureKind, Finding, FindingKind, Node};
use serde::Serialize;

use super::search::Search;
use crate::output::console::Console;
use crate::output::outcome::Outcome;
use crate::output::{json, names};

/// Prose is wrapped for a terminal of 80 columns.
pub(super) const WIDTH: usize = 76;

const SECTIONS: [(FindingKind, &str); 3] =
    [(FindingKind::Fact, "fact"), (FindingKind::Guess, "guess"), (FindingKind::Advice, "advice")];

pub(super) fn write_text(
    failure: &Explanation,
    search: Option<&Search>,
    console: &mut Console,
) -> Outcome {
    match failure.node().filter(|_| failure.kind() == FailureKind::CannotSelect) {
        Some(node) => {
            writeln!(console, "Line {}: Cannot select {}\n", failure.line(), node.name())?
        }
        None => writeln!(console, "Line {}: {}\n", failure.line(), failure.message())?,
    }
    let function = failure.function().map(|name| ("Function", names::demangle(name)));
    let rows: String = function
        .into_iter()
        .chain(failure.details())
        .filter(|(name, _)| *name != "Command" || search.is_none())
        .map(|(name, text)| format!("{name:10}{}\n", text.replace('\n', "\n          ")))
        .collect();
    write!(console, "{rows}{}", if rows.is_empty() { "" } else { "\n" })?;
    if failure.node().is_some() {
        writeln!(console, "The node, and each of its operands once:\n")?;
        console.paint(|color| {
            textwrap::indent(&failure.operand_tree(color).unwrap_or_default(), "  ")
        })?;
        writeln!(console, "\n")?;
    }
    for (kind, _) in SECTIONS {
        let findings = findings(failure, search).filter(|finding| finding.kind() == kind);
        // A checked fix has settled what a guess and its advice were about.
        if kind == FindingKind::Fact || search.is_none_or(|search| search.fixes.is_empty()) {
            write_section(failure.heading(kind), findings.map(Finding::to_string), console)?;
        }
    }
    if let Some(search) = search {
        let fixes =
            search.fixes.iter().map(|fix| format!("It compiles with {}", fix.arguments.join(" ")));
        let versions = search.versions.iter().map(ToString::to_string);
        write_section(
            "Checked by rerunning",
            fixes.chain([search.summary.clone()]).chain(versions),
            console,
        )?;
    }
    Ok(())
}

fn findings<'a>(
    failure: &'a Explanation,
    search: Option<&Search>,
) -> impl Iterator<Item = &'a Finding> {
    let has_rerun = search.is_some();
    failure.findings().iter().filter(move |finding| !(has_rerun && finding.suggests_rerun()))
}

fn write_section(
    heading: &str,
    texts: impl Iterator<Item = String>,
    console: &mut Console,
) -> Outcome {
    // Flags and paths stay whole, so that they can be copied.
    let bullet = textwrap::Options::new(WIDTH)
        .initial_indent("  - ")
        .subsequent_indent("    ")
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let mut heading = Some(heading);
    for text in texts {
        heading.take().map_or(Ok(()), |heading| writeln!(console, "{heading}:"))?;
        // What follows a newline is lines of the log.
        let (prose, lines) = text.split_once('\n').unwrap_or((&text, ""));
        writeln!(console, "{}", textwrap::fill(prose, &bullet))?;
        lines.lines().try_for_each(|line| writeln!(console, "      {line}"))?;
    }
    Ok(())
}

#[derive(Serialize)]
struct FailureObject<'a> {
    version: u32,
    kind: &'static str,
    failure: String,
    line: u64,
    message: &'a str,
    function: Option<&'a str>,
    block: Option<&'a str>,
    block_number: Option<u32>,
    target: Option<&'a str>,
    pass: Option<&'a str>,
    command: Option<&'a str>,
    node: Option<String>,
    findings: Vec<FindingObject<'a>>,
    fixes: &'a [super::search::Fix],
    tried: Option<&'a str>,
    versions: &'a [crate::report::Verdict],
}

#[derive(Serialize)]
struct FindingObject<'a> {
    kind: Option<&'static str>,
    cause: Option<String>,
    text: &'a str,
    line: Option<u64>,
}

/// `missing-feature`, for `MissingFeature`.
fn kebab_case(variant: impl fmt::Debug) -> String {
    let part = |c: char| if c.is_uppercase() { format!("-{}", c.to_lowercase()) } else { c.into() };
    format!("{variant:?}").chars().map(part).collect::<String>().split_off(1)
}

pub(super) fn write_json(
    failure: &Explanation,
    search: Option<&Search>,
    console: &mut Console,
) -> Outcome {
    let title = failure.dump().and_then(Dump::title);
    let findings = findings(failure, search).map(|finding| FindingObject {
        kind: SECTIONS.iter().find(|(kind, ..)| *kind == finding.kind()).map(|(.., name)| *name),
        cause: finding.cause().map(kebab_case),
        text: finding.text(),
        line: finding.line(),
    });
    let line = |(dump, node): (&Dump, Node<'_>)| {
        dump.dag().display_node(node).dialect(Dialect::Llvm22).to_string()
    };
    let object = FailureObject {
        version: json::VERSION,
        kind: "failure",
        failure: kebab_case(failure.kind()),
        line: failure.line(),
        message: failure.message(),
        function: failure.function(),
        block: title.and_then(|title| title.block_name()),
        block_number: title.and_then(|title| title.block_number()),
        target: failure.target(),
        pass: failure.pass(),
        command: failure.command().filter(|_| search.is_none()),
        node: failure.dump().zip(failure.node()).map(line),
        findings: findings.collect(),
        fixes: search.map_or(&[], |search| &search.fixes),
        tried: search.map(|search| search.summary.as_str()),
        versions: search.map_or(&[], |search| &search.versions),
    };
    Ok(json::write_line(&object, console)?)
}
