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
