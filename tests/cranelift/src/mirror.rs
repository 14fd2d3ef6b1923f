use cranelift_codegen::ir::{Function, Inst, Opcode, Value, ValueDef};
use selection_dag::{Dag, MirrorError, MirrorNode};

/// Each instruction and block parameter is a node. A branch's operands end with its arguments.
pub fn mirror(function: &Function) -> Result<Dag, MirrorError> {
    let (dfg, layout, mut nodes) = (&function.dfg, &function.layout, Vec::new());
    let inst_id = |inst: Inst| 1 << 32 | u64::from(inst.as_u32());
    let operand = |node: MirrorNode, value: Value| match dfg.value_def(value) {
        ValueDef::Result(inst, result) => node.operand(inst_id(inst), result as u32),
        _ => node.operand(dfg.resolve_aliases(value).as_u32().into(), 0),
    };
    let result = |node: MirrorNode, value: &Value| node.result(dfg.value_type(*value));
    for block in layout.blocks() {
        for value in dfg.block_params(block) {
            let param = MirrorNode::new(value.as_u32().into(), "param");
            nodes.push(result(param, value).label(value).group(block));
        }
        for inst in layout.block_insts(block) {
            let (opcode, results) = (dfg.insts[inst].opcode(), dfg.inst_results(inst));
            let label = results.first().map_or(inst.to_string(), Value::to_string);
            let node = MirrorNode::new(inst_id(inst), opcode).label(label).group(block);
            let node = dfg.inst_values(inst).fold(results.iter().fold(node, result), operand);
            let node = node.details(immediates(&dfg.display_inst(inst).to_string()));
            let node = if opcode == Opcode::Iconst { node.inline() } else { node };
            let has_effect = opcode.is_terminator() || opcode.can_store() || opcode.is_call();
            nodes.push(if has_effect { node.root() } else { node });
        }
    }
    Dag::mirror(nodes)
}

/// What Cranelift prints after the opcode, but for the values.
fn immediates(line: &str) -> String {
    let code = line.split("  ;").next().and_then(|code| code.rsplit(" = ").next()).unwrap_or("");
    let is_value = |word: &str| word.strip_prefix('v').is_some_and(|id| id.parse::<u32>().is_ok());
    let code = code.replace('+', " +").replace('-', " -");
    let words = code.split([' ', ',', '(', ')']).skip(1);
    words.filter(|word| !word.is_empty() && !is_value(word)).collect::<Vec<_>>().join(" ")
}
