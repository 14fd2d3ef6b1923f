//! What a DAG's meaning depends on and its nodes do not say: the target, and the function's attributes.

use std::fmt;

use itertools::iproduct;

use super::term::Sign::{self, Signed, Unsigned};
use crate::dag::Dag;
use crate::ir::Endian::{self, Big, Little};
use crate::ir::Flags;

/// The targets whose own nodes have meanings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    X86,
    AArch64,
    RiscV,
    Arm,
}

/// What a comparison gives for "true", in a scalar and in a lane of a vector: it is 1, extended so.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Booleans {
    pub(crate) scalar: Sign,
    pub(crate) vector: Sign,
}

const USUAL: Booleans = Booleans { scalar: Unsigned, vector: Signed };
const ONE: Booleans = Booleans { scalar: Unsigned, vector: Unsigned };
const MINUS_ONE: Booleans = Booleans { scalar: Signed, vector: Signed };

/// One of LLVM's back ends.
#[derive(PartialEq)]
struct BackEnd {
    /// The names of its own nodes start with this and `ISD::`.
    prefix: &'static str,
    /// How the names of its architectures start.
    architectures: &'static [&'static str],
    /// That of an architecture whose name does not say.
    endian: Endian,
    has_both_orders: bool,
    booleans: Option<Booleans>,
    family: Option<Family>,
}

const fn back_end(
    prefix: &'static str,
    architectures: &'static [&'static str],
    endian: Endian,
    booleans: Option<Booleans>,
) -> BackEnd {
    BackEnd { prefix, architectures, endian, has_both_orders: false, booleans, family: None }
}

impl BackEnd {
    const fn in_both_orders(self) -> Self {
        Self { has_both_orders: true, ..self }
    }

    const fn of(self, family: Family) -> Self {
        Self { family: Some(family), ..self }
    }
}

/// The first whose name fits counts. Where the booleans are not given, each kind is tried.
#[rustfmt::skip]
static BACK_ENDS: [BackEnd; 26] = [
    back_end("X86", &["x86", "amd64", "i386", "i486", "i586", "i686", "i786", "i886", "i986"], Little, Some(USUAL)).of(Family::X86),
    back_end("AArch64", &["aarch64", "arm64"], Little, Some(USUAL)).in_both_orders().of(Family::AArch64),
    back_end("ARM", &["arm", "thumb", "xscale"], Little, Some(USUAL)).in_both_orders().of(Family::Arm),
    // Its big-endian form is so new that a log without a triple is taken to be little-endian.
    back_end("RISCV", &["riscv32", "riscv64"], Little, Some(ONE)).of(Family::RiscV),
    back_end("PPC", &["ppc", "powerpc", "ppu"], Big, Some(USUAL)).in_both_orders(),
    back_end("SystemZ", &["s390x", "systemz"], Big, Some(USUAL)),
    back_end("WebAssembly", &["wasm32", "wasm64"], Little, Some(USUAL)),
    back_end("LoongArch", &["loongarch32", "loongarch64"], Little, Some(USUAL)),
    back_end("Mips", &["mips"], Big, Some(USUAL)).in_both_orders(),
    back_end("SP", &["sparc"], Big, Some(ONE)).in_both_orders(),
    back_end("AMDGPU", &["amdgcn"], Little, Some(ONE)),
    back_end("AMDGPU", &["r600"], Little, Some(MINUS_ONE)),
    back_end("NVPTX", &["nvptx"], Little, Some(MINUS_ONE)),
    back_end("BPF", &["bpf"], Little, Some(ONE)).in_both_orders(),
    back_end("AVR", &["avr"], Little, Some(ONE)),
    back_end("MSP430", &["msp430"], Little, Some(ONE)),
    back_end("Hexagon", &["hexagon"], Little, None),
    back_end("Lanai", &["lanai"], Big, None),
    back_end("M68k", &["m68k"], Big, None),
    back_end("VE", &["ve"], Little, None),
    back_end("XCore", &["xcore"], Little, None),
    back_end("Xtensa", &["xtensa"], Little, None),
    back_end("CSKY", &["csky"], Little, None),
    back_end("ARC", &["arc"], Little, None),
    back_end("SPIRV", &["spirv"], Little, None),
    back_end("DirectX", &["dxil"], Little, None),
];

/// What is known of the target.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Target {
    back_end: Option<&'static BackEnd>,
    pub(crate) endian: Option<Endian>,
    /// The least and the greatest `vscale`.
    pub(crate) lengths: Option<[u32; 2]>,
    /// The flags that the function's attributes give each operation on floats, if those are known.
    pub(crate) fast_math: Option<Flags>,
}

/// One target that fits what is known.
#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub(crate) family: Option<Family>,
    pub(crate) endian: Endian,
    pub(crate) booleans: Booleans,
    pub(crate) vscale: u32,
}

/// Which of a machine's properties a DAG's meaning has depended on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Consulted {
    pub(crate) endian: bool,
    pub(crate) booleans: bool,
    pub(crate) vscale: bool,
}

impl Target {
    pub(crate) fn with_triple(self, triple: &str) -> Result<Self, SettingError> {
        let name = triple.split('-').next().unwrap_or(triple);
        // Names as short as `ve` have no variants, and start many words.
        let has_variants =
            |start: &str| start.len() > 3 || ["arm", "ppc", "x86", "bpf"].contains(&start);
        let fits = |start: &&str| name == *start || has_variants(start) && name.starts_with(start);
        let back_end = BACK_ENDS
            .iter()
            .find(|known| known.architectures.iter().any(fits))
            .ok_or_else(|| {
                SettingError(format!(
                    "{triple:?} does not start with a known architecture, as x86_64-linux-gnu does"
                ))
            })?;
        let is_big = name.ends_with("be") || name.contains("eb");
        let is_little = name.ends_with("el") || name.ends_with("le") && name != "xscale";
        let endian = if is_big {
            Big
        } else if is_little {
            Little
        } else {
            back_end.endian
        };
        Ok(Self { back_end: Some(back_end), endian: Some(endian), ..self })
    }

    /// Adds what a function's attributes say, which are spelled as in IR.
    pub(crate) fn with_attributes(mut self, attributes: &str) -> Self {
        let mut flags = Flags::NONE;
        for attribute in attributes.split_whitespace() {
            let range =
                attribute.strip_prefix("vscale_range(").and_then(|rest| rest.strip_suffix(')'));
            if let Some((least, most)) =
                range.map(|range| range.split_once(',').unwrap_or((range, range)))
            {
                // A greatest length of 0 means that there is none.
                let most = most.parse().ok().filter(|most| *most > 0).unwrap_or(u32::MAX);
                self.lengths = least
                    .parse()
                    .ok()
                    .filter(|least| (1..=most).contains(least))
                    .map(|least| [least, most]);
            }
            flags |= match attribute {
                "no-nans-fp-math" => Flags::NNAN,
                "no-infs-fp-math" => Flags::NINF,
                "no-signed-zeros-fp-math" => Flags::NSZ,
                "approx-func-fp-math" | "denormal-fp-math" => Flags::AFN,
                "fp-contract" | "less-precise-fpmad" => Flags::CONTRACT,
                "unsafe-fp-math" => {
                    Flags::NSZ | Flags::ARCP | Flags::CONTRACT | Flags::AFN | Flags::REASSOC
                }
                _ => Flags::NONE,
            };
        }
        Self { fast_math: Some(flags), ..self }
    }

    /// The back end that a DAG's own nodes belong to, and the name of one of them.
    fn shown_by(dag: &Dag) -> Option<(&'static BackEnd, &str)> {
        let mut own = dag
            .nodes()
            .filter(|node| !node.opcode().is_generic() && dag.conventions().has_llvm_names);
        own.find_map(|node| {
            let (prefix, _) = node.name().split_once("ISD::")?;
            Some((BACK_ENDS.iter().find(|known| known.prefix == prefix)?, node.name()))
        })
    }

    /// Adds what the names of a DAG's own nodes show.
    pub(crate) fn learn_from(self, dag: &Dag) -> Self {
        match self.back_end.is_none().then(|| Self::shown_by(dag)).flatten() {
            Some((shown, _)) => {
                let endian = self.endian.or((!shown.has_both_orders).then_some(shown.endian));
                Self { back_end: Some(shown), endian, ..self }
            }
            None => self,
        }
    }

    /// Whether `other` has the back end and the byte order of this one, as far as those are known.
    #[cfg(feature = "logs")]
    pub(crate) fn allows(self, other: Self) -> bool {
        self.back_end.is_none_or(|own| Some(own) == other.back_end)
            && self.endian.is_none_or(|own| Some(own) == other.endian)
    }

    /// A node of `dag` that belongs to another back end.
    #[cfg(feature = "logs")]
    pub(crate) fn contradiction(self, dag: &Dag) -> Option<&str> {
        let (own, (shown, name)) = (self.back_end?, Self::shown_by(dag)?);
        (own.prefix != shown.prefix).then_some(name)
    }

    /// The most common machine that fits.
    pub(crate) fn likeliest(self) -> Machine {
        let family = self.back_end.and_then(|known| known.family);
        // RISC-V counts its vectors in 64 bits, and has at least 128.
        let least = if family == Some(Family::RiscV) { 2 } else { 1 };
        Machine {
            family,
            endian: self.endian.unwrap_or(Little),
            booleans: self.back_end.and_then(|known| known.booleans).unwrap_or(USUAL),
            vscale: self.lengths.map_or(least, |[least, _]| least),
        }
    }

    /// The other machines that fit, and on which DAGs that `consulted` so much could mean something else.
    pub(crate) fn others(self, consulted: Consulted) -> impl Iterator<Item = Machine> {
        let (first, has_booleans) =
            (self.likeliest(), self.back_end.is_some_and(|known| known.booleans.is_some()));
        let booleans = [first.booleans, ONE, MINUS_ONE]
            .into_iter()
            .take(if consulted.booleans && !has_booleans { 3 } else { 1 });
        let orders = [first.endian, Big]
            .into_iter()
            .take(if consulted.endian && self.endian.is_none() { 2 } else { 1 });
        iproduct!(orders, booleans).skip(1).map(move |(endian, booleans)| Machine {
            endian,
            booleans,
            ..first
        })
    }

    /// The second length at which scalable vectors are checked.
    pub(crate) fn longer(self, machine: Machine) -> Option<Machine> {
        let vscale = machine.vscale.checked_mul(2)?;
        self.lengths.is_none_or(|[_, most]| vscale <= most).then_some(Machine { vscale, ..machine })
    }
}

/// Why an [`Evaluator`](crate::Evaluator) refused a triple, an input or a file of meanings.
#[derive(Clone, PartialEq, Eq)]
pub struct SettingError(pub(crate) String);

impl fmt::Display for SettingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for SettingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SettingError {}
