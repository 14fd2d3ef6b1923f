//! Reasoning from a failure's node, types and target to its likely cause.

use itertools::Itertools;

use super::{Cause, Explanation, Finding, FrontEnd, targets};
use crate::dag::Node;
use crate::ir::{Opcode, ValueType};

const RERUN: &str = "`sdag explain --run COMMAND` reruns the compiler with each feature and CPU, \
                     and says whether any makes it compile.";
const REPORT: &str = "To report it, save the IR (clang -S -emit-llvm, rustc --emit=llvm-ir), check \
                      that llc fails on it too, and shrink it with llvm-reduce.";

fn blame(cause: Cause, guess: impl Into<String>, advice: &str) -> Vec<Finding> {
    vec![Finding::guess(cause, guess), Finding::advice(advice)]
}

pub(super) fn back_end_bug(detail: &str) -> Vec<Finding> {
    blame(Cause::BackEnd, format!("This is a bug in the back end. {detail}"), REPORT)
}

/// The feature that `name` is named for, with the option in the user's front end, or in each.
fn missing_feature(failure: &Explanation, name: &str) -> Option<Vec<Finding>> {
    let feature = targets::feature_for(name)?;
    // The option that the command has already cannot be what is missing.
    let has_it = |command: &str| {
        command.split([' ', ',', '=']).any(|it| it.strip_prefix('+') == Some(feature))
    };
    if failure.command().is_some_and(has_it) {
        return None;
    }
    let target = failure.target().or(targets::of_intrinsic(name).map(|target| target.name));
    let spell = |front_end: FrontEnd| {
        // Rust has a name of its own for a few features.
        let own =
            [("pclmul", "pclmulqdq"), ("rdrnd", "rdrand")].into_iter().find(|it| it.0 == feature);
        let feature = own.filter(|_| front_end == FrontEnd::Rustc).map_or(feature, |it| it.1);
        format!(
            "{} for {}",
            front_end.feature_arguments(&[feature], target).join(" "),
            front_end.name()
        )
    };
    let all = [FrontEnd::Llc, FrontEnd::Clang, FrontEnd::Rustc];
    let options = all.into_iter().filter(|it| failure.front_end().is_none_or(|own| own == *it));
    let advice = format!(
        "Turn it on, if the CPUs that will run the code have it: {}.",
        options.map(spell).join(", or ")
    );
    Some(blame(
        Cause::MissingFeature,
        format!("{name} needs the feature {feature}, which is off."),
        &advice,
    ))
}

/// A cause that the name of an intrinsic shows.
fn by_intrinsic(failure: &Explanation) -> Option<Vec<Finding>> {
    let name = failure.intrinsic()?;
    match targets::of_intrinsic(name).zip(failure.target()) {
        Some((owner, target)) if owner.name != target => Some(blame(
            Cause::OtherTarget,
            format!("{name} is an intrinsic of {}, another target than {target}.", owner.name),
            "Check the target triple, and the conditions under which that code is compiled.",
        )),
        _ => missing_feature(failure, name),
    }
}

pub(super) fn of_intrinsic(failure: &Explanation) -> Vec<Finding> {
    let lacks = match failure.target() {
        Some("AMDGPU" | "NVPTX") => "the GPU that was chosen may not have the instruction",
        _ => "the CPU or architecture that was chosen may not have the instruction",
    };
    let guess = format!(
        "The error does not show the call's types, so it fits several causes: {lacks}; the intrinsic \
         may have no form for these types; or an immediate may be out of range."
    );
    by_intrinsic(failure).unwrap_or_else(|| blame(Cause::Unknown, guess, RERUN))
}

/// The types of a node's results, operands and memory.
fn types_of(node: Node<'_>) -> Vec<ValueType> {
    let operands = node.operands().filter_map(|operand| node.dag.type_of(operand));
    let in_memory = node.memory().and_then(|access| access.narrow_type());
    node.types().iter().copied().chain(operands).chain(in_memory).collect()
}

pub(super) fn of_node(failure: &Explanation) -> Vec<Finding> {
    type Rule = fn(&Explanation, Node<'_>) -> Option<Vec<Finding>>;
    /// The most telling evidence comes first.
    const RULES: [Rule; 8] = [
        |failure, _| failure.intrinsic().map(|_| of_intrinsic(failure)),
        immediate_out_of_range,
        |failure, node| missing_feature(failure, node.name()),
        control_flow,
        address,
        atomic,
        target_node,
        by_type,
    ];
    let found = failure.node().and_then(|node| RULES.iter().find_map(|rule| rule(failure, node)));
    found.unwrap_or_else(|| {
        let guess = "Nothing about the node points to one cause. A feature may be off, or the back \
                     end neither expands this operation nor has a pattern for it.";
        blame(Cause::Unknown, guess, RERUN)
    })
}

fn immediate_out_of_range(_: &Explanation, node: Node<'_>) -> Option<Vec<Finding>> {
    let (_, name) = node.name().split_once("::")?;
    let is_shift =
        ["SHL", "SHR", "SRA", "SRL", "SRI", "SLI", "ROT"].iter().any(|it| name.contains(it));
    let ty = *node.types().first()?;
    let amount = node.operand_nodes().next_back()?.constant().filter(|_| is_shift)?;
    let bits = ty.element().bits()? as i64;
    (!(0..=bits).contains(&amount)).then(|| {
        let guess = format!(
            "The immediate {amount} is out of range: the elements of {ty} have {bits} bits."
        );
        blame(
            Cause::Immediate,
            guess,
            "Check the constant that the source passes to the intrinsic.",
        )
    })
}

fn control_flow(_: &Explanation, node: Node<'_>) -> Option<Vec<Finding>> {
    Some(match node.opcode() {
        Opcode::CATCHRET | Opcode::CLEANUPRET => blame(
            Cause::Unsupported,
            "This node is a part of exception handling with funclets, which is off or which the target lacks.",
            "Make the exception model, the personality function and the target's features agree \
             (WebAssembly needs -wasm-enable-eh and the feature exception-handling), or compile without exceptions.",
        ),
        Opcode::BRIND | Opcode::BLOCK_ADDRESS => blame(
            Cause::Unsupported,
            "The target has no indirect branch, which a computed goto (indirectbr) needs.",
            "Rewrite the computed goto as a switch, or try a newer LLVM.",
        ),
        Opcode::BR_JT | Opcode::JUMP_TABLE => blame(
            Cause::Unsupported,
            "The target cannot make a jump table for a switch.",
            "Turn jump tables off: -fno-jump-tables for clang.",
        ),
        Opcode::DYNAMIC_STACKALLOC | Opcode::STACKSAVE | Opcode::STACKRESTORE => blame(
            Cause::Unsupported,
            "The target has no stack allocation of a size that is not constant.",
            "Give each alloca or array a fixed size, in the function's first block.",
        ),
        Opcode::DELETED_NODE => {
            back_end_bug("A combine or custom lowering kept a node after replacing it.")
        }
        _ => return None,
    })
}

fn address(failure: &Explanation, node: Node<'_>) -> Option<Vec<Finding>> {
    let is_wide = node.types() == [ValueType::I64];
    Some(match node.opcode() {
        Opcode::FRAME_INDEX if is_wide && failure.target() == Some("AMDGPU") => blame(
            Cause::AddressSpace,
            "AMDGPU's stack pointers have 32 bits, so this alloca is in the wrong address space.",
            "Put each alloca in address space 5, as the data layout's A5 says, and cast its pointer.",
        ),
        Opcode::ADDRSPACECAST => blame(
            Cause::AddressSpace,
            "The target cannot cast between these two address spaces.",
            "Keep the pointer in one address space, or go through the generic one.",
        ),
        Opcode::FRAME_INDEX
        | Opcode::GLOBAL_ADDRESS
        | Opcode::GLOBAL_TLS_ADDRESS
        | Opcode::CONSTANT_POOL
        | Opcode::EXTERNAL_SYMBOL => blame(
            Cause::Unsupported,
            "The back end did not lower this kind of address, in this type or address space.",
            "Check the data layout and the address space, or try another relocation or code model.",
        ),
        _ => return None,
    })
}

fn atomic(_: &Explanation, node: Node<'_>) -> Option<Vec<Finding>> {
    node.name().starts_with("Atomic").then_some(())?;
    let Some(access) = node.memory() else {
        let guess = "This back end has no fence for this ordering and scope.";
        return Some(blame(Cause::Unsupported, guess, &format!("Try a newer LLVM. {RERUN}")));
    };
    let width =
        access.size_bytes().map_or("this width".into(), |bytes| format!("{} bits", 8 * bytes));
    let (cause, place) = match access.address_space() {
        0 => (Cause::Type, String::new()),
        space => (Cause::AddressSpace, format!(" in address space {space}")),
    };
    let guess = format!("The target has no such atomic operation on {width}{place}.");
    Some(blame(
        cause,
        guess,
        &format!("Use a width and a kind of memory that it has one for. {RERUN}"),
    ))
}

fn target_node(_: &Explanation, node: Node<'_>) -> Option<Vec<Finding>> {
    (node.name().contains("::") || node.name().starts_with("<<")).then_some(())?;
    let is_address = |name: &str| {
        ["Address", "ConstantPool", "JumpTable", "Symbol"].iter().any(|it| name.contains(it))
    };
    Some(match node.operand_nodes().find(|operand| is_address(operand.name())) {
        Some(address) => back_end_bug(&format!(
            "It made this node itself, and has no pattern for it with a {}.",
            address.name()
        )),
        None => blame(
            Cause::BackEnd,
            "The back end made this node itself, and no pattern matches it. Either its patterns \
             need a feature that is off, or none was written for these types.",
            RERUN,
        ),
    })
}

fn by_type(failure: &Explanation, node: Node<'_>) -> Option<Vec<Finding>> {
    const FROM_LIBRARY: [&str; 9] =
        ["fsin", "fcos", "ftan", "fpow", "fexp", "flog", "fasin", "facos", "fatan"];
    let types = types_of(node);
    let is_rare =
        |ty: &&ValueType| ty.element().is_float() && !matches!(ty.element().bits(), Some(32 | 64));
    if FROM_LIBRARY.iter().any(|start| node.name().starts_with(start)) {
        let library = if matches!(failure.target(), Some("NVPTX" | "AMDGPU")) {
            ", and no C library to call"
        } else {
            ""
        };
        let guess = format!(
            "The target has no instruction for {} on {}{library}.",
            node.name(),
            types.first()?
        );
        let advice =
            "Call a math library's function for it, or use an approximation in a narrower type.";
        Some(blame(Cause::Type, guess, advice))
    } else if let Some(ty) = types.iter().find(is_rare) {
        let guess = format!(
            "The target supports the float type {} only in part, and not here.",
            ty.element()
        );
        Some(blame(
            Cause::Type,
            guess,
            &format!("Convert to or from f32 or f64 in a step of its own. {RERUN}"),
        ))
    } else {
        let vector = types.iter().find(|ty| ty.lanes().is_some())?;
        let guess = format!(
            "The target has {vector}, but this operation on it needs a feature that is off, or was never written."
        );
        Some(blame(Cause::Type, guess, RERUN))
    }
}

/// Each way to make a type legal, and the types that it is for.
const ACTIONS: [(&str, &str); 7] = [
    ("soften", "a float type that the target has no registers for, into an integer"),
    ("soft promote", "a half-precision float, into an integer"),
    ("promote", "a type that is too narrow for the target, into a wider one"),
    ("expand", "an integer or float that is too wide for the target, into two halves"),
    ("split", "a vector that is too wide for the enabled features, into two halves"),
    ("widen", "a vector with too few elements for the target, into a longer one"),
    ("scalarize", "a vector of one element, into that element"),
];

fn action(failure: &Explanation) -> Option<(&'static str, &'static str)> {
    let (_, rest) = failure.message().split_once("how to ")?;
    ACTIONS.into_iter().find(|(verb, _)| rest.starts_with(verb))
}

pub(super) fn legalizer_meaning(failure: &Explanation) -> String {
    let part = if failure.message().contains("operand") { "an operand" } else { "the result" };
    let node = failure.node().map_or("some operation", |node| node.name());
    match action(failure) {
        Some((verb, what)) => format!(
            "The type legalizer had to {verb} {part} of {node}, and has no rule for that. To {verb} is to turn {what}."
        ),
        None => format!("The legalizer has no rule for {node} on its types."),
    }
}

pub(super) fn of_legalizer(failure: &Explanation) -> Vec<Finding> {
    let verb = action(failure).map_or("", |(verb, _)| verb);
    if let Some(found) = by_intrinsic(failure)
        .filter(|it| verb == "split" || it[0].cause == Some(Cause::OtherTarget))
    {
        return found;
    }
    let (cause, guess, advice) = match verb {
        "split" => (
            Cause::MissingFeature,
            "An intrinsic is never split, so this is often one on a vector that only a feature which is off makes legal.",
            RERUN,
        ),
        "expand" => (
            Cause::Type,
            "An intrinsic is never expanded, so this is often one on 64-bit values for a 32-bit target.",
            "Use the intrinsic's narrower form, or compile for the 64-bit target.",
        ),
        "soften" => (
            Cause::Type,
            "The code needs floating-point hardware, for an intrinsic or an operation with no library call, and the target has none for this float type.",
            RERUN,
        ),
        _ => (
            Cause::Type,
            "The operation is used on a type that it has no form for. An intrinsic must have exactly the types of its instruction.",
            "Give the call the types that the instruction has.",
        ),
    };
    let mut findings = blame(cause, guess, advice);
    if failure.node().is_none() {
        findings.push(Finding::advice(
            "Only an LLVM with assertions prints the node: `sdag log MODULE | sdag explain`.",
        ));
    }
    findings
}

pub(super) fn assertion_meaning(failure: &Explanation) -> String {
    let message = failure.message();
    let claim = message.rsplit('"').nth(1).filter(|_| message.contains("&& \""));
    let file =
        message.split([' ', '/', '\\']).find(|word| word.contains(".cpp:") || word.contains(".h:"));
    let place =
        file.map_or_else(String::new, |file| format!(" in {}", file.trim_end_matches([':', '!'])));
    format!(
        "One of LLVM's own checks failed{place}{}",
        claim.map_or(".".into(), |claim| format!(": {claim}"))
    )
}

/// For a failure of which only the words are known.
pub(super) fn of_message(failure: &Explanation) -> Vec<Finding> {
    let has = |words: &[&str]| words.iter().any(|it| failure.message().contains(it));
    if has(&["scalable", "Scalable", "FixedVectorType"]) {
        let guess = "An operation on a scalable vector has no instruction, and LLVM tried to take the \
                     vector apart, which works only for a fixed number of elements.";
        let advice = "Use a fixed-width vector or a loop for it. For a math function, name a vector library (-vector-library, or clang's -fveclib).";
        blame(Cause::Type, guess, advice)
    } else if has(&["illegal type"]) {
        back_end_bug(
            "A combine or custom lowering made a type that is not legal, after types were legalized.",
        )
    } else {
        let guess = "The message alone does not show the cause.";
        let advice = format!("`sdag log MODULE` shows the DAGs that led to it. {RERUN}");
        blame(Cause::Unknown, guess, &advice)
    }
}

pub(super) fn of_unsupported(failure: &Explanation) -> Vec<Finding> {
    let message = failure.message().to_lowercase();
    if message.contains("address space") {
        let guess = "A pointer is in an address space that does not allow this operation, as constant memory allows no write.";
        blame(Cause::AddressSpace, guess, "Move the data to an address space that does.")
    } else {
        let guess = "This is a limit of the target that the back end knows of, and not a crash.";
        blame(
            Cause::Unsupported,
            guess,
            "Change the source so that it does without what the message names.",
        )
    }
}
