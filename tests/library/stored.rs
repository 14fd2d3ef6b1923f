//! What releases wrote for a mirrored graph, and `Root:` lines.

use selection_dag::*;

use crate::support::fixture;
use crate::{modern, parse, read};

/// It has a cycle, three roots, and names that need quotes.
fn mirrored() -> Dag {
    let node = MirrorNode::new;
    Dag::mirror([
        node(1, "const").result("u32").details(1),
        node(2, "phi").result("u32").operand(1, 0).operand(3, 0),
        node(3, "add").result("u32").result("&mut T").operand(2, 0).operand(1, 0),
        node(7, "load").result("ch").details("a > b").operand(3, 1).root(),
        node(8, "loop if").operand(3, 0).location(&Location::new("a.rs", 3, 7)).root(),
        node(9, "ret").operand(7, 0).root(),
        node(20, "unused").result("u8"),
    ])
    .unwrap()
}

/// It has groups, a node in none, inline nodes of each spelling, and ids of both kinds.
fn mirrored_ir() -> Dag {
    let node = MirrorNode::new;
    let place = Location::new("a.rs", 3, 7);
    Dag::mirror([
        node(1, "4").inline(),
        node(2, "const").result("u32").details(1).inline(),
        node(3, "v1").inline(),
        node(4, "global").result("&mut T"),
        node(5, "param").result("u32").label("v0").group("block0"),
        node(6, "phi").result("u32").operand(5, 0).operand(7, 0).label("%x.1").group("loop: hot"),
        node(7, "add").result("u32").result("bool").operand(6, 0).operand(2, 0).group("loop: hot"),
        node(8, "jump").details("a > b").operand(1, 0).label("inst2").group("block0").root(),
        node(9, "loop if").operand(7, 1).operand(3, 0).location(&place).group("loop: hot").root(),
    ])
    .unwrap()
}

fn mirrored_ir_texts() -> [(&'static str, String); 3] {
    let (dag, mut text) = (mirrored_ir(), Vec::new());
    let mut log = PhaseLog::new(&mut text, "f", 0, "body").renumbered();
    log.phase(Phase::new("Before GVN"), &dag).unwrap();
    log.rule("x + 1", 7, "%x.1").unwrap();
    log.phase(Phase::new("Cleaned"), &dag).unwrap();
    [
        ("mirrored-ir.txt", dag.to_string()),
        ("mirrored-ir-canonical.txt", dag.snapshot()),
        ("mirrored-ir.log", String::from_utf8(text).unwrap()),
    ]
}

#[test]
fn a_mirrored_ir_is_written_as_it_was_stored_and_opens_whole() {
    for (name, text) in mirrored_ir_texts() {
        let stored = fixture(&format!("stored/{name}"));
        assert_eq!(text, stored, "{name}");
        assert_eq!(read(stored)[0].dag().snapshot(), mirrored_ir().snapshot(), "{name}");
    }
    let dumps = read(fixture("stored/mirrored-ir.log"));
    assert_eq!(dumps[0].phase(), Some(&Phase::new("Before GVN")));
    assert!(dumps[1].continues_block() && !dumps[1].keeps_ids());
}

fn mirror_texts() -> [(&'static str, String); 4] {
    let (dag, mut log) = (mirrored(), Vec::new());
    PhaseLog::new(&mut log, "f", 0, "entry").phase(Phase::INITIAL, &dag).unwrap();
    [
        ("mirror-classic.txt", dag.to_string()),
        ("mirror-llvm22.txt", modern(dag.display()).to_string()),
        ("mirror-canonical.txt", dag.snapshot()),
        ("mirror.log", String::from_utf8(log).unwrap()),
    ]
}

#[test]
fn a_mirror_is_written_as_it_was_stored_and_opens_whole() {
    for (name, text) in mirror_texts() {
        let stored = fixture(&format!("stored/{name}"));
        assert_eq!(text, stored, "{name}");
        assert_eq!(read(stored)[0].dag().snapshot(), mirrored().snapshot(), "{name}");
    }
}

#[test]
fn a_stored_root_line_still_names_the_root() {
    let stored = fixture("stored/root-line.txt");
    let dag = parse(&stored);
    assert_eq!(dag.type_of(dag.root()), Some(ValueType::I1));
    assert_eq!(dag.snapshot(), stored);
}
