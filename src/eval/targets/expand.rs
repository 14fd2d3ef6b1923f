//! Using a meaning from a table: matching its pattern to an operation, and building its template as terms.

use smallvec::smallvec;

use super::table::{Meaning, Table};
use crate::eval::block::{Content, Lanes, Operand, Site};
use crate::eval::term::{Bits, Sign};
use crate::ir::{CondCode, Flags, ValueType};
use crate::rules::pattern::{self, Tree};
use crate::rules::template::{Builder, Built, untyped};

/// The first result by the first line of `table` that matches, if any does. The error says why that line
/// does not fit.
pub(super) fn from_table<'t>(
    site: &mut Site<'_, 't>,
    table: &Table,
    name: &str,
) -> Option<Built<Lanes<'t>>> {
    let (line, meaning, (values, rest)) = table
        .meanings(name)
        .find_map(|(line, meaning)| Some((line, meaning, bind(site, meaning)?)))?;
    let types = site.types;
    let results = meaning.template.build(&mut Expansion { site, meaning, values, rest }, types);
    let results = results.and_then(|results| {
        let typed = results.iter().enumerate().map(|(number, result)| {
            match (result.lanes(), types.get(number)) {
                (Some(lanes @ [_, ..]), Some(ty)) if ty.bits().is_some() => {
                    site.view(result, *ty).ok_or_else(|| {
                        format!(
                            "it gives {} bits for a result of type {ty}",
                            lanes.len() as u32 * lanes[0].width()
                        )
                    })
                }
                (lanes, _) => Ok(lanes.unwrap_or_default().into()),
            }
        });
        typed.collect::<Built<Vec<Lanes<'t>>>>()
    });
    Some(
        results
            .map_err(|cause| format!("the meaning on line {line} does not fit it: {cause}"))
            .map(|results| site.give(results)),
    )
}

/// Whether a type is the one named. `vi16` is any vector of `i16`.
fn has_type(ty: ValueType, name: &str) -> bool {
    name.parse() == Ok(ty)
        || ty.lanes().is_some()
            && name.strip_prefix('v').and_then(ValueType::built_in) == Some(ty.element())
}

/// The value of each variable by its position, and the operands that a `...` stands for.
type Bindings<'t> = (Vec<Option<Operand<'t>>>, Vec<Operand<'t>>);

fn bind<'t>(
    site: &Site<'_, 't>,
    Meaning { pattern: root, names, .. }: &Meaning,
) -> Option<Bindings<'t>> {
    let fits_results = root
        .types
        .iter()
        .enumerate()
        .all(|(number, name)| site.types.get(number).is_some_and(|ty| has_type(*ty, name)));
    if !fits_results || !site.flags.contains(root.flags) || !root.has_details_of(site.node) {
        return None;
    }
    // A pattern may list the node's chains and glue, or leave them out.
    let with_chains: Vec<Operand<'t>>;
    let operands = match root.takes(site.operands.len()) {
        true => site.operands,
        false if site.depth == 0 && root.takes(site.node.edges().len()) => {
            with_chains = site
                .node
                .edges()
                .iter()
                .map(|edge| site.block.result(edge.target()).cloned())
                .collect::<Option<_>>()?;
            &with_chains
        }
        false => return None,
    };
    let (trees, mut values) =
        (root.operands.as_deref().unwrap_or_default(), vec![None; names.len()]);
    for (tree, operand) in trees.iter().zip(operands) {
        let is_constant = |wanted: i128| {
            let is_it = |bits: Bits| {
                bits == Bits::new(i128::BITS, wanted as u128).resize(bits.width(), Sign::Signed)
            };
            matches!(operand.lanes(), Some([lane]) if lane.bits.value().is_some_and(is_it))
        };
        let own_type = if let Content::Type(named) = operand.content { named } else { operand.ty };
        let is_match = match (&tree.opcode, &operand.content) {
            (Some(name), Content::Condition(code)) => CondCode::from_name(name) == Some(*code),
            (None, _) if tree.operands.is_none() => {
                tree.constant.is_none_or(is_constant)
                    && tree.types.iter().all(|name| has_type(own_type, name))
            }
            _ => {
                let (node, result) = operand.source?;
                for (variable, value) in pattern::bindings(tree, node, result)? {
                    values[variable] = site.block.result(value.output()).cloned();
                }
                true
            }
        };
        for variable in &tree.variables {
            let is_other = |earlier: Operand<'t>| earlier.lanes() != operand.lanes();
            if values[*variable].replace(operand.clone()).is_some_and(is_other)
                && tree.opcode.is_none()
            {
                return None;
            }
        }
        if !is_match {
            return None;
        }
    }
    Some((values, operands.get(trees.len()..).unwrap_or_default().to_vec()))
}

struct Expansion<'a, 's, 't> {
    site: &'a mut Site<'s, 't>,
    meaning: &'a Meaning,
    values: Vec<Option<Operand<'t>>>,
    rest: Vec<Operand<'t>>,
}

impl<'t> Expansion<'_, '_, 't> {
    /// A register that is an operand of an instruction stands for what it holds.
    fn held(&mut self, operand: Operand<'t>) -> Operand<'t> {
        let Some(name) =
            operand.register().filter(|_| operand.lanes().is_none()).map(ToString::to_string)
        else {
            return operand;
        };
        let input = |site: &mut Site<'_, 't>| {
            site.context.register(&name, site.calls_for(&name), operand.ty, |bits| bits)
        };
        self.site
            .written(&name)
            .or_else(|| Some(Operand::new(operand.ty, &input(self.site)?)))
            .unwrap_or(operand)
    }
}

impl<'t> Builder for Expansion<'_, '_, 't> {
    type Value = Operand<'t>;

    fn variable(&self, name: &str) -> Built<Operand<'t>> {
        let position = self.meaning.names.iter().position(|own| own == name);
        position
            .and_then(|position| self.values[position].clone())
            .ok_or_else(|| format!("${name} has no value"))
    }

    fn rest(&self) -> Vec<Operand<'t>> {
        self.rest.clone()
    }

    fn type_of(&self, value: &Operand<'t>) -> Option<ValueType> {
        match value.ty {
            ValueType::GLUE | ValueType::UNTYPED => Some(Operand::of_lanes(value.lanes()?)?.ty),
            ty => Some(ty),
        }
    }

    fn convert(&mut self, value: Operand<'t>, ty: ValueType) -> Built<Operand<'t>> {
        let value = self.held(value);
        if value.ty == ty || ty.bits().is_none() {
            return Ok(value);
        }
        let lanes = self
            .site
            .view(&value, ty)
            .ok_or_else(|| format!("a value of type {} is too narrow for {ty}", value.ty))?;
        Ok(Operand {
            source: value
                .source
                .filter(|(node, _)| node.edges().is_empty() && node.constant().is_none()),
            ..Operand::new(ty, &lanes)
        })
    }

    fn constant(&mut self, number: i128, ty: ValueType, _: Option<&str>) -> Built<Operand<'t>> {
        let shape =
            self.site.context.shape(ty).ok_or_else(|| format!("no constant has type {ty}"))?;
        let constant = |width| {
            self.site
                .terms()
                .constant(Bits::new(i128::BITS, number as u128).resize(width, Sign::Signed))
                .into()
        };
        if !ty.element().is_float() {
            return Ok(Operand::new(ty, &vec![constant(shape.width); shape.lanes]));
        }
        let lanes: Lanes<'t> = smallvec![constant(i128::BITS); shape.lanes];
        let floats = Operand::of_lanes(&lanes)
            .and_then(|whole| self.site.apply("sint_to_fp", Flags::NONE, &[ty], &[whole]));
        Ok(Operand::new(ty, &floats.ok_or_else(|| format!("no constant has type {ty}"))?[0]))
    }

    fn condition(&mut self, code: CondCode) -> Operand<'t> {
        Operand::condition(code)
    }

    fn type_operand(&mut self, ty: ValueType) -> Operand<'t> {
        Operand { ty: ValueType::CHAIN, source: None, content: Content::Type(ty) }
    }

    fn node(
        &mut self,
        tree: &Tree,
        types: &[ValueType],
        operands: Vec<Operand<'t>>,
    ) -> Built<Vec<Operand<'t>>> {
        let name = tree.opcode.as_deref().unwrap_or_default();
        // A call and a return name registers, and any other operation reads them.
        let reads = !super::LEAVING.contains(&name) && !name.contains("ISD::");
        let operands =
            operands.into_iter().filter(|operand| !matches!(operand.content, Content::Order));
        let operands: Vec<_> =
            operands.map(|operand| if reads { self.held(operand) } else { operand }).collect();
        let types: Vec<ValueType> =
            types.iter().copied().filter(|ty| *ty != ValueType::CHAIN).collect();
        let results = self.site.apply(name, tree.flags, &types, &operands).ok_or_else(|| {
            match types.first() {
                None => untyped(tree),
                Some(ty) => format!(
                    "`{}` has no meaning for a result of type {ty} and these operands",
                    tree.text
                ),
            }
        })?;
        let typed = |(number, lanes): (usize, &Lanes<'t>)| match types
            .get(number)
            .filter(|ty| ty.bits().is_some())
        {
            Some(ty) if self.site.context.shape(*ty).is_some_and(|shape| shape.fits(lanes)) => {
                Operand::new(*ty, lanes)
            }
            _ => Operand::of_lanes(lanes).unwrap_or(Operand {
                ty: ValueType::CHAIN,
                source: None,
                content: Content::Order,
            }),
        };
        Ok(results.iter().enumerate().map(typed).collect())
    }
}
