//! Registers.

use alloc::borrow::Cow;
use alloc::boxed::Box;

use super::Sink;
use super::spell::display_by_spelling;

/// A virtual register such as `%3`, or a physical one such as `$eax`.
///
/// ```
/// use selection_dag::Register;
///
/// const RESULT: Register = Register::physical("a0");
/// assert_eq!(RESULT.to_string(), "$a0");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Register(Repr);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    Virtual(u32),
    Physical(Cow<'static, str>),
    /// Another era's spelling: `%vreg3`, `%EAX`.
    Spelled(Box<str>),
}

impl Register {
    /// The virtual register `%number`.
    pub const fn virt(number: u32) -> Self {
        Self(Repr::Virtual(number))
    }

    /// The physical register `$name`.
    pub const fn physical(name: &'static str) -> Self {
        Self(Repr::Physical(Cow::Borrowed(name)))
    }

    /// The register that prints as `text`, for names known only at run time. A name without a
    /// sigil is physical.
    pub fn named(text: &str) -> Self {
        match Self::spelled(text).0 {
            Repr::Spelled(name) if !name.starts_with('%') => {
                Self(Repr::Physical(Cow::Owned(name.into())))
            }
            other => Self(other),
        }
    }

    pub(crate) fn spelled(text: &str) -> Self {
        let number = text.strip_prefix('%').filter(|n| *n == "0" || !n.starts_with(['0', '+']));
        Self(if let Some(number) = number.and_then(|number| number.parse().ok()) {
            Repr::Virtual(number)
        } else if let Some(name) = text.strip_prefix('$') {
            Repr::Physical(Cow::Owned(name.into()))
        } else {
            Repr::Spelled(text.into())
        })
    }

    /// The number of a virtual register.
    pub fn virtual_number(&self) -> Option<u32> {
        match &self.0 {
            Repr::Virtual(number) => Some(*number),
            Repr::Physical(_) => None,
            Repr::Spelled(text) => text.strip_prefix("%vreg")?.parse().ok(),
        }
    }

    /// The name of a physical register, without its `$`.
    pub fn physical_name(&self) -> Option<&str> {
        match &self.0 {
            Repr::Physical(name) => Some(name),
            _ => None,
        }
    }

    pub(crate) fn spell(&self, out: &mut impl Sink) {
        match &self.0 {
            Repr::Virtual(number) => out.number_in("%", *number, ""),
            Repr::Physical(name) => out.text_in("$", name, ""),
            Repr::Spelled(text) => out.text(text),
        }
    }
}

display_by_spelling!(Register);
