//! Text that LLVM wrote is never altered, whatever a name or the assembly holds.

use proptest::prelude::*;
use selection_dag::*;

use crate::read;
use crate::seeded;

/// What each kind of damage leaves, and what the grammar gives a meaning to.
const TRAPS: &[&str] = &[
    "\\n",
    "\\n\"",
    "\\t",
    "\\\\",
    "\\033[1m",
    "\x1b[31m",
    "\x1b[0m",
    "row[1m",
    "[0m",
    "^[[0;32m",
    "&amp;",
    "&#39;",
    "&lt;",
    "=3D",
    "=20",
    "=",
    "#012",
    "%0A",
    "'",
    "\"",
    "`",
    "\u{2019}",
    "\u{a0}",
    "\u{200b}",
    "\u{feff}",
    "\u{fffd}",
    "\t",
    "\r",
    "\0",
    "  ",
    ", ",
    "<",
    ">",
    "// ",
    "; ",
    "...",
    "{{",
    "[[",
    "t5: i32 = add t1, t2",
    "SelectionDAG has 3 nodes:",
    "Cannot select: ",
    "In function: ",
    "LLVM ERROR: ",
    "Initial selection DAG: ",
];

pub(crate) fn text_with(extra: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        3 => prop::sample::select([TRAPS, extra].concat()).prop_map(String::from),
        1 => "[a-z]{1,4}",
        1 => any::<char>().prop_filter("newlines come as extras", |c| *c != '\n').prop_map(String::from),
    ];
    prop::collection::vec(piece, 1..5).prop_map(|pieces| pieces.concat())
}

/// As LLVM writes the name of a value or a global.
fn escaped(name: &str) -> String {
    let byte = |byte: u8| match byte {
        b'\\' => "\\\\".into(),
        b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", name.bytes().map(byte).collect::<String>())
}

fn dag_with([block, value, global, file, assembly]: [&str; 5]) -> Dag {
    const I64: ValueType = ValueType::I64;
    let mut dag = Dag::new();
    let address = dag.global_address(&*format!("ptr @{}", escaped(global)), I64);
    let access = MemOperand::load(I64).with_pointer(&format!("%ir.{}", escaped(value)));
    let (loaded, chain) = dag.load(I64, dag.entry(), address, access);
    dag.set_location(loaded, &Location::new(file, 3, 7).inlined_at(Location::new(file, 9, 1)));
    let text = dag.leaf(Opcode::TARGET_EXTERNAL_SYMBOL, I64, Payload::external(assembly));
    let metadata = dag.leaf(Opcode::MD_NODE, ValueType::CHAIN, Payload::Address(0));
    let chain = dag.node(Opcode::INLINEASM, ValueType::CHAIN, [chain, text, metadata, loaded]);
    dag.set_location(chain, &Location::new(file, 4, 1));
    let target = dag.block(0x5600, block);
    let branch = dag.node(Opcode::BR, ValueType::CHAIN, [chain, target]);
    dag.set_root(branch);
    dag
}

#[track_caller]
fn check(function: &str, names: [&str; 5]) {
    let (dag, mut log) = (dag_with(names), Vec::new());
    let mut phases = PhaseLog::new(&mut log, function, 0, names[0]);
    phases.phase(Phase::INITIAL, &dag).and(phases.phase(Phase::SELECTED, &dag)).unwrap();
    let (log, dumps) = (str::from_utf8(&log).unwrap(), read(&log));
    let text = |dump: &Dump| {
        assert_eq!(dump.diagnostics(), [], "{log}");
        assert_eq!(dump.dag().diff(&dag).to_string(), "", "{log}");
        format!("{}\n{}", dump.title().unwrap(), dump.dag().display().as_read())
    };
    assert_eq!(dumps.iter().map(text).collect::<String>(), log);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..seeded() })]

    #[test]
    fn any_text_in_names_and_assembly_comes_back_byte_for_byte(
        function in text_with(&["\n"]),
        [block, value, global, file] in prop::array::uniform4(text_with(&[])),
        assembly in text_with(&["\n", "\n\t", "\r\n", "\n\n"]),
    ) {
        check(&function, [&block, &value, &global, &file, &assembly]);
    }

    #[test]
    fn any_text_in_a_crash_comes_back_byte_for_byte(
        [function, file] in prop::array::uniform2(text_with(&[])),
        assembly in text_with(&["\n", "\n\t"]),
    ) {
        let dag = dag_with(["b", "v", "g", &file, &assembly]);
        let failed = dag.at(dag.root()).operand(0).unwrap();
        let tree = dag.display().dialect(Dialect::Llvm22).layout(Layout::Tree).start_at(failed);
        let function = format!("f{function}f");
        let crash = format!("LLVM ERROR: Cannot select: {tree}\nIn function: {function}\n");
        let [dump] = &read(&crash)[..] else { panic!("one DAG in {crash:?}") };
        prop_assert_eq!(dump.diagnostics(), []);
        prop_assert_eq!(dump.dag().display().as_read().to_string(), tree.to_string());
        prop_assert_eq!(dump.function(), Some(&*function));
    }
}

#[test]
fn a_newline_in_the_name_of_a_block_or_a_file_is_kept() {
    for name in ["a\nb", "a\n", "one\ntwo\nthree"] {
        check(name, [name, name, name, "a.c", name]);
        check("f", ["entry", "v", "g", name, "nop"]);
    }
}

#[test]
fn the_log_settles_which_name_has_the_colon() {
    let dumps = read("=== f\nInitial selection DAG: %bb.0 'f:a:b'\nt1: i8 = abs t0\n");
    assert_eq!(
        dumps[0].title().map(|it| (it.function(), it.block_name())),
        Some((Some("f"), Some("a:b")))
    );
}

#[test]
fn bytes_that_are_not_utf_8_in_a_name_are_reported() {
    let dumps = read(b"t1: i8 = abs t0, caf\xe9.c:1\n");
    assert!(dumps[0].diagnostics()[0].message().contains("not UTF-8"));
}
