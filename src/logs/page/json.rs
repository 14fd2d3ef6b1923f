//! The JSON that the page's script reads.

pub(super) use serde_json::Value as Json;

/// `object! { line: 7, name: "add" }`. A key whose value is null is left out, which keeps the page small.
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {{
        let fields = [$((stringify!($key), Json::from($value))),*];
        fields.into_iter().filter(|(_, value)| !value.is_null()).collect::<Json>()
    }};
}
pub(super) use object;
