//! Instruction selection. An instruction takes its registers, then an immediate, then its chain and glue.

use selection_dag::{Captures, Combiner, Dag, Extension, Value};

/// Each opcode's instruction. Its form with an immediate ends in `I`.
const ARITHMETIC: [(&str, &str); 7] = [
    ("add", "ADD"),
    ("and", "AND"),
    ("or", "OR"),
    ("shl", "SLL"),
    ("srl", "SRL"),
    ("sra", "SRA"),
    ("rotl", "ROL"),
];

pub(crate) fn add_rules(mut selector: Combiner<'_>) -> Combiner<'_> {
    for (opcode, name) in ARITHMETIC {
        selector = selector
            .rule(
                &format!("{name}I"),
                &format!("({opcode}:i32 $a, Constant:$imm)"),
                move |dag, found| {
                    let imm = immediate(dag, found)?;
                    Some(found.build(dag, &format!("({name}I $a, {imm})")))
                },
            )
            .rewrite(name, &format!("({opcode}:i32 $a, $b)"), &format!("({name} $a, $b)"));
    }
    selector
        .rewrite("SLTU", "(zero_extend:i32 (setcc:i1 i32:$a, $b, setult))", "(SLTU $a, $b)")
        .rewrite("LI", "Constant:i32:$imm", "(LI $imm)")
        .rule("load with offset", "(load:i32 $chain, (add:i32 $base, Constant:$imm), _)", load)
        .rule("load", "(load:i32 $chain, i32:$base, _)", load)
        .rule(
            "store with offset",
            "(store $chain, i32:$value, (add:i32 $base, Constant:$imm), _)",
            store,
        )
        .rule("store", "(store $chain, i32:$value, i32:$base, _)", store)
        .rewrite("RET", "(WrenISD::RET:ch ch:$chain, ...)", "(RET $chain, ...)")
}

/// `$imm` if it fits in 12 bits, or 0 for a pattern without one.
fn immediate(dag: &Dag, found: &Captures<'_>) -> Option<i64> {
    let imm = found.get("imm").map_or(Some(0), |imm| dag.at(imm).constant());
    imm.filter(|imm| (-2048..2048).contains(imm))
}

fn load(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let (access, offset) = (dag.at(found.root()).memory()?, immediate(dag, found)?);
    let name = match (access.size_bytes()?, access.extension()) {
        (_, Some(Extension::Sign)) => return None,
        (1, _) => "LBU",
        (2, _) => "LHU",
        _ => "LW",
    };
    Some(found.build(dag, &format!("({name} $base, {offset}, $chain)")))
}

fn store(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let offset = immediate(dag, found)?;
    let name = match dag.at(found.root()).memory()?.size_bytes()? {
        1 => "SB",
        2 => "SH",
        _ => "SW",
    };
    Some(found.build(dag, &format!("({name} $value, $base, {offset}, $chain)")))
}
