//! The causes that follow from a line of the input, and the next experiment where none does.

use super::context::{Line, Lines, after, has_any, last_part, reports_signal, unrecognized};
use super::{Cause, Explanation, Finding, FrontEnd, facts, features, nodes, targets};
use crate::ir::{Opcode, ValueType};
use crate::read::FailureKind;
use crate::verify::FaultKind;

const RERUN: &str = "`sdag explain --run COMMAND` reruns the compiler with each feature and CPU, \
                     and says whether any makes it compile.";
const REPORT: &str =
    "`sdag explain --report FOLDER --run COMMAND` shrinks the IR and prepares a bug report.";

/// A guess and its advice. The lines are those before the failure.
type Rule = fn(&Explanation, &Lines) -> Option<Vec<Finding>>;

/// The most telling evidence comes first.
const RULES: [Rule; 13] = [
    invalid_node,
    missing_library_call,
    other_target,
    unknown_processor,
    soft_float,
    immediate_out_of_range,
    missing_feature,
    named_feature,
    feature_turned_off,
    math_function,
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
        FailureKind::Backtrace if reports_signal(&failure.message) => {
            return next_experiment(failure);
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
        FailureKind::Assertion | FailureKind::Fatal | FailureKind::Backtrace => {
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

/// `f64 = zero_extend t9`: a build with assertions would have refused to make the node.
fn invalid_node(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    // A damaged line could be why the node looks wrong.
    let (dump, node) =
        failure.dump().filter(|dump| dump.diagnostics().is_empty()).zip(failure.node())?;
    let faults = dump.dag().verify().err()?;
    let fault = faults.iter().find(|fault| {
        fault.nodes().first() == Some(&node.id()) && fault.kind() != FaultKind::Cycle
    })?;
    let guess =
        format!("The node is not valid, so the code that made it has a bug: {}.", fault.message());
    let advice = "An LLVM with assertions stops where the node is made: `sdag log MODULE --rewrites | sdag explain`.";
    blame(Cause::BackEnd, failure.line, &guess, advice)
}

/// `error: no libcall available for flog10`, and the call of nothing that LLVM then cannot select.
fn missing_library_call(failure: &Explanation, before: &Lines) -> Option<Vec<Finding>> {
    let name = failure.opcode().unwrap_or("").to_lowercase();
    let is_call = has_any(&name, &["call", "externalsymbol", "undef", "poison"]);
    let is_report =
        |(_, text): &&Line| FailureKind::of_line(text) == Some(FailureKind::LibraryCall);
    let is_own = failure.kind == FailureKind::LibraryCall
        || has_any(&failure.message, &["UNKNOWN_LIBCALL", "A call to built-in function"]);
    let (line, message) = match before.iter().rfind(is_report).filter(|_| is_call) {
        Some((line, message)) => (*line, message),
        // A symbol that is not the module's own is one that the legalizer has asked for.
        None if is_own || name == "externalsymbol" && failure.target() == Some("NVPTX") => {
            (failure.line, &failure.message)
        }
        None => return None,
    };
    if message.contains("__stack_chk_fail")
        || has_any(message, &["stack protector", "stackprotector"])
    {
        let guess = "The stack protector adds a call, of __stack_chk_fail or its like, which this target cannot make.";
        let advice = "Turn it off: -fno-stack-protector for clang. Some distributions turn it on by default.";
        return blame(Cause::Unsupported, line, guess, advice);
    }
    let operation = after(message, "available for ").unwrap_or("an operation in this code");
    let target = failure.target().unwrap_or("The target");
    let outcome = if line == failure.line {
        ""
    } else {
        " LLVM went on, and this node is what is left of the call."
    };
    let guess =
        format!("{target} has no instruction and no library function for {operation}.{outcome}");
    let advice = "Avoid the operation on that type, or call a function that does it, such as one of a GPU's own math library, and link that in.";
    blame(Cause::Unsupported, line, &guess, advice)
}

fn other_target(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let name = failure.intrinsic()?;
    let back_end = targets::of_intrinsic(name)?.name;
    let target = failure.target().filter(|target| *target != back_end)?;
    let guess = format!("Only the {back_end} back end lowers {name}, and the target is {target}.");
    let advice = "Check the target triple, and the conditions under which that code is compiled.";
    blame(Cause::OtherTarget, failure.line, &guess, advice)
}

/// `'sm_137' is not a recognized processor for this target (ignoring processor)`
fn unknown_processor(failure: &Explanation, before: &Lines) -> Option<Vec<Finding>> {
    if !lacks_instruction(failure) {
        return None;
    }
    let (line, cpu) = last_part(before, |text| unrecognized(text, "processor"))?;
    let guess = format!(
        "This LLVM does not know the processor {cpu}, so it compiled without that one's features."
    );
    let advice = "Name a processor that it knows (`llc -mtriple=TRIPLE -mcpu=help` lists them), or use a newer LLVM.";
    blame(Cause::MissingFeature, line, &guess, advice)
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
    if !is_involved || !lacks_instruction(failure) {
        return None;
    }
    let guess = format!(
        "{sign} means soft float: the registers for floats and vectors are off, and this code needs them."
    );
    let advice = "Keep such code out of this build, or build it with hardware floats.";
    blame(Cause::MissingFeature, *line, &guess, advice)
}

/// `v8i16 = AArch64ISD::VSHL t2, Constant:i32<40>`
fn immediate_out_of_range(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let node = failure.node()?;
    let is_shift = has_any(after(node.name(), "ISD::")?, &["VSHL", "VLSHR", "VASHR", "VSHR"]);
    let (amount, ty) = (node.operand_node(1)?.constant()?, node.types().first()?);
    let bits = ty.element().bits()?;
    if failure.kind != FailureKind::CannotSelect || !is_shift || (0..=bits as i64).contains(&amount)
    {
        return None;
    }
    let guess = format!("The shift by {amount} is out of range: {ty} has elements of {bits} bits.");
    let advice = "Check the constant that the source passes to the intrinsic.";
    blame(Cause::Immediate, failure.line, &guess, advice)
}

/// The types of the node's results and operands.
fn types_in(failure: &Explanation) -> Vec<ValueType> {
    let Some(node) = failure.node() else { return Vec::new() };
    let operands = node.operands().filter_map(|operand| node.dag.type_of(operand));
    node.types().iter().copied().chain(operands).collect()
}

fn missing_feature(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let name = failure.intrinsic().or(failure.opcode())?;
    // A feature adds instructions, wider vectors and masks. It does not give a 32-bit target 64-bit values.
    let can_help = match failure.kind {
        FailureKind::Intrinsic | FailureKind::CannotSelect => true,
        FailureKind::Legalizer => {
            let is_mask = |ty: &ValueType| ty.lanes().is_some() && ty.element() == ValueType::I1;
            failure.message.contains("split")
                || failure.message.contains("promote") && types_in(failure).iter().any(is_mask)
        }
        _ => false,
    };
    if !can_help {
        return None;
    }
    let of_node = || features::of_node(failure.node()?);
    let mut needed = features::of_intrinsic(name).or_else(of_node)?;

    let all = needed.join(" and ");
    needed.retain(|feature| failure.context.turns_on(feature) != Some(true));
    if needed.is_empty()
        && let Some((line, _)) = failure.context.command.as_ref()
    {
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
        "Turn it on if need be, and if the CPUs that will run the code have it: {}.",
        options.join(", or ")
    );
    if failure.context.lto_module.is_some() {
        advice += " With LTO, do so where the function's source is compiled.";
    }
    let is_off = |feature: &&&str| failure.context.turns_on(feature) == Some(false);
    let state = match needed.iter().find(is_off) {
        Some(feature) => format!("The command turns {feature} off."),
        None => "The text does not show whether this function has that: a CPU, another option or an attribute can give it.".into(),
    };
    let guess =
        format!("{name} needs {all}: llc 22 compiles it with that, and not without. {state}");
    blame(Cause::MissingFeature, failure.line, &guess, &advice)
}

/// `llvm.amdgcn.s.barrier.wait requires target feature 'gfx12-insts'`
fn named_feature(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let feature = after(&failure.message, "requires target feature '")?.split('\'').next()?;
    let guess = format!(
        "{} needs {feature}, and the back end says that this function lacks it.",
        failure.intrinsic()?
    );
    Some(vec![Finding::guess(Cause::MissingFeature, failure.line, &guess), Finding::rerun(RERUN)])
}

/// `-march=armv8-a+nosve`, with a scalable vector or an intrinsic that is named after the feature.
fn feature_turned_off(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let (line, _) = failure.context.command.as_ref()?;
    let is_scalable = failure.opcode() == Some("vscale")
        || failure.message.contains("scalable")
        || types_in(failure).iter().any(|ty| ty.is_scalable());
    let is_needed = |feature: &str| {
        let in_names = if feature == "simd" { "neon" } else { feature };
        is_scalable && ["sve", "v"].contains(&feature)
            || failure.intrinsic().is_some_and(|name| name.split('.').nth(2) == Some(in_names))
    };
    let mut features = failure.context.features().into_iter().map(|(name, _)| name);
    let feature =
        features.find(|name| is_needed(name) && failure.context.turns_on(name) == Some(false))?;
    let user = failure.intrinsic().unwrap_or("code with scalable vectors");
    let guess = format!("The command turns {feature} off, and {user} needs it.");
    let advice = "Leave it on, if the CPUs that will run the code have it, or keep such code out of this build.";
    blame(Cause::MissingFeature, *line, &guess, advice)
}

fn math_function(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    if failure.kind != FailureKind::CannotSelect {
        return None;
    }
    let name = failure.opcode().filter(|name| facts::is_math_function(name))?;
    let target = failure.target().and_then(targets::of_pass).filter(|target| target.is_gpu())?;
    let guess = format!("{} has no C library to call for {name}.", target.name);
    let advice = "Call the function in the GPU's own math library, and link that in.";
    blame(Cause::Unsupported, failure.line, &guess, advice)
}

/// The legalizer stops at the first result whose type is not legal.
fn illegal_type(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    if failure.kind != FailureKind::Legalizer || !failure.message.contains("result") {
        return None;
    }
    let name = failure.intrinsic()?;
    let ty = failure.node()?.types().first()?.to_string();
    let guess = format!(
        "{name} is called on {ty}, which is not a legal type here, and the legalizer cannot change the types of this intrinsic."
    );
    Some(vec![Finding::guess(Cause::Type, failure.line, &guess), Finding::rerun(RERUN)])
}

fn stack_address(failure: &Explanation, _: &Lines) -> Option<Vec<Finding>> {
    let node = failure.node().filter(|node| node.opcode() == Opcode::FRAME_INDEX)?;
    if node.types() != [ValueType::I64] || failure.target() != Some("AMDGPU") {
        return None;
    }
    let guess = "This stack address is an i64, and AMDGPU's have 32 bits, so the alloca is in the wrong address space.";
    let advice =
        "Put each alloca in address space 5, as the data layout's A5 says, and cast its pointer.";
    blame(Cause::AddressSpace, failure.line, guess, advice)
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
