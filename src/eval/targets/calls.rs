//! Calls and returns, which look alike on every target, and the library calls that the legalizer makes.

use itertools::Itertools;

use super::LIBRARY;
use super::expand::from_table;
use crate::dag::Node;
use crate::eval::block::{Address, EffectKind, Lane, Lanes, Operand, Returned, Shape, Site};
use crate::eval::target::Family;
use crate::ir::{Endian, Flags, Opcode, Payload, ValueType};

/// How the back ends name a return, after the `::`.
const RETURNS: [&str; 8] =
    ["RET_GLUE", "RET_FLAG", "RET", "RETURN", "Ret", "RET_ReallyLR", "PseudoRET", "return"];

/// How the names of tail calls start, not all of which have a register mask.
const TAIL_CALLS: [&str; 5] = ["TC_RETURN", "TCRETURN", "TAIL", "PseudoTAIL", "tail_call"];

/// The functions of the C library that no terms spell out. Each is an opcode's name without its `f`.
const TRANSCENDENTAL: [&str; 18] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2",
    "exp10", "log", "log2", "log10", "pow", "cbrt",
];

/// The generic opcodes that are the same function whether they stay a node or become a call, and the
/// strict ones, which compute what the plain ones do in the default environment.
pub(super) fn of_library<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    match (site.name.strip_prefix("strict_"), site.name.strip_prefix('f')) {
        (Some(plain), _) => {
            site.act_as(if plain.starts_with("fsetcc") { "setcc" } else { plain }, site.operands)
        }
        (_, Some(function)) if TRANSCENDENTAL.contains(&function) => site.unknown_by_lane(),
        _ => None,
    }
}

/// A call is a target's node with a register mask.
pub(super) fn lower<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    let name = site.name.rsplit("::").next()?;
    if RETURNS.contains(&name) {
        site.leave(EffectKind::Return, "the return");
        return site.done();
    }
    let has_mask = site
        .operands
        .iter()
        .any(|operand| operand.node().is_some_and(|leaf| leaf.opcode() == Opcode::REGISTER_MASK));
    // After any other call, its frame is ended.
    let is_tail =
        TAIL_CALLS.iter().any(|start| name.starts_with(start)) || has_mask && site.node.is_root();
    if !is_tail && name != "call" && (!has_mask || site.operands.first()?.terms().is_none()) {
        return None;
    }
    let callee = site.operands.first().and_then(|callee| external_name(site, callee));
    let result = match &callee {
        Some(callee) if is_tail || !site.is_effect => library_call(site, callee),
        _ => None,
    };
    if !site.is_effect {
        let (value, ty) = result?;
        site.take_stack_arguments();
        site.returned = Some(Returned::Value(value, ty));
        // SPARC gives a wide result back in a temporary, whose address is in none of the arguments.
        site.note_writer(value.bits, &[]);
        return site.done();
    }
    let kind = if callee.is_some() { EffectKind::LibraryCall } else { EffectKind::Call };
    let effect = site.leave(kind, if is_tail { "the tail call" } else { "the call" });
    effect.result = result.map(|(value, _)| value);
    if kind == EffectKind::LibraryCall {
        let arguments = effect.operands.iter().flat_map(|(_, lanes)| lanes).copied().collect_vec();
        site.note_writer(site.terms().number(u32::BITS, site.past.calls.into()), &arguments);
    }
    // Where a call has values for results, as on WebAssembly, they are inputs.
    let (types, calls) = (
        site.types.iter().enumerate().filter(|(_, ty)| name == "call" && ty.bits().is_some()),
        site.past.calls,
    );
    let results = types
        .map(|(number, ty)| {
            site.context.register(&format!("$result{number}"), calls, *ty, |bits| bits)
        })
        .collect::<Option<Vec<_>>>()?;
    Some(site.give(results))
}

/// The name of a callee that the IR does not have.
fn external_name<'t>(site: &Site<'_, 't>, callee: &Operand<'t>) -> Option<String> {
    let by_address = || {
        let address = Address::new(site.context, callee.lanes()?.first()?.bits, 0)?;
        let name = site.context.object(address)?.name.strip_prefix('@')?;
        let is_it = |node: Node<'_>| match node.payload() {
            Some(Payload::External(symbol)) => symbol.name() == name,
            _ => false,
        };
        site.node.dag.nodes().any(is_it).then(|| name.into())
    };
    match callee.node().and_then(|leaf| leaf.payload()) {
        Some(Payload::External(symbol)) => Some(symbol.name().into()),
        Some(Payload::Global(_)) => None,
        _ => by_address(),
    }
}

/// What a known function returns, with its type. Its parameters are cut from the registers that are
/// copied for the call, in their order, and then from what is stored on the stack.
fn library_call<'t>(site: &mut Site<'_, 't>, callee: &str) -> Option<(Lane<'t>, ValueType)> {
    let (_, meaning) = LIBRARY.meanings(callee).next()?;
    let endian = site.context.endian();
    let registers = site.take_glued_copies().into_iter().map(|(_, value)| value).collect_vec();
    // Some targets pass a wide value, or take one back, through memory.
    if registers
        .iter()
        .filter_map(Operand::lanes)
        .flatten()
        .any(|lane| site.points_to_temporary(*lane))
    {
        return None;
    }
    let mut registers = registers.into_iter().peekable();
    let mut stack = site.stack_arguments().into_iter();
    let long_double = match site.context.family() {
        Some(Family::X86) => Some(ValueType::F80),
        Some(Family::AArch64 | Family::RiscV) => Some(ValueType::F128),
        _ => None,
    };
    let mut parameters = Vec::new();
    for tree in meaning.pattern.operands.as_deref()? {
        let ty = tree
            .types
            .first()
            .and_then(|name| name.parse().ok())
            .or(registers.peek().map(|next| next.ty).filter(|ty| ty.is_float()))
            .or(if callee.ends_with('l') && callee != "ceil" {
                long_double
            } else {
                Some(ValueType::F64)
            })?;
        let (shape, mut parts) = (Shape::of(ty, 1)?, Vec::new());
        while parts.iter().map(|part: &Lane<'t>| part.width()).sum::<u32>() < shape.bits() {
            parts.push(
                registers
                    .next()
                    .map_or_else(|| stack.next(), |register| register.lanes().map(Lane::join))?,
            );
        }
        if endian == Endian::Big {
            parts.reverse();
        }
        parameters.push(Operand::new(ty, &shape.recast(&[Lane::join(&parts)], Endian::Little)?));
    }
    if registers.next().is_some() || stack.next().is_some() {
        return None;
    }
    let own = meaning.template.root.types.first().and_then(|name| name.parse().ok());
    // `lrint` and `lround` give a `long`, which has 32 bits where a pointer has no more.
    let is_narrow_long =
        callee.starts_with("lr") && site.operand_type(0)?.bits()? <= u32::BITS.into();
    let types = [if is_narrow_long {
        ValueType::I32
    } else {
        own.or(parameters.first().map(|first| first.ty))?
    }];
    let mut inner = Site {
        depth: site.depth + 1,
        name: callee,
        flags: Flags::NONE,
        types: &types,
        operands: &parameters,
        ..site.reborrow()
    };
    // Several results are the lanes of a vector, and come in that order in either byte order.
    let results = from_table(&mut inner, &LIBRARY, callee)?.ok()?;
    let value = Shape::scalar(Shape::of_lanes(&results)?.bits()).recast(&results, endian)?[0];
    // A call gives some bits, whatever it is given.
    Some((site.freeze(value), types[0]))
}
