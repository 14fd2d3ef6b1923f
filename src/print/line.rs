//! The node line. Every layout, message and picture gets its text from here.
//!
//! The steps of a line are inlined into one function, for speed.

use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::HashSet;

use super::buffer::Buffer;
use super::recent::Key;
use super::{Hook, Printer, Subject, mirrored_ir};
use crate::dag::{Dag, Labels, Node, NodeIndex, Output, Source, Spelling};
use crate::ir::{Dialect, Ids, Layout, Opcode, Sink};
use crate::print::canonical::Canonical;

// ANSI escape codes. The colours are red, green, yellow, blue, magenta and cyan.
const BOLD: &str = "\x1b[1m";
const RESET: &str = "\x1b[0m";
const ID_COLORS: [&str; 6] =
    ["\x1b[31m", "\x1b[32m", "\x1b[33m", "\x1b[34m", "\x1b[35m", "\x1b[36m"];

/// A printer's options, resolved against its DAG.
pub(crate) struct LineWriter<'a> {
    pub(super) options: Printer<'a>,
    pub(super) dag: &'a Dag,
    pub(crate) canonical: Option<Canonical>,
    labels: Labels<'a>,
    /// Whether a node without details may have more on its line than operands.
    pub(super) has_extras: bool,
    pub(super) has_own_syntax: bool,
    /// For the text of a whole graph with control flow, the names that read as successors.
    pub(super) successors: Option<HashSet<&'a str>>,
    /// Whether an id may have a colour, or its owner's spelling.
    has_rare_ids: bool,
}

impl<'a> LineWriter<'a> {
    pub(crate) fn new(options: &Printer<'a>) -> Self {
        let Printer { dag, ids, .. } = *options;
        let has_own_syntax = mirrored_ir::has_own_syntax(dag, ids);
        let dialect = if has_own_syntax { Dialect::Llvm22 } else { options.dialect };
        Self {
            options: options.clone().dialect(dialect),
            has_own_syntax,
            successors: match options.subject {
                Subject::Graph { .. } => mirrored_ir::successor_names(dag, ids),
                Subject::Node(_) | Subject::Value(_) => None,
            },
            has_rare_ids: options.color || has_own_syntax,
            dag,
            canonical: (ids == Ids::Canonical).then(|| Canonical::new(dag, dialect)),
            labels: dag.labels(ids),
            has_extras: options.verbose
                || options.hook.is_some()
                || dag.source().is_some_and(Source::has_spellings),
        }
    }

    /// line := id kind (operands | rest)
    ///
    /// Most lines have only operands, and skip the look-ups for the other parts.
    pub(crate) fn line(&self, node: Node<'_>, indent: usize, out: &mut Buffer<'_>) {
        let indent = indent.min(self.options.max_indent);
        out.spaces(indent);
        if self.has_rare_ids {
            return self.rare_line(node, indent, out);
        }
        // Its users will write the same, unless it is a leaf.
        let start = out.position();
        self.plain_id(node.index, out);
        if !node.edges().is_empty() {
            out.remember(Key::operand(node.index), start);
        }
        self.kind(node, out);
        match self.has_extras || node.has_details() {
            true => self.rest(node, indent, out),
            false => self.operands(node, out),
        }
    }

    /// A line in colour, or in a mirrored IR's own spelling.
    #[cold]
    fn rare_line(&self, node: Node<'_>, indent: usize, out: &mut Buffer<'_>) {
        if self.has_own_syntax {
            mirrored_ir::write_head(self, node, out);
        } else {
            self.id(node.index, out);
            self.kind(node, out);
        }
        self.rest(node, indent, out);
    }

    /// rest := details operands [location]    -- modern; `once` has no location
    ///       | operands details [location]    -- classic
    ///       | details [location] operands    -- classic `once`
    #[inline(never)]
    fn rest(&self, node: Node<'_>, indent: usize, out: &mut Buffer<'_>) {
        let is_once = self.options.layout == Layout::Once;
        let has_details_first = is_once || !self.is_classic();
        if has_details_first {
            self.details(node, out);
        }
        if has_details_first && !is_once {
            self.divergence(node, out);
        }
        if is_once && self.is_classic() {
            self.location(node, out);
        }
        match self.has_own_syntax {
            true => mirrored_ir::write_operands(self, node, out),
            false => self.operands(node, out),
        }
        if !has_details_first {
            self.details(node, out);
            self.divergence(node, out);
        }
        if !is_once {
            self.location(node, out);
        }
        if let Some(spelling) = self.spelling(node) {
            out.text(&spelling.address);
        }
        if let Some(hook) = &self.options.hook {
            annotate(&**hook, node, indent, out);
        }
    }

    /// id := "t" number | address | own
    #[inline(always)]
    pub(crate) fn id(&self, index: NodeIndex, out: &mut Buffer<'_>) {
        if self.has_rare_ids {
            return self.rare_id(index, out);
        }
        self.plain_id(index, out);
    }

    #[inline(always)]
    fn plain_id(&self, index: NodeIndex, out: &mut Buffer<'_>) {
        let label = match &self.canonical {
            Some(canonical) => canonical.number_of(index),
            None => self.labels.of(self.dag.id_of(index)),
        };
        match self.options.ids {
            Ids::Address => out.address(label),
            Ids::Persistent | Ids::Canonical => out.number_in("t", label, ""),
        }
    }

    /// An address has the colour of the node's number.
    #[cold]
    fn rare_id(&self, index: NodeIndex, out: &mut Buffer<'_>) {
        let number = match &self.canonical {
            Some(canonical) => canonical.number_of(index),
            None => self.dag.labels(Ids::Persistent).of(self.dag.id_of(index)),
        };
        let color = ID_COLORS[(number % ID_COLORS.len() as u64) as usize];
        let (color, reset) = if self.options.color { (color, RESET) } else { ("", "") };
        out.text(color);
        match self.dag.own_label(self.dag.id_of(index)) {
            Some(own) if self.options.ids == Ids::Persistent => out.display(format_args!("{own}")),
            _ => self.plain_id(index, out),
        }
        out.text(reset);
    }

    /// kind := ": " types " = " name
    #[inline(always)]
    pub(super) fn kind(&self, node: Node<'_>, out: &mut Buffer<'_>) {
        let spell = |out: &mut Buffer<'_>| {
            out.text_in(": ", node.types_text(), " = ");
            self.name(node, out);
        };
        match node.kind() {
            Some((opcode, types)) => out.reuse("", Key::kind(opcode, types), spell),
            None => spell(out),
        }
    }

    pub(super) fn name(&self, node: Node<'_>, out: &mut Buffer<'_>) {
        match self.options.color {
            true => out.text_in(BOLD, node.printed_name(), RESET),
            false => out.text(node.printed_name()),
        }
    }

    /// operands := [" " operand {", " operand}]
    #[inline(always)]
    fn operands(&self, node: Node<'_>, out: &mut Buffer<'_>) {
        if let [first, others @ ..] = node.edges() {
            self.operand_after(" ", first.target(), out);
            for edge in others {
                self.operand_after(", ", edge.target(), out);
            }
        }
    }

    /// operand := node [":" result]
    pub(crate) fn operand(&self, operand: Output, out: &mut Buffer<'_>) {
        match mirrored_ir::later_label(self, operand) {
            Some(label) => out.display(format_args!("{label}")),
            None => self.operand_after("", operand, out),
        }
    }

    #[inline(always)]
    fn operand_after(&self, lead: &str, Output { node, result }: Output, out: &mut Buffer<'_>) {
        out.reuse(lead, Key::operand(node), |out| self.operand_node(node, out));
        if result != 0 {
            self.result(node, result, out);
        }
    }

    /// node := id | name ":" types details | "<null>"
    ///       | id kind details [location]    -- a leaf in classic `once`
    fn operand_node(&self, index: NodeIndex, out: &mut Buffer<'_>) {
        match self.dag.try_view(index) {
            None if index == NodeIndex::NONE => out.text("<null>"),
            Some(leaf) if self.is_inline(leaf) => {
                if self.has_own_syntax {
                    return mirrored_ir::write_inline(self, leaf, out);
                }
                out.text_in(leaf.printed_name(), ":", leaf.types_text());
                self.details(leaf, out);
            }
            Some(leaf) if self.is_defined_in_place(leaf) => {
                self.id(index, out);
                self.kind(leaf, out);
                self.details(leaf, out);
                self.location(leaf, out);
            }
            _ => self.id(index, out),
        }
    }

    /// LLVM leaves out an inline leaf's.
    fn result(&self, index: NodeIndex, result: u32, out: &mut Buffer<'_>) {
        if self.dag.try_view(index).map_or(index != NodeIndex::NONE, |node| !self.is_inline(node)) {
            out.number_in(":", result, "");
        }
    }

    /// details := flags [payload] marks
    pub(crate) fn details(&self, node: Node<'_>, out: &mut Buffer<'_>) {
        if self.has_extras || !node.flags().is_empty() {
            flags(node, out);
        }
        if let Some(payload) = node.payload() {
            match &self.canonical {
                Some(canonical) => out.text(&canonical.payload(node)),
                None => payload.spell(out),
            }
        }
        if self.options.verbose || self.is_classic() {
            self.marks(node, out);
        }
    }

    /// marks := [" [ORD=" n "]"] [" [ID=" n "]"] [" # D:" n] remarks
    fn marks(&self, node: Node<'_>, out: &mut Buffer<'_>) {
        if let Some(order) = node.ir_order() {
            out.number_in(" [ORD=", order, "]");
        }
        if let Some(id) = self.spelling(node).and_then(|spelling| spelling.scratch_id) {
            out.number_in(" [ID=", id, "]");
        }
        if self.options.verbose && has_divergence_mark(node) {
            out.text(if node.is_divergent() { " # D:1" } else { " # D:0" });
        }
        if self.options.verbose
            && let Some(spelling) = self.spelling(node)
        {
            out.text(&spelling.remarks);
        }
    }

    /// A verbose line has it among its marks already.
    fn divergence(&self, node: Node<'_>, out: &mut Buffer<'_>) {
        if node.is_divergent() && !self.options.verbose {
            out.text(" # D:1");
        }
    }

    /// location := (", " | " @ " | " dbg:" | "") text
    #[inline]
    fn location(&self, node: Node<'_>, out: &mut Buffer<'_>) {
        let Some(location) = node.location_text() else { return };
        if !self.is_classic() {
            out.text(if self.has_own_syntax { " @ " } else { ", " });
        } else if !self.dag.style().is_some_and(|style| style.glues_locations) {
            out.text(" dbg:");
        }
        out.text(location);
    }

    pub(super) fn is_classic(&self) -> bool {
        self.options.dialect == Dialect::Classic
    }

    /// What the node's text had besides its content, which canonical text leaves out.
    fn spelling<'n>(&self, node: Node<'n>) -> Option<&'n Spelling> {
        if self.has_extras && self.canonical.is_none() { node.spelling() } else { None }
    }

    /// Whether a node is written in place of its id.
    pub(super) fn is_inline(&self, node: Node<'_>) -> bool {
        node.is_leaf()
            && !self.is_classic()
            && self.canonical.as_ref().is_none_or(|canonical| !canonical.needs_id(node))
    }

    /// Whether a node's whole definition is written where it is used.
    pub(super) fn is_defined_in_place(&self, node: Node<'_>) -> bool {
        self.is_classic() && self.options.layout == Layout::Once && node.is_terminal()
    }

    /// Whether a layout that shows every node gives this one a line.
    #[inline]
    pub(crate) fn has_line(&self, node: Node<'_>) -> bool {
        let stands_alone = || node.use_count() == 0 || node.is_root();
        node.is_shown() && (!self.is_inline(node) || stands_alone())
    }

    /// Every node after its operands, in the order that the ids call for.
    pub(crate) fn topological_order(&self) -> Vec<NodeIndex> {
        let Some(canonical) = &self.canonical else { return self.dag.sorted_indices() };
        // A reader takes the last line for the root's.
        let (mut order, root) = (canonical.order.clone(), self.dag.root_index());
        if let Some(position) = order.iter().position(|index| *index == root)
            && self.dag.use_count(root) == 0
        {
            order.remove(position);
            order.push(root);
        }
        order
    }
}

#[cold]
fn annotate(hook: &Hook<'_>, node: Node<'_>, indent: usize, out: &mut Buffer<'_>) {
    let mut note = String::new();
    let result = hook(node, &mut note);
    for (position, line) in note.split('\n').enumerate() {
        if position > 0 {
            out.text("\n");
            out.spaces(indent);
        }
        out.text(line);
    }
    if result.is_err() {
        out.fail();
    }
}

/// flags := {" " flag}
pub(crate) fn flags(node: Node<'_>, out: &mut impl Sink) {
    match node.spelling() {
        Some(spelling) if !spelling.flags.is_empty() => out.text(&spelling.flags),
        _ => node.flags().names().for_each(|name| out.text_in(" ", name, "")),
    }
}

/// Whether a verbose line says if the node is divergent.
fn has_divergence_mark(node: Node<'_>) -> bool {
    let is_constant = matches!(
        node.opcode(),
        Opcode::CONSTANT
            | Opcode::TARGET_CONSTANT
            | Opcode::OPAQUE_CONSTANT
            | Opcode::OPAQUE_TARGET_CONSTANT
            | Opcode::CONSTANT_FP
            | Opcode::TARGET_CONSTANT_FP
    );
    !is_constant && node.spelling().is_none_or(|spelling| !spelling.lacks_divergence_mark)
}
