//! `explain --run` and `log`. The ignored tests need `llc-22`, Python and pip.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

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

#[test]
#[ignore = "needs Python and pip, and downloads llvmlite"]
fn a_module_leads_to_a_page_and_nothing_is_fetched_unasked() {
    let folder = calling("i32", "llvm.bswap.i32", "i32 %a");
    let refusal = in_folder(&folder, "log a.ll --llvm 20");
    assert!(refusal.status == 2 && refusal.err.contains("--install"), "{refusal}");
    assert!(!folder.path().join("cache").exists());
    let log = in_folder(&folder, "log a.ll --triple x86_64 --rewrites --install");
    assert!(log.status == 0 && log.out.contains("\nCombining: "), "{log}");
    let page = crate::support::page_data(&crate::output("view -o -", log.out));
    assert!(page[0]["texts"].to_string().contains("BSWAP32r"));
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
