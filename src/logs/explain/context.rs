//! What the lines around a failure say of the compilation: the command, the stack dump, the target.

use super::targets::{self, Target};
use super::{FrontEnd, features};

/// A line's number and text.
pub(super) type Line = (u64, String);
pub(super) type Lines = [Line];

#[derive(Clone, Debug, Default)]
pub(super) struct Context {
    pub(super) function: Option<String>,
    pub(super) pass: Option<String>,
    /// The back end that was running.
    pub(super) target: Option<&'static Target>,
    /// The one that the command or the driver names.
    pub(super) requested_target: Option<&'static Target>,
    pub(super) command: Option<Line>,
    pub(super) front_end: Option<FrontEnd>,
    /// The module's name, if it is one that a linker gives.
    pub(super) lto_module: Option<Line>,
}

pub(super) fn after<'a>(line: &'a str, words: &str) -> Option<&'a str> {
    line.split_once(words).map(|(_, rest)| rest.trim())
}

pub(super) fn word_after<'a>(line: &'a str, words: &str) -> Option<&'a str> {
    after(line, words)?.split(' ').next()
}

pub(super) fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

/// The last line of which `part` finds something, and that part.
pub(super) fn last_part(lines: &Lines, part: fn(&str) -> Option<&str>) -> Option<(u64, &str)> {
    lines.iter().rev().find_map(|(number, text)| Some((*number, part(text)?)))
}

/// Whether a line can matter to a failure that comes long after it, or that has no message.
pub(super) fn is_clue(line: &str) -> bool {
    typed_command(line).is_some() || line.contains("is not a recognized") || frame(line).is_some()
}

/// The name in `'sm_137' is not a recognized processor`.
pub(super) fn unrecognized<'a>(line: &'a str, what: &str) -> Option<&'a str> {
    let (start, rest) = line.split_once("' is not a recognized ")?;
    start.rsplit('\'').next().filter(|_| rest.starts_with(what))
}

/// `$ cargo build`, or ``Running `rustc …` `` from `cargo -v`.
fn typed_command(line: &str) -> Option<&str> {
    let line = line.trim();
    let of_cargo = || line.strip_prefix("Running `")?.strip_suffix('`');
    ["$ ", "% ", "❯ "]
        .iter()
        .find_map(|prompt| line.strip_prefix(prompt))
        .or_else(|| of_cargo().filter(|command| command.contains("--crate-name")))
}

/// `SelectionDAG::LegalizeTypes`, from a frame of rustc, Julia or macOS with
/// `_ZN4llvm12SelectionDAG13LegalizeTypesEv`.
fn mangled_frame(line: &str) -> Option<String> {
    let (before, symbol) = line.split_once("_ZN")?;
    let (symbol, after) = symbol.split_at(symbol.find([' ', '+']).unwrap_or(symbol.len()));
    // A linker's error and a dump's title can have such a name too.
    let is_frame = ["+0x", " + ", " at "].iter().any(|start| after.starts_with(start))
        || before.trim_start().starts_with('#') && before.contains(" 0x");
    let (mut rest, mut parts) = (symbol.trim_start_matches('K'), Vec::new());
    // Each part is its length and its name.
    while let Some(digits) = rest.find(|letter: char| !letter.is_ascii_digit()).filter(|at| *at > 0)
    {
        let (part, next) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        if !part.starts_with("_GLOBAL__N") {
            parts.push(part);
        }
        rest = next;
    }
    is_frame.then(|| parts.join("::"))
}

/// Whether a line says that a program died of a fault, and was not merely stopped.
pub(super) fn reports_signal(line: &str) -> bool {
    const SIGNALS: [&str; 11] = [
        "SIGSEGV",
        "SIGBUS",
        "SIGILL",
        "SIGABRT",
        "SIGFPE",
        "Segmentation fault",
        "Bus error",
        "Illegal instruction",
        "): Abort",
        "ACCESS_VIOLATION",
        "EXC_BAD_",
    ];
    has_any(line, &SIGNALS)
}

/// The function in a backtrace's line, if that is a part of SelectionDAG:
/// `#10 0x7f05 llvm::SelectionDAG::UnrollVectorOp(…)`, and the like from gdb, lldb and Windows.
pub(super) fn frame(line: &str) -> Option<String> {
    const CLASSES: [&str; 7] = [
        "SelectionDAG",
        "DAGCombiner::",
        "DAGTypeLegalizer::",
        "VectorLegalizer::",
        "TargetLowering::",
        "DAGToDAGISel::",
        "llvm::SDNode",
    ];
    if let Some(name) = mangled_frame(line) {
        return has_any(&name, &CLASSES).then(|| name.trim_start_matches("llvm::").into());
    }
    let is_frame =
        line.trim_start().starts_with(|first: char| first == '#' || first.is_ascii_digit())
            || has_any(line, &["frame #", "(unknown line)"]);
    if !is_frame || !has_any(line, &CLASSES) || has_any(line, &["Assertion", "Program arguments"]) {
        return None;
    }
    let (start, _) = line.match_indices('(').find(|(at, _)| !line[*at..].starts_with("(anon"))?;
    let name = line[..start].trim_end().rsplit([' ', '`', '!']).next()?;
    Some(name.trim_start_matches("namespace)::").trim_start_matches("llvm::").into())
}

impl Context {
    /// `own` starts with the line of the failure.
    pub(super) fn new(before: &Lines, own: &Lines) -> Self {
        let running = last_part(own, |text| {
            after(text, "Running pass '").filter(|rest| rest.contains("' on function '"))
        });
        let running = running.and_then(|(_, rest)| rest.split_once("' on function '"));
        let pass = running.map(|(pass, _)| pass);
        let in_pass = running
            .map(|(_, name)| name.trim_start_matches('@').trim_end_matches('\'').trim_matches('"'));
        // `error: a.c:3:7: in function f void (ptr): …`
        let in_message =
            || Some(word_after(&own.first()?.1, ": in function ")?.trim_start_matches('@'));

        let command = last_part(own, |text| after(text, "Program arguments:"))
            .or_else(|| {
                last_part(own, |text| after(text, "didn't exit successfully: `")?.split('`').next())
            })
            .or_else(|| last_part(before, typed_command));
        let lto_module = last_part(own, |text| {
            let module = after(text, "' on module '")?.trim_end_matches(['\'', '.']);
            // An archive's member is `libx.a(x.o at 48210)`.
            let is_member = module.ends_with(')') && module.contains(" at ");
            (is_member || module.ends_with("ld-temp.o")).then_some(module)
        });
        let owned = |(number, text): (u64, &str)| (number, text.to_owned());
        let mut context = Self {
            function: in_pass.or_else(in_message).map(String::from),
            pass: pass.map(String::from),
            command: command.map(owned),
            lto_module: lto_module.map(owned),
            ..Self::default()
        };
        let in_source = || {
            let places = own.iter().enumerate();
            let mut places = places.filter(|(at, (_, text))| *at == 0 || frame(text).is_some());
            places.find_map(|(_, (_, text))| {
                targets::of_source(text).or_else(|| targets::of_source(&frame(text)?))
            })
        };
        context.target = pass.and_then(targets::of_pass).or_else(in_source);
        let of_driver = || targets::of_triple(last_part(own, |text| after(text, "Target: "))?.1);
        context.requested_target = context.triple().and_then(targets::of_triple).or_else(of_driver);
        let in_words = || before.iter().chain(own).find_map(|(_, text)| FrontEnd::of_message(text));
        context.front_end = context.program().and_then(FrontEnd::of_program).or_else(in_words);
        context
    }

    /// The command's words, with each value of an option as a word of its own.
    pub(super) fn words(&self) -> Vec<&str> {
        let command = self.command.as_ref().map_or("", |(_, command)| command);
        command.split([' ', '=', ',', '"', '\'']).filter(|word| !word.is_empty()).collect()
    }

    /// Each feature that the command turns on or off, in its order. It does not show those that come
    /// with a CPU, another option or an attribute.
    pub(super) fn features(&self) -> Vec<(&str, bool)> {
        let command = self.command.as_ref().map_or("", |(_, command)| command);
        let words = command.split([' ', '"', '\'']).filter(|word| !["", "-Xclang"].contains(word));
        let (mut found, mut previous) = (Vec::new(), "");
        for word in words {
            let (option, value) = word.split_once('=').unwrap_or((previous, word));
            if has_any(option, &["mattr", "target-feature"]) && value.starts_with(['+', '-']) {
                found.extend(
                    value
                        .split(',')
                        .filter_map(|item| Some((item.get(1..)?, item.starts_with('+')))),
                );
            } else if word.starts_with("-march=") || word.starts_with("-mcpu=") {
                let extensions = value.split('+').skip(1);
                found.extend(extensions.map(|name| {
                    name.strip_prefix("no").map_or((name, true), |name| (name, false))
                }));
            } else if let Some(name) = word.strip_prefix("-m") {
                found.push(name.strip_prefix("no-").map_or((name, true), |name| (name, false)));
            }
            previous = if word.contains('=') { "" } else { word };
        }
        found
    }

    /// Whether the command's last word on a feature turns it on, or `None` if it has none.
    pub(super) fn turns_on(&self, feature: &str) -> Option<bool> {
        let is_it = |name: &str| name == feature || name == features::in_rust(feature);
        self.features().into_iter().rfind(|(name, _)| is_it(name)).map(|(_, is_on)| is_on)
    }

    pub(super) fn program(&self) -> Option<&str> {
        self.words().first().copied()
    }

    /// `llc -mtriple=riscv64 …`, `clang -target bpf …`
    pub(super) fn triple(&self) -> Option<&str> {
        let words = self.words();
        let names_target = |pair: &&[&str]| {
            ["mtriple", "triple", "target", "march"].contains(&pair[0].trim_start_matches('-'))
                && targets::of_triple(pair[1]).is_some()
        };
        words.windows(2).find(names_target).map(|pair| pair[1])
    }
}
