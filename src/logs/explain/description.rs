//! A node's line in words: what its opcode does, and what each of its parts is for.

use itertools::Itertools;

use super::facts;
use crate::dag::{Node, Value};
use crate::ir::{Extension, Flags, Indexing, MemOperand, Opcode, Payload, ValueType};

const CHAIN_OPERAND: &str = "the chain, which carries no data: this node must come after that one";
const CHAIN_RESULT: &str =
    "a chain (ch), which carries no data: what must come after this node takes it";
const GLUE_OPERAND: &str = "glue: nothing may be scheduled between that node and this one";
const GLUE_RESULT: &str = "glue: a node that takes it is scheduled directly after this one";

/// More operands or results than this are of one kind, such as the lanes of a vector.
const MAX_VALUES: usize = 16;

/// What a node's line says, in words that can change between releases.
///
/// ```
/// use selection_dag::{Dag, Description};
///
/// let dag: Dag = "t3: i32 = add nuw t1, t2".parse()?;
/// let description = Description::of(dag.at(dag.root().node()));
/// assert_eq!(description.summary(), "`a + b`, which wraps.");
/// assert!(description.parts().any(|(name, _, text)| name == "nuw" && text.contains("no unsigned wrap")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Description {
    summary: String,
    parts: Vec<(String, Option<Value>, String)>,
}

impl Description {
    /// Describes a node. What is known of a target's own opcodes is only their types.
    pub fn of(node: Node<'_>) -> Self {
        let (signature, summary) = summary(node);
        let (takes, gives) = signature.split_once(" → ").unwrap_or_default();
        let mut parts = Vec::new();
        let roles = roles_in(takes, node.operands().len());
        for (at, value) in node.operands().enumerate().take(MAX_VALUES) {
            let mut text = operand(node, at, roles.get(at).copied());
            if let result @ 1.. = value.result() {
                text += &format!("; `:{result}` picks that node's result {result}");
            }
            parts.push((format!("operand {at}"), Some(value), text));
        }
        if node.operands().len() > MAX_VALUES {
            parts.push((
                "and so on".into(),
                None,
                format!("{} operands in all", node.operands().len()),
            ));
        }
        let roles = roles_in(gives, node.types().len());
        // A leaf such as a block is no value, and has the type `ch` for want of another.
        let results =
            (0..).zip(node.types()).filter(|(_, ty)| !node.is_leaf() || **ty != ValueType::CHAIN);
        for (at, ty) in results.take(MAX_VALUES) {
            let text = match *ty {
                ValueType::CHAIN => CHAIN_RESULT.into(),
                ValueType::GLUE => GLUE_RESULT.into(),
                _ => roles
                    .get(at as usize)
                    .map(|role| format!("`{role}`"))
                    .into_iter()
                    .chain(type_in_words(*ty))
                    .join(", "),
            };
            parts.push((format!("result {at}"), Some(node.id().value(at)), text));
        }
        parts.extend(details(node).into_iter().map(|(name, text)| (name, None, text)));
        Self { summary, parts }
    }

    /// What the opcode does.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// Each operand, result, flag and detail: its name, the value if it is one, and what it means.
    pub fn parts(&self) -> impl Iterator<Item = (&str, Option<Value>, &str)> {
        self.parts.iter().map(|(name, value, text)| (name.as_str(), *value, text.as_str()))
    }
}

/// One sentence on a node whose opcode has a signature.
pub(super) fn in_brief(node: Node<'_>) -> Option<String> {
    let (signature, text) = summary(node);
    (!signature.is_empty()).then(|| format!("{} is `{signature}`: {text}", node.name()))
}

/// The opcode's signature if it is known, such as `(a, b) → value`, and what it does.
fn summary(node: Node<'_>) -> (&'static str, String) {
    if !node.dag.conventions().has_llvm_names {
        return ("", "an opcode of another IR than LLVM's.".into());
    }
    let of = |opcode: Opcode| opcode.summary().strip_prefix('`')?.split_once("`: ");
    if let Some((signature, text)) = of(node.opcode()) {
        return (signature, text.into());
    }
    let name = node.name();
    let text = if let Some(Payload::CondCode(code)) = node.payload() {
        format!("the comparison \"{}\".", code.meaning())
    } else if let Some(plain) = name.strip_prefix("strict_") {
        format!(
            "`{plain}` with a chain, since it can raise an exception and depend on the rounding mode."
        )
    } else if let Some(operation) = name.strip_prefix("AtomicLoad") {
        let text = format!(
            "atomically combines memory with `a` by {operation}, and gives what was there."
        );
        return ("(chain, address, a) → old, chain", text);
    } else if facts::is_math_function(name) {
        format!("the C library's `{}`.", &name[1..])
    } else if name.starts_with("llvm.") {
        "a call of this intrinsic. The first operand after any chain is its number in LLVM's table."
            .into()
    } else if let Some((target, _)) = name.split_once("ISD::") {
        format!("a node of the {target} back end's own, whose sources say what it does.")
    } else if node.is_machine() {
        "by its name, a machine instruction. The target's .td files list its operands, which any chain and glue follow.".into()
    } else {
        "sdag has no summary of this opcode. LLVM's ISDOpcodes.h describes the generic ones.".into()
    };
    ("", text)
}

/// The names in one side of a signature, such as `value[, address], chain`, if they fit `count` values.
fn roles_in(list: &str, count: usize) -> Vec<&str> {
    let list = list.trim_matches(['(', ')']);
    // Every other piece is in brackets, and so optional.
    let names = |step| {
        let pieces = list.split(['[', ']']).step_by(step).flat_map(|piece| piece.split(','));
        pieces.map(str::trim).filter(|name| !name.is_empty()).collect_vec()
    };
    let fitting = [names(1), names(2)].into_iter().find(|names| names.len() == count);
    fitting.filter(|_| !list.contains('…')).unwrap_or_default()
}

fn operand(node: Node<'_>, at: usize, role: Option<&str>) -> String {
    let ty = node.operand(at).and_then(|value| node.dag.type_of(value));
    let leaf = node.operand_node(at).filter(|operand| operand.is_leaf());
    if leaf.is_none() && (node.operand_is_chain(at) || ty.is_none() && role == Some("chain")) {
        return CHAIN_OPERAND.into();
    } else if ty == Some(ValueType::GLUE) || ty.is_none() && role == Some("glue") {
        return GLUE_OPERAND.into();
    }
    let is_plain_access = node.memory().is_some_and(|access| access.indexing().is_none());
    let what = match leaf.map(|leaf| (leaf.opcode(), leaf.payload())) {
        Some((Opcode::UNDEF | Opcode::POISON, _)) if is_plain_access && role == Some("offset") => {
            Some("unused, since the access is not indexed".into())
        }
        Some((Opcode::CONSTANT | Opcode::CONSTANT_FP, _)) => Some("a constant".into()),
        Some((_, Some(Payload::Register(register)))) => Some(match register.virtual_number() {
            Some(_) => "a virtual register, which carries a value between blocks".into(),
            None if register.physical_name() == Some("noreg") => {
                "no register: the operand is left empty".into()
            }
            None => "a physical register".into(),
        }),
        _ => match leaf.map(summary) {
            Some((_, text)) => {
                Some(text.trim_end_matches('.').replace("that of", "the address of"))
            }
            None => ty.and_then(type_in_words),
        },
    };
    let text = role.map(|role| format!("`{role}`")).into_iter().chain(what).join(", ");
    if text.is_empty() { "a result of a node that the text does not show".into() } else { text }
}

fn type_in_words(ty: ValueType) -> Option<String> {
    let element = ty.element();
    Some(match (ty.lanes(), element.bits()) {
        (Some(lanes), _) if ty.is_scalable() => {
            format!("a scalable vector of a multiple of {lanes} {element}")
        }
        (Some(lanes), _) => format!("a vector of {lanes} {element}"),
        (None, Some(1)) => "one bit".into(),
        (None, Some(bits)) => {
            format!("{} of {bits} bits", if ty.is_float() { "a float" } else { "an integer" })
        }
        (None, None) if ty == ValueType::CHAIN => return None,
        (None, None) => format!("of type {ty}"),
    })
}

fn details(node: Node<'_>) -> Vec<(String, String)> {
    let flag = |name| (name, format!("a flag: {}", Flags::promise(name)));
    let mut found = node.flags().names().map(flag).collect_vec();
    match node.payload() {
        Some(Payload::Memory(access)) => found.extend(access_details(access)),
        Some(Payload::MachineMemory(all) | Payload::Accesses(all)) => {
            found.extend(all.iter().take(MAX_VALUES).flat_map(access_details))
        }
        Some(Payload::Shuffle(_)) => {
            found.push(("mask", "for each lane, the one that it comes from; u is any".into()))
        }
        _ => {}
    }
    found.extend(node.is_divergent().then(|| {
        ("D:1", "divergent: the threads of a GPU's wave can have different values".into())
    }));
    found.extend(
        node.ir_order()
            .map(|_| ("ORD", "the place of its instruction in the order of the IR".into())),
    );
    found.extend(
        node.location_text()
            .map(|_| ("location", "the line ends in the source that it comes from".into())),
    );
    found.into_iter().map(|(name, text)| (name.into(), text)).collect()
}

fn access_details(access: &MemOperand) -> Vec<(&'static str, String)> {
    let verbs = [(access.is_load(), "reads"), (access.is_store(), "writes")];
    let mut text = verbs.iter().filter(|(does, _)| *does).map(|(_, verb)| verb).join(" and ");
    text.extend(
        access
            .size_bytes()
            .map(|bytes| format!(" {bytes} byte{}", if bytes == 1 { "" } else { "s" })),
    );
    text.extend(access.pointer().map(|pointer| format!(" at {pointer}")));
    if access.offset() != 0 {
        text += &format!(" {:+}", access.offset());
    }
    text.extend(
        (access.address_space() != 0)
            .then(|| format!(" in address space {}", access.address_space())),
    );
    let mut found = vec![("memory", format!("{text}, aligned to {}", access.align()))];

    let narrow = access.narrow_type().map_or("narrower type".into(), |ty| ty.to_string());
    found.extend(access.extension().map(|extension| match extension {
        Extension::Sign => ("sext", format!("sign extension: the bits above the {narrow} in memory repeat its sign")),
        Extension::Zero => ("zext", format!("zero extension: the bits above the {narrow} in memory are zeros")),
        Extension::Any => ("anyext", format!("any extension of the {narrow} in memory: an integer's new bits are undefined, and a float keeps its value")),
    }));
    found.extend(
        access.is_truncating().then(|| {
            ("trunc", format!("truncation: the value is narrowed to {narrow} for memory"))
        }),
    );
    found.extend(access.indexing().map(|indexing| {
        let when = if matches!(indexing, Indexing::PreInc | Indexing::PreDec) {
            "before"
        } else {
            "after"
        };
        (
            "indexed",
            format!("the address is moved by the offset {when} the access, and is a result too"),
        )
    }));
    let traits = [
        (access.ordering().is_some(), "atomic", "other threads see all of the access or none"),
        (
            access.is_volatile(),
            "volatile",
            "it may not be removed, merged or moved past another such access",
        ),
        (access.is_non_temporal(), "non-temporal", "the data need not stay in the cache"),
        (access.is_dereferenceable(), "dereferenceable", "reading there cannot trap"),
        (access.is_invariant(), "invariant", "that memory does not change"),
    ];
    found.extend(
        traits.into_iter().filter(|(holds, ..)| *holds).map(|(_, name, text)| (name, text.into())),
    );
    found
}
