//! Rules that build with templates, rules for several results, selection, and stages.

use selection_dag::*;

use crate::{parse, read, t};

const XY: &str = "t1: i32,ch = CopyFromReg t0, Register:i32 %0
t2: i32,ch = CopyFromReg t0, Register:i32 %1\n";

fn with_inputs(lines: &str) -> Dag {
    parse(&format!("t0: ch,glue = EntryToken\n{XY}{lines}"))
}

#[track_caller]
fn check(mut rules: Combiner<'_>, before: &str, after: &str) {
    let (mut dag, mut expected) = (with_inputs(before), with_inputs(after));
    rules.run(&mut dag).unwrap();
    dag.verify().unwrap();
    expected.remove_dead_nodes();
    assert_eq!(dag.snapshot(), expected.snapshot());
}

fn error(mut rules: Combiner<'_>, lines: &str) -> String {
    rules.run(&mut with_inputs(lines)).unwrap_err().to_string()
}

fn rewrite(pattern: &str, template: &str) -> Combiner<'static> {
    Combiner::new().rewrite("mine", pattern, template)
}

#[test]
fn each_part_of_a_template_gets_its_type() {
    check(
        rewrite("(mul $x, 2)", "(shl nuw $x, 1:i8)"),
        "t3: i32 = mul Constant:i32<2>, t1",
        "t3: i32 = shl nuw t1, Constant:i8<1>",
    );
    check(
        rewrite("(umin $x, $y)", "(select (setcc $x, $y, setult), $x, $y)"),
        "t3: i32 = umin t1, t2",
        "t3: i1 = setcc t1, t2, setult:ch\nt4: i32 = select t3, t1, t2",
    );
    check(
        rewrite("(sra (shl $x, 24), 24)", "(sign_extend_inreg $x, i8)"),
        "t3: i32 = shl t1, Constant:i32<24>\nt4: i32 = sra t3, Constant:i32<24>",
        "t3: i32 = sign_extend_inreg t1, ValueType:ch:i8",
    );
    check(
        rewrite("(sign_extend_inreg $x, i16)", "(sign_extend (truncate:i16 $x))"),
        "t3: i32 = sign_extend_inreg t1, ValueType:ch:i8\nt4: i32 = sign_extend_inreg t3, ValueType:ch:i16",
        "t3: i32 = sign_extend_inreg t1, ValueType:ch:i8\nt4: i16 = truncate t3\nt5: i32 = sign_extend t4",
    );
    check(
        rewrite("(abs $x)", "(smax $x, (sub 0, $x))"),
        "t3: v2i16 = bitcast t1\nt4: v2i16 = abs t3",
        "t3: v2i16 = bitcast t1\nt4: v2i16 = BUILD_VECTOR Constant:i16<0>, Constant:i16<0>
         t5: v2i16 = sub t4, t3\nt6: v2i16 = smax t3, t5",
    );
}

#[test]
fn a_closure_fills_in_numbers_conditions_and_values() {
    let rules = Combiner::new().rule("not", "(xor (setcc:$test $x, $y, _), -1)", |dag, found| {
        let inverse = dag.at(found["test"]).cond_code()?.inverse(dag.type_of(found["x"])?);
        let frozen = dag.node(Opcode::FREEZE, ValueType::I32, [found["y"]]);
        Some(found.with("y", frozen).build(dag, &format!("(setcc $x, $y, {inverse})")))
    });
    check(
        rules,
        "t3: i1 = setcc t1, t2, setlt:ch\nt4: i1 = xor t3, Constant:i1<-1>",
        "t3: i32 = freeze t2\nt4: i1 = setcc t1, t3, setge:ch",
    );
}

#[test]
fn a_template_builds_without_a_match() {
    let mut dag = with_inputs("");
    let value = dag.build("(add (mulhu $x, 3), $y)", &[("x", t(&dag, 1)), ("y", t(&dag, 2))]);
    dag.set_root(value);
    assert_eq!(
        dag.snapshot(),
        with_inputs("t3: i32 = mulhu t1, Constant:i32<3>\nt4: i32 = add t3, t2").snapshot()
    );
}

#[test]
#[should_panic = "the template (add $x, 1) should build a value, but $x has no value"]
fn a_template_that_cannot_be_built_says_why() {
    Dag::new().build("(add $x, 1)", &[]);
}

#[test]
fn a_new_node_has_the_location_of_the_old_one() {
    let mut dag = with_inputs("t3: i32 = add t1, t1");
    dag.set_location(t(&dag, 3), &Location::new("a.c", 3, 7));
    rewrite("(add $x, $x)", "(shl $x, 1)").run(&mut dag).unwrap();
    assert_eq!(dag.at(dag.root()).location_text(), Some("a.c:3:7"));
}

#[test]
fn a_badly_written_rule_is_an_error() {
    let rules = [
        ("(add $x)", "$x"),
        ("(add $x, $y)", "(sub $x"),
        ("(add $x, $y)", "(sub $x)"),
        ("(add $x, $y)", "(sub $x, $z)"),
        ("(add $x, $y)", "(subb $x, $y)"),
        ("(add $x, $y)", "(sub $x, (truncate:i8 $y))"),
        ("(add $x, $y)", "(load $x, $y)"),
    ];
    let errors =
        rules.map(|(pattern, template)| error(rewrite(pattern, template), "t3: i32 = add t1, t2"));
    snapshot!("template_errors", errors.join("\n"));
}

const HALVES: &str = "t3: i32,i32 = umul_lohi t1, t2\nt4: i32 = sub t3, t3:1";

#[test]
fn a_rule_replaces_all_results_or_the_one_that_it_names() {
    check(
        rewrite("(umul_lohi $x, $y)", "(merge_values (mul $x, $y), (mulhu $x, $y))"),
        HALVES,
        "t3: i32 = mul t1, t2\nt4: i32 = mulhu t1, t2\nt5: i32 = sub t3, t4",
    );
    check(
        rewrite("(umul_lohi $x, $y):1", "(mulhu $x, $y)"),
        HALVES,
        "t3: i32,i32 = umul_lohi t1, t2\nt4: i32 = mulhu t1, t2\nt5: i32 = sub t3, t4",
    );
    check(
        rewrite("(umul_lohi $x, $y):0", "(mul $x, $y)"),
        HALVES,
        "t3: i32,i32 = umul_lohi t1, t2\nt4: i32 = mul t1, t2\nt5: i32 = sub t4, t3:1",
    );
}

#[test]
fn a_forgotten_result_is_named() {
    let error = error(rewrite("(umul_lohi $x, $y)", "(mul $x, $y)"), HALVES);
    assert!(error.contains("because result 1 is in use too"), "{error}");
}

#[test]
fn an_operand_is_result_zero_unless_the_pattern_says_otherwise() {
    let high = "t3: i32,i32 = umul_lohi t1, t2\nt4: i32 = and t3:1, Constant:i32<1>";
    check(rewrite("(and (umul_lohi $x, $y), 1)", "(and (and $x, $y), 1)"), high, high);
    check(rewrite("(and (umul_lohi $x, $y):1, 1)", "(ctpop $x)"), high, "t3: i32 = ctpop t1");
}

#[test]
fn a_chain_is_replaced_with_the_value() {
    let store = "t3: ch = store<(store (s32))> t0, t1, t2, undef:i32\n";
    check(
        rewrite("(load (store:$chain _, $x, $p, _), $p, _)", "(merge_values $x, $chain)"),
        &format!(
            "{store}t4: i32,ch = load<(load (s32))> t3, t2, undef:i32\nt5: ch = CopyToReg t4:1, Register:i32 %2, t4"
        ),
        &format!("{store}t5: ch = CopyToReg t3, Register:i32 %2, t1"),
    );
    check(
        rewrite("(load $chain, (freeze $p), _)", "(load $chain, $p)"),
        "t3: i32 = freeze t1\nt4: i32,ch = load<(volatile load (s32) from %ir.p)> t0, t3, undef:i32",
        "t4: i32,ch = load<(volatile load (s32) from %ir.p)> t0, t1, undef:i32",
    );
}

fn selector() -> Combiner<'static> {
    Combiner::selector()
        .rewrite("ADDI", "(add $x, Constant:$imm)", "(ADDI $x, $imm)")
        .rewrite(
            "LW",
            "(load $chain, (add $base, Constant:$offset), _)",
            "(LW $base, $offset, $chain)",
        )
        .rewrite("NEG", "(sub 0, $x)", "(SUB Register<$zero>, $x)")
        .rewrite("SUB", "(sub $x, $y)", "(SUB $x, $y)")
        .rewrite("NOT", "(xor $x, -1)", "(add (sub 0, $x), -1)")
        .rewrite("LI", "Constant:$imm", "(LI $imm)")
}

#[test]
fn a_load_folds_its_address_before_that_is_selected() {
    check(
        selector(),
        "t3: i32 = add t1, Constant:i32<4>\nt4: i32,ch = load<(load (s32) from %ir.p)> t0, t3, undef:i32
         t5: ch = CopyToReg t4:1, Register:i32 %2, t4",
        "t4: i32,ch = LW<Mem:(load (s32) from %ir.p)> t1, TargetConstant:i32<4>, t0
         t5: ch = CopyToReg t4:1, Register:i32 %2, t4",
    );
}

#[test]
fn only_a_constant_that_the_pattern_names_is_an_immediate() {
    check(
        selector(),
        "t3: i32 = sub t1, Constant:i32<4>",
        "t3: i32 = LI TargetConstant:i32<4>\nt4: i32 = SUB t1, t3",
    );
}

#[test]
fn what_a_selection_rule_makes_is_selected_in_turn() {
    check(
        selector(),
        "t3: i32 = xor t1, Constant:i32<-1>",
        "t3: i32 = SUB Register:i32 $zero, t1\nt4: i32 = ADDI t3, TargetConstant:i32<-1>",
    );
}

#[test]
fn a_node_without_a_rule_is_shown_with_the_nearest_rules() {
    let rules = || {
        selector()
            .rewrite("ADDW", "(add:i64 $x, $y)", "(ADDW $x, $y)")
            .rewrite("SH1ADD", "(add (shl $x, 1), $y)", "(SH1ADD $x, $y)")
            .rule("SH2ADD", "(add (shl $x, Constant), $y)", |_, _| None)
    };
    let dags = ["t3: i32 = shl t1, Constant:i32<3>\nt4: i32 = add t2, t3", "t3: i32 = ctpop t1"];
    snapshot!("cannot_select", dags.map(|lines| error(rules(), lines)).join("\n\n"));
}

#[test]
fn a_stage_is_logged_verified_and_checked() {
    let run = |template: &str| {
        let (mut dag, mut text) = (with_inputs("t3: i32 = add t1, t1"), Vec::new());
        dag.remove_dead_nodes();
        let (x, sum) = (t(&dag, 1), dag.root());
        let log = PhaseLog::new(&mut text, "f", 0, "entry");
        let mut pipeline = Pipeline::new(&mut dag, log).unwrap().checked(Evaluator::new());
        let outcome = pipeline
            .pass(Phase::LEGALIZED, |dag, log| {
                let new = dag.build(template, &[("x", x)]);
                log.replacing_by("double", dag, sum, new)?;
                Ok(dag.replace_all_uses(sum, new)?)
            })
            .and_then(|pipeline| {
                Ok(pipeline.rules(
                    Phase::OPTIMIZED_LEGALIZED,
                    &mut rewrite("(mul $x, 2)", "(shl $x, 1)"),
                )?)
            })
            .map_or_else(
                |error| error.to_string().lines().next().unwrap().into(),
                |_| "done".to_owned(),
            );
        drop(pipeline);
        let phases: Vec<String> =
            read(text).iter().map(|dump| dump.phase().unwrap().to_string()).collect();
        format!("{}: {outcome}", phases.join(" "))
    };
    assert_eq!(run("(mul $x, 2)"), "initial legalized optimized-legalized: done");
    assert_eq!(run("(mul $x, 3)"), "initial legalized: the phase legalized is wrong: for %0=0x1");
    assert_eq!(
        run("(zero_extend:i32 $x)"),
        "initial legalized: the phase legalized leaves a broken DAG: zero_extend should widen its operand, but goes from i32 to i32"
    );
    assert_eq!(
        run("(truncate:i8 $x)"),
        "initial legalized: result 0 of t3 is in use as i32, and would become i8"
    );
}

#[test]
fn a_condition_has_an_inverse_a_swapped_and_an_unsigned_form() {
    use CondCode::*;
    let (int, float) = (ValueType::I32, ValueType::F32);
    let holds = |code, ty: ValueType, pair: [f64; 2]| {
        let mut dag = Dag::new();
        let [x, y] =
            pair.map(|n| if ty.is_int() { dag.constant(n as i64, ty) } else { dag.float(n, ty) });
        let test = dag.setcc(ValueType::I1, x, y, code);
        assert_eq!(dag.at(test).cond_code(), Some(code));
        let folded = Evaluator::new().fold(&mut dag, test).unwrap();
        dag.at(folded).constant() != Some(0)
    };
    let of_ints = [Eq, Ne, Gt, Ge, Lt, Le, Ugt, Uge, Ult, Ule].map(|code| (code, int));
    let of_floats =
        [Oeq, One, Ogt, Oge, Olt, Ole, Ordered, Unordered, Ueq, Une, Ugt, Uge, Ult, Ule];
    for (code, ty) in of_ints.into_iter().chain(of_floats.map(|code| (code, float))) {
        for [x, y] in [[1.0, 1.0], [1.0, 2.0], [2.0, 1.0], [-1.0, 1.0], [f64::NAN, 1.0]] {
            assert_ne!(holds(code.inverse(ty), ty, [x, y]), holds(code, ty, [x, y]), "{code}");
            assert_eq!(holds(code.swapped(), ty, [y, x]), holds(code, ty, [x, y]), "{code}");
        }
    }
    assert_eq!([Lt, Le, Gt, Ge, Eq, Ult].map(CondCode::unsigned), [Ult, Ule, Ugt, Uge, Eq, Ult]);
    assert_eq!(Lt.inverse(float), Ge);
}

#[test]
fn a_node_gives_its_type_operand() {
    let dag = with_inputs("t3: i32 = sign_extend_inreg t1, ValueType:ch:i8");
    assert_eq!([3, 1].map(|id| dag.at(t(&dag, id)).type_operand()), [Some(ValueType::I8), None]);
}
