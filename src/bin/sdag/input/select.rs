//! Choosing DAGs, and saying what there is when none matches.

use selection_dag::{Dump, Explanation, Label, Node};

use crate::input::Input;
use crate::options::Selectors;
use crate::output::names;
use crate::output::outcome::{Outcome, Stop};

/// How many names a message lists.
const MAX_LISTED: usize = 30;

/// `ret_glue` names `X86ISD::RET_GLUE` too.
pub(crate) fn has_opcode(node: Node<'_>, opcode: &str) -> bool {
    let name = node.name();
    name == opcode
        || name.rsplit_once("::").is_some_and(|(_, bare)| bare.eq_ignore_ascii_case(opcode))
}

/// One of the options that choose DAGs, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Selector {
    Function,
    Block,
    Phase,
    Index,
    Opcode,
}

impl Selector {
    const ALL: [Self; 5] = [Self::Function, Self::Block, Self::Phase, Self::Index, Self::Opcode];

    fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Block => "block",
            Self::Phase => "phase",
            Self::Index => "index",
            Self::Opcode => "opcode",
        }
    }

    /// The value that the user gave it.
    fn wanted(self, selectors: &Selectors) -> Option<String> {
        match self {
            Self::Function => selectors.function.clone(),
            Self::Block => selectors.block.clone(),
            Self::Phase => selectors.phase.clone(),
            Self::Index => selectors.index.map(|index| index.to_string()),
            Self::Opcode => selectors.opcode.clone(),
        }
    }

    /// The values that would choose `dump`.
    fn choices_in(self, dump: &Dump) -> Vec<String> {
        match self {
            Self::Function => dump.function().map(names::demangle).into_iter().collect(),
            Self::Block => names::block(dump).into_iter().collect(),
            Self::Phase => dump.phase().map(ToString::to_string).into_iter().collect(),
            Self::Index => vec![dump.index().to_string()],
            Self::Opcode => {
                let shown = dump.dag().nodes().filter(|node| node.is_shown());
                shown.map(|node| node.name().into()).collect()
            }
        }
    }
}

/// The selectors, applied to one input.
pub(crate) struct Selection<'a> {
    selectors: &'a Selectors,
    seen: usize,
    matched: usize,
    /// The last function, and whether it matched: demangling each dump's would be slow.
    function: Option<(String, bool)>,
    /// The furthest selector that refused a DAG, and what the DAGs that it refused had instead.
    furthest: Selector,
    alternatives: Vec<String>,
}

impl<'a> Selection<'a> {
    pub(crate) fn new(selectors: &'a Selectors) -> Self {
        Self {
            selectors,
            seen: 0,
            matched: 0,
            function: None,
            furthest: Selector::Function,
            alternatives: Vec::new(),
        }
    }

    /// The next DAG that matches.
    pub(crate) fn next(&mut self, input: &mut Input) -> Outcome<Option<Dump>> {
        if self.is_exhausted() {
            return Ok(None);
        }
        input.find(|dump| dump.as_ref().map_or(true, |dump| self.admits(dump))).transpose()
    }

    /// Whether no further DAG can match.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.matched > 0 && self.selectors.index.is_some()
    }

    /// The DAGs that match.
    pub(crate) fn dumps(&mut self, input: &mut Input) -> impl Iterator<Item = Outcome<Dump>> {
        std::iter::from_fn(|| self.next(input).transpose())
    }

    pub(crate) fn admits(&mut self, dump: &Dump) -> bool {
        self.seen += 1;
        let Some(refusing) = self.refusing(dump) else {
            self.matched += 1;
            return true;
        };
        if refusing > self.furthest {
            (self.furthest, self.alternatives) = (refusing, Vec::new());
        }
        if self.matched == 0 && refusing == self.furthest && self.alternatives.len() <= MAX_LISTED {
            for name in refusing.choices_in(dump) {
                if self.alternatives.len() <= MAX_LISTED && !self.alternatives.contains(&name) {
                    self.alternatives.push(name);
                }
            }
        }
        false
    }

    /// A failure can name its function without a DAG. Any other selector needs one.
    pub(crate) fn admits_failure(&mut self, failure: &Explanation) -> bool {
        let Selectors { function, block, phase, index, opcode } = self.selectors;
        let needs_dag = block.is_some() || phase.is_some() || index.is_some() || opcode.is_some();
        let is_function =
            |wanted| failure.function().is_some_and(|name| names::spellings(name).contains(wanted));
        match needs_dag {
            true => failure.dump().is_some_and(|dump| self.admits(dump)),
            false => function.as_ref().is_none_or(is_function),
        }
    }

    /// What names no function may be of any.
    pub(crate) fn admits_function(&self, name: Option<&str>) -> bool {
        let both = self.selectors.function.as_ref().zip(name);
        both.is_none_or(|(wanted, name)| names::spellings(name).contains(wanted))
    }

    /// The first selector that the dump fails.
    fn refusing(&mut self, dump: &Dump) -> Option<Selector> {
        let Selectors { function, block, phase, index, opcode } = self.selectors;
        let is_phase = |wanted: &String| {
            dump.phase().map_or(names::kind(dump) == wanted, |phase| phase.is_named(wanted))
        };
        let shows = |wanted: &String| dump.dag().nodes().any(|node| has_opcode(node, wanted));
        Selector::ALL.into_iter().find(|selector| !match selector {
            Selector::Function => {
                function.as_ref().is_none_or(|wanted| self.is_function(dump, wanted))
            }
            Selector::Block => block.as_ref().is_none_or(|wanted| is_block(dump, wanted)),
            Selector::Phase => phase.as_ref().is_none_or(is_phase),
            Selector::Index => index.is_none_or(|wanted| dump.index() == wanted),
            Selector::Opcode => opcode.as_ref().is_none_or(shows),
        })
    }

    fn is_function(&mut self, dump: &Dump, wanted: &String) -> bool {
        let Some(name) = dump.function() else { return false };
        let known = self.function.take().filter(|(known, _)| known == name);
        let compare = || (name.into(), names::spellings(name).contains(wanted));
        let (_, matches) = self.function.insert(known.unwrap_or_else(compare));
        *matches
    }

    pub(crate) fn has_seen_any(&self) -> bool {
        self.seen > 0
    }

    /// Fails unless some DAG matched.
    pub(crate) fn finish(&self, input: &Input) -> Outcome {
        if self.matched > 0 {
            return Ok(());
        }
        Err(Stop::NothingFound(if self.seen == 0 { no_dag(input) } else { self.no_match(input) }))
    }

    fn no_match(&self, input: &Input) -> String {
        let tried = Selector::ALL.into_iter().filter(|selector| *selector <= self.furthest);
        let flags = tried.filter_map(|selector| {
            Some(format!("--{} {}", selector.name(), selector.wanted(self.selectors)?))
        });
        let noun = self.furthest.name();
        let mut listed = self.alternatives[..self.alternatives.len().min(MAX_LISTED)].join(", ");
        listed += if self.alternatives.len() > MAX_LISTED { ", and more" } else { "" };
        let there = if listed.is_empty() {
            format!("no DAG names its {noun}")
        } else {
            format!("choices of {noun}: {listed}")
        };
        format!(
            "no DAG in {} matches {}\n  {there}\n  `sdag list` shows all {} DAGs",
            input.name,
            flags.collect::<Vec<_>>().join(" "),
            self.seen,
        )
    }
}

fn is_block(dump: &Dump, wanted: &str) -> bool {
    let number = wanted.trim_start_matches('%').trim_start_matches("bb.").trim_start_matches("BB#");
    dump.title().is_some_and(|title| match number.parse() {
        Ok(number) => title.block_number() == Some(number),
        Err(_) => {
            title.block_name() == Some(wanted)
                || names::block(dump).is_some_and(|block| block == wanted)
        }
    })
}

fn no_dag(input: &Input) -> String {
    let advice = match input.reader.error_line() {
        Some(line) => {
            format!("line {line} has an error that comes without one; try `sdag explain`")
        }
        None => "LLVM writes them to standard error, so a pipe needs 2>&1".into(),
    };
    format!(
        "no DAG in {}\n  looked for `SelectionDAG has N nodes:`, `Cannot select: t1: ...` and node \
         lines such as `t2: i32 = add t0, t1`\n  {advice}",
        input.name,
    )
}

pub(crate) fn no_such_node(wanted: &[Label], first: &Dump) -> Stop {
    let shown = first.dag().nodes().filter(|node| node.is_shown());
    let mut ids: Vec<Label> = shown.filter_map(|node| node.label()).collect();
    ids.sort();
    let list = |ids: &[Label]| {
        ids.iter().take(MAX_LISTED).map(Label::to_string).collect::<Vec<_>>().join(", ")
    };
    Stop::NothingFound(format!(
        "no selected DAG defines {}\n  the first ({}) has {}{}",
        list(wanted),
        names::describe(first),
        list(&ids),
        if ids.len() > MAX_LISTED { ", and more" } else { "" },
    ))
}
