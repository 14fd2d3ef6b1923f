//! `explain --run` and `--report`. The ignored tests need real compilers.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{fixture, fixture_path};
use crate::{Run, command, run};

/// A folder with `a.ll`, whose function only calls `intrinsic`.
fn calling(result: &str, intrinsic: &str, parameters: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let module = format!(
        "declare {result} @{intrinsic}({parameters})\n\
         define {result} @f({}) {{\n  %r = call {result} @{intrinsic}({parameters})\n  ret {result} %r\n}}\n",
        parameters.replace(", i1 false", "")
    );
    let module = module.replacen("i1 false", "i1", 1);
    fs::write(folder.path().join("a.ll"), module).unwrap();
    folder
}

fn aes() -> TempDir {
    calling("<2 x i64>", "llvm.x86.aesni.aesenc", "<2 x i64> %a, <2 x i64> %b")
}

fn in_folder(folder: &TempDir, args: &str) -> Run {
    let cache = folder.path().join("cache");
    run(command(args).current_dir(folder).env("XDG_CACHE_HOME", cache), "")
}

fn fixes(folder: &TempDir, options: &str) -> Value {
    let run = in_folder(folder, &format!("explain --format json --run llc-22 {options} a.ll"));
    assert_eq!(run.status, 0, "{run}");
    serde_json::from_str::<Value>(&run.out).unwrap()["fixes"].take()
}

#[test]
#[ignore = "needs llc-22"]
fn the_weakest_feature_is_the_only_fix_and_no_file_is_touched() {
    let folder = aes();
    fs::write(folder.path().join("a.s"), "mine").unwrap();
    assert_eq!(fixes(&folder, "-mtriple=x86_64 -o a.s"), json!([{"arguments": ["-mattr=+aes"]}]));
    assert_eq!(fs::read_to_string(folder.path().join("a.s")).unwrap(), "mine");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
#[ignore = "needs llc-22"]
fn a_gpu_is_offered_and_not_a_feature_that_drops_the_function() {
    let folder = calling("i32", "llvm.amdgcn.sdot4", "i32 %a, i32 %b, i32 %c, i1 false");
    let fixes = fixes(&folder, "-mtriple=amdgcn -mcpu=gfx900");
    assert_eq!(fixes[0], json!({"arguments": ["-mcpu=gfx906"]}));
    assert!(!fixes.to_string().contains("-mattr"), "{fixes}");
}

#[test]
#[ignore = "needs llc-22"]
fn a_cpu_is_offered_and_not_a_feature_that_implies_a_later_architecture() {
    let folder = tempfile::tempdir().unwrap();
    let module = "define i32 @f(ptr %p) {\n  %r = call i32 @llvm.arm.ldrex.p0(ptr elementtype(i32) %p)\n  ret i32 %r\n}\n";
    fs::write(folder.path().join("a.ll"), module).unwrap();
    let fixes = fixes(&folder, "-mtriple=thumbv6m-none-eabi").to_string();
    assert!(fixes.contains("-mcpu=cortex-m") && !fixes.contains("-mattr"), "{fixes}");
}

#[test]
#[ignore = "needs llc-22"]
fn an_intrinsic_of_another_target_has_no_fix() {
    assert_eq!(fixes(&aes(), "-mtriple=bpf"), json!([]));
}

#[cfg(unix)]
#[test]
fn a_command_with_no_failure_of_the_code_generator_is_said_to_be_so() {
    for (args, message) in [
        ("explain --run true", "the command succeeded"),
        ("explain --run false", "not in LLVM's code generator"),
        ("explain --timeout 1 --run sleep 1000", "did not end in 1 s"),
    ] {
        let run = crate::sdag(args);
        assert!(run.status == 1 && run.err.contains(message), "{run}");
    }
    let run = crate::sdag("explain --run no-such-llc");
    assert!(run.status == 2 && run.err.contains("cannot run no-such-llc"), "{run}");
}

/// A copy of the programs that crash, with files that a careless rerun would overwrite.
fn programs() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(fixture_path("commands")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    fs::create_dir(folder.path().join("sub")).unwrap();
    for (name, copy) in [("bug.c", "sub/inner.c"), ("bug.ll", "sub/inner.ll")] {
        fs::copy(folder.path().join(name), folder.path().join(copy)).unwrap();
    }
    fs::write(folder.path().join("sub/options"), "inner.ll @more").unwrap();
    fs::write(folder.path().join("sub/more"), "-o 'mi'ne").unwrap();
    for name in [
        "bug.asm",
        "bug.obj",
        "bug.o",
        "bug.s",
        "bug.d",
        "bug.dia",
        "a.out",
        "prog",
        "cdb.json",
        "s.dia",
        "out.stats",
        "sub/mine",
    ] {
        fs::write(folder.path().join(name), "mine").unwrap();
    }
    fs::write(folder.path().join("options"), "-o bug.s bug.ll").unwrap();
    folder
}

/// Each file and folder, at any depth.
fn contents(folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| contents(&path).into_iter().chain([(path.clone(), fs::read(path).ok())]))
        .collect()
}

/// The command, which may end in `< FILE`, gives `fix` first and leaves every file as it was.
/// `$PWD` stands for its folder.
#[track_caller]
fn check_fix(line: &str, fix: &str) {
    let folder = programs();
    let before = contents(&folder);
    let line = &*line.replace("$PWD", folder.path().to_str().unwrap());
    let (line, input) = match line.split_once(" < ") {
        Some((line, name)) => (line, fixture(&format!("commands/{name}"))),
        None => (line, Default::default()),
    };
    let run =
        run(command(&format!("explain --format json --run {line}")).current_dir(&folder), input);
    assert_eq!(run.status, 0, "{line}: {run}");
    let answer: Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(
        answer["fixes"][0]["arguments"],
        json!(fix.split(' ').collect::<Vec<_>>()),
        "{line}"
    );
    assert_eq!(contents(&folder), before, "{line}");
}

#[test]
#[ignore = "needs llc-22"]
fn commands_of_llc() {
    check_fix("llc-22 -mtriple=x86_64 < bug.ll", "-mattr=+aes");
    check_fix("llc-22 -mtriple=x86_64 private.ll", "-mattr=+aes");
    check_fix("nice -n 1 llc-22 -mtriple=x86_64 @options", "-mattr=+aes");
    check_fix("llc-22 -mtriple=x86_64 -mattr=+aes,+soft-float bug.ll", "-mattr=-soft-float");
    check_fix("llc-22 -mtriple=x86_64 -mattr=+soft-float bug.ll", "-mattr=-soft-float,+aes");
}

#[test]
#[ignore = "needs clang-19, on x86-64"]
fn commands_of_clang() {
    check_fix("clang-19 -x c -c - < bug.c", "-maes");
    check_fix("clang-19 -O2 -Werror bug.c main.c -lm -o prog", "-maes");
    check_fix("clang-19 -c -- bug.c", "-maes");
    check_fix("clang-19 -O2 -c bug.c -mllvm -optimize-regalloc", "-maes");
    check_fix("clang-19 -c bug.c -MD -save-temps --serialize-diagnostics bug.dia", "-maes");
    check_fix("clang-19 -cc1 -triple x86_64 -emit-obj bug.c", "-target-feature +aes");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs clang-22, llc-22 and Landlock, on x86-64"]
fn no_option_changes_a_file() {
    for options in [
        "-MJ cdb.json",
        "-MJ$PWD/cdb.json",
        "-save-stats -ftime-trace -fproc-stat-report=$PWD/prog",
        "-mllvm -print-after-all -mllvm -ir-dump-directory=$PWD/sub",
        "-Xclang -dump-minimization-hints=sub/mine",
    ] {
        check_fix(&format!("clang-22 -O2 -c bug.c {options}"), "-maes");
    }
    for options in ["-save-stats", "-save-stats=cwd", "-print-after-all -ir-dump-directory new"] {
        check_fix(&format!("llc-22 bug.ll {options}"), "-mattr=+aes");
    }
    check_fix("flock new clang-22 -c bug.c", "-maes");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs clang-22 and llc-22, on x86-64"]
fn response_files_and_wrappers_work_as_in_a_shell() {
    check_fix("clang-22 @backslash.rsp", "-maes");
    check_fix("clang-22 @hash.rsp", "-maes");
    check_fix("env -C sub clang-22 -c inner.c -MD -MF mine", "-maes");
    check_fix("env -i -C sub clang-22 -flto -shared inner.c", "-maes");
    check_fix("env -C sub llc-22 @options", "-mattr=+aes");
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn the_feature_in_which_two_cpus_differ_is_found() {
    check_fix("clang-19 -O2 --target=i686-pc-windows-msvc -c stdcall.c", "-mcrc32");
    check_fix(
        "clang-22 --target=x86_64-pc-windows-msvc -march=diamondrapids -O2 -g -gcodeview -c codeview.c",
        "-mno-apx-features=egpr",
    );
}

#[test]
#[ignore = "needs llc-19 and llc-22"]
fn where_no_option_helps_the_other_llcs_are_tried() {
    let folder = tempfile::tempdir().unwrap();
    let module = "define void @f() {\n  fence seq_cst\n  ret void\n}\n";
    fs::write(folder.path().join("a.ll"), module).unwrap();
    let run = in_folder(&folder, "explain --run llc-19 -mtriple=nvptx64 -mcpu=sm_90 a.ll");
    let is_newer = |line: &str| line.contains("llc 22.") && line.ends_with(" compiles");
    assert!(run.out.contains("No option") && run.out.lines().any(is_newer), "{run}");
}

/// The report's `bug.ll` and `report.md`. No other file has changed.
#[track_caller]
fn report(folder: &TempDir, line: &str) -> [String; 2] {
    let before = contents(folder);
    let run = in_folder(folder, &format!("explain --report bug --run {line}"));
    assert_eq!(run.status, 0, "{run}");
    let bug = folder.path().join("bug");
    let files = ["bug.ll", "report.md"].map(|name| fs::read_to_string(bug.join(name)).unwrap());
    fs::remove_dir_all(bug).unwrap();
    assert_eq!(contents(folder), before);
    files
}

#[test]
#[ignore = "needs llvm-19 and llvm-22"]
fn a_report_is_true_to_older_versions() {
    let row = |report: &str| {
        report.lines().find(|line| line.starts_with("| llc 19.")).unwrap().to_owned()
    };
    // LLVM 22 prints this intrinsic with attributes that LLVM 19 cannot parse.
    let sine = calling("double", "llvm.sin.f64", "double %a");
    let [module, text] = report(&sine, "llc-22 -mtriple=nvptx64 a.ll");
    assert!(module.contains("declare double @llvm.sin.f64(double)\n"), "{module}");
    assert!(row(&text).contains("fails in the same way"), "{text}");
    assert!(text.contains("SelectCodeCommon") && !text.contains("/usr/lib"), "{text}");
    assert!(!text.contains("needs no report"), "{text}");

    let newer = calling("i32", "llvm.x86.movrssi", "ptr %a");
    let [_, text] = report(&newer, "llc-22 -mtriple=x86_64 a.ll");
    assert!(row(&text).contains("does not know: `llvm.x86.movrssi`"), "{text}");
    assert!(text.contains("needs no report"), "{text}");
}

#[cfg(unix)]
#[test]
fn a_report_has_no_control_characters() {
    let folder = script(r"printf '\033[1mLLVM ERROR: \033[0modd\007\n'; exit 1");
    assert_eq!(in_folder(&folder, "explain --report bug --run sh job").status, 0);
    let report = fs::read_to_string(folder.path().join("bug/report.md")).unwrap();
    assert!(report.contains("\nLLVM ERROR: odd"), "{report}");
    assert!(report.chars().all(|letter| letter == '\n' || !letter.is_control()), "{report:?}");
}

#[cfg(unix)]
#[test]
#[ignore = "needs llc-22"]
fn a_hangup_that_is_ignored_stays_so() {
    let folder = aes();
    // Each run of the compiler first hangs up on its parent, which is sdag.
    fs::write(folder.path().join("job"), "kill -HUP $PPID; exec \"$@\"").unwrap();
    let mut command = std::process::Command::new("nohup");
    command
        .arg(env!("CARGO_BIN_EXE_sdag"))
        .args("explain --run sh job llc-22 -mtriple=x86_64 a.ll".split(' '));
    let output = command.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
#[ignore = "needs clang-19 and lld-19, on x86-64"]
fn commands_that_fail_in_the_link() {
    check_fix("clang-19 -O2 -flto -shared bug.c", "-maes");
    check_fix("clang-19 -O2 -flto=thin -fuse-ld=lld -shared bug.c -Wl,-Map=bug.d", "-maes");
}

#[test]
#[ignore = "needs clang-19, clang-cl-19 and lld-19"]
fn commands_for_other_platforms() {
    check_fix("clang-cl-19 --target=x86_64-windows-msvc /O2 /c /FA bug.c /Fobug.obj", "-maes");
    check_fix("clang-19 --target=i686-pc-windows-msvc -c stdcall.c", "-mcrc32");
    check_fix("clang-19 --target=x86_64-apple-darwin -c label.c", "-maes");
    check_fix(
        "clang-19 -c dot.hip --offload-arch=gfx900 -nogpulib -nogpuinc",
        "--no-offload-arch=gfx900 --offload-arch=gfx906",
    );
}

#[test]
#[ignore = "needs rustup's stable rustc, on x86-64"]
fn a_command_of_rustc() {
    check_fix(
        "env RUSTC_BOOTSTRAP=1 rustup run stable rustc -O --crate-type=lib --codegen incremental=inc crc.rs",
        "-C target-feature=+sse4.2",
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs clang-19, on x86-64"]
fn a_compiler_is_known_by_its_answer_and_not_by_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let cc = folder.path().join("cc");
    std::os::unix::fs::symlink("/usr/bin/clang-19", &cc).unwrap();
    check_fix(&format!("{} -c bug.c", cc.display()), "-maes");
}

#[test]
#[ignore = "needs clang-19 and llvm-19, on x86-64"]
fn a_report_has_a_small_module_that_still_fails() {
    let folder = programs();
    let sound = |index| format!("int g{index}(int *p, int n) {{ return p[n] * {index}; }}\n");
    let source: String = (0..20).map(sound).collect();
    fs::write(folder.path().join("big.c"), source + &fixture("commands/bug.c")).unwrap();
    let line = "explain --report bug --run clang-19 -O2 -c big.c";
    let first = in_folder(&folder, line);
    assert!(first.status == 0 && !first.err.contains("skipped"), "{first}");

    let module = fs::read_to_string(folder.path().join("bug/bug.ll")).unwrap();
    assert!(module.lines().count() <= 30 && module.contains("+sse2"), "{module}");
    let llc = std::process::Command::new("llc-19").arg("bug/bug.ll").current_dir(&folder).output();
    let error = String::from_utf8(llc.unwrap().stderr).unwrap();
    assert!(error.contains("Cannot select: intrinsic %llvm.x86.aesni.aesenc"), "{error}");
    let report = fs::read_to_string(folder.path().join("bug/report.md")).unwrap();
    assert!(report.contains(&module) && report.contains("| fails in the same way |"), "{report}");

    let again = in_folder(&folder, line);
    assert!(again.status == 2 && again.err.contains("bug is not empty"), "{again}");
}

/// A folder with a shell script, `job`.
#[cfg(unix)]
fn script(text: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("job"), text).unwrap();
    folder
}

#[cfg(unix)]
#[test]
fn a_command_that_cannot_be_varied_is_explained_and_its_report_says_what_it_lacks() {
    let folder = script("echo 'LLVM ERROR: Cannot select: t1: i8 = abs t0' >&2; exit 1");
    let run = in_folder(&folder, "explain --report bug --run sh job");
    assert!(run.status == 0 && run.out.contains("No option was tried: sh does not"), "{run}");
    assert!(
        !run.out.contains("explain --run") && run.err.contains("skipped: Getting the IR"),
        "{run}"
    );
    let report = fs::read_to_string(folder.path().join("bug/report.md")).unwrap();
    assert!(report.starts_with("# `Cannot select: i8 = abs`"), "{report}");
}

#[cfg(unix)]
#[test]
fn a_flood_of_output_is_ended() {
    let run = in_folder(&script("yes"), "explain --run sh job");
    assert!(run.status == 1 && run.err.contains("256 MiB of output"), "{run}");
}

#[cfg(unix)]
#[test]
fn no_child_outlives_a_kill() {
    use std::io::Read;
    let folder = script("sleep 1000 > pipe & wait");
    let made = std::process::Command::new("mkfifo").arg("pipe").current_dir(&folder).status();
    assert!(made.unwrap().success());
    let mut sdag = command("explain --run sh job").current_dir(&folder).spawn().unwrap();
    // Opening waits until the grandchild has the pipe, and reading until it is gone.
    let mut pipe = fs::File::open(folder.path().join("pipe")).unwrap();
    sdag.kill().and_then(|()| sdag.wait()).unwrap();
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(pipe.read(&mut [0]).unwrap()));
    assert_eq!(receiver.recv_timeout(std::time::Duration::from_secs(60)), Ok(0));
}
