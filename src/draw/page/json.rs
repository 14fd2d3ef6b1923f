//! The JSON that the page's script reads. A JSON crate would take the library past its 24 crates.

use crate::ir::Sink;

/// A value that is written as soon as it is made, so that no tree is kept.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Json {
    Null,
    Number(i64),
    Written(String),
}

/// `object! { line: 7, name: "add" }`
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {
        Json::object(&[$((stringify!($key), Json::from($value))),*])
    };
}
pub(super) use object;

impl Json {
    /// A key whose value is null is left out.
    pub(super) fn object(fields: &[(&str, Self)]) -> Self {
        let mut text = String::from("{");
        for (key, value) in fields.iter().filter(|(_, value)| *value != Self::Null) {
            text.text_in(if text.len() > 1 { ",\"" } else { "\"" }, key, "\":");
            value.write(&mut text);
        }
        Self::Written(text + "}")
    }

    fn list(items: &mut dyn Iterator<Item = Self>) -> Self {
        let mut text = String::from("[");
        for item in items {
            text.push_str(if text.len() > 1 { "," } else { "" });
            item.write(&mut text);
        }
        Self::Written(text + "]")
    }

    pub(super) fn write(&self, out: &mut String) {
        match self {
            Self::Null => out.text("null"),
            Self::Number(number) => out.number(*number),
            Self::Written(text) => out.text(text),
        }
    }
}

impl From<bool> for Json {
    fn from(value: bool) -> Self {
        Self::Written(value.to_string())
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
        let mut quoted = String::from('"');
        for c in text.chars() {
            match c {
                '\0'..' ' | '"' | '\\' => quoted += &format!("\\u{:04x}", u32::from(c)),
                _ => quoted.push(c),
            }
        }
        Self::Written(quoted + "\"")
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl<T: Into<Self>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::list(&mut items.into_iter().map(Into::into))
    }
}
