//! Reading the constants of a constant pool.

use super::lane::Shape;
use crate::eval::term::{Bits, Format, Partial};
use crate::ir::{Int, ValueType};

/// The elements of a pooled constant, which prints as in IR.
///
/// constant := type value
///           | ("<" n " x " type "> " | "[" n " x " type "] ") ("zeroinitializer" | "splat (" constant ")" | list)
pub(crate) fn pooled_lanes(text: &str) -> Option<Vec<Partial>> {
    let Some(aggregate) = text.strip_prefix(['<', '[']) else {
        return Some(vec![pooled_scalar(text)?]);
    };
    let (count, rest) = aggregate.split_once(" x ")?;
    let (ty, value) = rest.split_once(['>', ']'])?;
    let count = count.parse().ok().filter(|count| *count > 0)?;
    let Shape { lanes, width } = Shape::of(pooled_type(ty)?.vector(count), 1)?;
    let list = match value.trim() {
        "zeroinitializer" => vec![Bits::zero(width).into(); lanes],
        value => match value.strip_prefix("splat (") {
            Some(element) => vec![pooled_scalar(element.strip_suffix(')')?)?; lanes],
            None => {
                let elements = value.strip_prefix(['<', '['])?.strip_suffix(['>', ']'])?;
                elements.split(", ").map(pooled_scalar).collect::<Option<_>>()?
            }
        },
    };
    (list.len() == lanes && list.iter().all(|lane| lane.bits.width() == width)).then_some(list)
}

fn pooled_type(name: &str) -> Option<ValueType> {
    Some(match name {
        "half" => ValueType::F16,
        "bfloat" => ValueType::BF16,
        "float" => ValueType::F32,
        "double" => ValueType::F64,
        "x86_fp80" => ValueType::F80,
        "fp128" => ValueType::F128,
        _ => ValueType::built_in(name).filter(|ty| ty.is_int())?,
    })
}

/// IR prints a float in decimal only if that is exact, and a `float` in the digits of a `double`.
fn pooled_scalar(text: &str) -> Option<Partial> {
    let (ty, value) = text.split_once(' ')?;
    let ty = pooled_type(ty)?;
    let width = Shape::of(ty, 1)?.width;
    let hex = |digits: &str| u128::from_str_radix(digits, 16).ok();
    let bits = match (Format::of(ty), value) {
        (_, "undef" | "poison") => return Some(Partial::undefined(width)),
        (None, "true" | "false") => Bits::new(1, (value == "true").into()),
        (None, _) => Bits::from_int(width, &Int::from_decimal(value)?),
        // The low half comes first.
        (Some(Format::Quad), _) => {
            Bits::new(width, hex(value.strip_prefix("0xL")?)?.rotate_left(64))
        }
        (Some(Format::Half | Format::Brain | Format::X87), _) => {
            Bits::new(width, hex(value.get(3..)?)?)
        }
        (Some(format), _) => {
            let double = match value.strip_prefix("0x") {
                Some(digits) => hex(digits)? as u64,
                None => value.parse::<f64>().ok()?.to_bits(),
            };
            // Converting would make a signalling NaN quiet.
            match (format, f64::from_bits(double).is_nan()) {
                (Format::Double, _) => Bits::new(64, double.into()),
                (_, true) => format.assemble(
                    &Bits::new(1, (double >> 63).into()),
                    0xff,
                    &Bits::new(23, (double >> 29).into()),
                ),
                (_, false) => Bits::new(32, (f64::from_bits(double) as f32).to_bits().into()),
            }
        }
    };
    Some(bits.into())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    #[test]
    fn pooled_constants_are_read_as_ir_prints_them() {
        let cases = [
            ("i64 -2", Some("0xfffffffffffffffe")),
            ("<2 x i32> <i32 7, i32 undef>", Some("0x7 undef")),
            ("<2 x half> splat (half 0xH3C00)", Some("0x3c00 0x3c00")),
            (
                "[2 x float] [float 1.500000e+00, float 0x3FB99999A0000000]",
                Some("0x3fc00000 0x3dcccccd"),
            ),
            ("<2 x i8> zeroinitializer", Some("0x0 0x0")),
            (
                "fp128 0xL00000000000000013FFF000000000000",
                Some("0x3fff0000000000000000000000000001"),
            ),
            ("<2 x ptr> <ptr @a, ptr @b>", None),
            ("<4000000000 x i64> zeroinitializer", None),
        ];
        for (text, expected) in cases {
            let lanes = super::pooled_lanes(text).map(|lanes| {
                lanes
                    .iter()
                    .map(|lane| lane.defined().map_or("undef".into(), ToString::to_string))
                    .join(" ")
            });
            assert_eq!(lanes.as_deref(), expected, "{text}");
        }
    }
}
