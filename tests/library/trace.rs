use selection_dag::*;

use crate::read;
use crate::support::fixture;

fn trace(log: &str, function: &str, node: &str) -> Trace {
    let mut histories = History::group(read(log).into_iter().map(Ok::<_, ()>)).map(Result::unwrap);
    let history =
        histories.find(|history| history.dumps()[0].function() == Some(function)).unwrap();
    history.trace(node.parse().unwrap()).unwrap()
}

#[test]
fn the_log_of_be32_is_followed_to_its_instructions() {
    let log = fixture("logs/combines.log");
    snapshot!("trace_logged", trace(&log, "be32", "t30"));
    snapshot!("trace_origin", trace(&log, "be32", "t35"));
    for byte_load in ["t5", "t12", "t20", "t28"] {
        let trace = trace(&log, "be32", byte_load);
        let [_, folded, selected] = trace.steps() else { panic!("{trace}") };
        assert_eq!((folded.kind(), folded.is_logged()), (StepKind::Folded, false));
        assert!(selected.text().starts_with("t35: i32,ch = MOV32rm"), "{trace}");
        assert_eq!(trace.better_flag(), None);
    }
}

#[test]
fn replacements_and_the_type_legalizer_are_followed() {
    let log = fixture("logs/combines.log");
    snapshot!("trace_replaced", trace(&log, "keep_gap", "t26"));
    snapshot!("trace_folded_in_selection", trace(&log, "keep_gap", "t24"));
    snapshot!("trace_legalized", trace(&log, "flags", "t11"));
}

#[test]
fn without_events_links_are_inferred_and_a_flag_is_suggested() {
    let log = fixture("logs/bytes.log");
    let trace = trace(&log, "be32", "t30");
    let last = trace.steps().last().unwrap();
    assert_eq!(
        (last.kind(), last.text(), last.is_logged()),
        (StepKind::Replaced, "t36: i32 = bswap t35", false)
    );
    assert!(trace.better_flag().unwrap().contains("dagcombine"));
    assert_eq!(self::trace(&log, "be32", "t3").steps()[1].kind(), StepKind::Removed);
}

fn cycle(log: &str) -> Option<RewriteCycle> {
    let mut reader = Reader::new(log.as_bytes()).with_events();
    reader.by_ref().for_each(drop);
    reader.rewrite_cycle()
}

#[test]
fn a_hang_shows_one_turn_though_its_ids_grow() {
    let rewrite = |id: u32, from: &str, to: &str| {
        let new = format!("t{}: i32 = {to}", id + 1);
        format!("\nCombining: t{id}: i32 = {from}\nCreating new node: {new}\n ... into: {new}\n")
    };
    let (sum, shift) = ("add t2, t2", "shl t2, Constant:i32<1>");
    let turns: String = (0..50)
        .map(|turn| rewrite(10 + 2 * turn, sum, shift) + &rewrite(11 + 2 * turn, shift, sum))
        .collect();
    let found =
        cycle(&format!("{}{turns}\nCombining: t110: i32 = a", fixture("logs/bytes.log"))).unwrap();
    assert_eq!((found.turns(), found.events().count()), (50, 6));
    assert_eq!(found.events().next().unwrap().1, "t10: i32 = add t2, t2");
}

#[test]
fn a_log_that_is_merely_cut_short_has_no_cycle() {
    let log = fixture("logs/combines.log");
    for (end, _) in log.match_indices('\n').step_by(7) {
        assert!(cycle(&log[..end]).is_none(), "cut at byte {end}");
    }
}
