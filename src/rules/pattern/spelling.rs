//! Telling a misspelt generic opcode from a target's own.

use std::fmt;

use crate::dag::Dag;
use crate::ir::{CondCode, GENERIC_NAMES, Opcode};

/// What IR and TableGen's patterns call some opcodes, and what a DAG prints.
const OTHER_NAMES: [(&str, &str); 17] = [
    ("zext", "zero_extend"),
    ("sext", "sign_extend"),
    ("anyext", "any_extend"),
    ("trunc", "truncate"),
    ("sext_inreg", "sign_extend_inreg"),
    ("lshr", "srl"),
    ("ashr", "sra"),
    ("icmp", "setcc"),
    ("fcmp", "setcc"),
    ("imm", "Constant"),
    ("timm", "TargetConstant"),
    ("ld", "load"),
    ("st", "store"),
    ("bitconvert", "bitcast"),
    ("fpext", "fp_extend"),
    ("fpround", "fp_round"),
    ("extractelt", "extract_vector_elt"),
];

/// A name that is spelled like a generic opcode, and is none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownOpcode {
    name: String,
    nearest: Option<&'static str>,
}

impl fmt::Display for UnknownOpcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no generic opcode is called `{}`", self.name)?;
        self.nearest.map_or(Ok(()), |nearest| write!(f, "; the nearest is `{nearest}`"))
    }
}

impl std::error::Error for UnknownOpcode {}

impl Dag {
    /// Checks that a DAG that was parsed has no misspelt opcode, which reads as a target's own.
    ///
    /// ```
    /// let mut dag = selection_dag::Dag::new();
    /// let (opcode, entry) = (dag.target_opcode("zext"), dag.entry());
    /// dag.node(opcode, selection_dag::ValueType::I64, [entry]);
    /// let error = dag.check_opcodes().unwrap_err();
    /// assert_eq!(error.to_string(), "no generic opcode is called `zext`; the nearest is `zero_extend`");
    /// ```
    ///
    /// # Errors
    /// As [`Pattern::check_opcodes`](crate::Pattern::check_opcodes). A mirrored graph may have any names.
    pub fn check_opcodes(&self) -> Result<(), UnknownOpcode> {
        let mut declared = self
            .nodes()
            .filter(|node| self.conventions().has_llvm_names && !node.opcode().is_generic());
        declared.try_for_each(|node| check_opcode(node.name()))
    }
}

/// A target's node has `::`, an intrinsic a dot, and an instruction starts with a capital. One of those
/// is refused only if it has small letters too, and is within a slip or two of a generic name.
pub(crate) fn check_opcode(name: &str) -> Result<(), UnknownOpcode> {
    let is_known = Opcode::generic(name).is_some() || CondCode::from_name(name).is_some();
    if is_known
        || name.contains([':', '.', '<'])
        || !name.contains(|c: char| c.is_ascii_lowercase())
    {
        return Ok(());
    }
    let nearest = nearest(name);
    let is_like_instruction = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().nth(1).is_some_and(|c| !c.is_ascii_lowercase());
    let is_generic_style = name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.contains(|c: char| c.is_ascii_uppercase());
    match is_generic_style || nearest.is_some() && !is_like_instruction {
        true => Err(UnknownOpcode { name: name.into(), nearest }),
        false => Ok(()),
    }
}

fn nearest(name: &str) -> Option<&'static str> {
    /// No generic name is longer.
    const LONGEST: usize = 40;
    if let Some((_, printed)) = OTHER_NAMES.iter().find(|(other, _)| *other == name) {
        return Some(printed);
    }
    let names = GENERIC_NAMES.iter().filter(|_| name.len() <= LONGEST);
    let (slips, nearest) =
        names.map(|known| (distance(name, known), *known)).min_by_key(|(slips, _)| *slips)?;
    // One in a short name, and two in a longer one.
    (slips <= (name.len() / 3).clamp(1, 2)).then_some(nearest)
}

/// How many letters must be added, dropped or changed. Their case does not count.
fn distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for letter in from.bytes() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (position, other) in to.bytes().enumerate() {
            let changed = diagonal + usize::from(!letter.eq_ignore_ascii_case(&other));
            diagonal = row[position + 1];
            row[position + 1] = changed.min(diagonal + 1).min(row[position] + 1);
        }
    }
    row[to.len()]
}
