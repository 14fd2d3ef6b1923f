//! Whose failure it is, when it is not the code generator's.

use super::context::{self, Line, Lines, after, has_any};
use super::{Explanation, Finding, FrontEnd};
use crate::read::FailureKind;

const OPTIMIZER: &str = "LLVM's optimizer";
const CLANG: &str = "clang's front end";

/// Entries of a stack dump, and folders of source files, that belong to other parts of a compiler.
const PARTS: [(&str, &str); 11] = [
    ("Running pass \"", OPTIMIZER),
    ("\tOptimizer", OPTIMIZER),
    (" Optimizer", OPTIMIZER),
    ("Per-module optimization passes", OPTIMIZER),
    ("Per-function optimization", OPTIMIZER),
    ("/lib/Transforms/", OPTIMIZER),
    ("current parser token", CLANG),
    ("LLVM IR generation of declaration", CLANG),
    ("/clang/lib/", CLANG),
    ("/mlir/lib/", "MLIR"),
    ("/mlir/include/", "MLIR"),
];

/// Whether a line shows that the code generator was running.
fn shows_code_generator(line: &str) -> bool {
    let is_clangs = line.contains("clang/lib/CodeGen/");
    let signs =
        ["Code generation", "Instruction Selection", "-isel\"", "/lib/CodeGen/", "/lib/Target/"];
    !is_clangs && has_any(line, &signs) || context::frame(line).is_some()
}

/// Any part of a compiler can assert, crash or stop with a fatal error. `own` starts with the line
/// of the failure.
pub(super) fn outside_code_generator(failure: &Explanation, own: &Lines) -> Option<Finding> {
    let may_be_anyones = matches!(failure.kind, FailureKind::Fatal | FailureKind::Assertion);
    // The paths in a command say nothing of where it failed.
    let lines = || own.iter().filter(|(_, text)| !text.contains("Program arguments:"));
    if !may_be_anyones
        || failure.node.is_some()
        || failure.context.target.is_some()
        || lines().any(|(_, text)| shows_code_generator(text))
    {
        return None;
    }
    for (number, text) in lines().rev() {
        if let Some((_, part)) = PARTS.iter().find(|(sign, _)| text.contains(sign)) {
            let text =
                format!("It failed in {part}, and not in the code generator:\n{}", text.trim());
            return Some(Finding::fact(*number, &text));
        }
    }
    // Any program that is built on LLVM's libraries prints a stack dump.
    let (number, _) = context::last_part(own, |text| after(text, "Program arguments:"))?;
    let program = failure.context.program()?;
    let name = program.rsplit(['/', '\\']).next()?;
    let is_opt = name.split(['-', '.']).next() == Some("opt");
    let is_unknown = FrontEnd::of_program(program).is_none() && failure.pass().is_none();
    let text = format!("It is {name} that failed, and its stack dump shows no code generation.");
    (is_opt || is_unknown).then(|| Finding::fact(number, &text))
}

/// `python3: a.c:12: f: Assertion …`, `clang: error: …`, `a.c:3:1: error: …`
pub(super) fn other_error((number, text): &Line) -> Option<Finding> {
    let text = text.trim();
    let is_assertion = text.contains("Assertion ");
    if !is_assertion && !has_any(text, &["error: ", "error[", "Error: ", "undefined reference"]) {
        return None;
    }
    let first = text.split_once(": ").map_or("", |(first, _)| first);
    let is_program = !has_any(first, &[" ", ":", "(", "rror"]) && !first.is_empty();
    let what = if is_assertion { "a failed assertion" } else { "an error" };
    let whose = match is_program {
        true => format!("{what} of {first}"),
        false => format!("{what} that shows no sign of LLVM's code generator"),
    };
    Some(Finding::fact(*number, &format!("line {number} is {whose}:\n{text}")))
}
