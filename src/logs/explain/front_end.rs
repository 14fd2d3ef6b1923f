//! The programs that run LLVM's code generator, and how each spells its options.

use std::path::Path;

/// A program that runs LLVM's code generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FrontEnd {
    /// LLVM's own `llc`.
    Llc,
    /// `clang` or `clang++`.
    Clang,
    /// `rustc`.
    Rustc,
}

impl FrontEnd {
    /// The one that a path names, such as `/usr/bin/clang++-19`.
    pub(crate) fn of_program(path: &str) -> Option<Self> {
        let name = Path::new(path).file_name()?.to_str()?.trim_end_matches(".exe");
        name.split('-').find_map(|part| match part {
            "llc" => Some(Self::Llc),
            "clang" | "clang++" => Some(Self::Clang),
            "rustc" => Some(Self::Rustc),
            _ => None,
        })
    }

    pub(super) fn of_message(line: &str) -> Option<Self> {
        let signs = [
            ("rustc-LLVM ERROR", Self::Rustc),
            ("error: could not compile `", Self::Rustc),
            ("fatal error: error in backend", Self::Clang),
            ("llc: ", Self::Llc),
        ];
        signs.into_iter().find(|(sign, _)| line.contains(sign)).map(|(_, front_end)| front_end)
    }

    /// The arguments that turn on features, which are named as in LLVM. `target` is as
    /// [`Explanation::target`](crate::Explanation::target) has it.
    #[doc(hidden)]
    pub fn feature_arguments(self, features: &[&str], target: Option<&str>) -> Vec<String> {
        let list = format!("+{}", features.join(",+"));
        let for_clang = |feature: &&str| match target {
            // Only on these does clang's driver have an option for each feature.
            Some("X86" | "WebAssembly") => vec![format!("-m{feature}")],
            _ => ["-Xclang", "-target-feature", "-Xclang", &format!("+{feature}")]
                .map(String::from)
                .into(),
        };
        match self {
            Self::Llc => vec![format!("-mattr={list}")],
            Self::Clang => features.iter().flat_map(for_clang).collect(),
            Self::Rustc => vec!["-C".into(), format!("target-feature={list}")],
        }
    }

    /// The arguments that choose a CPU.
    #[doc(hidden)]
    pub fn cpu_arguments(self, cpu: &str, target: Option<&str>) -> Vec<String> {
        match (self, target) {
            (Self::Clang, Some("X86" | "NVPTX" | "Mips" | "SystemZ")) => {
                vec![format!("-march={cpu}")]
            }
            (Self::Llc | Self::Clang, _) => vec![format!("-mcpu={cpu}")],
            (Self::Rustc, _) => vec!["-C".into(), format!("target-cpu={cpu}")],
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Llc => "llc",
            Self::Clang => "clang",
            Self::Rustc => "rustc",
        }
    }
}
