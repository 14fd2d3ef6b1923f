//! x
mod dag;
mod ir;
mod print;
pub use dag::*;
pub use ir::*;
pub use print::*;
