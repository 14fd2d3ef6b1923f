//! The library's load combine, and one combine of Wren's own.

use std::io::Write;

use selection_dag::{
    Captures, Dag, Endian, LoadCombine, Opcode, Pattern, PhaseLog, Value, WideLoad,
};

use super::{Result, WORD};

pub(super) fn combine(dag: &mut Dag, log: &mut PhaseLog<impl Write>) -> Result<()> {
    LoadCombine::new(Endian::Little).legal_if(is_legal).run(dag);

    let product: Pattern = "(mul $x, Constant:$factor)".parse()?;
    for node in dag.topological_order() {
        // An earlier rewrite may have merged this node into another.
        let found = dag.get(node).ok().and_then(|node| product.captures(node));
        if let Some((value, shift)) = found.and_then(|found| times_power_of_two(dag, &found)) {
            let amount = dag.constant(shift, WORD);
            let shifted = dag.node(Opcode::SHL, WORD, [value, amount]);
            log.replacing(dag, node, shifted)?;
            dag.replace_node(node, shifted)?;
        }
    }
    dag.remove_dead_nodes();
    Ok(())
}

/// Wren has no `bswap`, and traps on a misaligned load.
fn is_legal(load: &WideLoad) -> bool {
    !load.needs_swap() && Some(load.access().align()) >= load.access().size_bytes()
}

/// `x` and `n`, if the product is `x * 2^n`.
fn times_power_of_two(dag: &Dag, product: &Captures<'_>) -> Option<(Value, u32)> {
    let factor = u32::try_from(dag.at(product.get("factor")?).constant()?).ok()?;
    Some((product.get("x")?, factor.is_power_of_two().then(|| factor.ilog2())?))
}
