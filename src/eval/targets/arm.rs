//! The flags of ARM and AArch64, and AArch64's encoded operands, bit fields, loads and stores.

use crate::eval::block::{Lane, Lanes, Operand, Shape, Site, object_of};
use crate::eval::meaning::{add_lanes, compute};
use crate::eval::term::Sign::{Signed, Unsigned};
use crate::eval::term::{Bits, Format, Term};
use crate::ir::{Endian, Flags, Opcode, ValueType};

// The places of the flags, as in the immediate of a conditional comparison.
const NEGATIVE: u32 = 3;
const ZERO: u32 = 2;
const CARRY: u32 = 1;
const OVERFLOW: u32 = 0;

/// `adrp` gives the page of an address, and a symbol in another instruction stands for these bits of it.
const PAGE_BITS: u32 = 12;

pub(super) fn lower<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    let (terms, width) = (site.terms(), site.shape().map_or(0, |shape| shape.width));
    let Some(name) = site.name.strip_prefix("arm::") else { return access(site) };
    match name {
        // A subtraction sets the carry if it borrows nothing.
        "add" | "subtract" if site.are_alike(&[0, 1]) => {
            let (a, b, subtracts) = (site.scalar(0)?, site.scalar(1)?, name == "subtract");
            let as_borrow = |carry: Term<'t>| if subtracts { !carry } else { carry };
            let carry = site.scalar(2).map_or(terms.bit(false).into(), |flags| {
                flags.with(as_borrow(flags.bits.resize(u32::BITS, Unsigned).bit(CARRY)))
            });
            let (sum, carries) = add_lanes([a, b, carry], subtracts);
            let flags = [
                sum.bits.top_bit(),
                sum.bits.is_zero(),
                as_borrow(carries.unsigned),
                carries.signed,
            ];
            site.also([sum.with(pack(flags))]);
            Some([sum].into())
        }
        "flags" => site.map([0, 1, 2, 3], |_, flags| Some(pack(flags.map(|flag| flag.bit(0))))),
        "holds" => site.map([1], |site, [flags]| holds(site.number(0)?, flags)),
        // The immediate has the kind of shift above six bits of amount.
        "shifted" => site.map([0], |site, [a]| {
            let opcode = *[Opcode::SHL, Opcode::SRL, Opcode::SRA, Opcode::ROTR]
                .get(site.number(1)? as usize >> 6)?;
            compute(
                opcode,
                Flags::NONE,
                &[a, terms.number(u8::BITS, (site.number(1)? & 63).into())],
            )
        }),
        // It has the sign, the size and three bits of amount.
        "extended" if width > 0 => site.map([0], |site, [a]| {
            let code = site.number(1)?;
            let sign = if code >> 5 & 1 == 1 { Signed } else { Unsigned };
            Some(
                a.extract(0, a.width().min(u8::BITS << (code >> 3 & 3)))
                    .resize(width, sign)
                    .shl(code & 7),
            )
        }),
        "mask" => Some([terms.constant(logical_immediate(site.number(0)?, width)?).into()].into()),
        "float" => {
            let bits = float_immediate(site.number(0)?, Format::of(site.ty()?)?);
            Some(vec![terms.constant(bits).into(); site.shape()?.lanes].into())
        }
        "unsigned_field" | "signed_field" | "insert_field" => {
            let last = site.operands.len().checked_sub(3)?;
            let (source, rotation, top) =
                (site.scalar(last)?, site.number(last + 1)?, site.number(last + 2)?);
            if source.width() != width || rotation.max(top) >= width {
                return None;
            }
            // Bits `rotation` to `top` go to the bottom, or else bits 0 to `top` go up.
            let (low, place) = if top >= rotation { (rotation, 0) } else { (0, width - rotation) };
            let field = source.bits.extract(low, top + 1 - low);
            let placed = field
                .resize(width, if name == "signed_field" { Signed } else { Unsigned })
                .shl(place);
            let rest = site
                .scalar(0)
                .filter(|rest| name == "insert_field" && rest.width() == width)
                .unwrap_or(placed.like(0).into());
            Some(
                [source
                    .with(placed | rest.bits & !field.like(-1).resize(width, Unsigned).shl(place))
                    .poison_if(rest.poison)]
                .into(),
            )
        }
        // What a table of distances gives, as if it held the addresses.
        "table_entry" => {
            let (table, index) =
                (site.scalar(0)?, site.scalar(1).filter(|index| index.width() == width)?);
            site.load(
                table.with(
                    table.bits.resize(width, Unsigned)
                        + index.bits.shl((width / u8::BITS).max(1).ilog2()),
                ),
                site.ty()?,
            )
        }
        _ => None,
    }
}

/// The negative, zero, carry and overflow flags in one word.
fn pack(flags: [Term<'_>; 4]) -> Term<'_> {
    flags[0].terms().concat(flags.into_iter().rev()).resize(u32::BITS, Unsigned)
}

/// Each odd condition negates the one before, but for the last two, which always hold.
fn holds(code: u32, flags: Term<'_>) -> Option<Term<'_>> {
    let flag = |place| flags.resize(u32::BITS, Unsigned).bit(place);
    let holds = match code / 2 {
        0 => flag(ZERO),
        1 => flag(CARRY),
        2 => flag(NEGATIVE),
        3 => flag(OVERFLOW),
        4 => flag(CARRY) & !flag(ZERO),
        5 => !(flag(NEGATIVE) ^ flag(OVERFLOW)),
        6 => !(flag(NEGATIVE) ^ flag(OVERFLOW)) & !flag(ZERO),
        7 => return Some(flags.terms().bit(true)),
        _ => return None,
    };
    Some(if code % 2 == 1 { !holds } else { holds })
}

/// A run of ones, rotated within an element that is repeated. The code is a bit for elements of 64 bits,
/// six bits of rotation, and six that have the element's size above the run's length.
fn logical_immediate(code: u32, width: u32) -> Option<Bits> {
    let (rotation, length) = (code >> 6 & 63, code & 63);
    let size = Some(1 << (code >> 12 << 6 | !length & 63).checked_ilog2()?)
        .filter(|size| (2..=width).contains(size))?;
    let run = Bits::ones(length % size + 1).resize(size, Unsigned);
    let element =
        run.shr(rotation % size).or(&run.shl(size - rotation % size)).resize(width, Unsigned);
    Some(
        (0..width / size)
            .fold(Bits::zero(width), |all, number| all.or(&element.shl(number * size))),
    )
}

/// Eight bits: the sign, three of exponent around 1, and four of fraction.
fn float_immediate(code: u32, format: Format) -> Bits {
    let exponent = format.greatest_exponent() / 2 - 3 + ((code >> 4 & 7) ^ 4);
    let fraction =
        Bits::new(format.fraction_bits(), (code & 15).into()).shl(format.fraction_bits() - 4);
    format.assemble(&Bits::new(1, (code >> 7).into()), exponent, &fraction)
}

/// A load or a store of one register, such as `LDRSHWroX`, `STURQi` or `LDARB`.
fn access<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    const MODES: [&str; 7] = ["ui", "roW", "roX", "pre", "post", "i", ""];
    let name = site.name;
    let (start, rest) = ["LDUR", "STUR", "LDAPR", "LDAR", "STLR", "LDR", "STR"]
        .iter()
        .find_map(|start| Some((*start, name.strip_prefix(start)?)))?;
    let (size, mode) = MODES.iter().find_map(|mode| Some((rest.strip_suffix(mode)?, *mode)))?;
    let (bytes, sign) = match size {
        "B" | "BB" => (1, Unsigned),
        "H" | "HH" => (2, Unsigned),
        "W" | "S" => (4, Unsigned),
        "X" | "D" => (8, Unsigned),
        "Q" => (16, Unsigned),
        "SBW" | "SBX" => (1, Signed),
        "SHW" | "SHX" => (2, Signed),
        "SW" => (4, Signed),
        _ => return None,
    };
    let (at, scale, ty) =
        (usize::from(start.starts_with("ST")), u32::ilog2(bytes), ValueType::int(bytes * u8::BITS));
    let base = site.scalar(at)?;
    let offset = match (mode, site.scalar(at + 1).map(|offset| (offset, offset.bits))) {
        ("", _) => base.bits.like(0).into(),
        ("ui", Some((offset, bits)))
            if site.operands[at + 1].node().and_then(object_of).is_some() =>
        {
            offset.with(bits.resize(PAGE_BITS, Unsigned))
        }
        ("ui", Some((offset, bits))) => {
            offset.with(bits.resize(PAGE_BITS, Unsigned).resize(base.width(), Unsigned).shl(scale))
        }
        // The next two operands say whether the index is signed, and whether it is scaled.
        ("roW" | "roX", Some((index, bits)))
            if bits.width() == if mode == "roW" { u32::BITS } else { u64::BITS } =>
        {
            let sign = if site.number(at + 2)? == 1 { Signed } else { Unsigned };
            index.with(bits.resize(base.width(), sign).shl(scale * site.number(at + 3)?.min(1)))
        }
        // These offsets have nine bits.
        ("i" | "pre" | "post", Some((offset, bits))) => {
            offset.with(bits.resize(9, Signed).resize(base.width(), Signed))
        }
        _ => return None,
    };
    let moved =
        base.with(base.bits + offset.bits.resize(base.width(), Unsigned)).poison_if(offset.poison);
    let pointer = if mode == "post" { base } else { moved };
    let mut results: Vec<Lanes<'t>> =
        matches!(mode, "pre" | "post").then(|| [moved].into()).into_iter().collect();
    if at == 1 {
        let value: &Operand<'t> = &site.operands[0];
        let stored = site.view(value, ty)?;
        site.store(pointer, &stored)?;
    } else {
        let shape: Shape = site.context.shape(*site.types.get(results.len())?)?;
        // A load into a `W` register leaves the top half of its `X` register zero.
        let register = if sign == Signed && size.len() == 3 && size.ends_with('W') {
            u32::BITS
        } else {
            shape.bits()
        };
        let loaded: Lane<'t> = *site.load(pointer, ty)?.first()?;
        results.push(shape.recast(
            &[loaded.resize(register, sign).resize(shape.bits(), Unsigned)],
            Endian::Little,
        )?);
    }
    Some(site.give(results))
}
