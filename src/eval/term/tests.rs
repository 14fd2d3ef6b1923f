//! The normaliser, the run and the prover, against brute force and against Z3.

use std::io::Write;
use std::process::{Command, Stdio};

use itertools::iproduct;

use super::{Bits, Cone, Op, Partial, Sign, Term, Terms, smt_lib};
use crate::eval::inputs::Random;
use crate::eval::prove::{Answer, solve};

/// A term as the builders give it, and as it is with none of their rules.
#[derive(Clone, Copy)]
struct Both<'t> {
    normal: Term<'t>,
    plain: Term<'t>,
}

/// Two inputs, and terms that are drawn on top of them. Later ones use earlier ones again and again,
/// since most rules need to see one term twice.
fn draw<'t>(terms: &'t Terms, seed: u64, width: u32) -> Vec<Both<'t>> {
    let mut random = Random::new(seed);
    let leaf = |term| Both { normal: term, plain: term };
    let mut pool =
        Vec::from([0, 1].map(|number| leaf(terms.make(Op::Function(number), width, &[]))));
    for _ in 0..24 {
        let mut pick = || {
            let (count, power) = (pool.len() as u32, 1_i128 << random.below(width));
            match random.below(10) {
                0 => leaf(
                    pool[0]
                        .plain
                        .like([0, 1, -1, power, -power, power - 1][random.below(6) as usize]),
                ),
                1 => leaf(terms.number(width, random.word().into())),
                2..6 => pool[(count - 1 - random.below(count.min(3))) as usize],
                _ => pool[random.below(count) as usize],
            }
        };
        let operands = [pick(), pick(), pick()];
        pool.push(step(&mut random, operands));
    }
    pool
}

fn step<'t>(random: &mut Random, [a, b, c]: [Both<'t>; 3]) -> Both<'t> {
    let (terms, width) = (a.plain.terms(), a.plain.width());
    let sign = [Sign::Unsigned, Sign::Signed][random.below(2) as usize];
    let cut = 1 + random.below(width - 1);
    let [x, y, z] = [a, b, c].map(|both| both.normal);
    let [p, q, r] = [a, b, c].map(|both| both.plain);
    let op = |op, arguments: &[Term<'t>]| terms.make(op, width, arguments);
    let bits = |term, low, count| terms.make(Op::Extract(low), count, &[term]);
    let test = |op| terms.make(op, 1, &[p, q]);
    let extended = |low: Term<'t>| {
        let fill =
            if sign == Sign::Signed { bits(low, low.width() - 1, 1) } else { terms.bit(false) };
        op(Op::Concat, &[low, terms.make(Op::Repeat, width - low.width(), &[fill])])
    };
    let sum = |factor| op(Op::Sum, &[p.like(0), p.like(1), p, p.like(factor), q]);
    let (normal, plain) = match random.below(21) {
        0 => (!x, op(Op::Not, &[p])),
        1 => (x & y, op(Op::And, &[p, q])),
        2 => (x | y, op(Op::Xor, &[op(Op::Xor, &[p, q]), op(Op::And, &[p, q])])),
        3 => (x ^ y, op(Op::Xor, &[p, q])),
        4 => (x + y, sum(1)),
        5 => (x - y, sum(-1)),
        6 => (x * y, op(Op::Mul, &[p, q])),
        7 => (x.div(y, Sign::Unsigned), op(Op::Div, &[p, q])),
        8 => (x.shl_by(y), op(Op::Shl, &[p, q])),
        9 => (x.shr_by(y, sign), op(Op::Shr(sign), &[p, q])),
        10 => (x.shl(cut), op(Op::Shl, &[p, p.like(cut.into())])),
        11 => (x.shr(cut, sign), op(Op::Shr(sign), &[p, p.like(cut.into())])),
        12 => (x.extract(0, cut).resize(width, sign), extended(bits(p, 0, cut))),
        13 => (
            x.extract(cut, width - cut).below(y.extract(0, cut)),
            op(Op::Concat, &[bits(p, cut, width - cut), bits(q, 0, cut)]),
        ),
        14 => (x.equals(y).resize(width, sign), extended(test(Op::Equal))),
        15 => (x.less(y, sign).select(z, x), op(Op::Select, &[test(Op::Less(sign)), r, p])),
        16 => (x.bit(cut).select(y, z), op(Op::Select, &[bits(p, cut, 1), q, r])),
        17 => (
            (!x.less(y, sign) & !x.equals(y)).repeat(width),
            op(Op::Repeat, &[terms.make(Op::Less(sign), 1, &[q, p])]),
        ),
        18 => {
            let [zero, factor] = [0, random.word().into()]
                .map(|number| terms.number(2 * width, number & ((1 << width) - 1)));
            let product = terms.make(Op::Sum, 2 * width, &[zero, factor, p]);
            let high =
                (x.resize(2 * width, Sign::Unsigned) * factor).shr(width + cut - 1, Sign::Unsigned);
            (
                high.extract(0, width),
                bits(
                    terms.make(
                        Op::Shr(Sign::Unsigned),
                        2 * width,
                        &[product, zero.like((width + cut - 1).into())],
                    ),
                    0,
                    width,
                ),
            )
        }
        19 => {
            let (start, bound) = (p.like(random.word().into()), p.like(random.word().into()));
            let sum = x.extract(0, cut).resize(width, Sign::Unsigned)
                - y.bit(0).resize(width, Sign::Unsigned)
                + start;
            let plain =
                op(Op::Sum, &[start, p.like(1), bits(p, 0, cut), p.like(-1), bits(q, 0, 1)]);
            (
                sum.less(bound, sign).repeat(width),
                op(Op::Repeat, &[terms.make(Op::Less(sign), 1, &[plain, bound])]),
            )
        }
        _ => {
            let wide = (x.resize(2 * width, Sign::Unsigned) + y.resize(2 * width, Sign::Unsigned))
                .extract(cut, width);
            let [zero, one] = [0, 1].map(|number| terms.number(2 * width, number));
            (wide, bits(terms.make(Op::Sum, 2 * width, &[zero, one, p, one, q]), cut, width))
        }
    };
    Both { normal, plain }
}

/// Three bits leave room for a middle one, and four for a power of two that is no corner.
fn narrow_cases() -> impl Iterator<Item = (u64, u32)> {
    (0..1500).zip([3, 4].into_iter().cycle())
}

/// The value of each of `roots`, for each value of the two inputs.
fn tables(roots: &[Term<'_>], width: u32) -> Vec<Vec<Partial>> {
    let cone = Cone::new(roots[0].terms(), roots.iter().copied());
    let row = |(x, y)| {
        let run = cone.run(|leaf, _| {
            Bits::new(width, if leaf.op() == Op::Function(0) { x } else { y }).into()
        });
        roots.iter().map(|root| run.value(*root).clone()).collect()
    };
    iproduct!(0..1 << width, 0..1 << width).map(row).collect()
}

#[test]
fn normalising_keeps_every_value() {
    for (seed, width) in narrow_cases() {
        let terms = Terms::default();
        let roots = Vec::from_iter(
            draw(&terms, seed, width).iter().flat_map(|both| [both.normal, both.plain]),
        );
        for row in tables(&roots, width) {
            assert!(row.chunks(2).all(|pair| pair[0] == pair[1]), "seed {seed}");
        }
    }
}

#[test]
fn a_run_with_undefined_bits_allows_each_choice_of_them() {
    for (seed, width) in narrow_cases().take(400) {
        let terms = Terms::default();
        let roots = Vec::from_iter(draw(&terms, seed, width).iter().map(|both| both.normal));
        let (cone, mut random) = (Cone::new(&terms, roots.iter().copied()), Random::new(seed));
        let inputs = [(); 2].map(|()| {
            Partial::new(
                &Bits::new(width, random.word().into()),
                Bits::new(width, (random.word() & random.word()).into()),
            )
        });
        let open = cone.run(|leaf, _| inputs[usize::from(leaf.op() != Op::Function(0))].clone());
        for row in tables(&roots, width)
            .iter()
            .filter(|row| inputs.iter().zip(*row).all(|(input, value)| input.may_equal(value)))
        {
            assert!(
                roots.iter().zip(row).all(|(root, value)| open.value(*root).may_equal(value)),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn the_prover_answers_as_brute_force_does() {
    let mut counts = [0, 0];
    for (seed, width) in narrow_cases() {
        let terms = Terms::default();
        let [.., a, b, c] = draw(&terms, seed, width)[..] else {
            unreachable!("there are many terms")
        };
        let claim =
            terms.make(Op::Equal, 1, &[a.plain, b.plain]) & c.plain.less(a.plain, Sign::Signed);
        let is_possible = tables(&[claim], width).iter().any(|row| !row[0].bits.is_zero());
        match solve(claim, &mut u64::MAX.clone()) {
            Answer::Found(_) => assert!(is_possible, "seed {seed}"),
            Answer::Never => assert!(!is_possible, "seed {seed}"),
            Answer::OutOfBudget => panic!("seed {seed} should be small enough"),
        }
        counts[usize::from(is_possible)] += 1;
    }
    assert!(counts.iter().all(|count| *count > 200), "{counts:?}");
}

#[test]
#[ignore = "needs z3"]
fn z3_proves_each_step_of_the_normaliser() -> std::io::Result<()> {
    /// Z3 takes long over wider products and quotients.
    const WIDTH: u32 = 6;
    const CASES: u64 = 300;
    let mut script = String::new();
    for seed in 0..CASES {
        let terms = Terms::default();
        let claim = terms.any(
            draw(&terms, seed, WIDTH)
                .iter()
                .map(|both| !terms.make(Op::Equal, 1, &[both.normal, both.plain])),
        );
        script += &(smt_lib(claim, |_| String::new()) + "(reset)\n");
    }
    let mut z3 =
        Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    z3.stdin.take().map(|mut input| input.write_all(script.as_bytes())).transpose()?;
    assert_eq!(
        String::from_utf8_lossy(&z3.wait_with_output()?.stdout),
        "unsat\n".repeat(CASES as usize),
        "a rule is wrong"
    );
    Ok(())
}
