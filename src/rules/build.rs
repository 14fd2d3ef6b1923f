//! Building a template as nodes of a [`Dag`].

use super::pattern::{Captures, Tree};
use super::template::{Builder, Built, Template, is_instruction, untyped};
use crate::dag::{Dag, NodeSpec, Value};
use crate::ir::{CondCode, Opcode, Payload, Register, ValueType};

impl Dag {
    /// Builds a [template](Captures::build), in which each of `variables` has its value.
    ///
    /// # Panics
    /// If the text is no template, or cannot be built from these values.
    #[track_caller]
    pub fn build(&mut self, template: &str, variables: &[(&str, Value)]) -> Value {
        let mut nodes = Nodes { dag: self, variables, found: None };
        expect(template, |template| {
            let results = template.build(&mut nodes, &[])?;
            results.first().copied().ok_or_else(|| "it has no result".into())
        })
    }
}

impl Captures<'_> {
    /// Builds what is to take the place of the matched node.
    ///
    /// A template is spelled as a [pattern](crate::Pattern) is. Write a number, a condition code or a
    /// type that you have computed into its text, and give a value a name with [`with`](Self::with).
    ///
    /// | Template | Builds |
    /// |---|---|
    /// | `(shl nuw $x, 1)` | that node. At the top, it has the types of the matched node |
    /// | `(add:i64 A, B)`, `1:i8` | a part of that type. Other parts take it from their user or their operands |
    /// | `(setcc A, B, setult)` | a comparison, which gives an `i1` unless it is told otherwise |
    /// | `(umul_lohi A, B):1` | that result |
    /// | `(merge_values A, B)` | one value for each result of the matched node |
    /// | `(MyISD::RET $chain, ...)` | a target's node, with the operands that the pattern's `...` has matched |
    /// | `(ADDI Register<$zero>, 1)` | an instruction, since the name has no `::` and is not generic |
    ///
    /// As an instruction's operand, a number is a `TargetConstant`. So is a leaf that the pattern names,
    /// as in `Constant:$imm`, and likewise for `FrameIndex` and the other addresses. A node with a chain
    /// keeps the memory access of the matched node.
    ///
    /// # Panics
    /// If the text is no template, or cannot be built from this match.
    #[track_caller]
    pub fn build(&self, dag: &mut Dag, template: &str) -> Value {
        expect(template, |template| self.fill(dag, template))
    }

    pub(super) fn fill(&self, dag: &mut Dag, template: &Template) -> Built<Value> {
        let types = match self.pattern.root.result {
            Some(_) => dag.type_of(self.root).into_iter().collect(),
            None => dag.at(self.root).types().to_vec(),
        };
        let mut nodes = Nodes { dag, variables: &self.values, found: Some(self) };
        let mut results = template.build(&mut nodes, &types)?;
        results.truncate(types.len().max(1));
        let first = *results.first().ok_or("it has no result")?;
        let is_whole_node = dag.at(first).types() == types
            && results.iter().copied().eq((0..types.len() as u32).map(|n| first.node().value(n)));
        if types.len() <= 1 || is_whole_node {
            return Ok(first);
        }
        Ok(dag.add(NodeSpec::new(Opcode::MERGE_VALUES, &types[..results.len()], &results)).value(0))
    }
}

#[track_caller]
fn expect(text: &str, build: impl FnOnce(&Template) -> Built<Value>) -> Value {
    let template = Template::parse(text).map_err(|error| error.to_string());
    match template.and_then(|template| template.check_opcodes().and_then(|()| build(&template))) {
        Ok(value) => value,
        Err(cause) => panic!("the template {text} should build a value, but {cause}"),
    }
}

struct Nodes<'a> {
    dag: &'a mut Dag,
    variables: &'a [(&'a str, Value)],
    found: Option<&'a Captures<'a>>,
}

impl Nodes<'_> {
    /// The form that selection leaves alone, of a leaf that the pattern has named. A constant that is
    /// only matched by `$x` needs a register, like any other value.
    fn immediate(&mut self, value: Value) -> Option<Value> {
        let is_named = |(part, own): &(&Tree, Value)| *own == value && part.names_node();
        let leaf = self.dag.at(self.found?.parts.iter().find(|part| is_named(part))?.1);
        let opcode = Opcode::generic(&format!("Target{}", leaf.name()))?;
        let (ty, payload) = (*leaf.types().first()?, leaf.payload()?.clone());
        Some(self.dag.leaf(opcode, ty, payload))
    }
}

impl Builder for Nodes<'_> {
    type Value = Value;

    fn variable(&self, name: &str) -> Built<Value> {
        let variable = self.variables.iter().find(|(own, _)| *own == name);
        variable.map(|(_, value)| *value).ok_or_else(|| format!("${name} has no value"))
    }

    fn rest(&self) -> Vec<Value> {
        let Some(found) = self.found else { return Vec::new() };
        let listed = found.pattern.root.operands.as_ref().map_or(0, Vec::len);
        self.dag.at(found.root).operands().skip(listed).collect()
    }

    fn type_of(&self, value: &Value) -> Option<ValueType> {
        self.dag.type_of(*value)
    }

    /// Only a constant changes its type. A rule spells out any other conversion.
    fn convert(&mut self, value: Value, ty: ValueType) -> Built<Value> {
        match (self.dag.type_of(value).filter(|own| *own != ty), self.dag.at(value).constant()) {
            (None, _) => Ok(value),
            (Some(_), Some(number)) => self.constant(number.into(), ty, None),
            (Some(own), None) => Err(format!("it has a value of type {own} where {ty} is needed")),
        }
    }

    fn constant(&mut self, number: i128, ty: ValueType, user: Option<&str>) -> Built<Value> {
        let scalar = match ty.element() {
            own if own.is_float() => self.dag.float(number as f64, own),
            own if !own.is_int() => return Err(format!("no constant has type {ty}")),
            own if user.is_some_and(is_instruction) => {
                return Ok(self.dag.target_constant(number, own));
            }
            own => self.dag.constant(number, own),
        };
        Ok(match ty.lanes() {
            None => scalar,
            Some(_) if ty.is_scalable() => self.dag.node(Opcode::SPLAT_VECTOR, ty, [scalar]),
            Some(lanes) => self.dag.node(Opcode::BUILD_VECTOR, ty, vec![scalar; lanes as usize]),
        })
    }

    fn condition(&mut self, code: CondCode) -> Value {
        self.dag.cond_code(code)
    }

    fn type_operand(&mut self, ty: ValueType) -> Value {
        self.dag.type_operand(ty)
    }

    fn node(
        &mut self,
        tree: &Tree,
        types: &[ValueType],
        mut operands: Vec<Value>,
    ) -> Built<Vec<Value>> {
        let name =
            tree.opcode.as_deref().ok_or_else(|| format!("`{}` has no opcode", tree.text))?;
        let (opcode, ty) = (self.dag.opcode_named(name, is_instruction(name)), types.first());
        let ty = *ty.ok_or_else(|| untyped(tree))?;
        if is_instruction(name) {
            for (part, operand) in tree.operands.iter().flatten().zip(&mut operands) {
                if !part.variables.is_empty() {
                    *operand = self.immediate(*operand).unwrap_or(*operand);
                }
            }
        }
        let old = self.found.and_then(|found| self.dag.get(found.root).ok());
        let keeps_access = types.contains(&ValueType::CHAIN)
            && old.is_some_and(|old| {
                !opcode.is_generic() || (old.opcode(), old.types()) == (opcode, types)
            });
        let accesses = old.filter(|_| keeps_access).and_then(|old| old.payload());
        let accesses = accesses.map_or(&[][..], Payload::accesses).to_vec();
        if matches!(opcode, Opcode::LOAD | Opcode::STORE) {
            if accesses.is_empty() {
                return Err(format!(
                    "`{}` has no memory access; use Dag::{name} for it",
                    tree.text
                ));
            }
            // The offset of an access that is not indexed may be left out.
            if operands.len() == if opcode == Opcode::LOAD { 2 } else { 3 } {
                let pointer = operands.last().and_then(|address| self.dag.type_of(*address));
                operands.push(self.dag.undef(pointer.unwrap_or(ValueType::UNTYPED)));
            }
        }
        let spec = NodeSpec::new(opcode, types, &operands).with_flags(tree.flags);
        let spec = match (tree.constant, tree.details.as_deref()) {
            (_, None) => spec.with_memory(accesses),
            (Some(number), _) if ty.is_int() => spec.with_payload(Payload::Int(number.into())),
            (_, Some(text)) if opcode == Opcode::REGISTER => {
                spec.with_payload(Register::named(&text[1..text.len() - 1]))
            }
            (_, Some(text)) => spec.with_payload(Payload::Text(text.into())),
        };
        let (first_new_id, node) = (self.dag.next_id(), self.dag.add(spec));
        let is_new = node.persistent_id() >= first_new_id && !operands.is_empty();
        if let Some(found) = self.found.filter(|found| is_new && self.dag.contains(found.root)) {
            self.dag.copy_origin(found.root, node);
        }
        Ok((0..types.len() as u32).map(|result| node.value(result)).collect())
    }
}
