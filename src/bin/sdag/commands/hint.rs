//! What usually lies behind each kind of failure. These are hints, and the wording says so.

use selection_dag::{FailureKind, Node, ValueType};

pub(super) const MEANING: &str = "\
Instruction selection turns each node into a machine instruction, and this
target has no pattern for this operation on these types.";

pub(super) const REPORT: &str = "\
To report it, save the IR (clang -S -emit-llvm, rustc --emit=llvm-ir), check
that llc fails on it too, and shrink it with llvm-reduce.";

pub(super) const HANG: &str = "\
Hint: usually two combines undo each other, or a combine undoes what
legalization or a target's custom lowering has just done.";

const NO_INSTRUCTION: &str = "\
Hint: this often means that the intrinsic is another target's, or needs a CPU
feature that is off. Check the target triple, and -mcpu and -mattr (clang:
-march; rustc: -C target-cpu and -C target-feature).";

pub(super) fn for_node(node: Node<'_>, operand_types: &[ValueType]) -> &'static str {
    let name = node.name();
    let has_type =
        |test: fn(&ValueType) -> bool| node.types().iter().chain(operand_types).any(test);
    let is_rare_float =
        |ty: &ValueType| ty.element().is_float() && !matches!(ty.element().bits(), Some(32 | 64));
    if name.starts_with("llvm.") {
        NO_INSTRUCTION
    } else if name.starts_with("<<Deleted") {
        "Hint: a deleted node that is still in use usually means that a combine or\n\
         custom lowering kept a node after replacing it."
    } else if name.starts_with("Atomic") {
        "Hint: often the CPU has no atomic instruction of this kind, width or address\n\
         space. Try a newer CPU (-mcpu), or another width or operation."
    } else if name.contains("::") || name.starts_with("<<") {
        "Hint: the back end made this node itself. Often an intrinsic or a vector\n\
         type was used without the CPU feature that it needs: check -mcpu and -mattr\n\
         (clang: -march; rustc: -C target-cpu and -C target-feature). If those are\n\
         right, it is probably a bug in the back end."
    } else if name.contains("Address")
        || matches!(name, "JumpTable" | "ConstantPool" | "brind" | "br_jt")
    {
        "Hint: often the target cannot form this kind of address or jump. Try another\n\
         relocation or code model, or -fno-jump-tables for a switch."
    } else if has_type(is_rare_float) {
        "Hint: support for this floating-point type is often partial, or needs a CPU\n\
         feature. Converting to f32 or f64 first may get round it."
    } else if has_type(|ty| ty.lanes().is_some()) {
        "Hint: often the vector type is legal, but this operation on it needs a CPU\n\
         feature that is off, or was never implemented. Another width, or turning\n\
         off vectorization, may get round it."
    } else {
        "Hint: usually the back end left this operation legal, and neither expands\n\
         it nor has a pattern for it. A newer LLVM, another optimization level or\n\
         another CPU (-mcpu) may get round it."
    }
}

/// What the error means, and what to try next.
pub(super) fn for_failure(kind: FailureKind) -> [&'static str; 2] {
    match kind {
        FailureKind::Intrinsic => [
            "The target has no instruction for this intrinsic, and LLVM prints no graph\nwith this error.",
            NO_INSTRUCTION,
        ],
        FailureKind::GlobalIsel => [
            "This error is from GlobalISel, which builds no SelectionDAG, so there is no\ngraph.",
            "Try -global-isel=0 (clang: -fno-global-isel) to select with SelectionDAG, or\n\
             -global-isel-abort=2 to fall back to it.",
        ],
        FailureKind::NoDebugOption => [
            "This LLVM was built without assertions, so it has no -debug-only, and there\nis no graph.",
            "Try a build configured with -DLLVM_ENABLE_ASSERTIONS=ON. A release build still\n\
             prints the graph of a \"Cannot select\" crash: run it without the option.",
        ],
        _ => [
            "This error comes with no graph.",
            "Try -debug-only=isel, in an LLVM with assertions, to see the DAGs that led to it.",
        ],
    }
}
