//! What `compare` makes of loads, stores and the nodes between them.

use selection_dag::{Evaluator, Verdict};

use crate::parse;

/// The verdict on two DAGs that have the pointers `t1` and `t2`.
fn verdict(old: &str, new: &str) -> Verdict {
    let [old, new] = [old, new].map(|lines| {
        parse(&format!(
            "t1: i64,ch = CopyFromReg t0, Register:i64 %0
             t2: i64,ch = CopyFromReg t0, Register:i64 %1
             {lines}"
        ))
    });
    let evaluator = Evaluator::new().triple("x86_64").unwrap();
    evaluator.compare(&old, &new).map_or(Verdict::Differs, |comparison| comparison.verdict())
}

#[test]
fn only_an_invariant_load_may_move_across_a_call() {
    let block = |traits: &str, chain: &str| {
        format!(
            "t3: ch = X86ISD::CALL t0, t2, RegisterMask:Untyped
             t4: ch = callseq_end t3, TargetConstant:i64<0>, TargetConstant:i64<0>
             t5: i32,ch = load<({traits}load (s32))> {chain}, t1, undef:i64
             t6: ch = CopyToReg t4, Register:i32 %2, t5"
        )
    };
    assert_eq!(verdict(&block("invariant ", "t0"), &block("invariant ", "t4")), Verdict::Agrees);
    assert_eq!(verdict(&block("invariant ", "t4"), &block("invariant ", "t0")), Verdict::Agrees);
    assert_eq!(verdict(&block("invariant ", "t0"), &block("", "t4")), Verdict::Agrees);
    assert_eq!(verdict(&block("", "t4"), &block("", "t0")), Verdict::Differs);
    assert_eq!(verdict(&block("", "t4"), &block("invariant ", "t0")), Verdict::Differs);
}

#[test]
fn a_node_without_a_meaning_may_overwrite_a_temporary_that_it_is_given() {
    let through_temporary = |operand: &str| {
        format!(
            "t3: ch = store<(store (s64))> t0, t1, FrameIndex:i64<0>, undef:i64
             t4: ch = X86ISD::MYSTERY t3, {operand}
             t5: i64,ch = load<(load (s64))> t4, FrameIndex:i64<0>, undef:i64
             t6: ch = CopyToReg t0, Register:i64 %2, t5"
        )
    };
    let plain = "t6: ch = CopyToReg t0, Register:i64 %2, t1";
    assert_eq!(verdict(plain, &through_temporary("t2")), Verdict::Agrees);
    assert_eq!(verdict(plain, &through_temporary("FrameIndex:i64<0>")), Verdict::Unchecked);
}

#[test]
fn a_store_of_an_undefined_bit_may_be_dropped() {
    let store = |value| format!("t3: ch = store<(store (s8))> t0, {value}, t1, undef:i64");
    let nothing = "t3: ch = TokenFactor t0, t0";
    assert_eq!(verdict(&store("undef:i1"), nothing), Verdict::Agrees);
    assert_eq!(verdict(&store("Constant:i1<0>"), nothing), Verdict::Differs);
}
