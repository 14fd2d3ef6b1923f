use std::io::BufReader;

use selection_dag::*;

use crate::support::{fixture, samples};
use crate::{parse, read, t};

fn unindented(text: &str) -> String {
    text.split_inclusive('\n').map(|line| line.trim_start_matches(' ')).collect()
}

#[test]
fn logs_come_back_byte_for_byte_without_their_indentation() {
    let classic = ("classic".into(), fixture("pasted/constructed-2015-t-multiple-use.txt"));
    for (name, log) in samples("logs").into_iter().chain([classic]) {
        let (lines, dumps): (Vec<&str>, _) =
            (log.split_inclusive('\n').collect(), read(unindented(&log)));
        assert_eq!(dumps.len(), log.matches("SelectionDAG has").count(), "{name}");
        for dump in dumps {
            assert_eq!(dump.diagnostics(), [], "{name}");
            let text = format!("{}\n{}", dump.title().unwrap(), dump.dag().display().as_read());
            assert_eq!(
                text,
                lines[dump.line() as usize - 1..][..text.lines().count()].concat(),
                "{name}"
            );
        }
    }
}

#[test]
fn crashes_come_back_line_for_line_without_their_indentation() {
    for (name, crash) in samples("crashes") {
        let [dump] = &read(unindented(&crash))[..] else { panic!("{name} should hold one DAG") };
        let (tree, function) = (dump.dag().display().as_read(), dump.function().unwrap());
        assert_eq!(
            format!("LLVM ERROR: Cannot select: {tree}\nIn function: {function}\n"),
            crash,
            "{name}"
        );
    }
}

#[test]
fn every_payload_of_llvm_is_typed() {
    for (name, log) in samples("logs").into_iter().chain(samples("pasted")) {
        for dump in read(log) {
            let untyped =
                dump.dag().nodes().find(|node| matches!(node.payload(), Some(Payload::Text(_))));
            assert!(
                untyped.is_none_or(
                    |node| name.contains("odd-names") || node.name().starts_with("lifetime")
                ),
                "{name}: {untyped:?}"
            );
        }
    }
}

#[test]
fn every_row_of_the_expected_answers_holds() {
    check_answers("pasted", 30);
    check_answers("edited", 8);
}

fn check_answers(folder: &str, rows: usize) {
    let table = fixture(&format!("{folder}/expected.tsv"));
    assert_eq!(table.lines().count(), rows + 1);
    for row in table.lines().skip(1) {
        let [file, count, answers @ ..] = &row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let dumps = read(fixture(&format!("{folder}/{file}")));
        assert_eq!(dumps.len().to_string(), *count, "{file}");
        for (position, dump) in dumps.iter().enumerate() {
            let (dag, expected) =
                (dump.dag(), |column: usize| answers[column].split(';').nth(position).unwrap());
            let defined =
                dag.nodes().filter(|node| node.is_shown() && node.label().is_some()).count();
            let root = dag.at(dag.root());
            let found = [
                &defined.to_string(),
                &root.label().unwrap().to_string(),
                root.name(),
                dump.function().unwrap_or("-"),
            ];
            // Only a function can be absent. Any other `-` is an answer that is not known.
            for column in (0..4).filter(|column| *column == 3 || expected(*column) != "-") {
                assert_eq!(found[column], expected(column), "{file}");
            }
            assert!(!dump.diagnostics().iter().any(Diagnostic::is_error), "{file}");
        }
    }
}

#[test]
fn a_dump_knows_its_place_in_the_log() {
    let row = |dump: &Dump| {
        let (title, marks) = (dump.title().unwrap(), (dump.continues_block(), dump.is_unchanged()));
        format!(
            "{} {} {} {marks:?}",
            title.function().unwrap(),
            title.block_number().unwrap(),
            title.phase()
        )
    };
    let rows: Vec<String> = read(fixture("hexagon.log")).iter().map(row).collect();
    assert_eq!(
        rows[..3],
        [
            "flags 0 initial (false, false)",
            "flags 0 optimized-lowered (true, false)",
            "flags 0 type-legalized (true, true)"
        ]
    );
    assert_eq!(
        rows[5..7],
        ["flags 0 preprocessed-hexagon (true, true)", "flags 0 address-tree-balanced (true, true)"]
    );
}

#[test]
fn how_the_input_is_cut_into_reads_does_not_matter() {
    let log = fixture("logs/combines.log").replace('\n', "\r\n");
    let summary =
        |dump: Result<Dump, ReadError>| dump.map(|it| (it.line(), it.dag().snapshot())).unwrap();
    let whole: Vec<_> = read(&log).into_iter().map(Ok).map(summary).collect();
    for capacity in [1, 7, 4096] {
        let pieces = Reader::new(BufReader::with_capacity(capacity, log.as_bytes()));
        assert_eq!(pieces.map(summary).collect::<Vec<_>>(), whole);
    }
}

#[test]
fn each_era_of_memory_operand_is_typed_and_prints_back() {
    for access in [
        "Volatile LD4[%p(addrspace=1)](align=8)",
        "(volatile load 4 from %ir.p, align 8, addrspace 1)",
        "(volatile load (s32) from %ir.p, align 8, addrspace 1)",
    ] {
        let dag = parse(&format!("t2: i32,ch = load<{access}> t0, t1, undef:i64"));
        let memory = dag.at(t(&dag, 2)).memory().unwrap();
        assert_eq!(
            (memory.size_bytes(), memory.align(), memory.is_volatile(), memory.address_space()),
            (Some(4), 8, true, 1)
        );
        assert_eq!(memory.to_string(), access);
    }
}

#[test]
fn what_a_newer_llvm_may_add_keeps_its_spelling() {
    for line in [
        "t2: i32 = add shiny nsw t1, t1\n",
        "t2: fancy,ch = new_op<a <b> \"c>\"> t1, NewLeaf:i8<x>, t1.c:3\n",
        "t2: i32,ch = load<(load (s32) from %ir.p, novel 3)> t0, t1, undef:i64\n",
        "t2: i32 = abs [ORD=1] # D:0 [NoOfDbgValues=1] DbgVal(Order=2)(SDNODE=t2:0):\"n\"!DIExpression(DW_OP_deref)\n t1, a.c:1\n",
        "t2: i32 = W TargetConstantPool:i32<declare void @f()\n> 0\n",
        "t4000000000: i32 = abs t1:4000000000\n",
    ] {
        assert_eq!(parse(line).display().as_read().to_string(), line);
    }
}

#[test]
fn lone_nodes_count_only_without_a_whole_dag() {
    let lone = "t5: i32 = abs t1\nt9: i32 = abs t2\nSU(0): t7: i32 = abs t5\n";
    assert_eq!(read(lone).iter().map(Dump::kind).collect::<Vec<_>>(), [DumpKind::Node; 3]);
    let with_crash = read(format!("{lone}Cannot select: t3: i8 = abs t1\nIn function: f\n{lone}"));
    assert_eq!(with_crash.iter().map(Dump::kind).collect::<Vec<_>>(), [DumpKind::CannotSelect]);
    let [once] = &read("t7: i32 = abs t5\n  t5: i32 = abs t1\n")[..] else { panic!("one DAG") };
    assert_eq!(once.dag().root(), t(once.dag(), 7));
}

#[test]
fn stored_text_of_each_dialect_still_opens_whole() {
    let expected = parse(&fixture("stored/canonical.txt"));
    assert_eq!(expected.snapshot(), fixture("stored/canonical.txt"));
    for dialect in ["classic", "llvm20", "llvm22"] {
        let text = fixture(&format!("stored/{dialect}.txt"));
        assert_dag_eq!(expected, text);
        assert_eq!(parse(&text).display().as_read().to_string(), text);
    }
}

#[test]
fn a_target_holds_for_all_that_follows_and_attributes_for_one_function() {
    let dump = |name: &str| {
        format!(
            "Initial selection DAG: %bb.0 '{name}:'\nSelectionDAG has 1 nodes:\n  t0: ch = EntryToken\n\n\nprose\n"
        )
    };
    let [a, b, c, d] = ["a", "b", "c", "d"].map(dump);
    let log = format!(
        "{a}Target: armv7-none-eabi\n\n=== b\nAttributes: fp-contract vscale_range(1,2)\n{b}{b}{c}\
         Target: not a triple\n\n=== d\nAttributes:\n{d}\n=== d\n{d}"
    );
    let dumps: Vec<_> = Reader::new(log.as_bytes()).map(Result::unwrap).collect();
    let found: Vec<_> = dumps.iter().map(|dump| (dump.target(), dump.attributes())).collect();
    let (arm, words) = (Some("armv7-none-eabi"), Some("fp-contract vscale_range(1,2)"));
    assert_eq!(
        found,
        [(None, None), (arm, words), (arm, words), (arm, None), (arm, Some("")), (arm, None)]
    );
}
