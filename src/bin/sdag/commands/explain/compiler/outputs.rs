//! The usual options by which a compiler writes files, and keeping those out of the user's folders.
//!
//! No such list is complete, so `scratch` catches the rest. These need no trials, and no help from the system.

use std::path::Path;

use selection_dag::FrontEnd;

const OF_LLC: &str = "o split-dwarf-output pass-remarks-output info-output-file time-trace-file";
/// The driver writes or deletes these files itself, even when it only lists its jobs.
const OF_CLANG_DRIVER: &str = "serialize-diagnostics MJ gen-cdb-fragment-path";
/// With the options that shape its messages, which must stay plain text.
const OF_RUSTC: &str = "o out-dir emit error-format json";
/// After rustc's `-C` or `-Z`.
const RUSTC_SETTINGS: &str =
    "incremental save-temps self-profile temps-dir dump-mir dump-mono-stats remark-dir";
/// Of `clang -cc1`, of the linkers, and of the tools that bundle a GPU's code.
const OF_JOBS: &str = "o output out dependency-file dependency-dot module-dependency-dir \
    header-include-file split-dwarf-output opt-record-file serialize-diagnostic-file \
    diagnostic-log-file coverage-notes-file stack-usage-file stats-file fmodules-cache-path \
    fthin-link-bitcode index-store-path symbol-graph-dir info-output-file output-file create \
    Map map lldmap implib out-implib output-def pdb reproduce why-extract print-archive-stats \
    dependency_info thinlto-cache-dir cache-dir cache_path_lto lldltocache object_path_lto \
    lto-obj-path obj-path dwo_dir opt-remarks-filename";
/// These name a file only after `=`.
const OF_JOBS_IF_JOINED: &str = "ftime-trace fmodule-output time-trace";

fn is_listed(name: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

/// The name of an option, and its value if that is in the same word: `--a=b`, `/a:b`.
fn parse(word: &str) -> Option<(&str, Option<&str>)> {
    let option = word.strip_prefix(['-', '/'])?.trim_start_matches('-');
    let option = option.strip_prefix("plugin-opt=").unwrap_or(option);
    match option.split_once(['=', ':']) {
        Some((name, value)) => Some((name, Some(value))),
        None => word.starts_with('-').then_some((option, None)),
    }
}

/// A user's arguments, without those that write a file when the compiler is run as we run it.
pub(super) fn without_outputs(arguments: &[String], front_end: FrontEnd) -> Vec<String> {
    let is_rustc = front_end == FrontEnd::Rustc;
    let outputs = match front_end {
        FrontEnd::Llc => OF_LLC,
        FrontEnd::Rustc => OF_RUSTC,
        _ => OF_CLANG_DRIVER,
    };
    let (mut kept, mut words) = (Vec::new(), arguments.iter().cloned());
    while let Some(mut word) = words.next() {
        if is_rustc {
            // `--codegen a=b`, `--codegen=a=b` and `-C a=b` are all `-Ca=b`.
            if let Some(rest) = word.strip_prefix("--codegen") {
                word = format!("-C{}", rest.trim_start_matches('='));
            }
            if word == "-C" || word == "-Z" {
                word.extend(words.next());
            }
            let setting = word.strip_prefix("-C").or(word.strip_prefix("-Z"));
            let name = setting.and_then(|setting| setting.split('=').next());
            let is_glued_output = word.starts_with("-o") && word != "-o";
            if is_glued_output
                || name.is_some_and(|name| is_listed(&name.replace('_', "-"), RUSTC_SETTINGS))
            {
                continue;
            }
        }
        match parse(&word).filter(|(name, _)| is_listed(name, outputs)) {
            Some((_, None)) => drop(words.next()),
            Some(_) => {}
            None => kept.push(word),
        }
    }
    kept
}

/// Sends what clang's jobs write into `folder`, and makes later jobs read it from there.
pub(super) fn redirect(jobs: &mut [Vec<String>], folder: &Path) {
    let mut moved: Vec<(String, String)> = Vec::new();
    for job in jobs {
        let mut is_value = false;
        for word in job.iter_mut().skip(1) {
            let option = parse(word).filter(|_| !is_value);
            let path = match option {
                Some((name, Some(value))) => (is_listed(name, OF_JOBS)
                    || is_listed(name, OF_JOBS_IF_JOINED))
                .then_some(value),
                _ => is_value.then_some(word.as_str()),
            };
            is_value = matches!(option, Some((name, None)) if is_listed(name, OF_JOBS));
            if let Some(path) = path.filter(|path| !Path::new(path).starts_with(folder)) {
                let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
                let new = folder.join(format!("{}-{name}", moved.len())).display().to_string();
                let option = word[..word.len() - path.len()].to_owned();
                moved.push((path.into(), new.clone()));
                *word = option + &new;
            } else if let Some((old, new)) = moved.iter().rfind(|(old, _)| names_file(word, old)) {
                *word = format!("{}{new}", &word[..word.len() - old.len()]);
            }
        }
    }
}

fn names_file(word: &str, path: &str) -> bool {
    path != "-" && word.strip_suffix(path).is_some_and(|start| ["", "-input="].contains(&start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    #[test]
    fn each_spelling_of_an_output_of_rustc_is_dropped() {
        let line = "-O --codegen incremental=a --codegen=incremental=b -C save-temps -C lto -oc \
                    -o d --emit=obj=e --out-dir f a.rs";
        assert_eq!(without_outputs(&words(line), FrontEnd::Rustc), words("-O -Clto a.rs"));
    }

    #[cfg(unix)]
    #[test]
    fn a_later_job_reads_what_an_earlier_one_wrote() {
        let mut jobs = [
            words("clang -cc1 -mllvm -optimize-regalloc -ftime-trace=t.json -o a.o a.c"),
            words("ld -Map=m /out:b.exe a.o /lib/c.o"),
        ];
        redirect(&mut jobs, Path::new("/t"));
        let compile =
            "clang -cc1 -mllvm -optimize-regalloc -ftime-trace=/t/0-t.json -o /t/1-a.o a.c";
        assert_eq!(jobs, [compile, "ld -Map=/t/2-m /out:/t/3-b.exe /t/1-a.o /lib/c.o"].map(words));
    }
}
