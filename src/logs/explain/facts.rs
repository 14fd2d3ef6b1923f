//! What the text of a failure shows: the meaning of its message and node, and the lines around it.

use super::context::{self, Lines, after, last_part, word_after};
use super::{Explanation, Finding, description, nodes, targets};
use crate::ir::Opcode;
use crate::read::FailureKind;

/// `own` starts with the line of the failure.
pub(super) fn of(failure: &Explanation, before: &Lines, own: &Lines) -> Vec<Finding> {
    let mut facts = vec![Finding::meaning(&meaning(failure))];
    let more = [
        node_meaning(failure).map(|text| Finding::meaning(&text)),
        failure.node().and_then(description::in_brief).map(|text| Finding::meaning(&text)),
        unreachable_message(failure, before),
        last_work(failure, before),
        ignored_feature(before),
        link_time(failure),
        last_match(failure, before),
        innermost_frames(failure, own),
    ];
    facts.extend(more.into_iter().flatten());
    facts
}

fn meaning(failure: &Explanation) -> String {
    let text = match failure.kind {
        FailureKind::Intrinsic => {
            let name = failure.intrinsic().unwrap_or("an intrinsic");
            return format!("No instruction that is enabled matches this call of {name}.");
        }
        FailureKind::CannotSelect => {
            let name = failure.opcode().unwrap_or("a node");
            return format!(
                "LLVM could not select {name}: no pattern that is enabled matches it on its types."
            );
        }
        FailureKind::Legalizer => return legalizer_meaning(failure),
        FailureKind::Assertion => return assertion_meaning(&failure.message),
        FailureKind::GlobalIsel => "This error is from GlobalISel, which builds no SelectionDAG.",
        FailureKind::InvalidNode => {
            "The back end made a node that breaks the description of it in its own TableGen files."
        }
        FailureKind::Scheduling => {
            "The scheduler found no order for the selected nodes: those that it lists still wait for each other."
        }
        FailureKind::NoDebugOption => {
            "This LLVM was built without assertions, so it has no -debug-only."
        }
        FailureKind::Unsupported => {
            "The back end refused this code with a diagnostic of its own. It did not crash."
        }
        FailureKind::LibraryCall => {
            "The legalizer found no instruction for an operation, and no function of a runtime library that it may call instead."
        }
        FailureKind::Backtrace if context::reports_signal(&failure.message) => {
            "The compiler crashed in LLVM's code generator, without a message."
        }
        FailureKind::Backtrace => {
            "This backtrace is in the code generator, and comes with no error of LLVM's."
        }
        FailureKind::Unfinished => {
            "The text reports no error. It ends while LLVM works on this node."
        }
        _ if failure.message.contains("Stack dump:") => "The compiler crashed without a message.",
        _ => "LLVM stopped with a fatal error.",
    };
    text.into()
}

/// Each way to make a type legal, and the types that it is for.
const ACTIONS: [(&str, &str); 7] = [
    ("soften", "a float type that the target has no registers for, into an integer"),
    ("soft promote", "a half-precision float, into an integer"),
    ("promote", "a type that is too narrow for the target, into a wider one"),
    ("expand", "an integer or float that is too wide for the target, into two halves"),
    ("split", "a vector that the target has no registers for, into two halves"),
    ("widen", "a vector with too few elements for the target, into a longer one"),
    ("scalarize", "a vector of one element, into that element"),
];

fn legalizer_meaning(failure: &Explanation) -> String {
    let part = if failure.message.contains("operand") { "an operand" } else { "the result" };
    let mut node = String::from(failure.opcode().unwrap_or("some operation"));
    let result = failure.node().and_then(|node| node.type_names().next());
    if failure.message.contains("result")
        && let Some(ty) = result
    {
        node += &format!(" on {ty}");
    }
    let Some(rest) = after(&failure.message, "Do not know how to ") else {
        let message = failure.message.to_lowercase();
        let action = ACTIONS
            .iter()
            .find(|(verb, _)| message.contains(&format!(" {verb} ")) && *verb != "expand");
        let action = action.map(|(verb, what)| format!(" To {verb} is to turn {what}."));
        return format!(
            "A legalizer, which rewrites the types and operations that the target lacks, could not rewrite {node}.{}",
            action.unwrap_or_default()
        );
    };
    match ACTIONS.iter().find(|(verb, _)| rest.starts_with(verb)) {
        Some((verb, what)) => format!(
            "The type legalizer had to {verb} {part} of {node}, and has no rule for that. To {verb} is to turn {what}."
        ),
        None => format!("The legalizer has no rule for {node} on its types."),
    }
}

fn assertion_meaning(message: &str) -> String {
    let mut text = String::from("One of LLVM's own checks failed");
    let mut words = message.split([' ', '/', '\\']);
    if let Some(file) = words.find(|word| context::has_any(word, &[".cpp", ".h:", ".h,"])) {
        text.extend([" in ", file.trim_end_matches([':', '!', ','])]);
    }
    // The claim can be several string literals in a row.
    match after(message, "&& \"").and_then(|rest| rest.rsplit_once('"')) {
        Some((claim, _)) => text + ": " + &claim.replace("\" \"", ""),
        None => text + ".",
    }
}

/// What in a program gives the node, where its line does not make that plain.
fn node_meaning(failure: &Explanation) -> Option<String> {
    if failure.kind != FailureKind::CannotSelect {
        return None;
    }
    if failure.opcode()?.contains("ISD::") {
        return Some("The back end made this node itself.".into());
    }
    let node = failure.node()?;
    let source = match node.opcode() {
        Opcode::CATCHRET | Opcode::CLEANUPRET => "exception handling with funclets",
        Opcode::BRIND => "an indirect branch: a computed goto, or the jump table of a switch",
        Opcode::BLOCK_ADDRESS => "the address of a label, as for a computed goto",
        Opcode::BR_JT | Opcode::JUMP_TABLE => "the jump table of a switch",
        Opcode::DYNAMIC_STACKALLOC | Opcode::STACKSAVE | Opcode::STACKRESTORE => {
            "an alloca or array whose size is not constant, or which is not in the first block"
        }
        Opcode::GLOBAL_TLS_ADDRESS => "the address of a thread-local variable",
        Opcode::FRAME_INDEX => "the address of an alloca or of another slot on the stack",
        _ if is_math_function(node.name()) => {
            let ty = node.types().first()?;
            let how = if ty.lanes().is_some() { "for each element of the vector" } else { "on" };
            return Some(format!(
                "Where a target has no instruction for {}, LLVM calls the C library {how} {ty}. Here it has not.",
                node.name()
            ));
        }
        _ => {
            let access = node.memory()?;
            let narrow = access.narrow_type();
            let mut text = match narrow.filter(|ty| ty.element().is_float()) {
                Some(ty) => format!("In memory, the value has the float type {ty}"),
                None => format!("The access has {} bits", access.size_bytes()?.checked_mul(8)?),
            };
            if access.address_space() != 0 {
                text += &format!(", in address space {}", access.address_space());
            }
            return Some(text + ".");
        }
    };
    Some(format!("This node comes from {source}."))
}

pub(super) fn is_math_function(opcode: &str) -> bool {
    const NAMES: &str = "fsin fcos ftan fasin facos fatan fatan2 fsinh fcosh ftanh fsincos fpow \
                         fexp fexp2 fexp10 flog flog2 flog10";
    NAMES.split(' ').any(|name| name == opcode)
}

/// `llvm_unreachable` prints its message on a line of its own.
fn unreachable_message(failure: &Explanation, before: &Lines) -> Option<Finding> {
    if !failure.message.contains("UNREACHABLE") {
        return None;
    }
    let (number, text) = before.last()?;
    let is_message = number + 1 == failure.line && nodes::node_text(text).is_none();
    is_message.then(|| Finding::fact(*number, &format!("Its message is:\n{}", text.trim())))
}

/// The last thing that a log shows before an assertion.
fn last_work(failure: &Explanation, before: &Lines) -> Option<Finding> {
    let (_, last) = before.last()?;
    if failure.kind != FailureKind::Assertion || nodes::node_text(last).is_none() {
        return None;
    }
    let (number, visit) = nodes::last_visit(before)?;
    let mut text = format!("LLVM was last working on this:\n{}", visit.trim());
    if last.contains("... into: ") {
        text.extend(["\n", last.trim()]);
    }
    Some(Finding::fact(*number, &text))
}

/// `'+avx3' is not a recognized feature for this target (ignoring feature)`
fn ignored_feature(before: &Lines) -> Option<Finding> {
    let (number, name) = last_part(before, |text| context::unrecognized(text, "feature"))?;
    Some(Finding::fact(number, &format!("This target has no feature {name}, so LLVM ignored it.")))
}

fn link_time(failure: &Explanation) -> Option<Finding> {
    let (number, module) = failure.context.lto_module.as_ref()?;
    let text = format!(
        "The module's name, {module}, shows LTO: the linker generates this code, with the CPU and \
         features that each function was compiled with, or else with its own."
    );
    Some(Finding::fact(*number, &text))
}

/// What the matcher has said since selection last started on a node.
fn last_match(failure: &Explanation, before: &Lines) -> Option<Finding> {
    let starts_anew = |text: &str| context::has_any(text, &["ISEL: Starting", "Match complete"]);
    let trace = &before[before.iter().rposition(|(_, text)| starts_anew(text)).unwrap_or(0)..];
    let failed = last_part(trace, |text| after(text, "Match failed at index "));
    let skipped = last_part(trace, |text| word_after(text, "false predicate) at index "));
    let (number, _) = failed.or(skipped)?;
    let mut text = String::new();
    if let Some((_, index)) = skipped {
        let index = index.trim_end_matches(',');
        text += &format!(
            "The matcher skipped the entry at index {index} for a false predicate: a check of a feature, a type or an operand. "
        );
    }
    if let Some((_, index)) = failed {
        text += &format!("The last pattern that it tried failed at index {index}. ");
    }
    let target = failure.target().and_then(targets::of_pass);
    text += &format!(
        "The matcher's table is in {}GenDAGISel.inc, in LLVM's build folder; llvm-tblgen writes \
         each entry's index and check as a comment unless it is run with -omit-comments.",
        target.map_or("<Target>", |target| target.prefix)
    );
    Some(Finding::fact(number, &text))
}

fn innermost_frames(failure: &Explanation, own: &Lines) -> Option<Finding> {
    /// The first is often a helper such as `getNode`, and the next two say who used it.
    const SHOWN: usize = 3;
    let mut frames = own.iter().filter_map(|(number, text)| Some((*number, context::frame(text)?)));
    // These drive all the others, and so are in every backtrace.
    let is_telling = |(_, name): &(u64, String)| !name.starts_with("SelectionDAGISel::");
    let (number, innermost) = frames
        .next()
        .filter(|first| is_telling(first) || failure.kind == FailureKind::Backtrace)?;
    let frames = frames.take_while(is_telling);
    let mut text = format!("It was in {innermost}");
    frames.take(SHOWN - 1).for_each(|(_, name)| text.extend([", called from ", &name]));
    Some(Finding::fact(number, &(text + ".")))
}
