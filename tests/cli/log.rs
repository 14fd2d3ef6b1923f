//! `sdag log` with llvmlite, against a real llc. All need Python and pip, and download llvmlite.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::{fixture, page_data};
use crate::{Run, command, output, run};

/// `sdag log -`, with a cache that all these tests share.
fn log(options: &str, module: &str) -> Run {
    let mut command = command(&format!("log - --install {options}"));
    run(command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")), module)
}

/// The opcodes and physical registers of the instructions in a function's machine code.
fn instructions(text: &str) -> Vec<String> {
    let is_telling = |word: &&str| {
        word.starts_with('$')
            || word.len() > 2 && word.as_bytes()[..2].iter().all(u8::is_ascii_uppercase)
    };
    let lines = text.lines().filter(|line| line.starts_with("  ") && line.contains(['%', '$']));
    lines
        .flat_map(|line| line.split([' ', ',', ':']))
        .filter(is_telling)
        .map(String::from)
        .collect()
}

#[track_caller]
fn check_like_llc(options: &str, module: &str) {
    let options = format!("{options} -print-after=finalize-isel");
    let ours = log(&format!("--llvm 22 -- {options}"), module);
    assert_eq!(ours.status, 0, "{ours}");
    let mut llc = Command::new("llc-22");
    llc.args(options.split(' ')).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let printed = |text: &str| -> Vec<String> {
        let dumps = text.split("IR Dump After").skip(1);
        dumps.flat_map(|dump| instructions(dump.split("# End machine").next().unwrap())).collect()
    };
    let expected = printed(&run(&mut llc, module).err);
    assert!(!expected.is_empty(), "{options}");
    assert_eq!(printed(&ours.out), expected, "{options}");
}

const ADDRESS: &str = "@g = dso_local global i32 0\ndefine ptr @f() {\n  ret ptr @g\n}\n";

fn with_flag(name: &str, value: u32) -> String {
    format!("{ADDRESS}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{name}\", i32 {value}}}\n")
}

#[test]
#[ignore = "needs llc-22, and downloads llvmlite"]
fn the_compilation_is_the_one_that_llc_does() {
    let abi = fixture("commands/abi.ll");
    for options in [
        "-mtriple=x86_64-windows-msvc",
        "-mtriple=x86_64-w64-mingw32",
        "-mtriple=thumbv7em-none-eabihf -mcpu=cortex-m4",
        "-mtriple=armv7-linux-gnueabihf",
        "-mtriple=riscv64 -mattr=+f -mattr +m -target-abi=lp64f",
        "-mtriple=x86_64 -O0",
        "-mtriple=x86_64 -mcpu haswell",
    ] {
        check_like_llc(options, &abi);
    }
    check_like_llc("-mtriple=x86_64", &with_flag("Code Model", 4));
    check_like_llc("-mtriple=x86_64 -relocation-model=pic", ADDRESS);
    check_like_llc("-mtriple=i686-apple-darwin", ADDRESS);
    let own_features = abi.replace("float %a){", "float %a) \"target-features\"=\"+sse3\" {");
    check_like_llc("-mtriple=x86_64 -mattr=+avx", &own_features);
    // Without the target's layout, an i64 is taken to be aligned to four bytes.
    check_like_llc(
        "-mtriple=riscv64",
        "define i64 @f(ptr %p) {\n%v = load i64, ptr %p\nret i64 %v\n}",
    );
}

#[test]
#[ignore = "downloads llvmlite"]
fn a_module_with_a_pic_level_is_compiled_as_pic() {
    let is_pic = |module: &str| log("--llvm 22 --triple x86_64", module).out.contains("WrapperRIP");
    assert!(is_pic(&with_flag("PIC Level", 2)) && !is_pic(ADDRESS));
}

#[test]
#[ignore = "downloads llvmlite"]
fn what_cannot_be_honoured_is_refused() {
    for (options, module, reason) in [
        ("-mcpuu=x", ADDRESS, "no option -mcpuu=x"),
        ("-O7", ADDRESS, "not '7'"),
        ("-fast-isel=maybe", ADDRESS, "'maybe' is invalid"),
        ("", &fixture("commands/invalid.ll"), "is not valid IR"),
        ("", "\ndefine x", "-:2:8: error"),
    ] {
        let run = log(&format!("--llvm 22 -- {options}"), module);
        assert!(run.status == 2 && run.out.is_empty() && run.err.contains(reason), "{run}");
    }
}

#[test]
#[ignore = "downloads llvmlite"]
fn each_version_logs_rewrites_for_a_bare_triple() {
    for llvm in [14, 20, 22] {
        let log = log(&format!("--llvm {llvm} --triple riscv64 --rewrites"), ADDRESS);
        assert!(log.status == 0 && log.out.contains("\nCombining: "), "{log}");
        assert!(
            page_data(&output("view -o -", log.out))[0]["texts"].to_string().contains("PseudoRET")
        );
    }
}

#[test]
#[ignore = "needs Python and pip"]
fn nothing_is_fetched_unasked_and_a_missing_wheel_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pip.py"), "open('hijacked', 'w')").unwrap();
    let log = |options: &str| {
        let mut command = command(&format!("log - --llvm 20 {options}"));
        command.current_dir(&folder).env("XDG_CACHE_HOME", folder.path().join("cache"));
        run(command.env("PIP_NO_INDEX", "1"), ADDRESS)
    };
    let refusal = log("");
    assert!(refusal.status == 2 && refusal.err.contains("--install"), "{refusal}");
    assert!(!folder.path().join("cache").exists());
    let missing = log("--install");
    assert!(missing.status == 2 && missing.err.contains("has no wheel for Python 3."), "{missing}");
    assert!(missing.err.contains("--llvm 14 is") && !folder.path().join("hijacked").exists());
}

#[test]
#[ignore = "needs Python and pip"]
fn settings_of_where_pip_installs_do_not_matter() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = command("log - --llvm 22 --install");
    command.env("XDG_CACHE_HOME", folder.path()).env("PIP_PREFIX", folder.path().join("prefix"));
    let run = run(command.env("PIP_USER", "1").env("PIP_REQUIRE_VIRTUALENV", "true"), ADDRESS);
    assert!(run.status == 0 && run.out.contains("Initial selection DAG"), "{run}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

const ATTRIBUTED: &str = r#"
define void @plain() "no-nans-fp-math"="false" "denormal-fp-math"="ieee,ieee" { ret void }
define void @"a \22b\22 #0"() "no-nans-fp-math"="true" vscale_range(2,4) { ret void }
define void @0() "denormal-fp-math-f32"="preserve-sign,ieee" { ret void }
"#;

fn context_lines(log: &str) -> Vec<&str> {
    log.lines().filter(|line| line.starts_with("Target:") || line.starts_with("Attr")).collect()
}

#[test]
#[ignore = "downloads llvmlite"]
fn the_log_has_the_target_and_each_functions_attributes() {
    for llvm in [14, 20, 22] {
        let log = log(&format!("--llvm {llvm} --triple aarch64_be-linux-gnu"), ATTRIBUTED);
        let expected = [
            "Target: aarch64_be-unknown-linux-gnu",
            "Attributes:",
            "Attributes: no-nans-fp-math vscale_range(2,4)",
            "Attributes: denormal-fp-math",
        ];
        assert_eq!(context_lines(&log.out), expected, "{log}");
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs llc-22"]
fn options_of_llc_count_as_attributes() {
    use std::os::unix::fs::PermissionsExt;
    // No packaged llc can log, so this one only names a function when it is asked to.
    let script = r#"#!/bin/sh
case "$*" in
  --version) echo "with assertions"; llc-22 --version ;;
  *-debug-only*) echo "=== plain" >&2 ;;
  *) exec llc-22 "$@" ;;
esac"#;
    let folder = tempfile::tempdir().unwrap();
    let llc = folder.path().join("llc");
    fs::write(&llc, script).unwrap();
    fs::set_permissions(&llc, fs::Permissions::from_mode(0o755)).unwrap();
    let options = "-enable-no-signed-zeros-fp-math -fp-contract fast -stop-after finalize-isel";
    let log = log(&format!("--llc {} --triple riscv64 -- {options}", llc.display()), ATTRIBUTED);
    let expected = "Target: riscv64\n=== plain\nAttributes: fp-contract no-signed-zeros-fp-math\n";
    assert_eq!(log.out, expected, "{log}");
}
