//! The library's load combine, and one combine of Wren's own.

use std::io::Write;

use selection_dag::{Dag, Endian, LoadCombine, Node, Opcode, PhaseLog, Value, WideLoad};

use super::{Result, WORD};

pub(super) fn combine(dag: &mut Dag, log: &mut PhaseLog<impl Write>) -> Result<()> {
    LoadCombine::new(Endian::Little).legal_if(is_legal).run(dag);

    for node in dag.topological_order() {
        // An earlier rewrite may have merged this node into another.
        if let Some((value, shift)) = dag.get(node).ok().and_then(times_power_of_two) {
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

/// Matches `x * 2^n`.
fn times_power_of_two(node: Node<'_>) -> Option<(Value, u32)> {
    let factor = u32::try_from(node.operand_node(1)?.constant()?).ok()?;
    let is_match = node.opcode() == Opcode::MUL && factor.is_power_of_two();
    is_match.then_some((node.operand(0)?, factor.ilog2()))
}
