//! Templates: patterns that build. A rule builds nodes with one, and a meaning builds terms.

use super::pattern::{self, ParsePatternError, Tree};
use crate::ir::{CondCode, Opcode, ValueType};
use crate::verify::{Slot, signature};

pub(crate) struct Template {
    pub(crate) root: Tree,
    /// The variables, without `$`.
    pub(crate) names: Vec<String>,
}

/// A variable's value, or a number, which takes the type that its place needs.
enum Bound<V> {
    Value(V),
    Number(i128),
}

/// The error says why something could not be built.
pub(crate) type Built<T> = Result<T, String>;

/// What a template is built with.
pub(crate) trait Builder {
    type Value: Clone;

    fn variable(&self, name: &str) -> Built<Self::Value>;
    /// The operands that a `...` stands for.
    fn rest(&self) -> Vec<Self::Value>;
    fn type_of(&self, value: &Self::Value) -> Option<ValueType>;
    /// The value where one of type `ty` is needed.
    fn convert(&mut self, value: Self::Value, ty: ValueType) -> Built<Self::Value>;
    /// `user` is the name of the node that it is an operand of.
    fn constant(&mut self, number: i128, ty: ValueType, user: Option<&str>) -> Built<Self::Value>;
    fn condition(&mut self, code: CondCode) -> Self::Value;
    fn type_operand(&mut self, ty: ValueType) -> Self::Value;
    /// The results of the node that `tree` names.
    fn node(
        &mut self,
        tree: &Tree,
        types: &[ValueType],
        operands: Vec<Self::Value>,
    ) -> Built<Vec<Self::Value>>;
}

impl Template {
    pub(crate) fn parse(text: &str) -> Result<Self, ParsePatternError> {
        let (root, names) = pattern::parse(text)?;
        // The offset of an access that is not indexed goes without saying, and in a meaning so does a chain.
        root.check_operands(|opcode| match opcode {
            Opcode::LOAD | Opcode::STORE => 2,
            _ => signature(opcode)
                .map_or(0, |slots| slots.iter().filter(|slot| **slot == Slot::Chain).count()),
        })?;
        Ok(Self { root, names })
    }

    /// Checks that the template uses only what a pattern with these `names` captures.
    pub(crate) fn check_against(&self, pattern: &Tree, names: &[String]) -> Built<()> {
        if let Some(name) = self.names.iter().find(|name| !names.contains(name)) {
            return Err(format!("the template uses ${name}, which the pattern does not have"));
        }
        let is_bad = |part: &&Tree| {
            part.text == "_" || part.allows_more_operands && !pattern.allows_more_operands
        };
        self.root.parts().find(is_bad).map_or(Ok(()), |part| {
            Err(format!("the template has `{}`, which stands for nothing there", part.text))
        })
    }

    pub(crate) fn check_opcodes(&self) -> Built<()> {
        self.root.check_opcodes().map_err(|error| error.to_string())
    }

    /// What takes the place of results of these `types`.
    pub(crate) fn build<B: Builder>(
        &self,
        builder: &mut B,
        types: &[ValueType],
    ) -> Built<Vec<B::Value>> {
        let (mut walk, root) = (Walk { names: &self.names, builder, replaced: types }, &self.root);
        let first = types.first().copied();
        match (root.opcode.as_deref(), &root.operands) {
            (Some("merge_values"), Some(parts)) => parts
                .iter()
                .enumerate()
                .map(|(result, part)| walk.value(part, types.get(result).copied(), None))
                .collect(),
            (Some(_), Some(_)) if root.result.is_none() => walk.node(root, first, types),
            _ => Ok(vec![walk.value(root, first, None)?]),
        }
    }
}

struct Walk<'a, B> {
    names: &'a [String],
    builder: &'a mut B,
    replaced: &'a [ValueType],
}

impl<B: Builder> Walk<'_, B> {
    fn bound(&self, tree: &Tree) -> Built<Option<Bound<B::Value>>> {
        match (tree.variables.first(), tree.constant) {
            (Some(variable), _) => {
                Ok(Some(Bound::Value(self.builder.variable(&self.names[*variable])?)))
            }
            (None, Some(number)) if tree.opcode.is_none() => Ok(Some(Bound::Number(number))),
            _ => Ok(None),
        }
    }

    /// The type that `name` stands for. `vi16` has as many lanes of `i16` as fill `like`.
    fn named_type(&self, name: &str, like: Option<ValueType>) -> Option<ValueType> {
        match name.strip_prefix('v').and_then(ValueType::built_in) {
            Some(element) if element.is_int() || element.is_float() => {
                let bits = like.or(self.replaced.first().copied())?.bits()?;
                Some(
                    element.vector(
                        u32::try_from(bits / element.bits()?).ok().filter(|lanes| *lanes > 0)?,
                    ),
                )
            }
            _ => name.parse().ok(),
        }
    }

    /// The type that a part has whatever its user needs.
    fn own_type(&self, tree: &Tree) -> Option<ValueType> {
        let variable = match self.bound(tree).ok()? {
            Some(Bound::Value(value)) => self.builder.type_of(&value),
            _ => None,
        };
        if let Some(name) = tree.types.get(tree.result.unwrap_or(0) as usize) {
            return self.named_type(name, variable);
        }
        let Some(operands) = &tree.operands else { return variable };
        let opcode = tree.opcode.as_deref().and_then(Opcode::generic);
        let slots = opcode.and_then(signature);
        let has_result_type = |(position, _): &(usize, &Tree)| {
            slots.is_none_or(|slots| slots.get(*position) == Some(&Slot::Same))
        };
        match opcode {
            _ if tree.result.is_some_and(|result| result > 0) => None,
            Some(Opcode::SETCC) => {
                Some(bits_for(operands.iter().find_map(|operand| self.own_type(operand))?))
            }
            _ => operands
                .iter()
                .enumerate()
                .filter(has_result_type)
                .find_map(|(_, operand)| self.own_type(operand)),
        }
    }

    /// `needed` is the type that the `user` needs, if it needs one.
    fn value(
        &mut self,
        tree: &Tree,
        needed: Option<ValueType>,
        user: Option<&str>,
    ) -> Built<B::Value> {
        let named = tree.types.first().and_then(|_| self.own_type(tree));
        let value = match (self.bound(tree)?, tree.opcode.as_deref().and_then(CondCode::from_name))
        {
            (Some(Bound::Number(number)), _) => self.builder.constant(
                number,
                named.or(needed).ok_or_else(|| untyped(tree))?,
                user,
            )?,
            (Some(Bound::Value(value)), _) => match named {
                Some(ty) => self.builder.convert(value, ty)?,
                None => value,
            },
            (None, Some(code)) => return Ok(self.builder.condition(code)),
            (None, None) if tree.opcode.is_none() => {
                return Ok(self.builder.type_operand(
                    named.ok_or_else(|| format!("`{}` builds nothing", tree.text))?,
                ));
            }
            (None, None) => {
                let result = tree.result.unwrap_or(0);
                let results = self.node(tree, needed.filter(|_| result == 0), &[])?;
                results
                    .get(result as usize)
                    .cloned()
                    .ok_or_else(|| format!("`{}` has no result {result}", tree.text))?
            }
        };
        match needed {
            Some(ty) => self.builder.convert(value, ty),
            None => Ok(value),
        }
    }

    /// A target's node without types of its own has all of `replaced`.
    fn node(
        &mut self,
        tree: &Tree,
        needed: Option<ValueType>,
        replaced: &[ValueType],
    ) -> Built<Vec<B::Value>> {
        let (name, trees) = (tree.opcode.as_deref(), tree.operands.as_deref().unwrap_or_default());
        let opcode = name.and_then(Opcode::generic);
        let mut types: Vec<ValueType> =
            tree.types.iter().filter_map(|name| self.named_type(name, needed)).collect();
        let first = types
            .first()
            .copied()
            .or(needed)
            .or_else(|| self.own_type(&Tree { result: None, ..tree.clone() }));
        if types.len() <= 1 {
            types = first.into_iter().chain(further_types(opcode, first, replaced)).collect();
        }
        let slots = opcode
            .and_then(signature)
            .filter(|slots| slots.len() == trees.len())
            .unwrap_or_default();
        let mut operands = Vec::new();
        for (position, operand) in trees.iter().enumerate() {
            let is_paired = |position| slots.get(position) == Some(&Slot::Pair);
            let needed = if slots.get(position) == Some(&Slot::Same) {
                first
            } else if is_paired(position) {
                operands.last().and_then(|before| self.builder.type_of(before))
            } else if self.own_type(operand).is_some() || operand.result.is_some() {
                None
            } else if is_paired(position + 1) {
                self.own_type(&trees[position + 1]).or(first)
            } else {
                first.filter(|ty| ty.bits().is_some()).or_else(|| {
                    trees
                        .iter()
                        .find_map(|other| self.own_type(other).filter(|ty| ty.bits().is_some()))
                })
            };
            operands.push(self.value(operand, needed, name)?);
        }
        if tree.allows_more_operands {
            operands.extend(self.builder.rest());
        }
        self.builder.node(tree, &types, operands)
    }
}

pub(crate) fn is_instruction(name: &str) -> bool {
    Opcode::generic(name).is_none() && !name.contains([':', '.'])
}

pub(crate) fn untyped(tree: &Tree) -> String {
    format!("nothing says what type `{}` has; add one, as in `:i32`", tree.text)
}

/// One bit for each lane of `ty`.
fn bits_for(ty: ValueType) -> ValueType {
    match ty.lanes() {
        Some(lanes) if ty.is_scalable() => ValueType::I1.scalable_vector(lanes),
        Some(lanes) => ValueType::I1.vector(lanes),
        None => ValueType::I1,
    }
}

/// The types of a node's results after the first.
pub(crate) fn further_types(
    opcode: Option<Opcode>,
    first: Option<ValueType>,
    replaced: &[ValueType],
) -> Vec<ValueType> {
    use Opcode as O;
    let theirs = replaced.get(1..).unwrap_or_default();
    match opcode {
        Some(
            O::SMUL_LOHI
            | O::UMUL_LOHI
            | O::SDIVREM
            | O::UDIVREM
            | O::SHL_PARTS
            | O::SRL_PARTS
            | O::SRA_PARTS,
        ) => first.into_iter().collect(),
        Some(
            O::SADDO
            | O::UADDO
            | O::SSUBO
            | O::USUBO
            | O::SMULO
            | O::UMULO
            | O::UADDO_CARRY
            | O::USUBO_CARRY
            | O::SADDO_CARRY
            | O::SSUBO_CARRY,
        ) => theirs.first().copied().or(first.map(bits_for)).into_iter().collect(),
        Some(O::LOAD | O::COPY_FROM_REG) => vec![ValueType::CHAIN],
        Some(opcode) if signature(opcode).is_some() => Vec::new(),
        _ => theirs.to_vec(),
    }
}
