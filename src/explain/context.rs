//! What the lines around a failure say: the stack dump, the backtrace and the matcher's trace.

use super::targets::{self, Target};
use super::{Finding, FrontEnd};

type Lines = [(u64, String)];

#[derive(Clone, Debug, Default)]
pub(super) struct Context {
    pub(super) function: Option<String>,
    pub(super) pass: Option<String>,
    pub(super) target: Option<&'static Target>,
    pub(super) command: Option<String>,
    pub(super) front_end: Option<FrontEnd>,
}

fn after<'a>(line: &'a str, words: &str) -> Option<&'a str> {
    line.split_once(words).map(|(_, rest)| rest.trim())
}

impl Context {
    /// `own` starts with the line of the failure.
    pub(super) fn new(before: &Lines, own: &Lines) -> Self {
        let texts = || own.iter().map(|(_, text)| text.as_str());
        let running = texts()
            .filter_map(|it| after(it, "Running pass '")?.split_once("' on function '"))
            .next_back();
        let in_pass = running
            .map(|(_, name)| name.trim_start_matches('@').trim_end_matches('\'').trim_matches('"'));
        // `error: a.c:3:7: in function f void (ptr): …`
        let in_message = || after(&own.first()?.1, ": in function ")?.split(' ').next();
        let command = texts().find_map(|line| after(line, "Program arguments:"));
        let pass = running.map(|(pass, _)| pass);
        let all = || before.iter().map(|(_, text)| text.as_str()).chain(texts());
        Self {
            function: in_pass.or_else(in_message).map(String::from),
            pass: pass.map(String::from),
            target: pass.and_then(targets::of_pass).or_else(|| targets::of_command(command?)),
            command: command.map(String::from),
            front_end: command
                .and_then(|it| FrontEnd::of_program(it.split(' ').next()?))
                .or_else(|| all().find_map(FrontEnd::of_message)),
        }
    }
}

/// What the matcher's trace and the backtrace add.
pub(super) fn facts(
    before: &Lines,
    own: &Lines,
    context: &Context,
) -> impl Iterator<Item = Finding> {
    [last_match(before, context), first_frame(own)].into_iter().flatten().map(Finding::fact)
}

/// `Match failed at index 412`, since selection last started on a node.
fn last_match(before: &Lines, context: &Context) -> Option<String> {
    let ends = |line: &str| line.contains("ISEL: Starting") || line.contains("Match complete");
    let mut trace = before.iter().rev().take_while(|(_, line)| !ends(line));
    let (number, index) =
        trace.find_map(|(number, line)| Some((number, after(line, "Match failed at index ")?)))?;
    let target = context.target.map_or("<Target>", |target| target.prefix);
    Some(format!(
        "The last pattern that was tried failed at index {index} of the matcher table (line {number}). \
         That table is in {target}GenDAGISel.inc, in LLVM's build folder; llvm-tblgen writes each \
         entry's index as a comment unless it is run with -omit-comments."
    ))
}

/// `#10 0x7f05 llvm::SelectionDAG::UnrollVectorOp(…)`: the innermost frame in the code generator.
fn first_frame(own: &Lines) -> Option<String> {
    let frames = own.iter().filter_map(|(number, line)| {
        let name = after(after(line, "#")?, " llvm::")?.split('(').next()?;
        ["DAG", "Lowering", "Legaliz"]
            .iter()
            .any(|word| name.contains(word))
            .then_some((number, name))
    });
    // These are in every failure of selection.
    let (number, name) =
        frames.into_iter().next().filter(|it| !it.1.starts_with("SelectionDAGISel"))?;
    Some(format!("It happened in {name} (line {number})."))
}
