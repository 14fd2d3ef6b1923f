//! What a DAG's meaning depends on, and LLVM's log leaves out: the target, and each function's
//! attributes.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

/// The attributes that let LLVM change what a function's floats compute, if they are `"true"`.
const SWITCHES: [&str; 6] = [
    "no-nans-fp-math",
    "no-infs-fp-math",
    "no-signed-zeros-fp-math",
    "approx-func-fp-math",
    "less-precise-fpmad",
    "unsafe-fp-math",
];

#[derive(Default)]
pub(super) struct Context {
    pub(super) triple: Option<String>,
    /// Functions without a name share the empty one, and so the words of all of them.
    functions: HashMap<Vec<u8>, BTreeSet<String>>,
}

impl Context {
    /// `module` is as LLVM prints it, after llc has made attributes of its `options`.
    pub(super) fn new(module: &str, options: &[String]) -> Self {
        let after = |start| module.lines().filter_map(move |line| line.trim().strip_prefix(start));
        let groups: HashMap<_, _> =
            after("attributes ").filter_map(|line| line.split_once(" = ")).collect();
        let may_fuse = option(options, "fp-contract") == Some("fast");
        let mut functions = HashMap::<_, BTreeSet<_>>::new();
        for header in after("define ") {
            // Every other piece is in quotes, where it can look like anything.
            let unquoted = header.split('"').step_by(2).flat_map(str::split_whitespace);
            let words = unquoted.filter_map(|word| groups.get(word)).flat_map(|group| words(group));
            let words = words.chain(may_fuse.then(|| "fp-contract".into()));
            functions.entry(name(header).unwrap_or_default()).or_default().extend(words);
        }
        let triple = after("target triple = ").next().map(|triple| triple.trim_matches('"').into());
        Self { triple, functions }
    }

    /// The line to add after `line`, if the log starts there on one of the module's functions.
    pub(super) fn line_after(&self, line: &[u8]) -> Option<String> {
        let name = line.strip_prefix(b"=== ")?.strip_suffix(b"\n")?;
        let words = self.functions.get(name.strip_suffix(b"\r").unwrap_or(name))?;
        Some(format!("Attributes:{}\n", words.iter().map(|word| format!(" {word}")).join("")))
    }
}

/// The last value of an option of llc, which is `-name=value` or `-name value`.
pub(super) fn option<'a>(words: &'a [String], name: &str) -> Option<&'a str> {
    words.iter().enumerate().rev().find_map(|(at, word)| {
        match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
            "" => words.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        }
    })
}

/// Those of a group's attributes that matter.
fn words(group: &str) -> impl Iterator<Item = String> {
    let value = |name: &str| group.split_once(&format!("\"{name}\"=\""))?.1.split('"').next();
    let flushes = ["denormal-fp-math", "denormal-fp-math-f32"]
        .into_iter()
        .any(|name| value(name).is_some_and(|modes| modes.split(',').any(|mode| mode != "ieee")));
    let switches = SWITCHES.into_iter().filter(move |name| value(name) == Some("true"));
    let range = group.split(' ').find(|word| word.starts_with("vscale_range("));
    switches.chain(flushes.then_some("denormal-fp-math")).chain(range).map(String::from)
}

/// The name in `i32 @f(…` or `i32 @"a\20b"(…`. The number in `@0` is no name.
fn name(header: &str) -> Option<Vec<u8>> {
    let mut is_quoted = false;
    let (_, rest) = header.split_once(|character| {
        is_quoted ^= character == '"';
        character == '@' && !is_quoted
    })?;
    let Some(quoted) = rest.strip_prefix('"') else {
        let name = rest.split('(').next().filter(|name| name.parse::<u64>().is_err());
        return name.map(Vec::from);
    };
    let spelled = quoted.split('"').next()?.replace("\\\\", "\\5C");
    let mut pieces = spelled.split('\\');
    let mut name = Vec::from(pieces.next()?);
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        name.push(u8::from_str_radix(digits, 16).ok()?);
        name.extend(rest.bytes());
    }
    Some(name)
}
