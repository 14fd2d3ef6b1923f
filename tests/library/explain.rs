//! Each rule of `Explanation`, on a text that it is for and on a near miss.

use selection_dag::{Cause, Explanation, FailureKind, Reader};

use crate::support::fixture;

fn explain(text: &str) -> Vec<Explanation> {
    Explanation::all(&mut Reader::new(text.as_bytes())).unwrap()
}

fn report(name: &str) -> String {
    fixture(&format!("reports/{name}.txt"))
}

#[track_caller]
fn only(text: &str) -> Explanation {
    let mut found = explain(text);
    assert_eq!(found.len(), 1, "{text}");
    found.remove(0)
}

/// The cause, and the line that it rests on.
#[track_caller]
fn cause(text: &str) -> Option<(Cause, u64)> {
    only(text).findings().iter().find_map(|finding| finding.cause().zip(finding.line()))
}

#[track_caller]
fn says(text: &str, words: &str) -> bool {
    only(text).findings().iter().any(|finding| finding.text().contains(words))
}

/// `text` has this cause, and none once `evidence` is replaced by `other`.
#[track_caller]
fn check_cause(text: &str, expected: (Cause, u64), (evidence, other): (&str, &str)) {
    assert_eq!(cause(text), Some(expected));
    assert_eq!(cause(&text.replace(evidence, other)), None, "with {other}");
}

/// The findings for `text` have `words`, and do not once `evidence` is replaced by `other`.
#[track_caller]
fn check_fact(text: &str, words: &str, (evidence, other): (&str, &str)) {
    assert!(says(text, words), "{:?}", only(text).findings());
    assert!(!says(&text.replace(evidence, other), words), "with {other}");
}

#[test]
fn a_feature_is_named_for_a_whole_name() {
    let crc = report("x86-crc32");
    check_cause(&crc, (Cause::MissingFeature, 1), ("crc32.32.8", "crc32.32.9"));
    check_cause(&crc, (Cause::MissingFeature, 1), ("frame.ll", "-mattr=+avx,+crc32"));
    check_cause(&crc, (Cause::MissingFeature, 1), ("llc-19", "clang -mcrc32"));
    let wide = "LLVM ERROR: Cannot select: intrinsic %llvm.x86.aesni.aesenc.256\n";
    check_fact(wide, "-mattr=+vaes", (".256", ""));
}

#[test]
fn a_feature_is_named_for_a_node_on_its_types() {
    let text = "Cannot select: t3: i32 = X86ISD::PDEP t2, t2\n  t2: i32,ch = CopyFromReg t0, Register:i32 %0\n";
    check_cause(text, (Cause::MissingFeature, 1), ("i32", "i16"));
    assert!(says(text, "-mattr=+bmi2"));
}

#[test]
fn no_feature_is_named_for_a_value_that_is_too_wide_for_the_target() {
    let text = "ExpandIntegerResult #0: t9: i64 = llvm.x86.sse42.crc32.64.64 t1, t2\n\
                LLVM ERROR: Do not know how to expand the result of this operator!\n";
    check_cause(text, (Cause::Type, 2), ("llvm.x86.sse42.crc32.64.64", "add"));
}

#[test]
fn an_unknown_processor() {
    let text = report("unknown-cpu");
    check_cause(&text, (Cause::MissingFeature, 1), ("recognized processor", "recognized feature"));
    assert_eq!(cause(&text.replacen('\n', &"\nwork".repeat(500), 1)), cause(&text));
}

#[test]
fn soft_float() {
    let text = report("soft-float");
    check_cause(&text, (Cause::MissingFeature, 1), ("-none", "-linux-gnu"));
    check_cause(&text, (Cause::MissingFeature, 1), ("split", "expand"));
    let llc =
        "$ llc -mattr=+soft-float\nLLVM ERROR: Do not know how to split this operator's operand!";
    check_cause(llc, (Cause::MissingFeature, 1), ("+soft", "-soft"));
}

#[test]
fn an_intrinsic_of_another_target() {
    let text = report("bpf-only-intrinsic");
    check_cause(&text, (Cause::OtherTarget, 2), ("x86_64-pc-linux-gnu", "bpf"));
    // The driver names the host, whichever device the code is for.
    check_cause(&text, (Cause::OtherTarget, 2), ("preserve.struct", "nvvm"));
}

#[test]
fn the_stack_protector() {
    for name in ["stack-protector", "bpf-builtin-call"] {
        assert_eq!(cause(&report(name)), Some((Cause::Unsupported, 1)));
        check_fact(&report(name), "stack protector", ("__stack_chk_fail", "memset"));
    }
}

fn more_report(name: &str) -> String {
    fixture(&format!("more-reports/{name}.txt"))
}

#[test]
fn a_library_call_that_the_target_lacks() {
    for text in [
        "error: no libcall available for fexp",
        "error: a.c:1:2: in function f void (): no libcall available for fsin",
        "LLVM ERROR: Unsupported library call operation!",
        "fatal error: error in backend: unsupported libcall legalization",
        "error: do not know how to soften fp_extend",
        "error: Don't know how to soften fpowi to fpow",
        "rustc-LLVM ERROR: Undefined external symbol \"__multi3\"",
        "a.c:1:2: error: A call to built-in function 'memset' is not supported.",
        "llc: llvm/lib/CodeGen/A.cpp:1: Assertion `LC != RTLIB::UNKNOWN_LIBCALL && \"No\"' failed.",
    ] {
        assert_eq!(cause(text), Some((Cause::Unsupported, 1)), "{text}");
    }
    let blamed_line = |text: &str| {
        explain(text)[1].findings().iter().find(|finding| finding.cause().is_some()).unwrap().line()
    };
    let both = more_report("libcall-then-crash");
    assert_eq!(blamed_line(&both), Some(1));
    assert_eq!(blamed_line(&both.replace("::CALL", "::BFE")), None);
}

#[test]
fn the_other_messages_of_the_legalizers() {
    for message in [
        "Unable to widen vector store",
        "Cannot scalarize scalable vector loads",
        "Expanding reductions for scalable vectors is undefined.",
        "Don't know how to widen the operands for INSERT_SUBVECTOR",
    ] {
        assert_eq!(only(&format!("LLVM ERROR: {message}")).kind(), FailureKind::Legalizer);
    }
    assert_eq!(only("1>CL : LLVM error : odd").kind(), FailureKind::Fatal);
}

#[test]
fn a_feature_is_off_only_if_the_command_says_so() {
    let crash = |options: &str| {
        format!("$ {options}\nLLVM ERROR: Cannot select: intrinsic %llvm.x86.aesni.aesenc\n")
    };
    for off in [
        "llc -mattr=+aes,-aes",
        "clang -maes -mno-aes",
        "clang -Xclang -target-feature -Xclang -aes",
        "rustc -C target-feature=-aes",
    ] {
        assert!(says(&crash(off), "turns aes off"), "{off}");
    }
    for open in ["clang -march=native", "llc -mattr=+avx -aes"] {
        assert!(says(&crash(open), "does not show whether"), "{open}");
    }
    let scalable = more_report("scalable-off");
    check_cause(&scalable, (Cause::MissingFeature, 4), ("+nosve", "+nosve+sve"));
    check_cause(&scalable, (Cause::MissingFeature, 4), ("vscale", "ctpop"));
    check_cause(
        &more_report("mask-intrinsic"),
        (Cause::MissingFeature, 3),
        ("llvm.x86.avx512.fpclass.ps.512", "toy"),
    );
}

#[test]
fn a_node_that_is_not_valid() {
    let text = more_report("ill-typed-node");
    check_cause(&text, (Cause::BackEnd, 1), ("zero_extend", "fp_extend"));
    assert!(says(&text, "the new bits are zeros"));
}

#[test]
fn mangled_frames() {
    for name in ["rustc-signal", "julia-signal"] {
        let text = more_report(name);
        assert!(says(&text, "in SelectionDAG::LegalizeTypes.") && says(&text, "crashed"), "{name}");
    }
    let macos =
        "4  libLLVM.dylib  0x0000000104 _ZN12_GLOBAL__N_111DAGCombiner5visitEPN4llvm6SDNodeE + 52";
    assert!(says(macos, "in DAGCombiner::visit."));
    for text in [
        "ld: undefined symbol: _ZN4llvm12SelectionDAG5clearEv",
        "_ZN99999999999999999999a at b",
        "_ZN9\u{e9} at b",
    ] {
        assert!(explain(text).is_empty(), "{text}");
    }
}

#[test]
fn an_excerpt_is_unfinished_only_while_llvm_works_on_a_node() {
    let text = more_report("finished-match");
    assert!(explain(&text).is_empty() && explain("t2: i8 = abs t1").is_empty());
    assert_eq!(only(text.split("  Morphed").next().unwrap()).kind(), FailureKind::Unfinished);
}

#[test]
fn a_math_function_on_a_gpu() {
    let text = "Cannot select: t2: f64 = fsin t1\n  t1: f64 = NVPTXISD::ProxyReg t0\n";
    check_cause(text, (Cause::Unsupported, 1), ("NVPTX", "X86"));
}

#[test]
fn a_shift_that_is_out_of_range() {
    let text = "Cannot select: t2: v8i16 = AArch64ISD::VSHL t1, Constant:i32<40>\n";
    check_cause(text, (Cause::Immediate, 1), ("<40>", "<4>"));
}

#[test]
fn a_stack_address_in_the_wrong_space() {
    let text = fixture("errors/hint-amdgpu-frameindex.txt");
    check_cause(&text, (Cause::AddressSpace, 1), ("i64", "i32"));
}

#[test]
fn faults_of_the_back_end() {
    check_cause(&report("combine-type-mismatch"), (Cause::BackEnd, 3), ("i29", "i32"));
    let cycle =
        "t5: i8 = freeze t5\n\nNot in the map\nUNREACHABLE executed at LegalizeDAG.cpp:1!\n";
    check_cause(cycle, (Cause::BackEnd, 4), ("freeze t5", "freeze t4"));
    let deleted = "Cannot select: t2: i32 = <<Deleted Node!>>\n";
    check_cause(deleted, (Cause::BackEnd, 1), ("<<Deleted Node!>>", "ctpop t1"));
    check_cause(&fixture("errors/invalid-node.txt"), (Cause::BackEnd, 1), ("invalid node", "odd"));
}

#[test]
fn no_cause_is_given_where_none_follows() {
    for name in ["atomic-width", "bf16-vector", "opcode-only", "thread-local", "vector-libcall"] {
        assert_eq!(cause(&report(name)), None, "{name}");
    }
}

#[test]
fn facts_come_from_the_lines_around_the_error() {
    check_fact(&report("lto-feature"), "shows LTO", (" at 48210)", ")"));
    check_fact(&report("unreachable-message"), "incomplete machine", ("\nUNREACH", "\n\nUNREACH"));
    check_fact(&report("hang-backtrace"), "PerformBRCONDCombine", ("frame #1:", "note:"));
    let matcher = fixture("errors/matcher-trace-ignored.txt");
    check_fact(&matcher, "index 3 for a false", ("  Match failed", "ISEL: Match complete!"));
    let swift = fixture("pasted/swift-promote-float.txt");
    check_fact(&swift, "freeze on f16", ("PromoteFloatResult #0", "Legally typed node"));
}

#[test]
fn the_target_is_read_from_whatever_names_it() {
    for (name, target) in [
        ("atomic-width", Some("Mips")),
        ("bpf-only-intrinsic", Some("X86")),
        ("hang-backtrace", Some("ARM")),
        ("unknown-cpu", Some("NVPTX")),
        ("thread-local", None),
    ] {
        assert_eq!(only(&report(name)).target(), target, "{name}");
    }
    let file = "UNREACHABLE executed at lib/Target/RISCV/RISCVISelLowering.cpp:7!";
    assert_eq!(only(file).target(), Some("RISC-V"));
}

#[test]
fn a_failure_outside_the_code_generator_is_said_to_be_so() {
    let optimizer = report("not-code-generator");
    assert_eq!(only(&optimizer).kind(), FailureKind::Elsewhere);
    assert_eq!(only(&optimizer.replace("Optimizer", "Code generation")).kind(), FailureKind::Fatal);
    let frames =
        "LLVM ERROR: odd\n#1 0x1 llvm::MachineFunctionPass::run()\n#2 0x2 mlir::Pass::run()\n";
    assert_eq!(only(frames).kind(), FailureKind::Fatal);
    assert_eq!(only(&frames.replace("llvm::Machine", "toy::")).kind(), FailureKind::Elsewhere);
    let crash = |program| format!("Stack dump:\n0.\tProgram arguments: {program} a.ll\n");
    assert_eq!(only(&crash("mlir-opt")).kind(), FailureKind::Elsewhere);
    assert_eq!(only(&crash("llc")).kind(), FailureKind::Fatal);
}

#[test]
fn the_words_of_other_programs_are_no_failure() {
    for text in [
        "error: Unsupported Python version 2.7",
        "clang: error: unsupported option '-mfoo'",
        "node: a.cc:3: void f(): Assertion `x' failed.",
        "ld: a.o: in function `f(int)': a.c:(.text+0x5): undefined reference to `g'",
        "sqlite: Cannot select: no such table",
        "rake: Do not know how to build task 'all'",
        "warning: a.c:1:1: in function f void (): too many arguments",
    ] {
        assert!(explain(text).is_empty(), "{text}");
    }
}

#[test]
fn a_reader_and_an_explanation_agree_on_the_line() {
    for name in ["neon-too-wide", "lld-in-function", "x86-crc32", "unreachable-message"] {
        let text = report(name);
        let mut reader = Reader::new(text.as_bytes());
        reader.by_ref().for_each(drop);
        assert_eq!(reader.error_line(), Some(only(&text).line()), "{name}");
    }
}

#[test]
fn an_operand_that_was_last_shown_long_before_a_crash_comes_from_the_dump() {
    let tree = only(&fixture("page/legalizer-crash.log")).operand_tree(false).unwrap();
    assert!(tree.contains("\n  t33: i64,ch = load") && !tree.contains("not shown"), "{tree}");
}
