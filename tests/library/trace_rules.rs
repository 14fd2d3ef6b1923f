//! Each rule by which a trace links two nodes, on a few lines of log.

use selection_dag::*;

use crate::read;
use crate::support::fixture;

/// Every dump has these.
const INPUTS: &str = "
    t1: i32,ch = CopyFromReg t0, Register:i32 %1
    t2: i32,ch = CopyFromReg t0, Register:i32 %2
    t3: i32,ch = CopyFromReg t0, Register:i32 %3
    t4: v2i32,ch = CopyFromReg t0, Register:v2i32 %4";

/// A block with two dumps, the second of `phase`, and with `events` between them.
fn block(phase: &str, before: &str, events: &str, after: &str) -> History {
    let log = format!(
        "Initial selection DAG: %bb.0 'f:'{INPUTS}\n{before}\n\n\n{events}\n\
         {phase} selection DAG: %bb.0 'f:'{INPUTS}\n{after}\n"
    );
    let dumps = read(log);
    dumps.iter().for_each(|dump| assert_eq!(dump.diagnostics(), []));
    History::group(dumps.into_iter().map(Ok::<_, ()>)).next().unwrap().unwrap()
}

/// Each node's ends or, if it has none, the kind of its last step.
#[track_caller]
fn check(history: &History, expected: &[(&str, &str)]) {
    for (node, expected) in expected {
        let trace = history.trace(node.parse().unwrap()).unwrap();
        let found = match trace.ends() {
            [] => format!("{:?}", trace.tree().last().unwrap().kind()),
            ends => ends.iter().map(Label::to_string).collect::<Vec<_>>().join(" "),
        };
        assert_eq!(found, *expected, "{trace}");
    }
}

#[test]
fn a_store_that_gives_way_to_its_own_chain_is_removed() {
    let log = fixture("rewrites/dead-stores.log");
    for has_events in [true, false] {
        let reader = Reader::new(log.as_bytes());
        let reader = if has_events { reader.with_events() } else { reader };
        let histories: Vec<History> = History::group(reader).map(Result::unwrap).collect();
        for (history, store) in histories.iter().zip(["t12", "t12", "t6"]) {
            check(history, &[(store, "Removed")]);
        }
    }
}

#[test]
fn stores_that_are_merged_are_not_removed() {
    let before = "t5: ch = store<(store (s8))> t0, t1, t2, undef:i32
                  t6: ch = store<(store (s8))> t5, t1, t3, undef:i32
                  t7: ch = RET t6";
    let merged = "t8: ch = store<(store (s16))> t0, t1, t2, undef:i32";
    let events = format!(
        "Combining: t6: ch = store<(store (s8))> t5, t1, t3, undef:i32
Replacing.1 t5: ch = store<(store (s8))> t0, t1, t2, undef:i32
With: {merged}
Replacing.1 t6: ch = store<(store (s8))> t8, t1, t3, undef:i32
With: {merged}"
    );
    let history =
        block("Optimized lowered", before, &events, &format!("{merged}\nt7: ch = RET t8"));
    check(&history, &[("t5", "t8"), ("t6", "t8")]);
}

#[test]
fn what_is_created_under_a_heading_is_made_for_its_node() {
    let events = "Legalizing: t5: i32 = A t1
Creating new node: t8: i32 = X t1
Creating new node: t9: i32 = Y t8
Creating new node: t10: i32 = TRIED t1
 ... replacing: t5: i32 = A t1
     with: t9: i32 = Y t8";
    let after = "t8: i32 = X t1\nt9: i32 = Y t8\nt6: ch = RET t9";
    let history = block("Legalized", "t5: i32 = A t1\nt6: ch = RET t5", events, after);
    check(&history, &[("t5", "t8 t9"), ("t10", "Removed")]);
}

#[test]
fn what_is_created_under_no_heading_is_inferred() {
    let events = "Creating new node: t8: i32 = X t1
ISEL: Starting selection on root node: t8: i32 = X t1
Creating new machine node: t9: i32 = Y t1";
    let after = "t9: i32 = Y t1\nt6: ch = RET t9";
    check(&block("Selected", "t5: i32 = A t1\nt6: ch = RET t5", events, after), &[("t5", "t9")]);
}

#[test]
fn the_inner_node_of_a_reassociation_is_the_operands() {
    let before = "t5: i32 = add t1, Constant:i32<4>\nt6: i32 = add t5, t2\nt7: ch = RET t6";
    let events = "Combining: t6: i32 = add t5, t2
Creating new node: t8: i32 = add t1, t2
Creating new node: t9: i32 = add t8, Constant:i32<4>
 ... into: t9: i32 = add t8, Constant:i32<4>";
    let after = "t8: i32 = add t1, t2\nt9: i32 = add t8, Constant:i32<4>\nt7: ch = RET t9";
    check(&block("Optimized lowered", before, events, after), &[("t5", "t8"), ("t6", "t9")]);
}

#[test]
fn a_node_is_replaced_by_what_its_user_now_has_and_by_all_that_leads_there() {
    let after = "t7: i32 = X t1\nt8: i32 = Y t7\nt6: ch = RET t8";
    check(&block("Selected", "t5: i32 = A t1\nt6: ch = RET t5", "", after), &[("t5", "t7 t8")]);
}

#[test]
fn the_new_root_stands_for_the_old() {
    check(&block("Selected", "t5: ch = A t1", "", "t6: ch = X t1"), &[("t5", "t6")]);
}

#[test]
fn a_node_is_folded_into_a_user_that_has_its_operands() {
    let before = "t5: i32 = mul t1, t2\nt6: i32 = add t5, t3";
    check(&block("Selected", before, "", "t6: i32 = MADD t1, t2, t3"), &[("t5", "t6")]);
}

#[test]
fn the_type_legalizer_folds_nothing() {
    let before = "t5: i16 = A t1\nt6: i32 = B t5, t3\nt7: ch = RET t6";
    let after = "t6: i32 = B t1, t2, t3\nt7: ch = RET t6";
    check(&block("Legalized", before, "", after), &[("t5", "t6")]);
    check(&block("Type-legalized", before, "", after), &[("t5", "Lost")]);
}

#[test]
fn a_node_that_only_names_a_half_does_none_of_the_work() {
    let before = "t5: i64 = A t1\nt6: i32 = extract_element t5, Constant:i32<0>\nt7: ch = RET t6";
    let events = "Legalizing node: t5: i64 = A t1
Creating new node: t8: i32 = X t1";
    let history = block("Type-legalized", before, events, "t8: i32 = X t1\nt7: ch = RET t8");
    check(&history, &[("t5", "t8"), ("t6", "Replaced")]);
}

#[test]
fn an_operand_that_is_newer_than_its_user_is_another_nodes() {
    let before = "t5: i32 = A t1\nt6: i32 = B t5\nt7: ch = RET t6";
    let newer = "t9: i32 = X t1\nt8: i32 = Y t9\nt7: ch = RET t8";
    check(&block("Selected", before, "", newer), &[("t5", "t9"), ("t6", "t8")]);
    let older = "t8: i32 = X t1\nt9: i32 = Y t8\nt7: ch = RET t9";
    check(&block("Selected", before, "", older), &[("t6", "t8 t9")]);
}

#[test]
fn a_shared_node_is_made_for_the_first_that_needs_it() {
    let before = "t5: i32 = A t1\nt6: i32 = KEPT t5\nt7: i32 = B t6, t1\nt8: ch = RET t7";
    let after = "t9: i32 = X t1\nt10: i32 = Y t9\nt6: i32 = KEPT t10\nt11: i32 = Z t6, t9\nt8: ch = RET t11";
    check(&block("Selected", before, "", after), &[("t5", "t9 t10"), ("t7", "t11")]);
}

#[test]
fn the_same_operation_on_the_same_operands_continues_a_node() {
    let before = "t5: i16 = A t1\nt6: i16 = B t5\nt7: ch = RET t6";
    let after = "t8: i32 = A t1\nt9: i32 = X t8\nt7: ch = RET t9";
    check(&block("Type-legalized", before, "", after), &[("t5", "t8"), ("t6", "t9")]);
}

#[test]
fn a_store_on_another_chain_continues_the_one_that_was_needed() {
    let before = "t5: ch = store<(store (s32))> t0, t1, t2, undef:i32
                  t6: ch = store<(store (s32))> t3:1, t1, t2, undef:i32
                  t7: ch = TokenFactor t6, t4:1
                  t8: ch = RET t7";
    let after = "t9: ch = store<(store (s32))> t0, t1, t2, undef:i32
                 t10: ch = TokenFactor t9, t3:1, t4:1
                 t8: ch = RET t10";
    check(&block("Optimized lowered", before, "", after), &[("t5", "Removed"), ("t6", "t9")]);
}

/// The words and the id of each step after the start.
fn story(history: &History, node: &str) -> Vec<String> {
    let trace = history.trace(node.parse().unwrap()).unwrap();
    assert!(!trace.tree().iter().any(Step::loses_location), "{trace}");
    let id = |step: &Step| step.label().map_or(String::new(), |label| format!(" {label}"));
    trace.tree()[1..].iter().map(|step| format!("{:?}{}", step.kind(), id(step))).collect()
}

#[test]
fn a_part_that_is_logged_is_shown_though_it_is_lost_later() {
    let events = "Legalizing node: t5: v4i32 = A t4
Creating new node: t8: v2i32 = X t4
Legalizing node: t6: i32 = B t5
Creating new node: t9: i32 = Y t8
Legalizing node: t9: i32 = Y t8
Creating new node: t10: i32 = Z t1";
    let before = "t5: v4i32 = A t4\nt6: i32 = B t5\nt7: ch = RET t6";
    let history = block("Type-legalized", before, events, "t10: i32 = Z t1\nt7: ch = RET t10");
    assert_eq!(story(&history, "t5"), ["Replaced t8", "Lost"]);
}

#[test]
fn a_token_factor_that_is_replaced_is_not_removed_too() {
    let events = "Combining: t5: ch = TokenFactor t1:1, t2:1, f.c:1:1
Creating new node: t8: ch = TokenFactor t1:1, t3:1, f.c:1:1
 ... into: t8: ch = TokenFactor t1:1, t3:1, f.c:1:1";
    let before =
        "t5: ch = TokenFactor t1:1, t2:1, f.c:1:1\nt6: ch = TokenFactor t5, t4:1\nt7: ch = RET t6";
    let history = block("Optimized lowered", before, events, "t7: ch = RET t4:1");
    assert_eq!(story(&history, "t5"), ["Replaced t8", "Removed"]);
}

#[test]
fn a_part_that_took_in_another_still_shows_what_it_gave() {
    let log = format!(
        "Initial selection DAG: %bb.0 'f:'{INPUTS}\nt5: i32 = A t1\nt6: ch = RET t5\n\n
Legalized selection DAG: %bb.0 'f:'{INPUTS}\nt7: i32 = X t1\nt8: i32 = Y t7\nt6: ch = RET t8\n\n
ISEL: Starting selection on root node: t8: i32 = Y t7
Creating new node: t9: i32 = COPY t2
  Morphed node: t8: i32 = XY t1, t9
Selected selection DAG: %bb.0 'f:'{INPUTS}\nt9: i32 = COPY t2\nt8: i32 = XY t1, t9\nt6: ch = RET t8\n"
    );
    let history = History::group(read(log).into_iter().map(Ok::<_, ()>)).next().unwrap().unwrap();
    check(&history, &[("t5", "t8 t9")]);
    assert!(story(&history, "t5").contains(&"Part t9".into()));
}

#[test]
fn a_node_is_lost_where_nothing_tells_its_work_from_its_users() {
    let before = "t5: i32 = A t1\nt6: i32 = B t5\nt7: ch = RET t6";
    let after = "t8: i32 = X t1\nt9: i32 = Y t8\nt10: i32 = Z t9\nt7: ch = RET t10";
    check(&block("Type-legalized", before, "", after), &[("t5", "Lost"), ("t6", "t10")]);
}

#[test]
fn source_lines_tell_them_apart() {
    let before = "t5: i32 = A t1, f.c:1:1\nt6: i32 = B t5, f.c:2:1\nt7: ch = RET t6";
    let after = "t8: i32 = X t1, f.c:1:1
                 t9: i32 = Y t8, f.c:2:1
                 t10: i32 = Z t9, f.c:2:1
                 t7: ch = RET t10";
    check(&block("Type-legalized", before, "", after), &[("t5", "t8"), ("t6", "t9 t10")]);
}

mod by_value {
    use super::{block, check};

    #[test]
    fn the_nodes_between_two_values_are_made_for_the_later() {
        let before = "t5: i32 = abs t1\nt6: i32 = rotl t5, Constant:i32<8>\nt7: ch = RET t6";
        let after = "t8: i32 = sra t1, Constant:i32<31>
                     t9: i32 = xor t1, t8
                     t10: i32 = sub t9, t8
                     t11: i32 = shl t10, Constant:i32<8>
                     t12: i32 = srl t10, Constant:i32<24>
                     t13: i32 = or t11, t12
                     t7: ch = RET t13";
        check(
            &block("Legalized", before, "", after),
            &[("t5", "t8 t9 t10"), ("t6", "t11 t12 t13")],
        );
    }

    #[test]
    fn the_first_node_with_a_flag_is_for_the_comparison_and_not_for_its_extension() {
        let before = "t5: i1 = setcc t1, t2, setult:ch\nt6: i32 = zero_extend t5\nt7: ch = RET t6";
        let after = "t8: i32,i1 = usubo t1, t2
                     t9: i32 = select t8:1, Constant:i32<1>, Constant:i32<0>
                     t7: ch = RET t9";
        check(&block("Type-legalized", before, "", after), &[("t5", "t8"), ("t6", "t9")]);
        let after = "t8: i32 = umin t1, t2
                     t9: i32 = setcc t8, t2, setne:ch
                     t10: i32 = and t9, Constant:i32<1>
                     t7: ch = RET t10";
        check(&block("Type-legalized", before, "", after), &[("t5", "t8 t9"), ("t6", "t10")]);
    }

    #[test]
    fn values_too_large_to_sample_leave_it_to_the_structure() {
        let chain = |first: u32, opcode: &str| {
            let node = |id: u32| format!("t{id}: v2048i8 = {opcode} t{}\n", id - 1);
            let nodes: String = (first + 1..first + 1000).map(node).collect();
            format!("t{first}: v2048i8 = splat_vector t1\n{nodes}t9: ch = RET t{}", first + 999)
        };
        let history = block("Type-legalized", &chain(1000, "abs"), "", &chain(2000, "abs"));
        check(&history, &[("t1500", "t2500")]);
    }

    #[test]
    fn halves_continue_a_value_in_either_byte_order() {
        let before = "t5: i64,ch = load<(load (s64))> t0, t1, undef:i32
                      t6: i64 = abs t5
                      t7: i64 = srl t6, Constant:i32<40>
                      t8: i32 = truncate t7
                      t9: ch = RET t8";
        for [low, high] in [["t1", "t10"], ["t10", "t1"]] {
            let after = format!(
                "t10: i32 = add t1, Constant:i32<4>
                 t11: i32,ch = load<(load (s32))> t0, {low}, undef:i32
                 t12: i32,ch = load<(load (s32))> t0, {high}, undef:i32
                 t13: i32 = sra t12, Constant:i32<31>
                 t14: i32 = xor t11, t13
                 t15: i32 = xor t12, t13
                 t16: i32,i1 = usubo t14, t13
                 t17: i32,i1 = usubo_carry t15, t13, t16:1
                 t18: i32 = srl t17, Constant:i32<8>
                 t9: ch = RET t18"
            );
            let ends = [("t5", "t10 t11 t12"), ("t6", "t13 t14 t15 t16 t17"), ("t7", "t18")];
            check(&block("Type-legalized", before, "", &after), &ends);
        }
    }

    #[test]
    fn a_half_that_never_varies_is_not_taken_for_its_users_work() {
        let before =
            "t5: i64 = zero_extend t1\nt6: i64 = bswap t5\nt7: i64 = B t6\nt8: ch = RET t7";
        let after = "t9: i32 = bswap t1
                     t10: i32 = xor t1, t1
                     t11: i32 = bswap t10
                     t12: i32 = X t11, t9
                     t8: ch = RET t12";
        check(&block("Type-legalized", before, "", after), &[("t7", "t12")]);
    }

    #[test]
    fn lanes_continue_a_vector_and_are_taken_out_for_their_user() {
        let before = "t5: v2i32 = abs t4\nt6: v2i32 = ctpop t5\nt7: ch = RET t6";
        let after = "t15: v2i32 = splat_vector Constant:i32<0>
                     t8: v2i32 = sub t15, t4
                     t9: v2i32 = smax t4, t8
                     t10: i32 = extract_vector_elt t9, Constant:i32<0>
                     t11: i32 = ctpop t10
                     t12: i32 = extract_vector_elt t9, Constant:i32<1>
                     t13: i32 = ctpop t12
                     t14: v2i32 = BUILD_VECTOR t11, t13
                     t7: ch = RET t14";
        let ends = [("t5", "t8 t9 t15"), ("t6", "t10 t11 t12 t13 t14")];
        check(&block("Vector-legalized", before, "", after), &ends);
    }

    #[test]
    fn a_library_call_stands_for_the_first_node_whose_value_is_missing() {
        let before = "t5: i32 = udiv t1, t2
                      t6: i32 = rotl t5, Constant:i32<8>
                      t7: i32 = abs t6
                      t8: ch = RET t7";
        let after = "t9: i32,ch = MyISD::CALL t0, ExternalSymbol:i32'divide', t1, t2
                     t10: i32 = fshl t9, t9, Constant:i32<8>
                     t11: i32 = sub Constant:i32<0>, t10
                     t12: i32 = smax t10, t11
                     t8: ch = RET t12";
        let ends = [("t5", "t9"), ("t6", "t10"), ("t7", "t11 t12")];
        check(&block("Type-legalized", before, "", after), &ends);
    }

    #[test]
    fn a_node_without_a_meaning_spoils_nothing_past_a_node_that_stays() {
        let before = "t5: i32 = ctpop t1
                      t6: i32 = xor t5, t2
                      t7: i32 = rotl t6, Constant:i32<8>
                      t8: i32 = abs t7
                      t9: ch = RET t8";
        let after = "t10: i32 = MyISD::COUNT t1
                     t6: i32 = xor t10, t2
                     t11: i32 = fshl t6, t6, Constant:i32<8>
                     t12: i32 = sub Constant:i32<0>, t11
                     t13: i32 = smax t11, t12
                     t9: ch = RET t13";
        check(
            &block("Legalized", before, "", after),
            &[("t5", "t10"), ("t7", "t11"), ("t8", "t12 t13")],
        );
    }
}
