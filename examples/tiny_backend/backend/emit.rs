//! Scheduling with petgraph, and printing assembly. Each value gets a register of its own.

use std::collections::HashMap;
use std::fmt::Write;

use selection_dag::petgraph::visit::{DfsPostOrder, Walker};
use selection_dag::{Dag, Opcode, Payload, Value};

use super::{Result, WORD};

pub(super) fn emit(function: &str, dag: &Dag) -> Result<String> {
    let mut assembly = format!("{function}:\n");
    let mut names: HashMap<Value, String> = HashMap::new();
    let mut temporaries = (0..).map(|number| format!("$r{number}"));
    // Operands come before their users. Wren's only glue is the return's, which comes last anyway.
    for id in DfsPostOrder::new(dag.graph(), dag.root().node()).iter(dag.graph()) {
        let node = dag.at(id);
        let mut fields: Vec<String> =
            node.operands().filter_map(|value| names.get(&value).cloned()).collect();
        let mnemonic = match (node.opcode(), node.payload()) {
            (Opcode::COPY_FROM_REG | Opcode::COPY_TO_REG, _) => "mv".into(),
            _ if node.is_machine() => node.name().to_lowercase(),
            (_, Some(Payload::Register(register))) => {
                names.insert(id.value(0), register.to_string());
                continue;
            }
            _ => {
                names.extend(node.constant().map(|constant| (id.value(0), constant.to_string())));
                continue;
            }
        };
        if node.types()[0] == WORD
            && let Some(result) = temporaries.next()
        {
            fields.insert(0, result.clone());
            names.insert(id.value(0), result);
        }
        writeln!(assembly, "{}", format!("    {mnemonic:6}{}", fields.join(", ")).trim_end())?;
    }
    Ok(assembly)
}
