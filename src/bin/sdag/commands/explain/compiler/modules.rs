//! Getting the IR that a command hands to the code generator.

use std::fs;
use std::io::{self, Read, Seek};
use std::path::Path;

use selection_dag::FrontEnd;

use super::recognize::is_module;
use super::{Compiler, Job};

pub(in crate::commands::explain) struct Module {
    /// Text or bitcode.
    pub(in crate::commands::explain) ir: Vec<u8>,
    /// Lists of options that may make llc compile it as the command did, the shortest first.
    pub(in crate::commands::explain) options: Vec<Vec<String>>,
}

impl Compiler {
    /// The llc that the command runs, or the one that was installed with its compiler.
    pub(in crate::commands::explain) fn own_llc(&self) -> Option<String> {
        match self.failed_cc1() {
            Some(job) => Some(Path::new(&job.words[0]).with_file_name("llc").display().to_string()),
            None => self.program.last().filter(|_| self.front_end == FrontEnd::Llc).map(|llc| {
                if llc.contains('/') {
                    self.folder.join(llc).display().to_string()
                } else {
                    llc.clone()
                }
            }),
        }
    }

    /// One module or, where a link failed, one for each source.
    pub(in crate::commands::explain) fn modules(&self) -> io::Result<Vec<Module>> {
        match self.front_end {
            FrontEnd::Llc => Ok(vec![self.module_of_llc()?]),
            FrontEnd::Rustc => Ok(Vec::from_iter(self.module_of_rustc()?)),
            _ => {
                // The job that failed can need what earlier ones wrote.
                let jobs = match self.attempt(&[])?.job {
                    failed if failed.is_cc1() => vec![failed],
                    _ => self.jobs(&[])?.0,
                };
                let compiles = jobs.iter().filter(|job| job.is_cc1());
                compiles.filter_map(|job| self.module_of_cc1(job).transpose()).collect()
            }
        }
    }

    fn module_of_llc(&self) -> io::Result<Module> {
        let mut options = self.arguments.clone();
        let path = options
            .iter()
            .rposition(|word| is_module(word, &self.folder))
            .map(|at| options.remove(at));
        let mut ir = Vec::new();
        match self.scratch.input.as_ref() {
            Some(mut input) => drop(input.rewind().and_then(|()| input.read_to_end(&mut ir))?),
            None => ir = fs::read(self.folder.join(path.unwrap_or_default()))?,
        }
        // An option goes with the file that it names.
        while let Some(at) = options.iter().position(|word| self.scratch.is_output(word)) {
            options.drain(at.saturating_sub(usize::from(!options[at].starts_with('-')))..=at);
        }
        Ok(Module { ir, options: vec![options] })
    }

    /// What `job` writes when it is given `-o`.
    fn written_by(&self, job: &Job) -> io::Result<Option<Vec<u8>>> {
        let path = self.out().join("module.ll");
        let run = self.run(&job.with(&["-o", &path.display().to_string()]))?;
        run.has_succeeded().then(|| fs::read(path)).transpose()
    }

    fn module_of_rustc(&self) -> io::Result<Option<Module>> {
        let job = self.with(&["--emit=llvm-ir".into(), "-Ccodegen-units=1".into()]);
        let options = vec![
            Vec::new(),
            vec!["-O0".into()],
            vec!["-O3".into(), "-relocation-model=pic".into()],
        ];
        Ok(self.written_by(&job)?.map(|ir| Module { ir, options }))
    }

    fn module_of_cc1(&self, job: &Job) -> io::Result<Option<Module>> {
        let mut emit = job.clone();
        emit.words.retain(|word| !["-emit-obj", "-emit-llvm-bc", "-S"].contains(&word.as_str()));
        let Some(ir) = self.written_by(&emit.with(&["-emit-llvm"]))? else { return Ok(None) };

        let level = job.words.iter().rfind(|word| word.starts_with("-O"));
        let level = match level.map_or("-O0", String::as_str) {
            level @ ("-O0" | "-O1" | "-O3") => level,
            _ => "-O2",
        };
        // Each function has its CPU and features, but some back ends read only those of the module.
        let mut all = vec![level.to_owned()];
        for (of_clang, of_llc) in [
            ("-target-cpu", "-mcpu="),
            ("-target-feature", "-mattr="),
            ("-target-abi", "-target-abi="),
            ("-mllvm", ""),
        ] {
            all.extend(job.values(of_clang).map(|value| format!("{of_llc}{value}")));
        }
        if job.has("-pic-level") {
            all.push("-relocation-model=pic".into());
        }
        if job.has("-emit-obj") {
            all.push("-filetype=obj".into());
        }
        all.extend(job.words.iter().filter(|word| word.starts_with("-exception-model=")).cloned());
        Ok(Some(Module { ir, options: vec![vec![level.into()], all] }))
    }
}
