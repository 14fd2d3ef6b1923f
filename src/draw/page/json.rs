//! The JSON that the page's script reads. A JSON crate would take the library past its 24 crates.

use std::fmt::{self, Write};

use itertools::Itertools;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Json {
    Null,
    Bool(bool),
    Number(i64),
    Text(String),
    List(Vec<Self>),
    /// A key whose value is null is left out.
    Object(Vec<(&'static str, Self)>),
}

/// `object! { line: 7, name: "add" }`
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {
        Json::Object(vec![$((stringify!($key), Json::from($value))),*])
    };
}
pub(super) use object;

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) => f.write_str(itoa::Buffer::new().format(*number)),
            Self::Text(text) => {
                f.write_char('"')?;
                text.chars().try_for_each(|c| match c {
                    '\0'..' ' | '"' | '\\' => write!(f, "\\u{:04x}", u32::from(c)),
                    _ => f.write_char(c),
                })?;
                f.write_char('"')
            }
            Self::List(items) => write!(f, "[{}]", items.iter().format(",")),
            Self::Object(fields) => {
                let given = fields.iter().filter(|(_, value)| *value != Self::Null);
                let given =
                    given.format_with(",", |(key, value), f| f(&format_args!("\"{key}\":{value}")));
                write!(f, "{{{given}}}")
            }
        }
    }
}

impl From<bool> for Json {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<usize> for Json {
    fn from(number: usize) -> Self {
        Self::Number(number as i64)
    }
}

impl From<u64> for Json {
    fn from(number: u64) -> Self {
        Self::Number(number as i64)
    }
}

/// The layout's lengths are whole numbers.
impl From<f64> for Json {
    fn from(length: f64) -> Self {
        Self::Number(length as i64)
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Self>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
