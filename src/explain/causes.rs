//! The causes that follow from a line of the input, and the next experiment where none does.

use super::context::{Lines, after, has_any, last_part, unrecognized};
use super::{Cause, Explanation, Finding, FrontEnd, facts, features, nodes, targets};
use crate::ir::{Opcode, ValueType};
use crate::read::FailureKind;

const RERUN: &str = "`sdag explain --run COMMAND` reruns the compiler with each feature and CPU, \
                     and says whether any makes it compile.";
const REPORT: &str =
    "`sdag explain --report FOLDER --run COMMAND` shrinks the IR and prepares a bug report.";

/// A guess and its advice. The lines are those before the failure.
type Rule = fn(&Explanation, &Lines) -> Option<Vec<Finding>>;

/// The most telling evidence comes first.
const RULES: [Rule; 9] = [
    other_target,
    unknown_processor,
    soft_float,
    immediate_out_of_range,
    missing_feature,
    library_call,
    illegal_type,
    stack_address,
    back_end_fault,
];

pub(super) fn of(failure: &Explanation, before: &Lines) -> Vec<Finding> {
    let advice = match failure.kind {
        FailureKind::GlobalIsel => {
            "Select with SelectionDAG: -global-isel=0 (clang: -fno-global-isel), or fall back to it with -global-isel-abort=2."
        }
        FailureKind::NoDebugOption => {
            "`sdag log MODULE` gets a log without one. Or configure LLVM with -DLLVM_ENABLE_ASSERTIONS=ON."
        }
        FailureKind::Backtrace => {
            "If the compiler hangs, log its rewrites for a while, and `explain` finds a cycle in them: \
             `timeout 10 sdag log MODULE --rewrites | sdag explain`."
        }
        FailureKind::Unfinished => {
            "Paste the lines that follow too, down to the end of the stack dump."
        }
        _ => {
            let found = RULES.iter().find_map(|rule| rule(failure, before));
            return found.unwrap_or_else(|| next_experiment(failure));
        }
    };
    vec![Finding::advice(advice)]
}

fn next_experiment(failure: &Explanation) -> Vec<Finding> {
    let mut findings = match failure.kind {
        // The diagnostic is the cause, in the back end's own words.
        FailureKind::Unsupported => return vec![Finding::rerun(RERUN)],
        FailureKind::Assertion | FailureKind::Fatal => {
            vec![Finding::no_cause(), Finding::rerun(REPORT)]
        }
        _ => vec![Finding::no_cause(), Finding::rerun(RERUN)],
    };
    if failure.kind == FailureKind::Legalizer && failure.node().is_none() {
        findings.push(Finding::advice(
            "Only an LLVM with assertions prints the node: `sdag log MODULE | sdag explain`.",
        ));
    }
    findings
}

fn blame(cause: Cause, line: u64, guess: &str, advice: &str) -> Option<Vec<Finding>> {
    Some(vec![Finding::guess(cause, line, guess), Finding::advice(advice)])
}

/// Whether the failure is of an operation that the target, as it was set up, does not have.
fn lacks_instruction(failure: &Explanation) -> bool {
    use FailureKind::{CannotSelect, Intrinsic, Legalizer, Unsupported};
    matches!(failure.kind, Intrinsic | CannotSelect | Legalizer | Unsupported)
}

fn other_target(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let name = failure.intrinsic()?;
    let owner = targets::of_intrinsic(name)?.name;
    let target = failure.target().filter(|target| *target != owner)?;
    let guess = format!("Only the {owner} back end lowers {name}, and the target is {target}.");
    let advice = "Check the target triple, and the conditions under which that code is compiled.";
    blame(Cause::OtherTarget, failure.line, &guess, advice)
}

/// `'sm_137' is not a recognized processor for this target (ignoring processor)`
fn unknown_processor(failure: &Explanation, before: &Lines) -> Option<Vec<Finding>> {
    let (line, cpu) = last_part(before, |text| unrecognized(text, "processor"))?;
    let guess = format!(
        "This LLVM does not know the processor {cpu}, so it compiled without that one's features."
    );
    let advice = "Name a processor that it knows (`llc -mtriple=TRIPLE -mcpu=help` lists them), or use a newer LLVM.";
    blame(Cause::MissingFeature, line, &guess, advice).filter(|_| lacks_instruction(failure))
}

fn soft_float(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    const OPTIONS: [&str; 5] =
        ["+soft-float", "-msoft-float", "-mgeneral-regs-only", "-mno-sse", "-sse"];
    const RUST_TARGETS: [&str; 4] =
        ["x86_64-unknown-none", "x86_64-unknown-uefi", "i686-unknown-uefi", "-softfloat"];
    let (line, _) = failure.context.command.as_ref()?;
    let is_rust = failure.front_end() == Some(FrontEnd::Rustc);
    let sign = failure.context.words().into_iter().find(|word| {
        OPTIONS.contains(word) || is_rust && RUST_TARGETS.iter().any(|end| word.ends_with(end))
    })?;
    let needs_registers = |ty: &ValueType| ty.is_float() || ty.lanes().is_some();
    let is_involved = match failure.kind {
        FailureKind::Legalizer => has_any(&failure.message, &["split", "soften", "scalarize"]),
        FailureKind::Unsupported => failure.message.contains("register return"),
        _ => failure.node().is_some_and(|node| node.types().iter().any(needs_registers)),
    };
    let guess = format!(
        "{sign} means soft float: the registers for floats and vectors are off, and this code needs them."
    );
    let advice = "Keep such code out of this build, or build it with hardware floats.";
    blame(Cause::MissingFeature, *line, &guess, advice)
        .filter(|_| is_involved && lacks_instruction(failure))
}

/// `v8i16 = AArch64ISD::VSHL t2, Constant:i32<40>`
fn immediate_out_of_range(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let node = failure.node().filter(|_| failure.kind == FailureKind::CannotSelect)?;
    let is_shift = has_any(after(node.name(), "ISD::")?, &["VSHL", "VLSHR", "VASHR", "VSHR"]);
    let amount = node.operand_node(1)?.constant().filter(|_| is_shift)?;
    let ty = node.types().first()?;
    let bits = ty.element().bits()?;
    let guess = format!("The shift by {amount} is out of range: {ty} has elements of {bits} bits.");
    let advice = "Check the constant that the source passes to the intrinsic.";
    blame(Cause::Immediate, failure.line, &guess, advice)
        .filter(|_| !(0..=bits as i64).contains(&amount))
}

fn missing_feature(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let name = failure.intrinsic().or(failure.opcode())?;
    // A feature adds instructions and wider vectors. It does not give a 32-bit target 64-bit values.
    let can_help = match failure.kind {
        FailureKind::Intrinsic | FailureKind::CannotSelect => true,
        FailureKind::Legalizer => failure.message.contains("split"),
        _ => false,
    };
    let of_node = || features::of_node(failure.node()?);
    let mut needed = features::of_intrinsic(name).or_else(of_node).filter(|_| can_help)?;

    let words = failure.context.words();
    let all = needed.join(" and ");
    needed.retain(|feature| {
        let is_it = |name: &str| name == *feature || name == features::in_rust(feature);
        !words
            .iter()
            .any(|word| word.strip_prefix('+').or(word.strip_prefix("-m")).is_some_and(is_it))
    });
    if let Some((line, _)) = failure.context.command.as_ref().filter(|_| needed.is_empty()) {
        let fact = format!("{name} needs {all}, but the command turns that on already.");
        return Some(vec![Finding::fact(*line, &fact), Finding::no_cause(), Finding::rerun(RERUN)]);
    }

    let mut options = Vec::new();
    for front_end in [FrontEnd::Llc, FrontEnd::Clang, FrontEnd::Rustc] {
        if failure.front_end().is_none_or(|own| own == front_end) {
            let mut names = needed.clone();
            if front_end == FrontEnd::Rustc {
                names.iter_mut().for_each(|name| *name = features::in_rust(name));
            }
            let arguments = front_end.feature_arguments(&names, failure.target());
            options.push(format!("{} for {}", arguments.join(" "), front_end.name()));
        }
    }
    let mut advice = format!(
        "Turn it on, if the CPUs that will run the code have it: {}.",
        options.join(", or ")
    );
    if failure.context.lto_module.is_some() {
        advice += " With LTO, do so where the function's source is compiled.";
    }
    let guess = format!("A feature is off: llc compiles {name} with {all}, and not without.");
    blame(Cause::MissingFeature, failure.line, &guess, &advice)
}

fn library_call(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    if failure.kind == FailureKind::Unsupported && failure.message.contains("'__stack_chk_fail'") {
        let guess =
            "The stack protector adds the call of __stack_chk_fail, which this target cannot make.";
        let advice = "Turn it off: -fno-stack-protector for clang. Some distributions turn it on by default.";
        return blame(Cause::Unsupported, failure.line, guess, advice);
    }
    let name = failure.opcode().filter(|name| facts::is_math_function(name))?;
    let target = failure.target().and_then(targets::of_pass).filter(|target| target.is_gpu())?;
    let guess = format!("{} has no C library to call for {name}.", target.name);
    let advice = "Call the function in the GPU's own math library, and link that in.";
    blame(Cause::Unsupported, failure.line, &guess, advice)
        .filter(|_| failure.kind == FailureKind::CannotSelect)
}

/// The legalizer stops at the first result whose type is not legal.
fn illegal_type(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let is_result = failure.kind == FailureKind::Legalizer && failure.message.contains("result");
    let name = failure.intrinsic().filter(|_| is_result)?;
    let ty = failure.node()?.types().first()?.to_string();
    let guess = format!(
        "{name} is called on {ty}, which is not a legal type here, and the legalizer cannot change the types of this intrinsic."
    );
    Some(vec![Finding::guess(Cause::Type, failure.line, &guess), Finding::rerun(RERUN)])
}

fn stack_address(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let node = failure.node().filter(|node| node.opcode() == Opcode::FRAME_INDEX)?;
    let guess = "This stack address is an i64, and AMDGPU's have 32 bits, so the alloca is in the wrong address space.";
    let advice =
        "Put each alloca in address space 5, as the data layout's A5 says, and cast its pointer.";
    blame(Cause::AddressSpace, failure.line, guess, advice)
        .filter(|_| node.types() == [ValueType::I64] && failure.target() == Some("AMDGPU"))
}

/// What no program and no option should be able to bring about.
fn back_end_fault(failure: &Explanation, before: &Lines) -> Option<Vec<Finding>> {
    let (line, fault) = match failure.kind {
        FailureKind::InvalidNode => {
            (failure.line, "the code that made the node and its description disagree".into())
        }
        FailureKind::Scheduling => (failure.line, "its nodes cannot be put in order".into()),
        _ if failure.node().is_some_and(|node| node.opcode() == Opcode::DELETED_NODE) => {
            (failure.line, "a node is still in use after it was deleted".into())
        }
        _ if failure
            .node()
            .is_some_and(|node| node.operand_nodes().any(|operand| operand.id() == node.id())) =>
        {
            (failure.line, "a node is its own operand".into())
        }
        FailureKind::Assertion => retyping_combine(before)?,
        _ => return None,
    };
    let guess = format!("This is a bug in the code generator: {fault}.");
    Some(vec![Finding::guess(Cause::BackEnd, line, &guess), Finding::rerun(REPORT)])
}

/// `Combining: t41: i29 = …`, and on the last line ` ... into: t58: i32 = …`
fn retyping_combine(before: &Lines) -> Option<(u64, String)> {
    fn id_and_type(line: &str) -> Option<(&str, &str)> {
        let (id, rest) = nodes::node_text(line)?.split_once(": ")?;
        Some((id, rest.split([',', ' ']).next()?))
    }
    let (line, result) = before.last().filter(|(_, text)| text.contains("... into: "))?;
    let (_, visit) = nodes::last_visit(before)?;
    let ((old, old_type), (new, new_type)) = (id_and_type(visit)?, id_and_type(result)?);
    let fault =
        format!("a combine replaced {old}, of type {old_type}, by {new}, of type {new_type}");
    (old_type != new_type).then_some((*line, fault))
}
