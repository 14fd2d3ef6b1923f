//! One pair of dumps, as text or as JSON.

use itertools::Itertools;
use selection_dag::{Comparison, Culprit, Dump, Harm, Mismatch, Phase, PhaseCheck};
use serde::Serialize;

use crate::output::json::Head;
use crate::output::names;

/// Longer lists are cut, and `--format json` has them whole.
const MOST_LINES: usize = 12;

/// `type legalization (type-legalized) changes the result`
pub(super) fn deed(later: &Dump, mismatch: &Mismatch) -> String {
    let harm = match mismatch.harm() {
        Harm::Poison => "adds poison",
        Harm::UndefinedBehavior => "adds undefined behaviour",
        _ => "changes the result",
    };
    format!("{} {harm}", pass(later.phase()))
}

/// `eval` is the start of a command that evaluates the log's dumps.
pub(super) fn text(phase: &PhaseCheck<'_>, mismatch: &Mismatch, eval: &str) -> String {
    let [earlier, later] = phase.dumps();
    let (place, deed) = (names::place(later), deed(later, mismatch));
    let mut lines = vec![format!("{place}: {deed} (line {})", later.line())];
    let inputs = mismatch.inputs().map(|input| input.replace('=', " = "));
    lines.push(format!(
        "  for   {}",
        Some(cut(inputs).join(";  ")).filter(|all| !all.is_empty()).unwrap_or("any input".into())
    ));
    lines.extend(
        cut(mismatch
            .outputs()
            .map(|[output, old, new]| format!("{output}  was {old}, and is {new}")))
        .iter()
        .map(|line| format!("  {line}")),
    );
    match (phase.culprit(), phase.candidates()) {
        (Some(culprit), _) => {
            lines.push(format!("  {}", heading(culprit)));
            lines.extend(cut(culprit.new_nodes().iter().cloned()).iter().map(|node| format!("    new  {node}")));
        }
        (None, []) => lines.push("  The log has no rewrite in this phase. With them, as from `sdag log --rewrites`, the one at fault is named.".into()),
        (None, candidates) => {
            lines.push("  The log does not settle which rewrite is at fault. The candidates:".into());
            lines.extend(cut(candidates.iter().map(heading)).iter().map(|line| format!("    {line}")));
        }
    }
    lines.push(format!(
        "  To see the values before and after, with --index {} and --index {}:",
        earlier.index(),
        later.index()
    ));
    let set = |input: String| format!(" --set {}", shlex::try_quote(&input).unwrap_or_default());
    lines.push(format!(
        "    {eval} --index {}{}",
        later.index(),
        mismatch.inputs().map(set).join("")
    ));
    lines.join("\n") + "\n\n"
}

fn cut(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    if lines.len() > MOST_LINES {
        let more = lines.split_off(MOST_LINES - 1).len();
        lines.push(format!("and {more} more"));
    }
    lines
}

/// What has run before the dump of a phase.
fn pass(phase: Option<&Phase>) -> String {
    let passes = [
        (Phase::OPTIMIZED_LOWERED, "the first combine"),
        (Phase::TYPE_LEGALIZED, "type legalization"),
        (Phase::OPTIMIZED_TYPE_LEGALIZED, "the combine after type legalization"),
        (Phase::VECTOR_LEGALIZED, "vector legalization"),
        (Phase::VECTOR_TYPE_LEGALIZED, "type legalization after vector legalization"),
        (Phase::OPTIMIZED_VECTOR_LEGALIZED, "the combine after vector legalization"),
        (Phase::LEGALIZED, "operation legalization"),
        (Phase::OPTIMIZED_LEGALIZED, "the last combine"),
        (Phase::SELECTED, "instruction selection"),
    ];
    match (phase, passes.iter().find(|(known, _)| Some(known) == phase)) {
        (Some(phase), Some((_, words))) => format!("{words} ({phase})"),
        (Some(phase), None) => format!("the phase {phase}"),
        (None, _) => "the step between two dumps".into(),
    }
}

fn heading(culprit: &Culprit) -> String {
    let rule = culprit.rule().map(|rule| format!("the rule {rule:?} on ")).unwrap_or_default();
    format!("line {}: {rule}{}", culprit.line(), culprit.node())
}

#[derive(Serialize)]
struct CheckObject<'a> {
    #[serde(flatten)]
    head: Head,
    phase: Option<String>,
    line: u64,
    index: usize,
    verdict: String,
    harm: Option<String>,
    proved: bool,
    culprit: Option<RewriteObject<'a>>,
    candidates: Vec<RewriteObject<'a>>,
    input_count: Option<usize>,
    blockers: &'a [String],
    inputs: Vec<String>,
    outputs: Vec<OutputObject<'a>>,
}

#[derive(Serialize)]
struct RewriteObject<'a> {
    line: u64,
    opcode: &'a str,
    node: &'a str,
    rule: Option<&'a str>,
    new_nodes: &'a [String],
}

#[derive(Serialize)]
struct OutputObject<'a> {
    output: &'a str,
    old: &'a str,
    new: &'a str,
}

fn rewrite(culprit: &Culprit) -> RewriteObject<'_> {
    let (line, opcode, node) = (culprit.line(), culprit.opcode(), culprit.node());
    RewriteObject { line, opcode, node, rule: culprit.rule(), new_nodes: culprit.new_nodes() }
}

pub(super) fn json(phase: &PhaseCheck<'_>) -> String {
    let ([_, later], comparison, mismatch) =
        (phase.dumps(), phase.result().ok(), phase.result().err());
    let object = CheckObject {
        head: Head::new("check", later),
        phase: later.phase().map(ToString::to_string),
        line: later.line(),
        index: later.index(),
        verdict: phase.verdict().to_string(),
        harm: mismatch.map(|mismatch| mismatch.harm().to_string()),
        proved: comparison.is_some_and(Comparison::is_proved),
        culprit: phase.culprit().map(rewrite),
        candidates: phase.candidates().iter().map(rewrite).collect(),
        input_count: comparison.map(Comparison::inputs),
        blockers: comparison.map(Comparison::blockers).unwrap_or_default(),
        inputs: mismatch.into_iter().flat_map(Mismatch::inputs).collect(),
        outputs: mismatch
            .into_iter()
            .flat_map(Mismatch::outputs)
            .map(|[output, old, new]| OutputObject { output, old, new })
            .collect(),
    };
    // Strings and numbers are always JSON.
    serde_json::to_string(&object).unwrap_or_default() + "\n"
}
