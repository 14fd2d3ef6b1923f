//! What one line says. This stage knows nothing of damage, or of other lines.

mod cursor;
mod event;
mod failure;
mod landmark;
mod location;
mod memory;
mod mirrored_ir;
mod node;
mod payload;
mod raw_text;
mod symbol;

pub use failure::FailureKind;

pub(crate) use event::{Event, Role};
pub(crate) use landmark::{ids_in, node_in};

pub(super) use cursor::{Expected, is_word};
pub(super) use event::rule_in;
pub(super) use landmark::{
    HEADER, Landmark, Roots, TitleLine, find_node, has_node_head, landmark, locate, starts_node,
};
pub(super) use location::is_location;
pub(super) use mirrored_ir::{
    defined_ids, find_own_node, heading, is_code_line, is_whole_own_line, rule_line,
};
pub(super) use node::{Body, Clues, NodeLine, Operand, is_whole_node};
pub(super) use raw_text::RawText;
