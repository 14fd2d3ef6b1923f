//! The vector operations of ARM and AArch64 that move lanes, or shift by a lane's own amount.

use crate::eval::block::{Lanes, Operand, Shape, Site};
use crate::eval::term::Sign::{Signed, Unsigned};

pub(super) fn lower<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    let name = site.name.strip_prefix("AArch64ISD::").or(site.name.strip_prefix("arm::"))?;
    let Shape { lanes: count, width } = site.shape()?;
    match name {
        // The low byte of the amount counts, and a negative one shifts right.
        "shift_unsigned" | "shift_signed" => site.map([0, 1], |_, [a, amount]| {
            let (amount, sign) = (
                amount.resize(u8::BITS, Signed),
                if name == "shift_signed" { Signed } else { Unsigned },
            );
            Some(amount.top_bit().select(a.shr_by(-amount, sign), a.shl_by(amount)))
        }),
        // Each bit of the immediate stands for a byte.
        "byte_mask" => {
            let code = site.scalar(0)?.bits.resize(u8::BITS, Unsigned);
            let mask = site.terms().concat(code.chunks(1).map(|bit| bit.repeat(u8::BITS)));
            Some(vec![mask.resize(width, Unsigned).into(); count].into())
        }
        _ => {
            let lanes = site
                .operands
                .iter()
                .filter(|operand| operand.ty.lanes().is_some())
                .map(Operand::lanes)
                .collect::<Option<Vec<_>>>()?
                .concat();
            (0..count)
                .map(|number| {
                    lanes.get(source(site, name, Shape { lanes: count, width }, number)?).copied()
                })
                .collect()
        }
    }
}

/// Which of the lanes of both operands, one after the other, lane `number` is.
fn source(
    site: &Site<'_, '_>,
    name: &str,
    Shape { lanes: count, width }: Shape,
    number: usize,
) -> Option<usize> {
    let operand_start = number % 2 * count;
    let reversed_within = |bits: u32| Some(number ^ ((bits / width) as usize).checked_sub(1)?);
    Some(match name {
        "ZIP1" => operand_start + number / 2,
        "ZIP2" => operand_start + (count + number) / 2,
        "UZP1" => 2 * number,
        "UZP2" => 2 * number + 1,
        "TRN1" => operand_start + (number & !1),
        "TRN2" => operand_start + (number | 1),
        "REV16" => reversed_within(16)?,
        "REV32" => reversed_within(32)?,
        "REV64" => reversed_within(64)?,
        "EXT" => number + site.number(2)?.checked_mul(u8::BITS)? as usize / width as usize,
        _ => return None,
    })
}
