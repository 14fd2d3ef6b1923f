//! The vocabulary: everything a node can say, and how each part is spelled.

mod flags;
mod float;
mod generic;
mod int;
mod label;
mod location;
mod memory;
mod opcode;
mod payload;
pub(crate) mod quote;
mod register;
mod spell;
mod style;
mod summaries;
mod title;
mod value_type;

pub use flags::Flags;
pub use float::Float;
pub use int::Int;
pub use label::{Label, ParseLabelError};
pub use location::Location;
pub use memory::{AtomicOrdering, Endian, Extension, Indexing, MemOperand};
pub use opcode::{CondCode, Opcode};
pub use payload::{Payload, Symbol};
pub use register::Register;
pub use style::{Dialect, Ids, Layout};
pub use title::{Phase, Title};
pub use value_type::{ParseTypeError, ValueType};

pub(crate) use generic::NAMES as GENERIC_NAMES;
pub(crate) use memory::{Era, Size, Trait};
pub(crate) use spell::Sink;
pub(crate) use style::{Conventions, Style};
