//! As much of one node's line as it takes to follow the node through a log.

use super::repair::parse_start;
use super::syntax::{NodeLine, Operand};
use crate::ir::{Conventions, Flags, Label};

/// A node's operation and the ids of its operands.
pub(crate) struct Outline {
    pub(crate) name: Box<str>,
    /// Joined by commas.
    pub(crate) types: Box<str>,
    pub(crate) flags: Flags,
    pub(crate) has_location: bool,
    /// Each operand's id and result, unless it is printed inline.
    pub(crate) operands: Vec<Option<(Label, u32)>>,
}

impl Outline {
    /// `None` if not even the start of the line can be read.
    pub(crate) fn parse(text: &str, conventions: Conventions) -> Option<Self> {
        let mut line = NodeLine::default();
        line.conventions = conventions;
        if line.parse(text).is_err() && parse_start(&mut line, text).is_none() {
            return None;
        }
        let id = |operand: &Operand<'_>| match *operand {
            Operand::Id(label, result) => Some((label, result)),
            Operand::Definition(label, _) => Some((label, 0)),
            Operand::Null | Operand::Leaf(..) => None,
        };
        Some(Self {
            name: line.body.name.into(),
            types: line.body.types.into(),
            flags: line.body.flags,
            has_location: !line.location.is_empty(),
            operands: line.operands.iter().map(id).collect(),
        })
    }
}
