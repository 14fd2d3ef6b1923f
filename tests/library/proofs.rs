//! What only a prover finds, and that another solver gives the same answers.

use selection_dag::{Dag, Evaluator};

use crate::support::samples;
use crate::{parse, read};

fn of_input(bits: u32, lines: &str) -> Dag {
    parse(&format!(
        "t1: i{bits},ch = CopyFromReg t0, Register:i{bits} %0\n{}",
        lines.replace("; ", "\n")
    ))
}

#[test]
fn a_product_that_one_input_hits_is_not_folded_away() {
    for (bits, factor, product) in
        itertools::iproduct!([8, 16, 32], [3, 7, 45, 101, -19], [10, -77])
    {
        let old = format!(
            "t2: i{bits} = mul t1, Constant:i{bits}<{factor}>; t3: i1 = setcc t2, Constant:i{bits}<{product}>, seteq:ch"
        );
        let new = of_input(bits, "t3: i1 = and Constant:i1<0>, Constant:i1<0>");
        assert!(Evaluator::new().compare(&of_input(bits, &old), &new).is_err(), "{old}");
    }
}

#[test]
fn each_wrong_multiplier_of_a_division_is_refuted() {
    let mut counts = [0, 0];
    for divisor in (0..120).map(|step| 3 + step * step * step * 1_231_u128) {
        let shift = 32 + divisor.ilog2();
        let old = of_input(32, &format!("t2: i32 = udiv t1, Constant:i32<{divisor}>"));
        for multiplier in [0, 1, 2].map(|more| (1 << shift) / divisor + more) {
            let new = format!(
                "t2: i128 = zero_extend t1; t3: i128 = mul t2, Constant:i128<{multiplier}>; t4: i128 = srl t3, Constant:i8<{shift}>; t5: i32 = truncate t4"
            );
            // The error grows with the dividend, so the last step of the quotient shows it.
            let last = u128::from(u32::MAX) / divisor * divisor;
            let is_right = [last - 1, last, u32::MAX.into()]
                .iter()
                .all(|x| (x * multiplier) >> shift == x / divisor);
            assert_eq!(
                Evaluator::new().compare(&old, &of_input(32, &new)).is_ok(),
                is_right,
                "{divisor}: {multiplier}"
            );
            counts[usize::from(is_right)] += 1;
        }
    }
    assert!(counts[0] > 240 && counts[1] > 40, "{counts:?}");
}

/// Each two dumps of a log that follow each other, as they are and with an opcode changed.
#[test]
#[ignore = "needs z3"]
fn z3_gives_the_same_answers() {
    let (path, mut counts) =
        (std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("question.smt2"), [0, 0]);
    for (name, log) in samples("logs") {
        let dumps = read(log);
        let pairs =
            dumps.windows(2).filter(|pair| pair[1].continues_block() && !pair[1].is_unchanged());
        for pair in pairs.take(12) {
            let (old, text) = (pair[0].dag(), pair[1].dag().display().as_read().to_string());
            let changes = [
                ("= add ", "= sub "),
                ("= and ", "= or "),
                ("= shl ", "= srl "),
                ("= or ", "= and "),
                ("= srl ", "= sra "),
                ("= zero_extend ", "= sign_extend "),
            ];
            let planted = changes
                .iter()
                .filter(|(was, _)| text.contains(was))
                .map(|(was, is)| parse(&text.replacen(was, is, 1)));
            for new in planted.chain([pair[1].dag().clone()]) {
                let evaluator = Evaluator::new().target_of(old);
                let is_refuted = match evaluator.compare(old, &new) {
                    Ok(comparison) if !comparison.is_proved() => continue,
                    answer => answer.is_err(),
                };
                let Some(question) = evaluator.smt_lib(old, &new) else { continue };
                std::fs::write(&path, question).unwrap();
                let output =
                    std::process::Command::new("z3").arg("-T:10").arg(&path).output().unwrap();
                let answer = String::from_utf8(output.stdout).unwrap();
                if answer != "timeout\n" {
                    assert_eq!(
                        answer,
                        if is_refuted { "sat\n" } else { "unsat\n" },
                        "{name}:{}\n{new}",
                        pair[1].line()
                    );
                    counts[usize::from(is_refuted)] += 1;
                }
            }
        }
    }
    println!("{counts:?} were proved and refuted");
    assert!(counts.iter().all(|count| *count > 10), "{counts:?}");
}
