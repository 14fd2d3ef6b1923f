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

/// The opcodes of a trace's ends, in the block's last dump.
fn ends(log: &str, function: &str, node: &str) -> Vec<String> {
    let dumps = read(log);
    let last = dumps.iter().rfind(|it| it.function() == Some(function)).unwrap().dag();
    let name = |label: &Label| last.at(last.find(*label).unwrap()).name().to_owned();
    trace(log, function, node).ends().iter().map(name).collect()
}

fn without_lines(log: &str, words: &[&str]) -> String {
    let lines = log.lines().filter(|line| !words.iter().any(|word| line.contains(word)));
    lines.flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn a_split_add_ends_in_both_halves_whichever_channels_are_on() {
    let log = fixture("rewrites/add128.log");
    snapshot!("trace_split", trace(&log, "add128", "t11"));
    let passes = ["Combining:", " into:", "Legalizing", "Expand ", "eplacing", "with:", "and:"];
    let all = [&passes[..], &["node: ", "constant: "]].concat();
    for cut in [&[][..], &["Creating "], &passes, &all] {
        let log = without_lines(&log, cut);
        assert_eq!(ends(&log, "add128", "t11"), ["ADD64rr", "ADC64rr", "CopyToReg"], "{cut:?}");
        assert_eq!(ends(&log, "add128", "t12"), ["XOR64rr", "XOR64rr"], "{cut:?}");
        let trace = trace(&log, "add128", "t11");
        let losses = trace.tree().iter().filter(|step| step.lost_flags() == Flags::NSW);
        assert!(losses.map(Step::phase).eq([Some(&Phase::TYPE_LEGALIZED)]), "{trace}");
    }
}

#[test]
fn a_logged_step_is_on_a_line_that_says_so() {
    for log in [fixture("rewrites/add128.log"), fixture("logs/combines.log")] {
        let lines: Vec<&str> = log.lines().collect();
        for history in History::group(read(&log).into_iter().map(Ok::<_, ()>)).flatten() {
            for trace in (0..50).filter_map(|number| history.trace(Label::Number(number))) {
                let steps = [trace.steps(), trace.tree(), trace.origins()].concat();
                for step in steps.iter().filter(|it| it.is_logged() && it.kind() != StepKind::Start)
                {
                    let words = lines[step.line() as usize - 1].strip_suffix(step.text());
                    assert!(
                        words.is_some_and(|it| it.contains(':') || it.contains('.')),
                        "{step:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_selected_node_is_traced_back_to_the_first_dump() {
    let trace = trace(&fixture("rewrites/add128.log"), "add128", "t36");
    let made_from = trace.steps().iter().take_while(|it| it.kind() == StepKind::Origin);
    let ids: Vec<String> = made_from.map(|it| it.label().unwrap().to_string()).collect();
    assert_eq!(ids, ["t11", "t24", "t29"]);
    assert!(trace.origins().iter().any(|it| it.kind() == StepKind::Absorbed), "{trace}");
}

/// A log of two dumps, with `events` between them.
fn phase(before: &str, events: &str, after: &str) -> String {
    format!(
        "Initial selection DAG: %bb.0 'f:'\n{before}\n\n\n{events}\n\
         Legalized selection DAG: %bb.0 'f:'\n{after}\n"
    )
}

#[test]
fn an_address_that_is_used_again_names_another_node() {
    let (before, after) = (
        "0x10: i32 = mul 0x1, 0x2\n0x20: i32 = sdiv 0x3, 0x4\n0x30: ch = RET 0x10, 0x20",
        "0x40: i32 = shl 0x1, 0x2\n0x10: i32 = sra 0x3, 0x4\n0x30: ch = RET 0x40, 0x10",
    );
    let events = "Combining: 0x10: i32 = mul 0x1, 0x2
Creating new node: 0x40: i32 = shl 0x1, 0x2
 ... into: 0x40: i32 = shl 0x1, 0x2
Combining: 0x20: i32 = sdiv 0x3, 0x4
Creating new node: 0x10: i32 = sra 0x3, 0x4
 ... into: 0x10: i32 = sra 0x3, 0x4";
    for events in [events, ""] {
        let log = phase(before, events, after);
        assert_eq!([ends(&log, "f", "0x10"), ends(&log, "f", "0x20")], [["shl"], ["sra"]]);
    }
}

#[test]
fn an_arrow_shows_what_a_targets_selector_made() {
    let events = "Selecting: t3: i32 = sdiv t1, t2\n=> t5: i32 = DIV t1, t2";
    let log = phase(
        "t3: i32 = sdiv t1, t2\nt4: ch = RET t3",
        events,
        "t5: i32 = DIV t1, t2\nt4: ch = RET t5",
    );
    let step = trace(&log, "f", "t3").steps()[1].clone();
    assert_eq!((step.kind(), step.is_logged(), step.line()), (StepKind::Replaced, true, 7));
}

#[test]
fn with_no_evidence_a_node_is_lost_and_not_folded() {
    let log = phase(
        "t1: i32 = A t0\nt2: i32 = ctpop t1\nt3: ch = RET t2, t9\nt9: i32 = B t0",
        "",
        "t1: i32 = A t0\nt3: ch = RET t9\nt9: i32 = B t0",
    );
    let trace = trace(&log, "f", "t2");
    assert_eq!((trace.steps()[1].kind(), trace.ends()), (StepKind::Lost, &[][..]));
    assert!(trace.better_flag().unwrap().contains("legalizevectorops"));
}

#[test]
fn a_lost_location_is_reported_at_its_step() {
    let events = "Combining: t2: i32 = mul t1, t1, f.c:3:1\n ... into: t4: i32 = SQUARE t1";
    let log = phase(
        "t2: i32 = mul t1, t1, f.c:3:1\nt3: ch = RET t2",
        events,
        "t4: i32 = SQUARE t1\nt3: ch = RET t4",
    );
    let losses: Vec<bool> =
        trace(&log, "f", "t2").steps().iter().map(Step::loses_location).collect();
    assert_eq!(losses, [false, true]);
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
