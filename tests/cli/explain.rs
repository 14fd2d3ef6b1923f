use crate::support::{fixture, fixture_path, samples};
use crate::{output, pipe, sdag, transcript};

fn node_lines(text: &str) -> usize {
    text.lines().filter(|line| line.trim_start().starts_with('t') && line.contains(" = ")).count()
}

#[test]
fn each_crash_fits_a_screen_with_short_ids() {
    for (name, crash) in samples("crashes") {
        let run = pipe("explain", crash);
        assert!(
            run.status == 0 && run.out.contains("demo::mix") && !run.out.contains("0x"),
            "{name}: {run}"
        );
        assert_eq!(node_lines(&run.out), 15, "{name}");
    }
}

#[test]
fn a_larger_tree_is_cut_and_says_how_to_see_the_rest() {
    let lines: String = (1..40).map(|id| format!("t{id}: i8 = abs t{}\n", id + 1)).collect();
    let out = pipe("explain", format!("Cannot select: {lines}")).out;
    assert_eq!(node_lines(&out), 20);
    assert!(out.contains("... and 19 more: sdag print --index 0 --node t1"), "{out}");
}

#[test]
fn crashes_and_errors_without_a_graph() {
    snapshot!(
        "cli_explain",
        transcript(&[
            "explain pasted/rustc-windows-paths.txt",
            "explain pasted/triton-intrinsic-only.txt",
            "explain pasted/globalisel-not-a-dag.txt",
            "explain pasted/forum-double-spaced.txt",
            "explain logs/bytes.log",
        ])
    );
    let release = pipe(
        "explain",
        "llc: Unknown command line argument '-debug-only=isel'.  Try: 'llc --help'\n",
    );
    assert!(release.status == 1 && release.out.contains("LLVM_ENABLE_ASSERTIONS"), "{release}");
}

#[test]
fn a_crash_is_joined_to_the_last_dump_of_its_block() {
    let log = pipe("print --function be32", fixture("logs/bytes.log")).out;
    let crash = "LLVM ERROR: Cannot select: t36: i32 = bswap t35\nIn function: be32\n";
    snapshot!("cli_explain_joined", pipe("explain", log + crash));
}

#[test]
fn a_hang_is_shown_as_one_turn() {
    let turn = "\nCombining: t5: i8 = abs t1\n ... into: t6: i8 = ctpop t1\n\nCombining: t6: i8 = ctpop t1\n ... into: t5: i8 = abs t1\n";
    snapshot!("cli_explain_hang", pipe("explain", turn.repeat(30)));
}

#[test]
fn other_commands_take_the_short_ids() {
    for command in ["print", "trace"] {
        let run = pipe(&format!("{command} --node t2"), fixture("crashes/llvm22-release.txt"));
        assert!(run.out.contains("0x5585e071ca50: i32 = mul"), "{run}");
    }
}

/// Runs each row of a folder's `expected.tsv`, and returns how many there are.
fn check_answers(folder: &str) -> usize {
    let expected =
        std::fs::read_to_string(fixture_path(&format!("{folder}/expected.tsv"))).unwrap();
    let phrases = |list: &str| -> Vec<String> {
        list.split(" | ").filter(|phrase| *phrase != "-").map(str::to_lowercase).collect()
    };
    for row in expected.lines().skip(1) {
        let [file, command, must, must_not] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let run = sdag(&format!("{command} {folder}/{file}"));
        let said = format!("{}{}", run.out, run.err).to_lowercase();
        assert_eq!(run.status, 0, "{file}: {run}");
        assert!(phrases(must).iter().all(|phrase| said.contains(phrase)), "{file}: {run}");
        assert!(!phrases(must_not).iter().any(|phrase| said.contains(phrase)), "{file}: {run}");
    }
    expected.lines().count() - 1
}

#[test]
fn each_kind_of_failure_is_answered_from_its_evidence() {
    assert_eq!((check_answers("errors"), check_answers("reports")), (14, 18));
    assert_eq!(check_answers("more-reports"), 14);
}

#[test]
fn a_dump_with_no_failure_is_put_into_words() {
    snapshot!(
        "cli_explain_words",
        transcript(&[
            "explain text/extending-load.txt",
            "explain logs/combines.log --function be32 --phase selected --opcode MOV32rm",
            "explain logs/combines.log --index 0",
            "explain logs/combines.log --function be32 --node t24",
            "explain logs/combines.log --index 0 --node t999",
            "explain more-reports/finished-match.txt --format json",
        ])
    );
}

#[test]
fn a_line_that_cannot_be_read_out_is_reported() {
    let run = pipe("explain", "t2: i8 = abs t1 <\nt3: i8 = abs t2\nt4: i8 = abs t3\n");
    assert!(run.status == 2 && run.err.contains("t1 <") && run.out.contains("magnitude"), "{run}");
}

#[test]
fn a_leaf_of_type_ch_is_no_chain() {
    let out = output("explain", "t9: ch = br_cc t0, setult:ch, t2, t4, BasicBlock:ch<exit 0x55d0>");
    assert_eq!(out.matches("carries no data").count(), 2, "{out}");
    assert!(out.contains("unsigned less") && out.contains("`block`"), "{out}");
}

#[test]
fn every_node_of_a_log_can_be_read_out() {
    for (name, log) in samples("logs") {
        let dumps = selection_dag::Reader::new(log.as_bytes()).map(Result::unwrap);
        for dump in dumps {
            for node in dump.dag().nodes().filter(|node| node.is_shown()) {
                let description = selection_dag::Description::of(node);
                let has_words = description.parts().all(|(.., text)| !text.is_empty());
                assert!(has_words && !description.summary().is_empty(), "{name}: {description:?}");
            }
        }
    }
}

#[test]
fn an_error_of_another_program_is_said_to_be_so() {
    for (text, whose) in [
        ("error: Unsupported Python version 2.7", "no sign of LLVM's code generator"),
        ("clang: error: unsupported option '-mfoo'", "an error of clang"),
        ("python3: a.c:3: f: Assertion `x' failed.", "a failed assertion of python3"),
        (
            "ld: a.o: in function `f(int)':\nld: a.c:(.text+0x5): undefined reference to `g'",
            "of ld",
        ),
    ] {
        let run = pipe("explain", text);
        assert!(run.status == 1 && run.out.is_empty() && run.err.contains(whose), "{run}");
    }
    let optimizer = sdag("explain reports/not-code-generator.txt").out;
    assert!(optimizer.contains("optimizer") && !optimizer.contains("Known"), "{optimizer}");
}

#[test]
fn a_feature_is_spelled_for_the_front_end_that_crashed() {
    let error = "Cannot select: intrinsic %llvm.x86.aesni.aesenc";
    let crashed =
        |command| format!("LLVM ERROR: {error}\nStack dump:\n0.\tProgram arguments: {command}\n");
    for (text, option) in [
        (crashed("llc a.ll"), "-mattr=+aes for llc."),
        (crashed("/usr/bin/clang-19 -c a.c"), "-maes for clang."),
        (format!("rustc-LLVM ERROR: {error}\n"), "-C target-feature=+aes for rustc."),
    ] {
        let json = output("explain --format json", text);
        assert!(json.contains(&format!("have it: {option}")), "{json}");
        assert!(json.contains(r#""kind":"guess","cause":"missing-feature""#), "{json}");
        assert!(json.contains(r#""fixes":[]"#), "{json}");
    }
}
