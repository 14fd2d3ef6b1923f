//! The CPUs and features that a compiler offers, and how it is told to use one.

use std::{fmt, io};

use selection_dag::FrontEnd;

use super::{Compiler, Job};

/// A CPU or a feature.
pub(in crate::commands::explain) struct Choice {
    pub(in crate::commands::explain) name: String,
    pub(in crate::commands::explain) description: String,
}

pub(in crate::commands::explain) struct Choices {
    pub(in crate::commands::explain) cpus: Vec<Choice>,
    pub(in crate::commands::explain) features: Vec<Choice>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::commands::explain) enum Toggle<'a> {
    On(&'a str),
    Off(&'a str),
}

impl Toggle<'_> {
    pub(in crate::commands::explain) fn opposite(self) -> Self {
        match self {
            Self::On(name) => Self::Off(name),
            Self::Off(name) => Self::On(name),
        }
    }
}

impl fmt::Display for Toggle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::On(name) => write!(f, "+{name}"),
            Self::Off(name) => write!(f, "-{name}"),
        }
    }
}

impl Compiler {
    /// The job whose options decide the features: the one that failed or, if that is the link, the
    /// first that compiles a source.
    fn deciding_job(&self) -> io::Result<Option<Job>> {
        if let Some(failed) = self.failed_cc1() {
            return Ok(Some(failed.clone()));
        }
        let (jobs, _) = self.jobs(&[])?;
        Ok(jobs.into_iter().find(|job| job.is_cc1() || !self.is_driver()))
    }

    /// `None` for a command that only links.
    pub(in crate::commands::explain) fn choices(&self) -> io::Result<Option<Choices>> {
        let Some(job) = self.deciding_job()? else { return Ok(None) };
        let (question, heading): (&[&str], _) = match self.front_end {
            FrontEnd::Llc => (&["-mattr=+help"], "Available features"),
            FrontEnd::Rustc => {
                (&["--print=target-cpus", "--print=target-features"], "Features supported by rustc")
            }
            _ => (&["-target-feature", "+help"], "Available features"),
        };
        let help = self.run(&job.with(question))?.output;
        Ok(Some(Choices {
            cpus: listed(&help, "Available CPUs"),
            features: listed(&help, heading),
        }))
    }

    /// The words of the job that decides the features, with each item of a list as a word.
    pub(in crate::commands::explain) fn settings(&self) -> io::Result<Vec<String>> {
        let words = self.deciding_job()?.map_or_else(Vec::new, |job| job.words);
        Ok(words.iter().flat_map(|word| word.split(['=', ','])).map(String::from).collect())
    }

    /// The features that are on with `feature`. Only rustc tells.
    pub(in crate::commands::explain) fn implied_by(
        &self,
        feature: &str,
    ) -> io::Result<Vec<String>> {
        let mut question = self.toggles(&[Toggle::On(feature)]);
        question.push("--print=cfg".into());
        let cfg = self.rerun(&question)?.output;
        let names = cfg.lines().filter_map(|line| line.strip_prefix("target_feature="));
        Ok(names.map(|name| name.trim_matches('"').into()).collect())
    }

    /// The arguments that turn features on or off, on any target.
    pub(in crate::commands::explain) fn toggles(&self, toggles: &[Toggle<'_>]) -> Vec<String> {
        let toggles: Vec<String> = toggles.iter().map(Toggle::to_string).collect();
        let for_clang = |toggle: &String| match self.is_driver() {
            true => ["-Xclang", "-target-feature", "-Xclang", toggle].map(String::from).to_vec(),
            false => vec!["-target-feature".into(), toggle.clone()],
        };
        match self.front_end {
            FrontEnd::Llc => vec![format!("-mattr={}", toggles.join(","))],
            FrontEnd::Rustc => vec![format!("-Ctarget-feature={}", toggles.join(","))],
            _ => toggles.iter().flat_map(for_clang).collect(),
        }
    }

    /// Ways to ask for the same, the most usual first. The compiler may refuse all but the last.
    pub(in crate::commands::explain) fn spellings(
        &self,
        toggles: &[Toggle<'_>],
        target: Option<&str>,
    ) -> Vec<Vec<String>> {
        let on = toggles.iter().map(|toggle| match toggle {
            Toggle::On(name) => Some(*name),
            Toggle::Off(_) => None,
        });
        let mut usual = match (on.collect::<Option<Vec<_>>>(), toggles) {
            (Some(names), _) => vec![self.front_end.feature_arguments(&names, target)],
            (None, [Toggle::Off(name)]) if self.is_driver() && target == Some("X86") => {
                vec![vec![format!("-mno-{name}")], vec![format!("-mno-apx-features={name}")]]
            }
            _ => Vec::new(),
        };
        usual.push(self.toggles(toggles));
        usual
    }

    /// The arguments that choose `cpu` in place of the command's own.
    pub(in crate::commands::explain) fn cpu_arguments(
        &self,
        cpu: &str,
        target: Option<&str>,
    ) -> Vec<String> {
        let Some(job) = self.failed_cc1() else { return self.front_end.cpu_arguments(cpu, target) };
        let is_offloaded = job.has("-fcuda-is-device") || job.has("-fopenmp-is-target-device");
        if !self.is_driver() {
            vec!["-target-cpu".into(), cpu.into()]
        } else if is_offloaded && let Some(old) = job.values("-target-cpu").last() {
            // Each `--offload-arch` adds a GPU to those that are built for.
            vec![format!("--no-offload-arch={old}"), format!("--offload-arch={cpu}")]
        } else {
            self.front_end.cpu_arguments(cpu, target)
        }
    }
}

/// The indented rows under a heading: `  aes - Enable AES instructions.`
fn listed(help: &str, heading: &str) -> Vec<Choice> {
    let lines = help.lines().skip_while(|line| !line.starts_with(heading)).skip(1);
    let rows = lines.skip_while(|line| line.is_empty()).take_while(|line| line.starts_with(' '));
    let row = |line: &str| {
        let (name, description) = line.split_once(" - ").unwrap_or((line, ""));
        Choice { name: name.trim().into(), description: description.into() }
    };
    rows.map(row).collect()
}
