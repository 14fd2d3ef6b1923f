//! x86's flags, its addresses, and the instructions that use registers which they do not name.

use super::X86;
use super::expand::from_table;
use crate::eval::block::{Lane, Lanes, Operand, Shape, Site};
use crate::eval::meaning::{add_lanes, compute, overflows, wide_product};
use crate::eval::term::Sign::{self, Signed, Unsigned};
use crate::eval::term::Term;
use crate::ir::{Endian, Flags, Opcode, Register, ValueType};

// The places of the flags in EFLAGS.
const CARRY: u32 = 0;
const PARITY: u32 = 2;
const ZERO: u32 = 6;
const SIGN: u32 = 7;
const OVERFLOW: u32 = 11;

/// An address is a base, a scale, an index, a displacement and a segment.
const ADDRESS_OPERANDS: usize = 5;

pub(super) fn lower<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    let terms = site.terms();
    match site.name {
        "X86ISD::ADD" | "X86ISD::ADC" | "X86ISD::SUB" | "X86ISD::SBB"
            if site.are_alike(&[0, 1]) =>
        {
            let (a, b) = (site.scalar(0)?, site.scalar(1)?);
            let carry = site
                .scalar(2)
                .map_or(terms.bit(false).into(), |flags| flags.with(flags.bits.bit(CARRY)));
            let (sum, carries) = add_lanes([a, b, carry], site.name.contains("::S"));
            site.also([sum.with(result_flags(sum.bits, carries.unsigned, carries.signed)?)]);
            Some([sum].into())
        }
        "x86::result_flags" => {
            site.map([0], |_, [result]| result_flags(result, terms.bit(false), terms.bit(false)))
        }
        "x86::flags" => {
            site.map([0, 1, 2, 3, 4], |_, flags| Some(pack(flags.map(|flag| flag.bit(0)))))
        }
        "x86::holds" => site.map([1], |site, [flags]| holds(site.number(0)?, flags)),
        "CWD" | "CDQ" | "CQO" => {
            let width = match site.name {
                "CWD" => 16,
                "CDQ" => 32,
                _ => 64,
            };
            let low = implicit(site, 'a', width)?;
            set_implicit(site, 'd', low.with(low.bits.top_bit().repeat(width)));
            site.done()
        }
        name if site.depth == 0 && !name.contains("::") => instruction(site, &Name::of(name)?),
        _ => None,
    }
}

/// The carry, parity, zero, sign and overflow flags as EFLAGS.
fn pack(flags: [Term<'_>; 5]) -> Term<'_> {
    let placed = flags
        .into_iter()
        .zip([CARRY, PARITY, ZERO, SIGN, OVERFLOW])
        .map(|(flag, place)| flag.resize(u32::BITS, Unsigned).shl(place));
    placed.fold(flags[0].terms().number(u32::BITS, 0), |all, flag| all | flag)
}

fn result_flags<'t>(result: Term<'t>, carry: Term<'t>, overflow: Term<'t>) -> Option<Term<'t>> {
    let is_odd =
        compute(Opcode::PARITY, Flags::NONE, &[result.resize(u8::BITS, Unsigned)])?.bits.bit(0);
    Some(pack([carry, !is_odd, result.is_zero(), result.top_bit(), overflow]))
}

/// Each odd condition negates the one before.
fn holds(code: u32, flags: Term<'_>) -> Option<Term<'_>> {
    let flag = |place| flags.resize(u32::BITS, Unsigned).bit(place);
    let holds = match code / 2 {
        0 => flag(OVERFLOW),
        1 => flag(CARRY),
        2 => flag(ZERO),
        3 => flag(CARRY) | flag(ZERO),
        4 => flag(SIGN),
        5 => flag(PARITY),
        6 => flag(SIGN) ^ flag(OVERFLOW),
        7 => flag(SIGN) ^ flag(OVERFLOW) | flag(ZERO),
        _ => return None,
    };
    Some(if code % 2 == 1 { !holds } else { holds })
}

/// An instruction's name, such as `VPADDDYrm` or `MOVZX32rr8`, taken apart.
struct Name<'a> {
    /// Without the `V` of AVX and the letter for the vector's length: `PADDD`, `MOVZX32`.
    mnemonic: &'a str,
    /// The digits after the kinds of operands.
    digits: &'a str,
    /// Whether it is the form of a scalar operation that keeps the rest of a vector.
    is_intrinsic: bool,
    /// The width of a scalar instruction.
    width: Option<u32>,
}

impl<'a> Name<'a> {
    fn of(name: &'a str) -> Option<Self> {
        // These only choose an encoding, or a class of registers.
        const VARIANTS: [&str; 8] =
            ["_Int", "_DB", "_NOREX", "_alt", "_REV", "_ND", "_NF", "_EVEX"];
        let stem =
            VARIANTS.iter().fold(name, |stem, variant| stem.strip_suffix(variant).unwrap_or(stem));
        let stem = stem.strip_suffix("CL").unwrap_or(stem);
        let with_kinds = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        let whole = Some(with_kinds.trim_end_matches(['r', 'm', 'i']))
            .filter(|whole| whole.len() < with_kinds.len())?;
        let (mnemonic, width) = match whole.strip_prefix('V') {
            Some(avx) => (
                ["Y", "Z", "Z128", "Z256"]
                    .iter()
                    .find_map(|length| avx.strip_suffix(length))
                    .unwrap_or(avx),
                None,
            ),
            None => (
                whole,
                whole
                    .rfind(|c: char| !c.is_ascii_digit())
                    .and_then(|last| whole[last + 1..].parse().ok()),
            ),
        };
        let width = width.filter(|width| [8, 16, 32, 64].contains(width));
        Some(Self {
            mnemonic,
            digits: &stem[with_kinds.len()..],
            is_intrinsic: name.ends_with("_Int"),
            width,
        })
    }

    /// The width of the source of an extension.
    fn source_width(&self) -> Option<u32> {
        self.digits
            .parse()
            .ok()
            .filter(|_| self.mnemonic.starts_with("MOVZX") || self.mnemonic.starts_with("MOVSX"))
    }
}

/// The lines of the table are for mnemonics with values for operands. An address stands for what is
/// loaded from it, or takes the result, or both.
fn instruction<'t>(site: &mut Site<'_, 't>, name: &Name<'_>) -> Option<Lanes<'t>> {
    let mut operands = site.operands.to_vec();
    let is_address = |parts: &[Operand<'t>]| {
        parts[1].ty == ValueType::I8
            && parts[1].node().is_some_and(|scale| scale.opcode() == Opcode::TARGET_CONSTANT)
            && parts[4].register().is_some()
    };
    let Some(start) = operands.windows(ADDRESS_OPERANDS).position(is_address) else {
        return on_values(site, name, site.types, operands);
    };
    let parts: Vec<_> = operands.drain(start..start + ADDRESS_OPERANDS).collect();
    if name.mnemonic.starts_with("LEA") {
        // Only the low bits count, and on x32 they are all that a symbol's address has.
        let width = site.shape()?.width;
        return Some([address(site, &parts, width)?].into());
    }
    // `$rip` has 64 bits on x32 too.
    let is_relative = parts[0].register().and_then(Register::physical_name) == Some("rip");
    let width = if is_relative { site.surroundings.pointer_width() } else { None };
    let pointer = address(site, &parts, width.unwrap_or(Shape::of(parts[0].ty, 1)?.width))?;
    let (load, store) = (site.access(false), site.access(true));
    let logged = u32::try_from(store.or(load)?.size_bytes()? * u64::from(u8::BITS))
        .ok()
        .filter(|bits| *bits > 0);
    let ty = ValueType::int(name.source_width().or(name.width).or(logged)?);
    if !X86.has(name.mnemonic)
        && !["CALL", "TCRETURN", "MUL", "IMUL", "DIV", "IDIV"]
            .iter()
            .any(|start| name.mnemonic.starts_with(start))
    {
        return None;
    }
    if load.is_some() {
        operands.insert(start, Operand::new(ty, &site.load(pointer, ty)?));
    }
    if store.is_none() {
        return on_values(site, name, site.types, operands);
    }
    let result = on_values(site, name, &[ty, ValueType::I32], operands)?;
    site.store(pointer, &result)?;
    Some(site.further.pop().unwrap_or_default())
}

fn on_values<'t>(
    site: &mut Site<'_, 't>,
    name: &Name<'_>,
    types: &[ValueType],
    mut operands: Vec<Operand<'t>>,
) -> Option<Lanes<'t>> {
    match name.source_width() {
        Some(width) if operands.first()?.ty != ValueType::int(width) => return None,
        // Up to LLVM 16, a shift by one has that in its name.
        None if name.digits == "1" => {
            operands.push(Operand::new(ValueType::I8, &[site.terms().number(u8::BITS, 1).into()]))
        }
        _ => {}
    }
    let key = format!("{}{}", name.mnemonic, if name.is_intrinsic { "_Int" } else { "" });
    let mut inner = Site { depth: 1, name: &key, types, operands: &operands, ..site.reborrow() };
    let (sign, operation) = key.strip_prefix('I').map_or((Unsigned, &*key), |rest| (Signed, rest));
    let takes_one = operands.iter().filter(|operand| operand.ty != ValueType::GLUE).count() == 1;
    let first = match (operation.trim_end_matches(|c: char| c.is_ascii_digit()), name.width) {
        ("MUL", Some(width)) if takes_one => multiply(&mut inner, sign, width),
        ("DIV", Some(width)) => divide(&mut inner, sign, width),
        _ => from_table(&mut inner, &X86, &key)
            .map_or_else(|| super::calls::lower(&mut inner), Result::ok),
    };
    let Site { further, returned, .. } = inner;
    (site.further, site.returned) = (further, returned);
    first
}

fn address<'t>(site: &mut Site<'_, 't>, parts: &[Operand<'t>], width: u32) -> Option<Lane<'t>> {
    let [base, scale, index, displacement, segment] = parts else { return None };
    // A segment is an address space of its own, which the access then names.
    let has_segment = segment.register()?.physical_name().is_some_and(|name| name != "noreg");
    if has_segment && site.node.memory().is_none_or(|access| access.address_space() == 0) {
        return None;
    }
    // A symbol is typed as a displacement, and stands for its whole address.
    let symbol = displacement.node().and_then(|leaf| site.context.address_of(leaf, width));
    let mut sum = symbol
        .map(Lane::from)
        .or_else(|| Some(displacement.lanes()?.first()?.resize(width, Signed)))?;
    let scale = scale.lanes()?.first()?.bits.resize(width, Unsigned);
    for (part, factor) in [(base, scale.like(1)), (index, scale)] {
        let value = match part.register().and_then(|register| register.physical_name()) {
            Some("noreg" | "rip") => continue,
            _ => part.lanes()?.first()?.resize(width, Signed),
        };
        sum = sum.with(sum.bits + value.bits * factor).poison_if(value.poison);
    }
    Some(sum)
}

/// The name of `$ax`, `$dx` and their kin.
fn implicit_name(letter: char, width: u32) -> String {
    match width {
        8 => format!("${letter}l"),
        16 => format!("${letter}x"),
        32 => format!("$e{letter}x"),
        _ => format!("$r{letter}x"),
    }
}

fn implicit<'t>(site: &mut Site<'_, 't>, letter: char, width: u32) -> Option<Lane<'t>> {
    let value = site.written(&implicit_name(letter, width))?;
    Shape::scalar(width).recast(value.lanes()?, Endian::Little)?.first().copied()
}

fn set_implicit<'t>(site: &mut Site<'_, 't>, letter: char, value: Lane<'t>) {
    site.write_register(
        &implicit_name(letter, value.width()),
        Operand::new(ValueType::int(value.width()), &[value]),
        false,
    );
}

/// Puts the halves of a result in `$ax` and `$dx`, or for bytes in `$al` and `$ah`.
fn set_halves<'t>(site: &mut Site<'_, 't>, [low, high]: [Lane<'t>; 2]) {
    set_implicit(site, 'a', low);
    if low.width() == u8::BITS {
        set_implicit(site, 'a', Lane::join(&[low, high]));
        site.write_register("$ah", Operand::new(ValueType::I8, &[high]), false);
    } else {
        set_implicit(site, 'd', high);
    }
}

fn multiply<'t>(site: &mut Site<'_, 't>, sign: Sign, width: u32) -> Option<Lanes<'t>> {
    let (a, b) = (implicit(site, 'a', width)?, site.scalar(0).filter(|b| b.width() == width)?);
    let product = a.with(wide_product(a.bits, b.bits, sign)).poison_if(b.poison);
    let [low, high] = [0, width].map(|start| product.with(product.bits.extract(start, width)));
    set_halves(site, [low, high]);
    if site.ty() == Some(ValueType::GLUE) {
        return site.done();
    }
    let (wraps, open) = (overflows(product.bits, width, sign), site.undefined(3, product.bits));
    if width > u8::BITS {
        site.further.push([high].into());
    }
    site.also([product.with(pack([wraps, open.bit(0), open.bit(1), open.bit(2), wraps]))]);
    Some([low].into())
}

fn divide<'t>(site: &mut Site<'_, 't>, sign: Sign, width: u32) -> Option<Lanes<'t>> {
    let dividend = match width {
        u8::BITS => implicit(site, 'a', u16::BITS)?,
        _ => Lane::join(&[implicit(site, 'a', width)?, implicit(site, 'd', width)?]),
    };
    let divisor =
        site.scalar(0).filter(|divisor| divisor.width() == width)?.poison_if(dividend.poison);
    let is_narrow = dividend.bits.unextended(sign).width() <= width;
    let [a, b] = [dividend.bits, divisor.bits]
        .map(|number| number.resize(if is_narrow { width } else { 2 * width }, sign));
    // Only the least number has a quotient that is larger than itself.
    let is_too_large = match (is_narrow, sign) {
        (true, Unsigned) => site.terms().bit(false),
        (true, Signed) => a.equals(a.like(1).shl(width - 1)) & (!b).is_zero(),
        (false, _) => overflows(a.div(b, sign), width, sign),
    };
    site.trap_if(b.is_zero() | is_too_large);
    set_halves(
        site,
        [a.div(b, sign), a.rem(b, sign)].map(|half| divisor.with(half.extract(0, width))),
    );
    site.done()
}
