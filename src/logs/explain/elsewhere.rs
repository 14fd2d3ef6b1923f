//! Whose failure it is, when it is not the code generator's.

use super::context::{self, Line, Lines, after, has_any};
use super::{Explanation, Finding, FrontEnd};
use crate::read::FailureKind;

const OPTIMIZER: &str = "LLVM's optimizer";
const CLANG: &str = "clang's front end";

/// Words that show which part was running. `None` stands for the code generator.
type Sign = (&'static [&'static str], Option<&'static str>);

/// In the entries of a stack dump. These outweigh all else, since the optimizer also calls into the
/// back ends' files.
#[rustfmt::skip]
const ENTRIES: [Sign; 3] = [
    (&["Code generation", "Instruction Selection", "-isel\""], None),
    (&["Running pass \"", "\tOptimizer", " Optimizer", "Per-module optim", "Per-function optim"], Some(OPTIMIZER)),
    (&["current parser token", "LLVM IR generation of declaration"], Some(CLANG)),
];

/// In the place of an assertion, or in a frame of a backtrace.
#[rustfmt::skip]
const PLACES: [Sign; 5] = [
    (&["SelectionDAG", "llvm/lib/CodeGen/", "llvm/lib/Target/", "llvm::Machine", "AsmPrinter"], None),
    (&["llvm/lib/Transforms/", "../lib/Transforms/", " llvm::PassManager<"], Some(OPTIMIZER)),
    (&["clang/lib/Sema/", "clang/lib/AST/", "clang/lib/CodeGen/CG", " clang::Sema::"], Some(CLANG)),
    (&["/mlir/lib/", "/mlir/include/", " mlir::"], Some("MLIR")),
    (&["/swift/lib/S", " swift::SIL"], Some("Swift's front end")),
];

/// Any part of a compiler can assert, crash or stop with a fatal error. `own` starts with the line
/// of the failure.
pub(super) fn outside_code_generator(failure: &Explanation, own: &Lines) -> Option<Finding> {
    let may_be_anyones = matches!(failure.kind, FailureKind::Fatal | FailureKind::Assertion);
    let is_llc = failure.front_end() == Some(FrontEnd::Llc);
    if !may_be_anyones || is_llc || failure.node.is_some() {
        return None;
    }
    // The paths in a command say nothing of where it failed.
    let lines = || own.iter().filter(|(_, text)| !text.contains("Program arguments:"));
    let shown_by = |signs: &[Sign], line: &str| {
        signs.iter().find(|(words, _)| has_any(line, words)).map(|(_, part)| *part)
    };
    // A stack dump ends with its innermost entry, and a backtrace starts with it.
    let entry = lines().rev().find_map(|line| Some((line, shown_by(&ENTRIES, &line.1)?)));
    let place = || lines().find_map(|line| Some((line, shown_by(&PLACES, &line.1)?)));
    if let Some(((number, line), part)) = entry.or_else(place) {
        let text =
            format!("It failed in {}, and not in the code generator:\n{}", part?, line.trim());
        return Some(Finding::fact(*number, &text));
    }
    // Any program that is built on LLVM's libraries prints a stack dump.
    let (number, _) = context::last_part(own, |text| after(text, "Program arguments:"))?;
    let program = failure.context.program()?;
    let name = program.rsplit(['/', '\\']).next()?;
    let is_opt = name.split(['-', '.']).any(|part| part == "opt");
    let may_generate_code = FrontEnd::of_program(program).is_some()
        || failure.pass().is_some()
        || failure.context.target.is_some();
    let text = format!("It is {name} that failed, and its stack dump shows no code generation.");
    (is_opt || !may_generate_code).then(|| Finding::fact(number, &text))
}

/// `python3: a.c:12: f: Assertion …`, `clang: error: …`, `a.c:3:1: error: …`
pub(super) fn other_error((number, text): &Line) -> Option<Finding> {
    let text = text.trim();
    let is_assertion = text.contains("Assertion ");
    if !is_assertion
        && !has_any(text, &["error: ", "error : ", "error[", "Error: ", "undefined reference"])
    {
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
