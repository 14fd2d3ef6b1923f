//! Cranelift's functions as DAGs that are exactly those functions.

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{Function, Inst, Value, ValueDef};
use selection_dag::{Dag, MirrorError, MirrorNode};

/// A node is named for its first result, so `v7` is `t7`. One with no result is numbered after
/// the last value.
fn id_of(function: &Function, inst: Inst) -> u64 {
    let first = function.dfg.inst_results(inst).first().map(|value| value.index());
    first.unwrap_or(function.dfg.num_values() + inst.index()) as u64
}

fn with_operand(function: &Function, node: MirrorNode, value: Value) -> MirrorNode {
    let value = function.dfg.resolve_aliases(value);
    match function.dfg.value_def(value) {
        ValueDef::Result(inst, result) => node.operand(id_of(function, inst), result as u32),
        _ => node.operand(value.index() as u64, 0),
    }
}

/// Each instruction and block parameter is a node. A parameter's operands are the values that
/// branches pass for it, so a loop is a cycle.
///
/// # Errors
/// If the function uses a value that it does not define.
pub fn mirror(function: &Function) -> Result<Dag, MirrorError> {
    let (dfg, layout) = (&function.dfg, &function.layout);
    let instructions = || layout.blocks().flat_map(|block| layout.block_insts(block));
    let calls = || {
        let targets =
            |inst| dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
        instructions().flat_map(targets)
    };
    let mut nodes = Vec::new();
    for block in layout.blocks() {
        for (position, value) in dfg.block_params(block).iter().enumerate() {
            let node = MirrorNode::new(value.index() as u64, "param").details(block);
            let passed = calls().filter(|call| call.block(&dfg.value_lists) == block);
            let passed =
                passed.filter_map(|it| it.args(&dfg.value_lists).nth(position)?.as_value());
            let node = passed.fold(node, |node, value| with_operand(function, node, value));
            nodes.push(node.result(dfg.value_type(*value)));
        }
        for inst in layout.block_insts(block) {
            let opcode = dfg.insts[inst].opcode();
            let mut node = MirrorNode::new(id_of(function, inst), opcode);
            for value in dfg.inst_results(inst) {
                node = node.result(dfg.value_type(*value));
            }
            let has_effect = opcode.is_terminator() || opcode.can_store() || opcode.is_call();
            node =
                dfg.inst_args(inst).iter().fold(node, |it, arg| with_operand(function, it, *arg));
            node = node.details(immediates(function, inst));
            nodes.push(if has_effect { node.root() } else { node });
        }
    }
    Dag::mirror(nodes)
}

/// What Cranelift prints after the opcode, but for the values that are operands.
fn immediates(function: &Function, inst: Inst) -> String {
    let line = function.dfg.display_inst(inst).to_string();
    let instruction = line.split("  ;").next().and_then(|it| it.rsplit(" = ").next());
    let is_value = |word: &&str| {
        word.trim_end_matches(',').strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok())
    };
    let words = instruction.unwrap_or("").split(' ').skip(1).filter(|word| !is_value(word));
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::ir::Opcode;
    use selection_dag::{Dialect, Ids, Layout};

    use super::*;

    #[test]
    fn every_opcode_keeps_its_name_and_gets_none_of_llvms_rules() {
        let node =
            |(id, opcode): (u64, &Opcode)| MirrorNode::new(id, opcode).operand(0, 0).result("i8");
        let dag = Dag::mirror((0..).zip(Opcode::all()).map(node)).unwrap();
        let back: Dag = dag.display().dialect(Dialect::Llvm22).to_string().parse().unwrap();
        assert!(Opcode::all().len() > 150);
        for (id, opcode) in Opcode::all().iter().enumerate() {
            let found = back.find(format!("t{id}").parse().unwrap()).unwrap();
            assert_eq!(back.at(found).name(), opcode.to_string());
        }
        assert_eq!((dag.verify(), back.verify()), (Ok(()), Ok(())));
    }

    #[test]
    fn a_loop_keeps_its_ids_its_equal_instructions_and_its_cycle() {
        let text = "function %sum(i64) {
            block0(v0: i64):
                v1 = iconst.i32 0
                v2 = iconst.i32 0
                jump block1(v1)
            block1(v3: i32):
                v4 = load.i32 v0+8
                v5, v6 = uadd_overflow v3, v4
                v7 = icmp eq v5, v2
                store v5, v0
                brif v7, block1(v5), block2
            block2:
                return
            }";
        let dag = mirror(&cranelift_reader::parse_functions(text).unwrap()[0]).unwrap();
        let flat = dag.display().dialect(Dialect::Llvm22).layout(Layout::Flat).ids(Ids::Persistent);
        let mut lines: Vec<String> = flat.to_string().lines().map(String::from).collect();
        lines.sort();
        assert_eq!(
            lines,
            [
                "t0: i64 = param<block0>",
                "t10: () = jump<block1(v1)>",
                "t14: () = store t5, t0",
                "t15: () = brif<block1(v5), block2> t7",
                "t16: () = return",
                "t1: i32 = iconst<0>",
                "t2: i32 = iconst<0>",
                "t3: i32 = param<block1> t1, t5",
                "t4: i32 = load<v0+8> t0",
                "t5: i32,i8 = uadd_overflow t3, t4",
                "t7: i8 = icmp<eq> t5, t2",
            ]
        );
        assert_eq!(dag.snapshot().parse::<Dag>().unwrap().snapshot(), dag.snapshot());
    }
}
