use std::io::{BufReader, Read, repeat};

use selection_dag::*;

use crate::read;

const DUMP: &str = "SelectionDAG has 4 nodes:
  t0: ch,glue = EntryToken
    t2: i32,ch = CopyFromReg t0, Register:i32 %0
  t3: i32 = abs t2


";

/// The diagnostics of `DUMP` with one change. A sound dump after it is still read.
fn problems(from: &str, to: &str) -> Vec<String> {
    assert!(DUMP.contains(from));
    let [broken, sound] = &read(DUMP.replacen(from, to, 1) + DUMP)[..] else { panic!("two DAGs") };
    assert_eq!(sound.diagnostics(), []);
    let level = |it: &Diagnostic| if it.is_error() { "error" } else { "warning" };
    broken.diagnostics().iter().map(|it| format!("{}: {it}", level(it))).collect()
}

#[test]
fn a_bad_line_gives_its_place_and_what_was_expected() {
    let cases = [
        ("t0, Reg", "t0,, Reg"),
        ("t0, Reg", "t0:x, Reg"),
        ("t0, Reg", "0x10, Reg"),
        ("i32,ch =", "i32,ch"),
        ("i32,ch =", "="),
        ("t2: i32,ch", "t2 i32,ch"),
        ("CopyFromReg", "CopyFromReg<(load"),
        ("abs t2", "abs t2 t2"),
        ("abs t2", "abs t2, ???"),
        ("abs t2", "abs t2, ???, t2:1"),
        ("  t3", "a stray remark\n  t3"),
    ];
    let report = cases.map(|(from, to)| format!("{to:?}\n  {}\n", problems(from, to).join("\n  ")));
    snapshot!("bad_lines", report.concat());
}

#[test]
fn a_dump_that_cannot_be_right_gets_a_warning_with_the_cause() {
    let cases = [
        ("abs t2", "abs t9"),
        ("CopyFromReg t0", "CopyFromReg t3"),
        ("has 4", "has 3"),
        ("has 4", "has 99999999999999999999999"),
        ("  t3", "  t2: i32 = abs t0\n  t3"),
    ];
    let report = cases.map(|(from, to)| format!("{to:?}\n  {}\n", problems(from, to).join("\n  ")));
    snapshot!("bad_dumps", report.concat());
}

#[test]
fn an_id_of_the_other_kind_is_an_error_with_or_without_a_final_newline() {
    for end in ["\n", ""] {
        let dumps = read(format!("t1: i8 = abs t0\nt2: i8 = add t1, 0x10{end}"));
        let [problem] = dumps[0].diagnostics() else { panic!("one diagnostic") };
        assert!(problem.is_error() && problem.message().contains("ids of one kind"), "{problem}");
    }
}

#[test]
fn ids_that_wrap_are_warned_about_and_linked_to_the_nearest() {
    let lines: String = (1..70_000)
        .map(|n| format!("t{}: i32 = add t{}, Constant:i32<{n}>\n", n % 65_536, (n - 1) % 65_536))
        .collect();
    let [dump] =
        &read(format!("SelectionDAG has 139999 nodes:\nt0: i32 = abs undef:i32\n{lines}"))[..]
    else {
        panic!("one DAG")
    };
    assert!(dump.diagnostics()[0].message().contains("because LLVM's ids wrap at 65,536"));
    assert_eq!(dump.dag().clone().remove_dead_nodes(), 0);
}

#[test]
fn a_log_cut_anywhere_has_no_error() {
    let log = crate::support::fixture("logs/llvm22-x86_64-verbose.log");
    for end in 0..3000 {
        for dump in read(&log[..end]) {
            assert!(
                !dump.diagnostics().iter().any(Diagnostic::is_error),
                "{:?}",
                dump.diagnostics()
            );
        }
    }
}

#[test]
fn an_endless_line_is_refused() {
    let endless = BufReader::new(DUMP.as_bytes().chain(&b"end\n"[..]).chain(repeat(b'x')));
    let results: Vec<_> =
        Reader::new(endless).map(|it| it.map(drop).map_err(|error| error.to_string())).collect();
    assert_eq!(results, [Ok(()), Err("line 8 is longer than the limit of 16 MiB".into())]);
}

#[test]
fn an_endless_dag_is_refused() {
    let text = format!("SelectionDAG has 1 nodes:\n{}", "t1: i = x\n".repeat(4_000_001));
    assert!(matches!(Reader::new(text.as_bytes()).next(), Some(Err(ReadError::DagTooLarge(1)))));
}

#[test]
fn deep_nesting_is_refused() {
    let line = format!("t1: i32 = x{}{}", "<".repeat(100_000), ">".repeat(100_000));
    assert!(line.parse::<Dag>().unwrap_err().message().contains("nested no more than 1000 deep"));
}

#[test]
fn a_dump_may_have_as_many_nodes_as_its_header_counts() {
    let text = format!("SelectionDAG has 4000002 nodes:\n{}", "t1: i = x\n".repeat(4_000_002));
    assert!(matches!(Reader::new(text.as_bytes()).next(), Some(Ok(_))));
}

#[test]
fn compressed_input_is_named_with_the_command_that_unpacks_it() {
    let error = |start: &[u8]| Reader::new(start).next().unwrap().unwrap_err();
    assert!(matches!(error(&[0x1f, 0x8b, 8, 0]), ReadError::Compressed));
    for (start, command) in [
        (&b"\x28\xb5\x2f\xfd\x24\n"[..], "`zstd -dc FILE`"),
        (b"\xfd7zXZ\0\0", "`xz -dc FILE`"),
        (b"BZh91AY&SY", "`bzip2 -dc FILE`"),
        (b"PK\x03\x04\x14", "`unzip -p FILE`"),
    ] {
        assert!(error(start).to_string().ends_with(command));
    }
}

#[test]
fn parsing_a_string_skips_nothing() {
    let error = |text: &str| text.parse::<Dag>().unwrap_err().to_string();
    assert_eq!(error(""), "line 1, column 1: expected a node such as `t2: i32 = add t0, t1`");
    assert_eq!(
        error(&DUMP.repeat(2)),
        "line 7, column 1: expected one DAG, but another starts here"
    );
    assert!(
        error("t1: i32 = abs t0\n  oops\n").starts_with("line 2, column 3: expected a node id")
    );
    assert!(error("t1: i32 = abs t0\nt2: i32 =").starts_with("line 2, column 10:"));
}

#[test]
fn a_header_and_a_title_on_one_line_do_not_loop() {
    assert_eq!(read("SelectionDAG has 9 n selection DAG:\nt1: i8 = abs t0\n").len(), 1);
}

#[test]
fn the_nodes_that_a_large_first_block_creates_are_no_dags() {
    let created = (1..25_000).map(|id| format!("Creating new node: t{id}: i32 = abs t0\n"));
    let created: String = created.collect();
    assert_eq!(read(created.clone() + DUMP).len(), 1);
    assert_eq!(read(created).len(), 24_999);
}

#[test]
fn assembly_past_its_limit_is_refused() {
    let read_with = |lines: usize, end: &str| {
        let node = format!("inlineasm t0, TargetExternalSymbol:i64'{}{end}", "nop\n".repeat(lines));
        let log = DUMP.replace("CopyFromReg t0, Register:i32 %0", &node);
        Reader::new(log.as_bytes()).collect::<Result<Vec<_>, _>>()
    };
    let end = "', MDNode:ch<null>, TargetConstant:i64<1>";
    assert!(read_with(100_000, end).unwrap()[0].dag().find(Label::Number(3)).is_some());
    assert_eq!(
        read_with(100_001, end).unwrap_err().to_string(),
        "the assembly at line 3 is longer than the limit of 100000 lines"
    );
    // Assembly that was cut short does not take the rest of a long log with it.
    let rest = format!("\n\n{DUMP}{}", "prose\n".repeat(100_001));
    assert_eq!(read_with(1, &rest).unwrap().len(), 2);
}
