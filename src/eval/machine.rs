//! What a DAG's meaning depends on and its text does not say: the target.

use std::fmt;

use target_lexicon::{Architecture, Endianness};

use super::bits::Sign;
use crate::combine::Endian;
use crate::dag::Dag;

/// The targets whose own nodes have meanings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    X86,
    AArch64,
    RiscV,
}

/// What a comparison gives for "true", in a scalar and in a lane of a vector: it is 1, extended so.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Booleans {
    pub(crate) scalar: Sign,
    pub(crate) vector: Sign,
}

impl Booleans {
    const USUAL: Self = Self { scalar: Sign::Unsigned, vector: Sign::Signed };
    const ONE: Self = Self { scalar: Sign::Unsigned, vector: Sign::Unsigned };
    const MINUS_ONE: Self = Self { scalar: Sign::Signed, vector: Sign::Signed };
}

/// What is known of the target.
#[derive(Clone, Copy, Default)]
pub(crate) struct Target {
    pub(crate) family: Option<Family>,
    pub(crate) endian: Option<Endian>,
    booleans: Option<Booleans>,
}

/// One target that fits what is known.
#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub(crate) family: Option<Family>,
    pub(crate) endian: Endian,
    pub(crate) booleans: Booleans,
}

/// Which of a machine's properties a run has depended on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Consulted {
    pub(crate) endian: bool,
    pub(crate) booleans: bool,
}

impl Target {
    pub(super) fn from_triple(triple: &str) -> Result<Self, SettingError> {
        let name = triple.split('-').next().unwrap_or(triple);
        // LLVM has these other names for them.
        let name = match name {
            "ppc" | "ppc32" => "powerpc",
            "ppc64" => "powerpc64",
            "ppc64le" => "powerpc64le",
            "systemz" => "s390x",
            "amd64" => "x86_64",
            "thumb" => "arm",
            "bpf" => "bpfel",
            "nvptx" => "nvptx64",
            name => name,
        };
        let architecture = name.parse::<Architecture>().map_err(|()| {
            SettingError(format!(
                "{triple:?} does not start with a known architecture, as x86_64-linux-gnu does"
            ))
        })?;
        let known = match architecture {
            Architecture::X86_32(_) | Architecture::X86_64 | Architecture::X86_64h => {
                Self::of(Family::X86)
            }
            Architecture::Aarch64(_) => Self::of(Family::AArch64),
            Architecture::Riscv32(_) | Architecture::Riscv64(_) => Self::of(Family::RiscV),
            Architecture::Arm(_)
            | Architecture::LoongArch64
            | Architecture::Powerpc
            | Architecture::Powerpc64
            | Architecture::Powerpc64le
            | Architecture::S390x
            | Architecture::Wasm32
            | Architecture::Wasm64 => Self { booleans: Some(Booleans::USUAL), ..Self::default() },
            _ => Self::default(),
        };
        let endian = architecture.endianness().ok().map(|order| match order {
            Endianness::Little => Endian::Little,
            Endianness::Big => Endian::Big,
        });
        Ok(Self { endian, ..known })
    }

    fn of(family: Family) -> Self {
        let (endian, booleans) = match family {
            Family::X86 => (Some(Endian::Little), Booleans::USUAL),
            Family::AArch64 => (None, Booleans::USUAL),
            Family::RiscV => (Some(Endian::Little), Booleans::ONE),
        };
        Self { family: Some(family), endian, booleans: Some(booleans) }
    }

    /// Adds what the names of a DAG's own nodes show.
    pub(crate) fn learn_from(self, dag: &Dag) -> Self {
        let family = |name: &str| match name.split_once("::")? {
            ("X86ISD", _) => Some(Family::X86),
            ("AArch64ISD", _) => Some(Family::AArch64),
            ("RISCVISD", _) => Some(Family::RiscV),
            _ => None,
        };
        let mut own = dag.nodes().filter(|node| !node.opcode().is_generic());
        let shown = own.find_map(|node| family(node.name())).map(Self::of).unwrap_or_default();
        Self {
            family: self.family.or(shown.family),
            endian: self.endian.or(shown.endian),
            booleans: self.booleans.or(shown.booleans),
        }
    }

    /// The most common machine that fits.
    pub(crate) fn likeliest(self) -> Machine {
        let booleans = self.booleans.unwrap_or(Booleans::USUAL);
        Machine { family: self.family, endian: self.endian.unwrap_or(Endian::Little), booleans }
    }

    /// The other machines that fit, and on which a run that `consulted` so much could go otherwise.
    pub(crate) fn others(self, consulted: Consulted) -> Vec<Machine> {
        let first = self.likeliest();
        let mut machines = vec![first];
        if consulted.booleans && self.booleans.is_none() {
            machines.extend(
                [Booleans::ONE, Booleans::MINUS_ONE].map(|booleans| Machine { booleans, ..first }),
            );
        }
        if consulted.endian && self.endian.is_none() {
            machines.extend(
                machines
                    .clone()
                    .into_iter()
                    .map(|machine| Machine { endian: Endian::Big, ..machine }),
            );
        }
        machines.split_off(1)
    }
}

/// Why an [`Evaluator`](crate::Evaluator) refused a triple or an input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingError(pub(super) String);

impl fmt::Display for SettingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SettingError {}
