//! The name after `In function:`, which ends a crash and so takes whatever closes the paste.

use std::io::Read;

use super::characters::is_padding;
use super::markup::without_closing;
use super::prefix;
use super::stream::Lines;
use super::widths::wrap_width;
use crate::read::error::ReadError;
use crate::read::section::Section;

/// The line `In function: name`, and the paste that it ends.
pub(in crate::read) struct FunctionLine<'a> {
    pub(in crate::read) text: &'a str,
    /// What stands before `In function:`, and what follows it.
    pub(in crate::read) prefix: &'a str,
    pub(in crate::read) name: &'a str,
    /// What stood before the paste's first line.
    pub(in crate::read) opening: &'a str,
    pub(in crate::read) section: Option<&'a Section>,
}

impl FunctionLine<'_> {
    /// A name goes on in the next line if a wrap moved it there, or cut it at the paste's width.
    pub(in crate::read) fn whole_name(
        &self,
        lines: &mut Lines<impl Read>,
    ) -> Result<String, ReadError> {
        let opening = [self.opening, self.prefix].concat();
        let mut name = without_closing(self.name, &opening).trim_matches(is_padding).to_owned();
        let width = self.section.and_then(wrap_width);
        let mut is_full = Some(self.text.chars().count()) == width;
        while (name.is_empty() || is_full)
            && let Some(next) = lines.peek(0)?
        {
            let rest = prefix::strip(&next.text, self.prefix).trim();
            if rest.is_empty() || rest.contains(' ') {
                break;
            }
            name.push_str(rest);
            is_full = Some(next.text.chars().count()) == width;
            lines.advance(1);
        }
        Ok(name)
    }
}
