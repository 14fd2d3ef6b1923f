//! Instruction selection: each node is morphed, in place, into one of Wren's instructions.

use selection_dag::{Dag, Node, NodeId, NodeSpec, Opcode, Value};

use super::{Result, WORD};

/// Each opcode's instruction, and its form with an immediate.
const ARITHMETIC: [(Opcode, &str, &str); 7] = [
    (Opcode::ADD, "ADD", "ADDI"),
    (Opcode::AND, "AND", "ANDI"),
    (Opcode::OR, "OR", "ORI"),
    (Opcode::SHL, "SLL", "SLLI"),
    (Opcode::SRL, "SRL", "SRLI"),
    (Opcode::SRA, "SRA", "SRAI"),
    (Opcode::ROTL, "ROL", "ROLI"),
];

/// Users go first, so that they can fold their operands before those are selected.
pub(super) fn select(dag: &mut Dag) -> Result<()> {
    for node in dag.topological_order().into_iter().rev() {
        if dag.remove_if_dead(node) == 0 && dag.contains(node) {
            select_node(dag, node)?;
        }
    }
    Ok(())
}

/// An instruction takes its registers, then an immediate, then its chain and glue.
struct Instruction {
    name: &'static str,
    registers: Vec<Value>,
    immediate: Option<i64>,
    order: Vec<Value>,
}

fn select_node(dag: &mut Dag, id: NodeId) -> Result<()> {
    let node = dag.at(id);
    let is_generic_to_the_end = matches!(
        node.opcode(),
        Opcode::ENTRY_TOKEN
            | Opcode::TOKEN_FACTOR
            | Opcode::COPY_FROM_REG
            | Opcode::COPY_TO_REG
            | Opcode::REGISTER
            | Opcode::TARGET_CONSTANT
    );
    if is_generic_to_the_end {
        return Ok(());
    }
    let Instruction { name, mut registers, immediate, order } =
        pattern(dag, node).ok_or_else(|| format!("Cannot select: {node}"))?;
    let (types, access) = (node.types().to_vec(), node.memory().cloned());

    registers.extend(immediate.map(|immediate| dag.target_constant(immediate, WORD)));
    registers.extend(order);
    let spec = NodeSpec::new(dag.machine_opcode(name), &types, &registers);
    dag.morph(id, spec.with_memory(access))?;
    Ok(())
}

fn pattern(dag: &Dag, node: Node<'_>) -> Option<Instruction> {
    let operands: Vec<Value> = node.operands().collect();
    let (name, registers, immediate, order) = match (node.opcode(), &operands[..]) {
        (opcode, &[x, y]) if node.memory().is_none() && opcode.is_generic() => {
            let (_, plain, with_immediate) =
                ARITHMETIC.into_iter().find(|(known, ..)| *known == opcode)?;
            match dag.at(y).constant() {
                Some(immediate) => (with_immediate, vec![x], Some(immediate), vec![]),
                None => (plain, vec![x, y], None, vec![]),
            }
        }
        (Opcode::LOAD, &[chain, address, _]) => {
            let name = match node.memory()?.size_bytes()? {
                1 => "LBU",
                2 => "LHU",
                _ => "LW",
            };
            let (base, offset) = base_and_offset(dag, address);
            (name, vec![base], Some(offset), vec![chain])
        }
        (Opcode::STORE, &[chain, value, address, _]) => {
            let (base, offset) = base_and_offset(dag, address);
            ("SW", vec![value, base], Some(offset), vec![chain])
        }
        _ if node.name() == "WrenISD::RET" => ("RET", vec![], None, operands),
        _ => return None,
    };
    Some(Instruction { name, registers, immediate, order })
}

fn base_and_offset(dag: &Dag, address: Value) -> (Value, i64) {
    let sum = Some(dag.at(address)).filter(|node| node.opcode() == Opcode::ADD);
    sum.and_then(|sum| Some((sum.operand(0)?, sum.operand_node(1)?.constant()?)))
        .unwrap_or((address, 0))
}
