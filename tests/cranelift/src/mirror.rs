use cranelift_codegen::ir::{Function, Inst, Opcode, Value, ValueDef};
use selection_dag::{Dag, MirrorError, MirrorNode};

pub fn mirror(function: &Function) -> Result<Dag, MirrorError> {
    let (dfg, layout, mut nodes) = (&function.dfg, &function.layout, Vec::new());
    let inst_id = |inst: Inst| (dfg.num_values() + inst.as_u32() as usize) as u64;
    let id = |value: Value| match dfg.value_def(value) {
        ValueDef::Result(inst, result) => (inst_id(inst), result as u32),
        _ => (dfg.resolve_aliases(value).as_u32().into(), 0),
    };
    for block in layout.blocks() {
        let parameter = |&v: &Value| MirrorNode::parameter(id(v).0, dfg.value_type(v)).label(v);
        nodes.extend(dfg.block_params(block).iter().map(|value| parameter(value).group(block)));
        for inst in layout.block_insts(block) {
            let (opcode, results) = (dfg.insts[inst].opcode(), dfg.inst_results(inst));
            let mut node = MirrorNode::new(inst_id(inst), opcode).labels(results).group(block);
            node = results.iter().fold(node, |node, value| node.result(dfg.value_type(*value)));
            node = dfg.inst_args(inst).iter().fold(node, |n, &v| n.operand(id(v).0, id(v).1));
            for to in dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables) {
                let arguments = to.args(&dfg.value_lists).filter_map(|arg| arg.as_value());
                node = node.successor(to.block(&dfg.value_lists), arguments.map(id));
            }
            node = node.details(immediates(&dfg.display_inst(inst).to_string()));
            node = if opcode == Opcode::Iconst { node.inline() } else { node };
            let has_effect = results.is_empty() || opcode.can_store() || opcode.is_call();
            nodes.push(if has_effect { node.statement() } else { node });
        }
    }
    Dag::mirror(nodes)
}

/// What Cranelift prints after the opcode, but for the values and the blocks.
fn immediates(line: &str) -> String {
    let code = line.split("  ;").next().and_then(|code| code.rsplit(" = ").next()).unwrap_or("");
    let is_id = |text: &str, of| text.strip_prefix(of).is_some_and(|n| n.parse::<u32>().is_ok());
    let code = code.replace('+', " +").replace('-', " -");
    let words = code.split([' ', ',', '(', ')', '[', ']']).skip(1).filter(|word| !word.is_empty());
    words.filter(|word| !is_id(word, "v") && !is_id(word, "block")).collect::<Vec<_>>().join(" ")
}
