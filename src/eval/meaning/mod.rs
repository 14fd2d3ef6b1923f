//! The meaning of each generic opcode. A meaning builds terms, and never looks at an input's value.
//!
//! The opcodes that are simply made of others are in `targets/generic.meanings`.

mod access;
mod control;
mod float;
mod float_bits;
mod integer;
mod lanewise;
mod vector;

pub(crate) use float::float_to_int;
pub(crate) use integer::saturate;
pub(crate) use lanewise::{add_lanes, compute, overflows, wide_product};

use super::block::{Lanes, Site};
use crate::ir::Opcode;

/// The first result of an operation with this opcode.
pub(crate) fn generic<'t>(site: &mut Site<'_, 't>, opcode: Opcode) -> Option<Lanes<'t>> {
    let groups = [
        control::lower,
        access::lower,
        lanewise::lower,
        integer::lower,
        vector::lower,
        float::lower,
    ];
    groups.into_iter().find_map(|lower| lower(site, opcode))
}
