//! The line above a dump: `Initial selection DAG: %bb.0 'f:entry'`.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::sync::Arc;
use core::fmt;
use core::hash::{Hash, Hasher};

use super::{Sink, quote};

/// A stage of instruction selection, after which a DAG is dumped.
///
/// It displays as its short name, such as `optimized-lowered`. Capitals make no difference between
/// two phases.
#[derive(Clone, Debug, Eq)]
pub struct Phase(Cow<'static, str>);

impl Phase {
    /// As built from the IR. It starts a block's history.
    pub const INITIAL: Self = Self::of("Initial");
    /// After the first combine.
    pub const OPTIMIZED_LOWERED: Self = Self::of("Optimized lowered");
    /// After type legalization.
    pub const TYPE_LEGALIZED: Self = Self::of("Type-legalized");
    /// After the combine that follows type legalization.
    pub const OPTIMIZED_TYPE_LEGALIZED: Self = Self::of("Optimized type-legalized");
    /// After vector legalization.
    pub const VECTOR_LEGALIZED: Self = Self::of("Vector-legalized");
    /// After the type legalization that follows vector legalization.
    pub const VECTOR_TYPE_LEGALIZED: Self = Self::of("Vector/type-legalized");
    /// After the combine that follows vector legalization.
    pub const OPTIMIZED_VECTOR_LEGALIZED: Self = Self::of("Optimized vector-legalized");
    /// After operation legalization.
    pub const LEGALIZED: Self = Self::of("Legalized");
    /// After the last combine.
    pub const OPTIMIZED_LEGALIZED: Self = Self::of("Optimized legalized");
    /// After instruction selection.
    pub const SELECTED: Self = Self::of("Selected");

    const LLVMS: &[Self] = &[
        Self::INITIAL,
        Self::OPTIMIZED_LOWERED,
        Self::TYPE_LEGALIZED,
        Self::OPTIMIZED_TYPE_LEGALIZED,
        Self::VECTOR_LEGALIZED,
        Self::VECTOR_TYPE_LEGALIZED,
        Self::OPTIMIZED_VECTOR_LEGALIZED,
        Self::LEGALIZED,
        Self::OPTIMIZED_LEGALIZED,
        Self::SELECTED,
    ];

    const fn of(words: &'static str) -> Self {
        Self(Cow::Borrowed(words))
    }

    /// The phase with exactly these words in its title.
    pub(crate) fn spelled(words: &str) -> Self {
        let known = Self::LLVMS.iter().find(|phase| phase.0 == words).cloned();
        known.unwrap_or_else(|| Self(Cow::Owned(words.into())))
    }

    /// The phase whose title is `words`, with a capital first, followed by ` selection DAG:`.
    pub fn new(words: &str) -> Self {
        let (first, rest) = words.split_at(words.chars().next().map_or(0, char::len_utf8));
        Self(Cow::Owned(first.to_uppercase() + rest))
    }

    /// A reader takes a title to start at its last capital, so other words need quotes. Hexagon's
    /// phases end in a remark, which can have capitals too.
    fn text(&self) -> Cow<'_, str> {
        let remark = self.0.strip_suffix(')').and_then(|open| open.rsplit_once('('));
        let words = remark.map_or(&*self.0, |(words, _)| words);
        let is_plain = match words.rfind(char::is_uppercase) {
            Some(capital) => capital == 0,
            None => !self.0.contains(' '),
        };
        let is_odd = self.0.contains(char::is_control) || self.0.ends_with('"');
        if is_plain && !is_odd { Cow::Borrowed(&self.0) } else { quote::quoted(&self.0).into() }
    }

    fn small_letters(&self) -> impl Iterator<Item = char> {
        self.0.chars().flat_map(char::to_lowercase)
    }

    /// Whether `name` is this phase's short name or the words of its title, in any case.
    pub fn is_named(&self, name: &str) -> bool {
        short_name(&self.0) == short_name(name)
    }

    /// Whether the type or the vector legalizer has run. Those take operands before their users, and
    /// log no replacement.
    pub(crate) fn is_early_legalization(&self) -> bool {
        [Self::TYPE_LEGALIZED, Self::VECTOR_LEGALIZED, Self::VECTOR_TYPE_LEGALIZED].contains(self)
    }
}

impl PartialEq for Phase {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.small_letters().eq(other.small_letters())
    }
}

impl Hash for Phase {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.small_letters().collect::<String>().hash(state);
    }
}

fn short_name(words: &str) -> String {
    let mut name = String::with_capacity(words.len());
    for part in words.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()) {
        name.extend([if name.is_empty() { "" } else { "-" }, part]);
    }
    name.make_ascii_lowercase();
    name
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&short_name(&self.0))
    }
}

/// The line above a dump, which names its phase, block and function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Title {
    pub(crate) phase: Phase,
    /// Whether the line names only the phase. The rest is then that of the title before.
    pub(crate) is_bare: bool,
    pub(crate) block_number: Option<u32>,
    /// Whether the block is `BB#0`, as up to LLVM 5, or `%bb.0`.
    pub(crate) old_block_syntax: bool,
    /// `[first]`: it starts a block's history, though its phase is not the initial one.
    pub(crate) is_first: bool,
    /// `[renumbered]`: an id need not name the node that it named in the dump before.
    pub(crate) is_renumbered: bool,
    pub(crate) function: Option<Arc<str>>,
    pub(crate) block_name: Option<Arc<str>>,
}

impl Title {
    /// A target's own phases have bare titles.
    pub(crate) fn may_be_llvms(&self) -> bool {
        !self.is_first
            && !self.is_renumbered
            && (self.is_bare || Phase::LLVMS.contains(&self.phase))
    }

    pub(crate) fn starts_block(&self) -> bool {
        self.is_first || self.phase == Phase::INITIAL
    }

    /// The phase that had just run.
    pub fn phase(&self) -> &Phase {
        &self.phase
    }

    /// The function's name, as the compiler spelled it.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// The number of the machine basic block.
    pub fn block_number(&self) -> Option<u32> {
        self.block_number
    }

    /// The name of the IR block, if it has one.
    pub fn block_name(&self) -> Option<&str> {
        self.block_name.as_deref().filter(|name| !name.is_empty())
    }
}

impl fmt::Display for Title {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Most titles are shorter. One write costs a formatter much less than a dozen.
        const USUAL_BYTES: usize = 128;
        let mut text = String::with_capacity(USUAL_BYTES);
        text.text_in("", &self.phase.text(), " selection DAG:");
        if !self.is_bare
            && let Some(number) = self.block_number
        {
            text.number_in(if self.old_block_syntax { " BB#" } else { " %bb." }, number, "");
        }
        text.text(if self.is_first { " [first]" } else { "" });
        text.text(if self.is_renumbered { " [renumbered]" } else { "" });
        if !self.is_bare
            && let Some(function) = self.function.as_ref()
        {
            text.text_in(" '", function, "");
            self.block_name.iter().for_each(|block| text.text_in(":", block, ""));
            text.push('\'');
        }
        f.write_str(&text)
    }
}
