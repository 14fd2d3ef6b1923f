//! Random programs in which each instruction has a source line of its own.

use std::fmt::Write;

const FUNCTIONS: usize = 24;

/// In these, `T` is the type, `B` its booleans and `H` a type half as wide. `X` is the last value,
/// `Y` an earlier one or a constant, `C` a constant, and `M` masks a shift's amount. `R` is the result.
const INTEGER_OPERATIONS: [&str; 39] = [
    "R = add T X, Y",
    "R = add nsw T X, Y",
    "R = sub T X, Y",
    "R = mul T X, Y",
    "R = and T X, Y",
    "R = or T X, Y",
    "R = xor T X, Y",
    "R = shl T X, C",
    "R = lshr T X, C",
    "R = ashr T X, C",
    "Rm = and T Y, M; R = shl T X, Rm",
    "Rm = and T Y, M; R = lshr T X, Rm",
    "Rm = and T Y, M; R = ashr T X, Rm",
    "R = udiv T X, Y",
    "R = sdiv T X, Y",
    "R = urem T X, Y",
    "R = srem T X, Y",
    "Rc = icmp slt T X, Y; R = select B Rc, T %a, T X",
    "Rc = icmp ugt T X, Y; R = select B Rc, T %b, T X",
    "Rt = trunc T X to H; R = sext H Rt to T",
    "Rt = trunc T X to H; R = zext H Rt to T",
    "R = call T @llvm.ctpop(T X)",
    "R = call T @llvm.ctlz(T X, i1 false)",
    "R = call T @llvm.cttz(T X, i1 false)",
    "R = call T @llvm.bswap(T X)",
    "R = call T @llvm.bitreverse(T X)",
    "R = call T @llvm.abs(T X, i1 false)",
    "R = call T @llvm.smax(T X, T Y)",
    "R = call T @llvm.smin(T X, T Y)",
    "R = call T @llvm.umax(T X, T Y)",
    "R = call T @llvm.umin(T X, T Y)",
    "R = call T @llvm.sadd.sat(T X, T Y)",
    "R = call T @llvm.uadd.sat(T X, T Y)",
    "R = call T @llvm.ssub.sat(T X, T Y)",
    "R = call T @llvm.usub.sat(T X, T Y)",
    "R = call T @llvm.fshl(T X, T Y, T C)",
    "R = call T @llvm.fshr(T X, T X, T Y)",
    "R = call T @unary(T X)",
    "R = call T @binary(T X, T Y)",
];
const FLOAT_OPERATIONS: [&str; 13] = [
    "R = fadd T X, Y",
    "R = fsub T X, Y",
    "R = fmul T X, Y",
    "R = fdiv T X, Y",
    "R = frem T X, Y",
    "R = fneg T X",
    "Rc = fcmp olt T X, Y; R = select B Rc, T %a, T X",
    "Rt = fptosi T X to H; R = sitofp H Rt to T",
    "R = call T @llvm.fabs(T X)",
    "R = call T @llvm.sqrt(T X)",
    "R = call T @llvm.copysign(T X, T Y)",
    "R = call T @llvm.fma(T X, T Y, T %b)",
    "R = call T @binary(T X, T Y)",
];

/// A linear congruential generator, so that the programs are the same everywhere.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

struct Type<'a> {
    name: &'a str,
    lanes: Option<usize>,
    element: &'a str,
    /// Of an integer.
    bits: Option<usize>,
}

impl<'a> Type<'a> {
    fn new(name: &'a str) -> Self {
        let vector = name.trim_matches(['<', '>']).split_once(" x ");
        let element = vector.map_or(name, |(_, element)| element);
        let bits = element.strip_prefix('i').map(|bits| bits.parse().unwrap());
        Self { name, lanes: vector.map(|(lanes, _)| lanes.parse().unwrap()), element, bits }
    }

    fn operations(&self) -> &'static [&'static str] {
        if self.bits.is_some() { &INTEGER_OPERATIONS } else { &FLOAT_OPERATIONS }
    }

    fn with_bits(&self, bits: usize) -> String {
        self.lanes.map_or(format!("i{bits}"), |lanes| format!("<{lanes} x i{bits}>"))
    }

    fn constant(&self, number: usize) -> String {
        let number = if self.bits.is_some() { number.to_string() } else { format!("{number}.0") };
        let lane = format!("{} {number}", self.element);
        self.lanes.map_or(number, |lanes| format!("<{}>", vec![lane; lanes].join(", ")))
    }
}

/// The instructions that compute `name` from the last of `values` and another, or a constant.
fn operation(
    name: &str,
    ty: &Type<'_>,
    values: &[String],
    only: &[&str],
    random: &mut Random,
) -> Vec<String> {
    let templates: Vec<_> =
        ty.operations().iter().filter(|text| only.iter().any(|word| text.contains(word))).collect();
    let template = templates[random.below(templates.len())];
    let bits = ty.bits.unwrap_or(64);
    let constant = ty.constant(1 + random.below(bits - 1));
    let takes_constant = random.below(6) == 0;
    let other = if takes_constant { &constant } else { &values[random.below(values.len() - 1)] };
    let fill = |letter: char| match letter {
        'T' => ty.name.into(),
        'B' => ty.with_bits(1),
        'H' => ty.with_bits(bits / 2),
        'X' => values.last().unwrap().clone(),
        'Y' => other.clone(),
        'C' => constant.clone(),
        'M' => ty.constant(bits - 1),
        'R' => name.into(),
        _ => letter.to_string(),
    };
    template.split("; ").map(|instruction| instruction.chars().map(fill).collect()).collect()
}

/// LLVM 14 wants each function declared, and an intrinsic's type in its name.
fn with_declarations(mut code: String, ty: &Type<'_>) -> String {
    let element = ty.element.replace("float", "f32").replace("double", "f64");
    let suffix = ty.lanes.map_or(element.clone(), |lanes| format!("v{lanes}{element}"));
    let calls = ty.operations().iter().filter_map(|template| template.split_once('@'));
    for (callee, arguments) in calls.filter_map(|(_, call)| call.split_once('(')) {
        let types = arguments.split(", ").map(|argument| argument.split(' ').next().unwrap());
        let types = types.collect::<Vec<_>>().join(", ").replace('T', ty.name);
        writeln!(code, "declare {} @{callee}({types})", ty.name).unwrap();
        code = code.replace(&format!("@{callee}("), &format!("@{callee}.{suffix}("));
    }
    code
}

/// Functions of three to eight operations on arguments and loads. Each has one of the words of `only`.
pub(crate) fn program(ty: &str, only: &[&str], seed: u64) -> String {
    let (mut random, mut code, mut notes) = (Random(seed), String::new(), String::new());
    let mut next_note = 3;
    let mut note = |text: String| {
        next_note += 1;
        writeln!(notes, "!{next_note} = {text}").unwrap();
        next_note
    };
    for function in 0..FUNCTIONS {
        let scope = note(format!(
            "distinct !DISubprogram(name: \"f{function}\", file: !1, unit: !0, spFlags: DISPFlagDefinition)"
        ));
        let mut body = Vec::new();
        let mut values = vec!["%a".to_owned(), "%b".to_owned()];
        for pointer in ["p", "q"].iter().take(random.below(3)) {
            body.push(format!("%l{pointer} = load {ty}, ptr %{pointer}"));
            values.push(format!("%l{pointer}"));
        }
        for number in 0..3 + random.below(6) {
            let name = format!("%v{number}");
            body.extend(operation(&name, &Type::new(ty), &values, only, &mut random));
            values.push(name);
        }
        body.extend([format!("store {ty} {}, ptr %r", values.last().unwrap()), "ret void".into()]);
        writeln!(
            code,
            "define void @f{function}({ty} %a, {ty} %b, ptr %p, ptr %q, ptr %r) !dbg !{scope} {{"
        )
        .unwrap();
        for (line, instruction) in (1..).zip(body) {
            let place = note(format!("!DILocation(line: {line}, column: 1, scope: !{scope})"));
            writeln!(code, "  {instruction}, !dbg !{place}").unwrap();
        }
        code += "}\n";
    }
    with_declarations(code, &Type::new(ty))
        + "!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}\n\
            !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)\n\
            !1 = !DIFile(filename: \"p.c\", directory: \"\")\n\
            !2 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
        + &notes
}
