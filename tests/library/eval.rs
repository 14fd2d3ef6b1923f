//! What each opcode computes, and that no DAG is too broken or too large to evaluate.

use std::collections::BTreeSet;

use proptest::prelude::*;
use selection_dag::*;

use crate::parse;
use crate::seeded;

/// `i8<3>` is short for `Constant:i8<3>`.
fn value_of(evaluator: &Evaluator<'_>, lines: &str) -> String {
    let words = lines.split(' ').map(|word| match word.starts_with('i') && word.contains('<') {
        true => format!("Constant:{word}"),
        false => word.into(),
    });
    let dag = parse(&words.collect::<Vec<_>>().join(" ").replace("; ", "\n"));
    let (evaluation, root) = (evaluator.evaluate(&dag), dag.at(dag.root()));
    if evaluation.undefined_behavior().is_some() {
        return "undefined behaviour".into();
    }
    let results = (0..).zip(root.types()).filter(|(_, ty)| **ty != ValueType::CHAIN);
    let values = results.map(|(result, _)| evaluation.value(root.id().value(result)).to_string());
    values.collect::<Vec<_>>().join(" | ")
}

#[track_caller]
fn assert_values(evaluator: &Evaluator<'_>, table: &str) {
    let rows = table.trim().lines().map(|row| row.trim().split_once(" => ").unwrap());
    let wrong: Vec<String> = rows
        .map(|(lines, expected)| (lines, expected, value_of(evaluator, lines)))
        .filter(|(_, expected, found)| expected != found)
        .map(|(lines, expected, found)| format!("{lines} gives {found}, not {expected}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn integers_of_any_width() {
    assert_values(
        &Evaluator::new(),
        "t1: i3 = add i3<3>, i3<-2> => 0x1
         t1: i65 = mul i65<4294967296>, i65<4294967296> => 0x10000000000000000
         t1: i8 = sdiv i8<-7>, i8<2> => 0xfd
         t1: i8 = srem i8<-7>, i8<2> => 0xff
         t1: i8,i8 = udivrem i8<-1>, i8<16> => 0xf | 0xf
         t1: i8 = mulhs i8<-128>, i8<2> => 0xff
         t1: i8,i8 = umul_lohi i8<-1>, i8<-1> => 0x1 | 0xfe
         t1: i8,i1 = saddo i8<127>, i8<1> => 0x80 | 0x1
         t1: i8,i1 = usubo_carry i8<0>, i8<0>, i1<-1> => 0xff | 0x1
         t1: i8 = ssubsat i8<-100>, i8<100> => 0x80
         t1: i8 = ushlsat i8<65>, i8<2> => 0xff
         t1: i8 = avgceilu i8<-1>, i8<-2> => 0xff
         t1: i8 = abdu i8<1>, i8<-1> => 0xfe
         t1: i7 = rotl i7<-64>, i7<8> => 0x1
         t1: i8 = fshr i8<1>, i8<0>, i8<9> => 0x80
         t1: i13 = ctlz i13<1> => 0xc
         t1: i16 = bitreverse i16<1> => 0x8000
         t1: i8 = scmp i8<-1>, i8<0> => 0xff
         t1: i16 = build_pair i8<1>, i8<2> => 0x201
         t1: i16 = sign_extend_inreg i16<128>, ValueType:ch:i8 => 0xff80
         t1: i8 = select_cc i8<-1>, i8<1>, i8<3>, i8<4>, setult:ch => 0x4",
    );
}

#[test]
fn undefined_bits_poison_and_undefined_behavior() {
    assert_values(
        &Evaluator::new(),
        "t1: i8 = and undef:i8, i8<0> => 0x0
         t1: i8 = or undef:i8, i8<15> => 0x?f
         t1: i8 = or undef:i8, i8<1> => 0x?[???1]
         t1: i16 = any_extend i8<4>; t2: i16 = cttz t1 => 0x2
         t1: i8 = add nsw i8<127>, i8<1> => poison
         t1: i8 = srl exact i8<3>, i8<1> => poison
         t1: i8 = shl i8<1>, i8<8> => poison
         t1: i8 = select i1<0>, poison:i8, i8<2> => 0x2
         t1: i8 = udiv i8<1>, i8<0> => undefined behaviour
         t1: i8 = sdiv i8<-128>, i8<-1> => undefined behaviour
         t1: i8 = MyISD::MAGIC i8<1>; t2: i8 = add t1, t1 => unknown",
    );
}

#[test]
fn floats_are_rounded_exactly() {
    assert_values(
        &Evaluator::new(),
        "t1: f16 = bitcast i16<15520>; t2: f16 = bitcast i16<16592>; t3: f16 = bitcast i16<1>; t4: f16 = fma t1, t2, t3 => 0x4191
         t1: f32 = sint_to_fp i32<16777217> => 0x4b800000
         t1: bf16 = uint_to_fp i32<259> => 0x4382
         t1: f80 = sint_to_fp i8<1> => 0x3fff8000000000000000
         t1: f128 = sint_to_fp i8<-2> => 0xc0000000000000000000000000000000
         t1: f64 = fsqrt ConstantFP:f64<2.000000e+00> => 0x3ff6a09e667f3bcd
         t1: f16 = sint_to_fp i8<10>; t2: f16 = fsqrt t1 => 0x4253
         t1: f32 = froundeven ConstantFP:f32<2.500000e+00> => 0x40000000
         t1: i8 = fp_to_sint ConstantFP:f32<2.000000e+02> => poison
         t1: i8 = fp_to_sint_sat ConstantFP:f32<2.000000e+02>, ValueType:ch:i8 => 0x7f",
    );
}

#[test]
fn the_opcodes_that_llvm_23_adds() {
    let vectors = "t1: v2i8 = BUILD_VECTOR i8<0>, i8<2>; t2: v2i8 = splat_vector i8<-7>; \
        t3: v2i1 = BUILD_VECTOR i1<0>, i1<-1>; t4: v2i1 = splat_vector i1<0>";
    let table = format!(
        "t1: i8 = ctlz_zero_poison i8<1> => 0x7
         t1: i8 = cttz_zero_poison i8<0> => poison
         t1: i8 = abs_min_poison i8<-127> => 0x7f
         t1: i8 = abs_min_poison i8<-128> => poison
         {vectors}; t5: i32 = cttz_elts t3 => 0x1
         {vectors}; t5: i32 = cttz_elts t4 => 0x2
         {vectors}; t5: i32 = cttz_elts_zero_poison t2 => 0x0
         {vectors}; t5: i32 = cttz_elts_zero_poison t4 => poison
         {vectors}; t5: v2i8 = masked_udiv t2, t1, t3 => poison,0x7c
         {vectors}; t5: v2i8 = masked_sdiv t2, t1, t3 => poison,0xfd
         {vectors}; t5: v2i8 = masked_urem t2, t1, t3 => poison,0x1
         {vectors}; t5: v2i8 = masked_srem t2, t1, t3 => poison,0xff
         {vectors}; t5: v2i1 = splat_vector i1<-1>; t6: v2i8 = masked_udiv t2, t1, t5 => undefined behaviour"
    );
    assert_values(&Evaluator::new(), &table);
}

const PAIR: &str = "t1: v2i8 = BUILD_VECTOR i8<1>, i8<2>";
const STORE: &str = "t1: ch = store<(store (s32))> t0, i32<-2023406815>, i64<4096>, undef:i64";

#[test]
fn lanes_and_bytes_follow_the_byte_order() {
    let table = |[cast, byte, indexed]: [&str; 3]| {
        format!(
            "{PAIR}; t2: v2i8 = vector_shuffle<1,u> t1, t1 => 0x2,undef
             {PAIR}; t2: i8 = vecreduce_add t1 => 0x3
             {PAIR}; t2: i16 = bitcast t1 => {cast}
             {STORE}; t2: i16,ch = load<(load (s8)), sext from i8> t1, i64<4099>, undef:i64 => {byte}
             {STORE}; t2: i16,i64,ch = load<(load (s16)), <pre-inc>> t1, i64<4096>, i64<2> => {indexed} | 0x1002"
        )
    };
    assert_values(&Evaluator::new().endian(Endian::Little), &table(["0x201", "0xff87", "0x8765"]));
    assert_values(&Evaluator::new().triple("s390x").unwrap(), &table(["0x102", "0x21", "0x4321"]));
    assert_values(&Evaluator::new(), &table(["unknown"; 3]));
}

#[test]
fn a_type_past_the_limits_is_unknown() {
    assert_values(
        &Evaluator::new(),
        "t1: v1000000i8388608 = add undef:v1000000i8388608, undef:v1000000i8388608 => unknown
         t1: v1000000i8388608 = splat_vector i8<1> => unknown
         t1: i8388608,ch = load<(load (s8388608))> t0, i64<0>, undef:i64 => unknown
         t1: i8388608,ch = CopyFromReg t0, Register:i8388608 %0 => unknown
         t1: nxv4096i32 = splat_vector i32<1> => unknown",
    );
}

#[test]
fn inputs_are_given_or_drawn_from_the_seed() {
    let load = "t1: i64,ch = CopyFromReg t0, Register:i64 %0; t2: i16,ch = load<(load (s16))> t0, t1, undef:i64";
    let little = Evaluator::new().endian(Endian::Little);
    let given = little.clone().set("%0=0x1000").unwrap().set("0x1000=0x34,0x12").unwrap();
    assert_eq!(value_of(&given, load), "0x1234");
    let drawn = |seed| value_of(&little.clone().seed(seed), load);
    assert_eq!(drawn(1), drawn(1));
    assert!((2..9).any(|seed| drawn(seed) != drawn(1)));
    for bad in ["%0", "=1", "%0=", "%0=ten", "0x10=256"] {
        assert!(Evaluator::new().set(bad).is_err(), "{bad}");
    }
}

#[test]
fn one_hook_gives_a_mirror_its_meanings() {
    let graph = |name: &str, number: &str| {
        let node = |id, name| MirrorNode::new(id, name).result("u32");
        let top = node(3, name).operand(1, 0).operand(2, 0).root();
        Dag::mirror([node(1, "arg").details("x"), node(2, "num").details(number), top]).unwrap()
    };
    let evaluator = Evaluator::new().meaning(|operation| {
        let node = operation.node();
        let details = match node.payload() {
            Some(Payload::Text(text)) => text.trim_matches(['<', '>']),
            _ => "",
        };
        let opcode = match node.name() {
            "arg" => return operation.input(details, 32),
            "num" => return Some(Datum::int(32, details.parse().ok()?)),
            "*" => Opcode::MUL,
            "<<" => Opcode::SHL,
            _ => return None,
        };
        operation.apply(opcode, &[operation.operand(0)?, operation.operand(1)?])
    });
    assert_dag_refines!(graph("*", "8"), graph("<<", "3"), evaluator);
    let mismatch = evaluator.compare(&graph("*", "8"), &graph("<<", "2")).unwrap_err();
    assert_eq!(mismatch.outputs().map(|[_, old, new]| [old, new]).next(), Some(["0x8", "0x4"]));
}

#[test]
fn constants_fold_unless_the_result_is_undefined() {
    let fold = |text: &str| {
        let mut dag = parse(text);
        let root = dag.root();
        let folded = Evaluator::new().fold(&mut dag, root)?;
        dag.at(folded).unsigned_constant()
    };
    assert_eq!(fold("t1: i8 = sub Constant:i8<0>, Constant:i8<1>"), Some(255));
    assert_eq!(fold("t1: i32 = shl Constant:i32<1>, Constant:i8<31>"), Some(1 << 31));
    assert_eq!(fold("t1: i8 = udiv Constant:i8<1>, Constant:i8<0>"), None);
    assert_eq!(fold("t1: i8,ch = CopyFromReg t0, Register:i8 %0\nt2: i8 = add t1, t1"), None);
}

#[test]
fn a_chain_of_a_million_nodes_needs_no_stack() {
    let mut dag = Dag::new();
    let one = dag.constant(1, ValueType::I32);
    let sum = (0..1_000_000).fold(one, |sum, _| dag.node(Opcode::ADD, ValueType::I32, [sum, one]));
    dag.set_root(sum);
    assert_eq!(Evaluator::new().evaluate(&dag).value(sum).to_u128(), Some(1_000_001));
}

/// The names of the opcodes in the evaluator's own source, so that a new one is tested too.
fn opcode_names() -> Vec<String> {
    let word = |text: &str| -> String {
        // The first member stands for a family, as in `{add,sub}carry`.
        let parts = text.split(['{', '}']).map(|part| part.split(',').next().unwrap());
        let is_part = |c: &char| c.is_alphanumeric() || "_:".contains(*c);
        let name: String = parts.flat_map(str::chars).take_while(is_part).collect();
        name.split("::").map(|part| part.split(':').next().unwrap()).collect::<Vec<_>>().join("::")
    };
    let folder = |name| {
        std::fs::read_dir(format!("{}/src/eval/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let mut names = BTreeSet::new();
    for file in ["meaning", "targets"].into_iter().flat_map(folder) {
        let path = file.unwrap().path();
        let Ok(source) = std::fs::read_to_string(&path) else { continue };
        let generic = source.split("O::").skip(1).map(word);
        names.extend(generic.flat_map(|name| [name.to_lowercase(), name]));
        names.extend(source.split("\n(").skip(1).map(word));
        let prefix = match path.file_name().unwrap().to_str() {
            Some("x86.rs" | "sse.rs") => "X86ISD::",
            Some("arm.rs" | "neon.rs") => "AArch64ISD::",
            _ => continue,
        };
        let quoted = source.split('"').skip(1).step_by(2).map(word);
        names.extend(quoted.flat_map(|name| [format!("{prefix}{name}"), name]));
    }
    assert!(names.len() > 500 && names.contains("ctpop") && names.contains("X86ISD::PSHUFD"));
    names.into_iter().filter(|name| !name.ends_with(':') && !name.is_empty()).collect()
}

/// Lines whose types and operands need not fit their opcodes, and may form cycles.
fn broken_dags() -> impl Strategy<Value = String> {
    let types = "i1 i7 i8 i32 i64 i200 f16 f32 f80 ppcf128 v1i1 v3i7 v4i32 v16i8 v2f64 nxv2i8 ch glue Untyped";
    let leaves = "t0 t1 t2 t3 t1:1 t2:2 t9 undef:i8 undef:v4i32 poison:f32 Constant:i1<-1> Constant:i8<0> \
        Constant:i32<5> Constant:i64<-1> Constant:i200<77> TargetConstant:i8<4> ConstantFP:f32<1.000000e+00> \
        setlt:ch setuo:ch ValueType:ch:i1 ValueType:ch:i999 ValueType:ch:v4i8 FrameIndex:i64<0>";
    let some = |words: &'static str, count| {
        prop::collection::vec(prop::sample::select(words.split(' ').collect::<Vec<_>>()), count)
    };
    let line = (some(types, 1..3), prop::sample::select(opcode_names()), some(leaves, 0..6));
    (some(types, 1..2), prop::collection::vec(line, 1..4)).prop_map(|(input, lines)| {
        let lines = (2..).zip(lines).map(|(id, (types, name, operands))| {
            format!("t{id}: {} = {name} {}\n", types.join(","), operands.join(", "))
        });
        let first = format!("t1: {0},ch = CopyFromReg t0, Register:{0} %0\n", input[0]);
        first + &lines.collect::<String>()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, ..seeded() })]

    #[test]
    fn a_broken_dag_evaluates_and_never_differs_from_itself(text in broken_dags()) {
        for dump in Reader::new(text.as_bytes()).flatten() {
            let (dag, evaluator) = (dump.dag(), Evaluator::new().inputs(2));
            prop_assert!(!evaluator.evaluate(dag).to_string().is_empty());
            prop_assert!(evaluator.compare(dag, dag).is_ok());
        }
    }
}

#[test]
fn a_frame_object_takes_its_bytes_at_each_width_of_pointer() {
    let evaluator = Evaluator::new().set("%stack.-1+0=7").unwrap();
    for ty in ["i16", "i32", "i64"] {
        assert_values(
            &evaluator,
            &format!("t1: i8,ch = load<(load (s8))> t0, FrameIndex:{ty}<-1>, undef:{ty} => 0x7"),
        );
    }
}
