//! The node line. Every layout, message and picture gets its text from here.

use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use anstyle::{AnsiColor, Style};

use super::recent::RecentTexts;
use super::{Canonical, Printer};
use crate::dag::{Dag, Node, NodeIndex, STRIDE, Source};
use crate::ir::{Dialect, Ids, Layout, Opcode, Sink};

const BOLD: Style = Style::new().bold();
const ID_COLORS: [AnsiColor; 6] = [
    AnsiColor::Red,
    AnsiColor::Green,
    AnsiColor::Yellow,
    AnsiColor::Blue,
    AnsiColor::Magenta,
    AnsiColor::Cyan,
];

/// Several times the kinds of node in a block, so that few of them share a place.
const RECENT_HEADS: usize = 128;
/// Their texts fit the second-level cache, and few operands are further back.
const RECENT_OPERANDS: usize = 4096;

/// How ids are worked out. Most of a line is ids, so the two usual ways are told apart once.
#[derive(Clone, Copy)]
enum Naming {
    /// Addresses of a DAG that was built, which start here.
    Offsets(u64),
    Numbers,
    Other,
}

/// A printer's options, resolved against its DAG.
pub(crate) struct LineWriter<'a> {
    pub(super) options: &'a Printer<'a>,
    pub(super) dag: &'a Dag,
    pub(crate) canonical: Option<Canonical>,
    pub(super) is_classic: bool,
    /// What comes before a location.
    location_lead: &'static str,
    naming: Naming,
    /// Whether some node has a [`Spelling`](crate::dag::Spelling), or marks are wanted.
    has_extras: bool,
    ends_with_location: bool,
    /// Whether some line may have anything else after its operands.
    has_line_ends: bool,
    /// What follows the id, by opcode and types.
    heads: RecentTexts,
    /// Each node as an operand, without a result number.
    operands: RecentTexts,
    hook_result: Cell<fmt::Result>,
}

impl<'a> LineWriter<'a> {
    pub(crate) fn new(options: &'a Printer<'a>) -> Self {
        let is_classic = options.dialect == Dialect::Classic;
        let has_spellings = options.dag.source().is_some_and(Source::has_spellings);
        Self {
            options,
            dag: options.dag,
            canonical: (options.ids == Ids::Canonical)
                .then(|| Canonical::new(options.dag, is_classic)),
            is_classic,
            location_lead: match options.dag.style() {
                _ if !is_classic => ", ",
                Some(style) if style.glues_locations => "",
                _ => " dbg:",
            },
            naming: match options.ids {
                _ if options.color => Naming::Other,
                Ids::Address if options.dag.source().is_none() => {
                    Naming::Offsets(options.dag.address_of(0))
                }
                Ids::Persistent => Naming::Numbers,
                _ => Naming::Other,
            },
            has_extras: has_spellings || options.verbose || is_classic,
            ends_with_location: !is_classic && options.layout != Layout::Once,
            has_line_ends: has_spellings || options.hook.is_some() || is_classic,
            heads: RecentTexts::new(0),
            operands: RecentTexts::new(0),
            hook_result: Cell::new(Ok(())),
        }
    }

    /// Makes room for the texts that recur, which pays when every node is written.
    pub(super) fn expect_every_node(&mut self) {
        self.heads = RecentTexts::new(self.dag.node_count().min(RECENT_HEADS));
        self.operands = RecentTexts::new(self.dag.node_count().min(RECENT_OPERANDS));
    }

    pub(super) fn hook_result(&self) -> fmt::Result {
        self.hook_result.get()
    }

    /// Every node after its operands, in the order that the ids call for.
    pub(crate) fn topological_order(&self) -> Vec<NodeIndex> {
        let Some(canonical) = &self.canonical else { return self.dag.sorted_indices() };
        // A reader takes the last line for the root's.
        let mut order = canonical.order.clone();
        order.sort_by_key(|index| {
            *index == self.dag.root_index() && self.dag.use_count(*index) == 0
        });
        order
    }

    /// Whether a node is written in place of its id.
    #[inline(always)]
    pub(super) fn is_inline(&self, node: Node<'_>) -> bool {
        node.is_leaf()
            && !self.is_classic
            && self.canonical.as_ref().is_none_or(|it| !it.needs_id(node))
    }

    /// Whether a layout that shows every node gives this one a line.
    #[inline]
    pub(crate) fn has_line(&self, node: Node<'_>) -> bool {
        let stands_alone = || node.use_count() == 0 || node.is_root();
        node.is_shown() && (!self.is_inline(node) || stands_alone())
    }

    /// line := id ": " types " = " name (details operands [location]   -- modern
    ///                                 | operands details [location]   -- classic
    ///                                 | details [location] operands)  -- classic `once`
    #[inline(always)]
    pub(crate) fn line(&self, node: Node<'_>, indent: usize, out: &mut impl Sink) {
        let indent = indent.min(self.options.max_indent);
        out.spaces(indent);
        let id = self.head(node, out);
        if self.has_extras || node.has_details() {
            self.before_operands(node.index, out);
        }
        if let [first, rest @ ..] = node.edges() {
            self.operand_after(" ", first.def, first.result, out);
            for edge in rest {
                self.operand_after(", ", edge.def, edge.result, out);
            }
            // Not sooner: a processor stalls on reading bytes that it has only just written.
            self.operands.remember(node.index.key(), id, out);
        }
        if self.ends_with_location {
            self.location(node, out);
        }
        if self.has_line_ends {
            self.line_end(node.index, indent, out);
        }
    }

    #[inline(never)]
    fn before_operands(&self, index: NodeIndex, out: &mut impl Sink) {
        let (node, is_once) = (self.dag.view(index), self.options.layout == Layout::Once);
        if is_once || !self.is_classic {
            self.details(node, out);
            self.divergence(node, !is_once, out);
        }
        if is_once && self.is_classic {
            self.location(node, out);
        }
    }

    #[inline(never)]
    fn line_end(&self, index: NodeIndex, indent: usize, out: &mut impl Sink) {
        let node = self.dag.view(index);
        if self.is_classic && self.options.layout != Layout::Once {
            self.details(node, out);
            self.divergence(node, true, out);
            self.location(node, out);
        }
        if let Some(spelling) = node.spelling().filter(|_| self.canonical.is_none()) {
            out.text(&spelling.address);
        }
        if self.options.hook.is_some() {
            self.annotate(node, indent, out);
        }
    }

    #[inline(always)]
    fn location(&self, node: Node<'_>, out: &mut impl Sink) {
        if let Some(location) = node.location_text() {
            out.text(self.location_lead);
            out.text(location);
        }
    }

    /// Returns where the id is.
    #[inline(always)]
    fn head(&self, node: Node<'_>, out: &mut impl Sink) -> Range<usize> {
        let start = out.position();
        self.write_id(node.index, node.persistent_id, out);
        let id = start..out.position();
        // The low bits of the opcode tell most kinds apart, and the types spread the rest.
        let kind = node.kind() ^ node.kind() >> 29;
        if !self.heads.repeat("", kind, out) {
            self.new_head(node.index, kind, out);
        }
        id
    }

    #[inline(never)]
    fn new_head(&self, index: NodeIndex, kind: u64, out: &mut impl Sink) {
        let (node, start) = (self.dag.view(index), out.position());
        out.text_in(": ", node.types_text(), " = ");
        match self.options.color {
            true => out.text(&format!("{BOLD}{}{BOLD:#}", node.printed_name())),
            false => out.text(node.printed_name()),
        }
        // A condition code's name is its payload's.
        if node.opcode() != Opcode::COND_CODE {
            self.heads.remember(kind, start..out.position(), out);
        }
    }

    /// The id of a live node or a dangling operand.
    pub(crate) fn id(&self, index: NodeIndex, out: &mut impl Sink) {
        self.write_id(index, self.dag.id_of(index), out);
    }

    #[inline(always)]
    fn write_id(&self, index: NodeIndex, id: u32, out: &mut impl Sink) {
        match self.naming {
            Naming::Offsets(base) => out.address(base + u64::from(id) * STRIDE),
            Naming::Numbers => out.number_in("t", self.dag.number_of(id), ""),
            Naming::Other => self.write_other_id(index, id, out),
        }
    }

    #[inline(never)]
    fn write_other_id(&self, index: NodeIndex, id: u32, out: &mut impl Sink) {
        let number = match &self.canonical {
            // A dangling operand gets a number that no node has.
            Some(it) => it.numbers.get(index).map_or(it.order.len() as u64, |it| (*it).into()),
            None => self.dag.number_of(id),
        };
        let color = ID_COLORS[(number % ID_COLORS.len() as u64) as usize].on_default();
        if self.options.color {
            out.text(&color.to_string());
        }
        match self.options.ids {
            Ids::Address => out.address(self.dag.address_of(id)),
            _ => out.number_in("t", number, ""),
        }
        if self.options.color {
            out.text(&format!("{color:#}"));
        }
    }

    /// operand := id [":" result] | name ":" types details | "<null>"
    pub(crate) fn operand(&self, def: NodeIndex, result: u32, out: &mut impl Sink) {
        self.operand_after("", def, result, out);
    }

    #[inline(always)]
    fn operand_after(&self, lead: &str, def: NodeIndex, result: u32, out: &mut impl Sink) {
        if !self.operands.repeat(lead, def.key(), out) {
            out.text(lead);
            self.new_operand(def, out);
        }
        if result != 0 {
            self.result_number(def, result, out);
        }
    }

    /// LLVM leaves out an inline leaf's.
    #[inline(never)]
    fn result_number(&self, def: NodeIndex, result: u32, out: &mut impl Sink) {
        if self.dag.try_view(def).map_or(def != NodeIndex::NONE, |it| !self.is_inline(it)) {
            out.number_in(":", result, "");
        }
    }

    #[inline(never)]
    fn new_operand(&self, def: NodeIndex, out: &mut impl Sink) {
        let start = out.position();
        match self.dag.try_view(def) {
            Some(leaf) if self.is_inline(leaf) => {
                out.text_in(leaf.printed_name(), ":", leaf.types_text());
                self.details(leaf, out);
            }
            Some(leaf) if self.is_classic && self.defines_in_place(leaf) => {
                self.whole_leaf(leaf, out)
            }
            None if def == NodeIndex::NONE => out.text("<null>"),
            _ => self.id(def, out),
        }
        self.operands.remember(def.key(), start..out.position(), out);
    }

    /// Whether classic `once` writes a node's whole definition where it is used.
    #[inline]
    pub(super) fn defines_in_place(&self, node: Node<'_>) -> bool {
        self.options.layout == Layout::Once
            && node.edges().is_empty()
            && node.is_shown()
            && !self.dag.is_mirror()
    }

    #[cold]
    fn whole_leaf(&self, leaf: Node<'_>, out: &mut impl Sink) {
        self.head(leaf, out);
        self.details(leaf, out);
        self.location(leaf, out);
    }

    /// details := flags [payload] marks
    #[inline(always)]
    pub(crate) fn details(&self, node: Node<'_>, out: &mut impl Sink) {
        if !node.flags().is_empty() || node.spelling().is_some() {
            self.flags(node, out);
        }
        if let Some(payload) = node.payload() {
            match &self.canonical {
                Some(canonical) => out.text(&canonical.payload(node)),
                None => payload.spell(out),
            }
        }
        if self.options.verbose || self.is_classic {
            self.marks(node, out);
        }
    }

    pub(crate) fn flags(&self, node: Node<'_>, out: &mut impl Sink) {
        match node.spelling() {
            Some(spelling) if !spelling.flags.is_empty() => out.text(&spelling.flags),
            _ => node.flags().names().for_each(|name| out.text_in(" ", name, "")),
        }
    }

    /// marks := [" [ORD=" n "]"] [" [ID=" n "]"] [" # D:" n] remarks
    fn marks(&self, node: Node<'_>, out: &mut impl Sink) {
        if let Some(order) = node.ir_order() {
            out.number_in(" [ORD=", order, "]");
        }
        let spelling = node.spelling().filter(|_| self.canonical.is_none());
        if let Some(id) = spelling.and_then(|spelling| spelling.scratch_id) {
            out.number_in(" [ID=", id, "]");
        }
        if self.options.verbose && !self.omits_divergence(node) {
            out.text(if node.is_divergent() { " # D:1" } else { " # D:0" });
        }
        if let Some(spelling) = spelling.filter(|_| self.options.verbose) {
            out.text(&spelling.remarks);
        }
    }

    fn omits_divergence(&self, node: Node<'_>) -> bool {
        let is_constant = matches!(
            node.opcode(),
            Opcode::CONSTANT
                | Opcode::TARGET_CONSTANT
                | Opcode::OPAQUE_CONSTANT
                | Opcode::OPAQUE_TARGET_CONSTANT
                | Opcode::CONSTANT_FP
                | Opcode::TARGET_CONSTANT_FP
        );
        is_constant || node.spelling().is_some_and(|it| it.lacks_divergence_mark)
    }

    #[inline]
    fn divergence(&self, node: Node<'_>, wanted: bool, out: &mut impl Sink) {
        if node.is_divergent() && wanted && !self.options.verbose {
            out.text(" # D:1");
        }
    }

    #[cold]
    fn annotate(&self, node: Node<'_>, indent: usize, out: &mut impl Sink) {
        let mut note = String::new();
        if let Some(hook) = &self.options.hook {
            self.hook_result.set(self.hook_result.get().and(hook(node, &mut note)));
        }
        for (position, line) in note.split('\n').enumerate() {
            if position > 0 {
                out.text("\n");
                out.spaces(indent);
            }
            out.text(line);
        }
    }
}
