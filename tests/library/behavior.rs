//! Whether one DAG does what another does: no difference that is not real, and few that are missed.

use selection_dag::*;

use crate::support::{fixture, samples};
use crate::{parse, read, t};

const INPUTS: &str = "t0: ch,glue = EntryToken
                      t1: i32,ch = CopyFromReg t0, Register:i32 %0
                      t2: i64,ch = CopyFromReg t0, Register:i64 %1\n";

fn dag(lines: &str) -> Dag {
    parse(&format!("{INPUTS}{}", lines.replace("; ", "\n")))
}

fn verdict(evaluator: &Evaluator<'_>, old: &str, new: &str) -> Verdict {
    let comparison = evaluator.compare(&dag(old), &dag(new));
    comparison.map_or(Verdict::Differs, |comparison| comparison.verdict())
}

#[test]
fn a_pass_may_define_what_was_undefined_and_not_the_reverse() {
    let (any, zero) = ("t3: i64 = any_extend t1", "t3: i64 = zero_extend t1");
    assert_eq!(verdict(&Evaluator::new(), any, zero), Verdict::Agrees);
    assert_eq!(verdict(&Evaluator::new(), zero, any), Verdict::Differs);
}

#[test]
fn new_poison_is_reported_unless_it_is_ignored() {
    let (plain, flagged) = ("t3: i32 = add t1, t1", "t3: i32 = add nsw t1, t1");
    let mismatch = Evaluator::new().compare(&dag(plain), &dag(flagged)).unwrap_err();
    assert_eq!(mismatch.harm(), Harm::Poison);
    assert_eq!(verdict(&Evaluator::new().poison(false), plain, flagged), Verdict::Agrees);
    assert_eq!(verdict(&Evaluator::new(), flagged, plain), Verdict::Agrees);

    let (zero, too_far) =
        ("t3: i32 = and t1, Constant:i32<0>", "t3: i32 = shl t1, Constant:i8<34>");
    let mismatch = Evaluator::new().compare(&dag(zero), &dag(too_far)).unwrap_err();
    assert_eq!(mismatch.harm(), Harm::Poison);
    assert_eq!(verdict(&Evaluator::new().poison(false), zero, too_far), Verdict::Agrees);
}

#[test]
#[should_panic = "and is poison"]
fn an_invented_flag_fails_the_assertion() {
    assert_dag_refines!(dag("t3: i32 = add t1, t1"), dag("t3: i32 = add nsw t1, t1"));
}

/// `*p = 7; return *q`
#[test]
fn a_load_may_not_pass_a_store_through_another_pointer() {
    let ordered = |store_after, load_after, last| {
        dag(&format!(
            "t3: i64,ch = CopyFromReg t0, Register:i64 %2
             t4: ch = store<(store (s32))> {store_after}, Constant:i32<7>, t2, undef:i64
             t5: i32,ch = load<(load (s32))> {load_after}, t3, undef:i64
             t6: ch = CopyToReg {last}, Register:i32 %3, t5"
        ))
    };
    let (old, new) = (ordered("t0", "t4", "t5:1"), ordered("t5:1", "t0", "t4"));
    let at = |q: &str| Evaluator::new().set("%1=0x1000").unwrap().set(q).unwrap();
    assert_eq!(Evaluator::new().compare(&old, &new).unwrap_err().harm(), Harm::Value);
    assert_eq!(at("%2=0x1000").compare(&old, &new).unwrap_err().harm(), Harm::Value);
    assert_dag_refines!(old, new, at("%2=0x1004"));
}

#[test]
fn a_mirrors_details_and_parameters_count() {
    let graph = |name: &str, details: &str, second| {
        let node = |id, name| MirrorNode::new(id, name).result("u32");
        let top = node(3, name).details(details).operand(1, 0).operand(second, 0).root();
        Dag::mirror([node(1, "param"), node(2, "param"), top]).unwrap()
    };
    let evaluator = Evaluator::new().meaning(|operation| {
        let operands = [operation.operand(0)?, operation.operand(1)?];
        (operation.node().name() == "-").then(|| operation.apply(Opcode::SUB, &operands))?
    });
    let verdict = |old: Dag, new: Dag| {
        evaluator.compare(&old, &new).map_or(Verdict::Differs, |comparison| comparison.verdict())
    };
    let branch = |details| graph("if", details, 2);
    assert_eq!(verdict(branch("then, else"), branch("then, else")), Verdict::Agrees);
    assert_eq!(verdict(branch("then, else"), branch("else, then")), Verdict::Unchecked);
    assert_eq!(verdict(graph("minus", "", 2), graph("minus", "", 1)), Verdict::Unchecked);
    assert_eq!(verdict(graph("-", "", 2), graph("-", "", 2)), Verdict::Agrees);
    assert_eq!(verdict(graph("-", "", 2), graph("-", "", 1)), Verdict::Differs);
}

#[test]
fn a_branch_of_a_mirror_counts_with_its_successors_and_their_arguments() {
    let function = |branch: &str| {
        let text = fixture("stored/mirrored-code.txt");
        parse(&text.replace("brif v7, block1(v6, v8), exit", branch))
    };
    let agrees = |branch| {
        let old = function("brif v7, block1(v6, v8), exit");
        let comparison = Evaluator::new().compare(&old, &function(branch));
        comparison.is_ok_and(|comparison| comparison.verdict() == Verdict::Agrees)
    };
    assert!(agrees("brif v7, block1(v6, v8), exit"));
    assert!(!agrees("brif v7, block1(v8, v6), exit"));
    assert!(!agrees("brif v7, block1(v6, v8), entry"));
    assert!(!agrees("brif v7, exit, block1(v6, v8)"));
}

/// The first rule is wrong. The last is right, and puts the work of both to use.
#[test]
fn a_pass_that_replaces_everything_at_its_end_has_candidates() {
    let mut dag = dag("t3: i32 = mul t1, Constant:i32<2>; t4: i32 = sub Constant:i32<0>, t3");
    dag.remove_dead_nodes();
    let ([x, product, negated], mut text) = ([1, 3, 4].map(|id| t(&dag, id)), Vec::new());
    let mut log = PhaseLog::new(&mut text, "f", 0, "entry");
    log.phase(Phase::INITIAL, &dag).unwrap();
    let shifted = dag.build("(shl $x, 2)", &[("x", x)]);
    log.replacing_by("double", &dag, product, shifted).unwrap();
    let result = dag.build("(add (xor $x, -1), 1)", &[("x", shifted)]);
    log.replacing_by("negate", &dag, negated, result).unwrap();
    dag.replace_all_uses(negated, result).unwrap();
    dag.remove_dead_nodes();
    log.phase(Phase::TYPE_LEGALIZED, &dag).unwrap();

    let dumps = read(text);
    let [check] = &Evaluator::new().check(&dumps)[..] else { panic!("there are two dumps") };
    let suspects = check.culprit().into_iter().chain(check.candidates());
    assert_eq!(suspects.filter_map(Culprit::rule).next(), Some("double"), "{check:?}");
}

/// x86 lowers a vector's rotate so, since its shifts give zero there.
#[test]
fn a_shift_out_of_range_is_poison_and_no_wrong_value() {
    let amount = "t3: i32 = and t1, Constant:i32<31>";
    let shifts = format!(
        "{amount}; t4: i32 = sub Constant:i32<32>, t3; t5: i32 = shl t1, t3; t6: i32 = srl t1, t4; t7: i32 = or t5, t6"
    );
    let rotate = "t3: i32 = rotl t1, t1";
    assert_eq!(
        Evaluator::new().compare(&dag(rotate), &dag(&shifts)).unwrap_err().harm(),
        Harm::Poison
    );
    assert_ne!(verdict(&Evaluator::new().poison(false), rotate, &shifts), Verdict::Differs);
}

#[test]
fn an_unknown_node_is_compared_only_where_both_do_the_same_with_it() {
    let magic = |user: &str| format!("t3: i32 = MyISD::MAGIC t1; t4: i32 = {user}");
    let (sum, shift) = (magic("add t3, t3"), magic("shl t3, Constant:i8<1>"));
    assert_eq!(verdict(&Evaluator::new(), &sum, &shift), Verdict::Agrees);
    let open = Evaluator::new().compare(&dag(&sum), &dag("t3: i32 = add t1, t1")).unwrap();
    assert_eq!(
        (open.verdict(), open.blockers()),
        (Verdict::Unchecked, &["MyISD::MAGIC".into()][..])
    );
}

#[test]
fn what_depends_on_the_byte_order_is_open_until_that_is_known() {
    let whole = "t3: i32,ch = load<(load (s32))> t0, t2, undef:i64; t4: i8 = truncate t3";
    let first = "t3: i8,ch = load<(load (s8))> t0, t2, undef:i64";
    assert_eq!(verdict(&Evaluator::new(), whole, first), Verdict::Partial);
    assert_eq!(verdict(&Evaluator::new().endian(Endian::Little), whole, first), Verdict::Agrees);
    assert_eq!(verdict(&Evaluator::new().endian(Endian::Big), whole, first), Verdict::Differs);
}

#[test]
fn stores_that_lose_their_order_differ() {
    let store = |id, chain, value| {
        format!("t{id}: ch = store<(store (s32))> {chain}, {value}, t2, undef:i64")
    };
    let first = store(3, "t0", "t1");
    let ordered = format!("{first}; {}", store(4, "t3", "Constant:i32<7>"));
    let loose =
        format!("{first}; {}; t5: ch = TokenFactor t3, t4", store(4, "t0", "Constant:i32<7>"));
    assert_eq!(verdict(&Evaluator::new(), &ordered, &loose), Verdict::Differs);
    assert_eq!(verdict(&Evaluator::new(), &loose, &loose), Verdict::Agrees);
}

#[test]
fn no_pointer_aliases_the_arguments_of_a_new_call() {
    let own = "t3: ch = store<(store (s32))> t0, t1, t2, undef:i64";
    let with_call = format!(
        "{own}; t4: i64,ch = CopyFromReg t0, Register:i64 $rsp; \
         t5: ch = store<(store (s32) into stack)> t3, Constant:i32<7>, t4, undef:i64; \
         t6: ch = X86ISD::CALL t5, TargetExternalSymbol:i64'floorf'"
    );
    let evaluator = Evaluator::new().set("%1=0x1000").unwrap().set("$rsp=0x1000").unwrap();
    assert_eq!(verdict(&evaluator, own, &with_call), Verdict::Unchecked);
}

#[test]
fn a_mismatch_shows_small_inputs_and_both_dags_with_their_values() {
    let old = dag("t3: i32 = sdiv t1, Constant:i32<2>");
    let new = dag("t3: i32 = sra t1, Constant:i8<1>");
    snapshot!("mismatch", Evaluator::new().compare(&old, &new).unwrap_err());
}

/// LLVM lowers `ctlz_zero_undef` so, and then takes the result to be below 32.
#[test]
fn what_the_first_dump_leaves_open_is_no_difference_later() {
    let dumps = [
        ("Initial", "t3: i32 = ctlz_zero_undef t1\nt4: i64 = zero_extend t3"),
        (
            "Legalized",
            "t3: i32,i32 = X86ISD::BSR undef:i32, t1\nt5: i32 = xor t3, Constant:i32<31>\nt4: i64 = zero_extend t5",
        ),
        (
            "Optimized legalized",
            "t3: i32,i32 = X86ISD::BSR undef:i32, t1\nt5: i64 = zero_extend t3\nt4: i64 = sub Constant:i64<31>, t5",
        ),
    ];
    let dumps = read(
        dumps
            .map(|(title, lines)| format!("{title} selection DAG: %bb.0 'f:'\n{INPUTS}{lines}\n\n"))
            .concat(),
    );
    let verdicts =
        |dumps| Evaluator::new().check(dumps).iter().map(PhaseCheck::verdict).collect::<Vec<_>>();
    assert_eq!(verdicts(&dumps), [Verdict::Agrees; 2]);
    assert_eq!(verdicts(&dumps[1..]), [Verdict::Differs]);
}

/// LLVM 14 keeps `nuw` on a shift whose operand it widens, so there are true alarms about poison.
#[test]
fn no_correct_log_raises_an_alarm_about_a_value() {
    let mut agreed = 0;
    for (name, text) in samples("logs") {
        for block in read(text).chunk_by(|_, next| next.continues_block()) {
            for phase in Evaluator::new().poison(false).inputs(16).check(block) {
                let line = phase.dumps()[1].line();
                assert!(phase.result().is_ok(), "{name}:{line}: {}", phase.result().unwrap_err());
                agreed += usize::from(phase.verdict() == Verdict::Agrees);
            }
        }
    }
    assert!(agreed > 10, "{agreed}");
}

/// Each line that one change of an opcode, a condition or a constant makes of `line`.
fn changes(line: &str) -> Vec<String> {
    const SWAPS: [(&str, &str); 16] = [
        ("= add ", "= sub "),
        ("= sub ", "= add "),
        ("= mul ", "= add "),
        ("= and ", "= or "),
        ("= or ", "= and "),
        ("= xor ", "= or "),
        ("= shl ", "= srl "),
        ("= srl ", "= sra "),
        ("= sra ", "= srl "),
        ("= zero_extend ", "= sign_extend "),
        ("= sign_extend ", "= zero_extend "),
        ("seteq", "setne"),
        ("setne", "seteq"),
        ("setult", "setule"),
        ("setugt", "setgt"),
        ("setlt", "setle"),
    ];
    let swapped = SWAPS.iter().filter(|(old, _)| line.contains(old));
    let next_constant = || {
        let (before, rest) = line.split_once(" Constant:")?;
        let (ty, rest) = rest.split_once('<')?;
        let (number, after) = rest.split_once('>')?;
        Some(format!("{before} Constant:{ty}<{}>{after}", number.parse::<i64>().ok()? ^ 1))
    };
    swapped.map(|(old, new)| line.replacen(old, new, 1)).chain(next_constant()).collect()
}

/// Changes that do no harm count as missed. Only small DAGs in which no node is unknown are changed.
#[test]
fn planted_changes_are_found() {
    let (evaluator, mut planted, mut found) = (Evaluator::new().triple("x86_64").unwrap(), 0, 0);
    let dumps = samples("logs").into_iter().flat_map(|(_, text)| read(text));
    for dump in dumps.filter(|dump| dump.phase() == Some(&Phase::OPTIMIZED_LOWERED)) {
        if dump.node_count() > 40
            || evaluator.evaluate(dump.dag()).to_string().contains("; unknown")
        {
            continue;
        }
        // The header would count the constants wrongly.
        let text = dump.dag().display().as_read().layout(Layout::Flat).to_string();
        for (line, changed) in text
            .lines()
            .flat_map(|line| changes(line).into_iter().map(move |changed| (line, changed)))
        {
            let is_found = evaluator
                .compare(&parse(&text), &parse(&text.replacen(line, &changed, 1)))
                .is_err();
            (planted, found) = (planted + 1, found + usize::from(is_found));
            if !is_found {
                println!("missed at line {}: {changed}", dump.line());
            }
        }
    }
    println!("{found} of {planted} were found");
    assert!(planted > 20 && found * 100 >= planted * 90, "{found} of {planted}");
}
