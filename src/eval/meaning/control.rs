//! Registers, branches, and the nodes that only put others in order.

use itertools::Itertools;

use super::integer::condition;
use crate::dag::Node;
use crate::eval::block::{Content, EffectKind, Lane, Lanes, Operand, Returned, Site};
use crate::eval::inputs::Function;
use crate::eval::term::Sign::{Signed, Unsigned};
use crate::eval::term::{Cone, Op, Term};
use crate::ir::{Endian, Flags, Opcode as O, Payload, ValueType};

pub(super) fn lower<'t>(site: &mut Site<'_, 't>, opcode: O) -> Option<Lanes<'t>> {
    match opcode {
        O::COPY_FROM_REG => copy_from_register(site),
        O::COPY_TO_REG => {
            let (register, mut value) = (site.operands.first()?, site.operands.get(1)?.clone());
            // After selection, a value can have any type that its register holds.
            if value.ty != register.ty
                && let Some(mut lanes) = site.view(&value, register.ty)
            {
                if register.ty.lanes().is_some() && !site.copies_bits(value.ty, register.ty) {
                    lanes = site.doubted(lanes);
                }
                value = Operand::new(register.ty, &lanes);
            }
            let is_output = site.is_effect || register.register()?.virtual_number().is_some();
            site.write_register(&register.register()?.to_string(), value.clone(), is_output);
            // Its glue carries the value.
            value.lanes().map(Lanes::from).or(site.done())
        }
        O::MERGE_VALUES => {
            let values = site.operands.iter().map(|operand| operand.lanes().map(Lanes::from));
            let values: Vec<_> = values.collect::<Option<_>>()?;
            Some(site.give(values))
        }
        O::BR => site.branch(site.terms().bit(true).into(), 0),
        O::BRCOND => {
            let holds = *site.truths(0)?.first()?;
            site.branch(holds, 1)
        }
        O::BR_CC => {
            let holds = *condition(site, [1, 2], site.condition(0)?)?.first()?;
            site.branch(holds, 3)
        }
        O::BR_JT => {
            let index = site.scalar(1)?;
            let table = site.context.address_of(site.operands.first()?.node()?, index.width())?;
            let target = table_target(site, table, index.bits, 0);
            site.go_to(site.terms().bit(true).into(), index.with(target))
        }
        O::BRIND => indirect_branch(site, site.scalar(0)?),
        O::CALLSEQ_START | O::CALLSEQ_END => {
            if site.is_effect {
                let sizes = site
                    .operands
                    .iter()
                    .filter(|operand| operand.ty.is_int())
                    .filter_map(Operand::lanes)
                    .take(2);
                let sizes = sizes
                    .enumerate()
                    .map(|(number, size)| {
                        (format!("operand {number}"), [size[0].resize(u32::BITS, Unsigned)].into())
                    })
                    .collect();
                let title =
                    if opcode == O::CALLSEQ_START { "callseq_start" } else { "callseq_end" };
                site.add_effect(EffectKind::Frame, title.into(), sizes, false);
            }
            // It passes on the glue of its call.
            if let Some(Content::Returned(returned)) =
                site.operands.last().map(|glue| &glue.content)
            {
                site.returned = Some(returned.clone());
            }
            site.done()
        }
        O::ENTRY_TOKEN
        | O::TOKEN_FACTOR
        | O::LIFETIME_START
        | O::JUMP_TABLE_DEBUG_INFO
        | O::EH_LABEL
        | O::ANNOTATION_LABEL
        | O::PSEUDO_PROBE
        | O::FAKE_USE
        | O::PREFETCH
        | O::VAEND => site.done(),
        _ => None,
    }
}

fn copy_from_register<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    let (ty, register) = (site.ty()?, site.operands.first()?);
    let name = register.register()?.to_string();
    // A register that always reads as zero has that meaning itself.
    if register.lanes().is_some() {
        return site.view(register, ty);
    }
    let written = site.written(&name);
    match site.operands.get(1).map(|glue| &glue.content).filter(|_| name.starts_with('$')) {
        Some(&Content::Returned(Returned::Value(value, own))) => take_result(site, value, own),
        Some(Content::Returned(unknown @ Returned::Unknown(call))) => {
            site.returned = Some(unknown.clone());
            let shape = site.shape()?;
            shape.recast(
                &[site
                    .context
                    .opaque(site.node.glued_operand()?, &name, shape.bits(), &[*call])
                    .into()],
                Endian::Little,
            )
        }
        _ if written.is_some() => site.view(&written?, ty),
        _ => {
            // The new DAG must do with what the old one has asserted.
            let assertions =
                if site.block.options.is_new { Vec::new() } else { assertions_on(site.node) };
            let fit = |bits| fit_all(&assertions, bits);
            // LLVM knows more of a register that it has brought in, such as the stack pointer or a zero register.
            let lanes = site.context.register(&name, site.calls_for(&name), ty, fit)?;
            let may_be_fixed =
                site.precedents.registers.as_ref().is_some_and(|read| !read.contains(&*name))
                    && name.starts_with('$');
            Some(if may_be_fixed && site.calls_for(&name) == 0 {
                site.doubted(lanes)
            } else {
                lanes
            })
        }
    }
}

/// The next part of a library call's result, which has the type `own`.
fn take_result<'t>(site: &mut Site<'_, 't>, value: Lane<'t>, own: ValueType) -> Option<Lanes<'t>> {
    let (ty, shape) = (site.ty()?, site.shape()?);
    // x87 converts what it returns. Elsewhere a narrow float is the low bits of its register.
    if ty.is_float() && own.is_float() && [ty, own].contains(&ValueType::F80) {
        return site
            .apply("fp_round", Flags::NONE, &[ty], &[Operand::new(own, &[value])])?
            .into_iter()
            .next();
    }
    let Some(rest) = value.width().checked_sub(shape.bits()).filter(|rest| *rest > 0) else {
        // RISC-V and MIPS extend any integer with its sign. Other targets assert what they rely on.
        let mut extended = if own.is_int() {
            value.resize(shape.bits(), Signed)
        } else {
            site.any_resize(value, shape.bits())
        };
        if let filled @ 1.. = shape.bits() - value.width() {
            let asserted = fit_all(&assertions_on(site.node), extended.bits);
            extended.bits = value.bits.below(asserted.extract(value.width(), filled));
        }
        return shape.recast(&[extended], Endian::Little);
    };
    // A copy that is narrower than its register takes the low bits in either byte order.
    let is_whole = site.surroundings.pointer_width().is_none_or(|width| width <= shape.bits());
    let starts_high = is_whole && site.context.endian() == Endian::Big;
    let [taken, left] = if starts_high { [rest, 0] } else { [0, shape.bits()] };
    site.returned =
        Some(Returned::Value(value.with(value.bits.extract(left, rest)), ValueType::int(rest)));
    shape.recast(&[value.with(value.bits.extract(taken, shape.bits()))], Endian::Little)
}

/// What a DAG asserts of an input, through truncations and other assertions. It comes from other
/// blocks, so it is built into the input.
fn assertions_on(input: Node<'_>) -> Vec<Node<'_>> {
    /// LLVM puts at most a truncation and two assertions after an input.
    const MOST_STEPS: usize = 4;
    let asserts = |node: &Node<'_>| {
        matches!(node.opcode(), O::ASSERT_SEXT | O::ASSERT_ZEXT | O::ASSERT_ALIGN)
    };
    let (mut found, mut level) = (Vec::new(), vec![input]);
    for _ in 0..MOST_STEPS {
        let users = level
            .iter()
            .flat_map(|node| node.uses())
            .filter(|used| used.value().result() == 0)
            .map(|used| input.dag.at(used.user()));
        level = users.filter(|user| asserts(user) || user.opcode() == O::TRUNCATE).collect();
        found.extend(level.iter().copied().filter(asserts));
    }
    found
}

fn fit_all<'t>(assertions: &[Node<'_>], bits: Term<'t>) -> Term<'t> {
    assertions.iter().fold(bits, |bits, assertion| fitted(*assertion, bits).unwrap_or(bits))
}

/// `bits`, with those that `assertion` is about made to fit it.
fn fitted<'t>(assertion: Node<'_>, bits: Term<'t>) -> Option<Term<'t>> {
    let width = u32::try_from(assertion.types().first()?.element().bits()?)
        .ok()
        .filter(|width| *width <= bits.width())?;
    let low = asserted(assertion, bits.extract(0, width))?;
    // An assertion on the whole input may have made its top bits copies of a lower one.
    let is_extension = bits.unextended(Signed).width() <= width;
    Some(if is_extension || width == bits.width() {
        low.resize(bits.width(), Signed)
    } else {
        low.below(bits.extract(width, bits.width() - width))
    })
}

/// The nearest to `bits` of which `assertion` holds.
pub(super) fn asserted<'t>(assertion: Node<'_>, bits: Term<'t>) -> Option<Term<'t>> {
    if let Some(Payload::Align(bytes)) = assertion.payload() {
        return Some(bits.shr(bytes.trailing_zeros(), Unsigned).shl(bytes.trailing_zeros()));
    }
    let Payload::Type(narrow) = assertion.operand_node(1)?.payload()? else { return None };
    let sign = if assertion.opcode() == O::ASSERT_ZEXT { Unsigned } else { Signed };
    let width = u32::try_from(narrow.element().bits()?).ok()?.min(bits.width());
    Some(bits.extract(0, width).resize(bits.width(), sign))
}

/// A jump to an entry of a table has that entry for its successor, whether the table holds addresses or
/// distances from itself.
pub(crate) fn indirect_branch<'t>(site: &mut Site<'_, 't>, address: Lane<'t>) -> Option<Lanes<'t>> {
    let as_entry = |term: Term<'t>| {
        let entry = term.unextended(Signed).unextended(Unsigned);
        let is_entry = matches!(entry.op(), Op::Function(_))
            && site.context.function(entry) == Some(&Function::TableEntry);
        is_entry.then_some(entry)
    };
    let entries = address
        .bits
        .summands()
        .filter(|(_, factor)| factor.clamped() == 1)
        .filter_map(|(term, _)| as_entry(term));
    let entry = entries.exactly_one().ok().filter(|entry| {
        let (table, width) = (entry.argument(0), address.width());
        let forms = [Signed, Unsigned].map(|sign| entry.resize(width, sign));
        forms.contains(&address.bits)
            || table.width() == width && forms.contains(&(address.bits - table))
    });
    let is_entry = |term: &Term<'t>| site.context.function(*term) == Some(&Function::TableEntry);
    let has_entry = Cone::new(site.terms(), [address.bits]).terms().iter().any(is_entry);
    let target = match entry {
        Some(entry) => table_target(
            site,
            entry.argument(0),
            entry.argument(1),
            (entry.width() / u8::BITS).max(1).ilog2(),
        ),
        // What else a target does with an entry is its own affair.
        None if has_entry => site.doubted([address].into())[0].bits.resize(u64::BITS, Unsigned),
        None => address.bits.resize(u64::BITS, Unsigned),
    };
    site.go_to(site.terms().bit(true).into(), address.with(target))
}

/// Where the entry leads that lies at `offset`, which counts in parts of `1 << scale` to an entry.
fn table_target<'t>(
    site: &mut Site<'_, 't>,
    table: Term<'t>,
    offset: Term<'t>,
    scale: u32,
) -> Term<'t> {
    // Scaling an index loses its top bits, which no table is large enough to need.
    let index_bits = table.width() - u8::BITS.ilog2();
    let offset = offset.resize(u64::BITS, Unsigned);
    let is_between = !offset.shl(u64::BITS - scale).is_zero();
    site.context
        .apply(
            Function::TableTarget,
            table.width(),
            &[table, offset.extract(scale, index_bits), is_between],
        )
        .resize(u64::BITS, Unsigned)
}
