//! RISC-V's scalar nodes.

use rustc_apfloat::Round;

use crate::eval::bits::Bits;
use crate::eval::bits::Sign::{Signed, Unsigned};
use crate::eval::datum::Datum;
use crate::eval::format::Format;
use crate::eval::lane::Lane;
use crate::eval::meaning::{self, compare, float_to_int, lane, saturate};
use crate::eval::operation::Operation;
use crate::ir::Opcode as O;

/// The part of an address that an `addi` adds to a `lui`. Only their sum matters here.
const LOW_PART: u64 = 0xfff;

pub(super) fn evaluate(operation: &mut Operation<'_>, name: &str) -> Option<Datum> {
    let (a, b) = (operation.scalar(0), operation.scalar(1));
    let width = operation.shape().map_or(0, |shape| shape.width);
    let zero = || Lane::new(width, 0);
    let result = match name {
        "LLA" | "LGA" | "LA" | "PseudoLGA" | "PseudoLA" => a?.clone(),
        "HI" => a?.and(&Lane::new(width, !LOW_PART)),
        "ADD_LO" => a?.add(&b?.and(&Lane::new(width, LOW_PART))),

        "SELECT_CC" => {
            let holds = compare(operation.cond_code(2)?, a?, b?)?;
            return operation
                .map([3, 4], |[if_set, if_clear]| Some(holds.select(if_set, if_clear)));
        }
        "BR_CC" => {
            return operation
                .branch(Some(&compare(operation.cond_code(3)?, b?, operation.scalar(2)?)?), 4);
        }
        "CZERO_EQZ" => b?.is_zero().select(&zero(), a?),
        "CZERO_NEZ" => b?.is_zero().select(a?, &zero()),
        "SHL_ADD" => a?.shl(operation.number(1)?).add(operation.scalar(2)?),
        "MULHSU" => {
            a?.resize(2 * width, Signed).mul(&b?.resize(2 * width, Unsigned)).field(width, width)
        }
        "BREV8" if width.is_multiple_of(8) => a?.rearrange(|bits| bits.reverse_bits().swap_bytes()),
        "ORC_B" => {
            let bytes = (0..width / 8)
                .map(|byte| Some(a?.field(8 * byte, 8).is_zero().not().resize(8, Signed)));
            bytes.collect::<Option<Vec<_>>>()?.into_iter().reduce(|low, byte| low.below(&byte))?
        }

        "FMAX" => return meaning::evaluate(operation, O::FMAXIMUMNUM),
        "FMIN" => return meaning::evaluate(operation, O::FMINIMUMNUM),
        "FROUND" => {
            let opcode = match rounding(operation.number(2)?)? {
                Round::NearestTiesToEven => O::FROUNDEVEN,
                Round::TowardZero => O::FTRUNC,
                Round::TowardNegative => O::FFLOOR,
                Round::TowardPositive => O::FCEIL,
                Round::NearestTiesToAway => O::FROUND,
            };
            return meaning::evaluate(operation, opcode);
        }
        "FMV_W_X_RV64" | "FMV_H_X" | "FMV_X_ANYEXTW_RV64" | "FMV_X_ANYEXTH" => a?.any_resize(width),
        "FMV_X_SIGNEXTH" => a?.resize(width, Signed),
        "BuildPairF64" => a?.below(b?),
        "SplitF64" => {
            operation.also(a?.field(32, 32).into());
            a?.field(0, 32)
        }
        "FCVT_X" | "FCVT_XU" | "FCVT_W_RV64" | "FCVT_WU_RV64" => {
            let (limit, sign) = (
                if name.ends_with("64") { 32 } else { width },
                if name.contains('U') { Unsigned } else { Signed },
            );
            let (number, is_nan) = float_to_int(
                Format::of(operation.operand_type(0)?)?,
                a?,
                rounding(operation.number(1)?)?,
                limit,
            );
            is_nan
                .select(&Bits::max(limit, sign).into(), &saturate(&number, Signed, limit, sign))
                .resize(width, Signed)
        }
        _ => on_words(name, a?, b)?.resize(width, Signed),
    };
    Some(result.into())
}

/// The `W` forms, which work on the low 32 bits.
fn on_words(name: &str, a: &Lane, b: Option<&Lane>) -> Option<Lane> {
    let (a, b) = (a.field(0, 32), b.map(|b| b.field(0, 32)));
    let shift = |opcode| lane(opcode, &[&a, &b.as_ref()?.field(0, 5)]);
    // A division by zero gives all ones, and leaves the dividend.
    let divide = |opcode, by_zero: &Lane| {
        Some(b.as_ref()?.is_zero().select(by_zero, &lane(opcode, &[&a, b.as_ref()?])?))
    };
    match name {
        "SLLW" => shift(O::SHL),
        "SRLW" => shift(O::SRL),
        "SRAW" => shift(O::SRA),
        "ROLW" => shift(O::ROTL),
        "RORW" => shift(O::ROTR),
        "DIVW" => divide(O::SDIV, &Bits::ones(32).into()),
        "DIVUW" => divide(O::UDIV, &Bits::ones(32).into()),
        "REMUW" => divide(O::UREM, &a),
        "CLZW" => lane(O::CTLZ, &[&a]),
        "CTZW" => lane(O::CTTZ, &[&a]),
        "ABSW" | "NEGW_MAX" => lane(O::ABS, &[&a]),
        _ => None,
    }
}

/// The last mode is the dynamic one, which is taken to be the default.
fn rounding(mode: u32) -> Option<Round> {
    Some(match mode {
        0 | 7 => Round::NearestTiesToEven,
        1 => Round::TowardZero,
        2 => Round::TowardNegative,
        3 => Round::TowardPositive,
        4 => Round::NearestTiesToAway,
        _ => return None,
    })
}
