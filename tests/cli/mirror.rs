//! The commands on the logs of other compilers.

use selection_dag::{Dag, MirrorNode, Phase, PhaseLog};

use crate::support::fixture;
use crate::{output, pipe};

#[test]
fn the_json_of_a_mirrored_ir_is_as_it_was_stored_and_opens_whole() {
    let (text, json) = (fixture("stored/mirrored-ir.txt"), fixture("stored/mirrored-ir.json"));
    assert_eq!(output("print --format json", &text), json);
    assert_eq!(output("print", json), text);
}

#[test]
fn json_keeps_a_mirror_whatever_it_uses() {
    let place = selection_dag::Location::new("a.rs", 3, 0);
    let (leaf, user) =
        (MirrorNode::new(1, "4"), MirrorNode::new(2, "neg").operand(1, 0).location(&place));
    for leaf in [leaf.clone().inline(), leaf.clone().label("v1"), leaf.clone().group("a b"), leaf] {
        let dag = Dag::mirror([leaf, user.clone()]).unwrap();
        for ids in ["persistent", "canonical", "address"] {
            let json = output(&format!("print --format json --ids {ids}"), dag.to_string());
            assert_eq!(output("print --ids canonical --dialect llvm22", json), dag.snapshot());
        }
    }
}

#[test]
fn json_keeps_control_flow() {
    let text = fixture("stored/mirrored-code.txt");
    let json = output("print --format json", &text);
    assert!(json.contains(
        r#"{"id":null,"opcode":"block1","types":[],"operands":[],"flags":[],"details":"(2)""#
    ));
    assert_eq!(output("print", json), text);
    let (place, labelled) = (MirrorNode::new(1, "p"), MirrorNode::new(2, "q").labels(["t2", "v3"]));
    for node in [MirrorNode::parameter(0, "a = b"), place.successor("x", []), labelled] {
        let text = Dag::mirror([node]).unwrap().to_string();
        assert_eq!(output("print", output("print --format json", &text)), text);
    }
}

#[test]
fn commands_follow_a_function_with_control_flow() {
    let text = fixture("stored/mirrored-code.txt");
    let dump = |phase: &str, text: &str| format!("{phase} selection DAG: %bb.0 'f:body'\n{text}");
    let log = dump("Initial", &text) + &dump("Threaded", &text.replace(", exit", ", entry"));
    let diff = pipe("diff", &log).out;
    assert!(diff.contains("- brif v7, block1(v6, v8), exit\n+ brif v7, block1(v6, v8), entry\n"));
    assert!(output("trace --node v4", &log).contains("starts as v4: i32\n"));
    assert!(output("trace --node v7", &log).contains("starts as v6, v7: i32,bool = add_overflow"));
    assert_eq!(output("find brif", &text).lines().count(), 1);
}

#[test]
fn commands_take_an_owners_ids() {
    let text = fixture("stored/mirrored-ir.txt");
    assert!(
        output("print --node %x.1 --depth 0 --layout flat", &text).starts_with("%x.1: u32 = phi")
    );
    assert!(output("find phi --format json", &text).contains(r#""id":"%x.1""#));
    assert!(
        output("trace --node %0", text.replace("v0", "%0")).contains("starts as %0: u32 = param")
    );
}

/// `f(a, c)`, and then the same in an arena that has renumbered it.
fn renumbered_log() -> Vec<u8> {
    let call = |[a, c]: [u64; 2]| {
        let user = MirrorNode::new(2, "f").operand(a, 0).operand(c, 0).root();
        Dag::mirror([MirrorNode::new(a, "a"), MirrorNode::new(c, "c"), user]).unwrap()
    };
    let mut text = Vec::new();
    let mut log = PhaseLog::new(&mut text, "f", 0, "body").renumbered();
    log.phase(Phase::INITIAL, &call([0, 1])).unwrap();
    log.phase(Phase::new("Rebuilt"), &call([1, 0])).unwrap();
    text
}

#[test]
fn a_renumbered_log_is_paired_by_structure() {
    let run = pipe("diff", renumbered_log());
    assert_eq!((run.status, &*run.out), (0, ""));
    let trace = output("trace --node t0 --phase initial", renumbered_log());
    assert!(trace.contains("ends in t1") && !trace.contains("= c"), "{trace}");
}

#[test]
fn a_name_cannot_turn_the_rest_of_its_line_around() {
    let dag = Dag::mirror([MirrorNode::new(0, "a\u{202e}b").result("i8")]).unwrap();
    assert!(output("find i8", dag.to_string()).contains("\"a\u{fffd}b\""));
}
