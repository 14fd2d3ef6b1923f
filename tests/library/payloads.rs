//! Each kind of payload, built through the API, against a line that LLVM 22 printed.

use selection_dag::*;

use crate::modern;

const I32: ValueType = ValueType::I32;
const I64: ValueType = ValueType::I64;
const CH: ValueType = ValueType::CHAIN;
const V4I32: ValueType = I32.vector(4);

fn without_ids(line: &str) -> String {
    let is_id = |word: &str| word.trim_end_matches([',', ':']).parse::<Label>().is_ok();
    line.split(' ').map(|word| if is_id(word) { "t" } else { word }).collect::<Vec<_>>().join(" ")
}

/// `build` gets a value that prints as an id.
#[track_caller]
fn check<N: Into<NodeId>>(llvm: &str, build: impl FnOnce(&mut Dag, Value) -> N) {
    let mut dag = Dag::new();
    let value = dag.copy_from_reg(dag.entry(), Register::virt(0), I64);
    let node = build(&mut dag, value).into();
    let line = modern(dag.display_node(node)).to_string();
    assert_eq!(without_ids(&line), without_ids(llvm));
    #[cfg(feature = "read")]
    assert_eq!(
        modern(crate::parse(&line).display()).layout(Layout::Once).to_string(),
        modern(dag.display()).layout(Layout::Once).start_at(node).depth(1).to_string()
    );
}

fn with_leaf(
    opcode: &str,
    ty: ValueType,
    leaf: Opcode,
    payload: Payload,
) -> impl FnOnce(&mut Dag, Value) -> Value {
    move |dag, _| {
        let (opcode, leaf) = (dag.machine_opcode(opcode), dag.leaf(leaf, ty, payload));
        dag.node(opcode, ty, [leaf])
    }
}

fn with_payload(
    opcode: Opcode,
    types: &[ValueType],
    operands: usize,
    payload: impl Into<Payload>,
) -> impl FnOnce(&mut Dag, Value) -> NodeId {
    move |dag, t| dag.add(NodeSpec::new(opcode, types, &vec![t; operands]).with_payload(payload))
}

#[test]
fn constants() {
    check("t8: i128 = add t5, Constant:i128<170141183460469231731687303715884105000>", |dag, t| {
        let wide = dag.constant(i128::MAX - 727, ValueType::I128);
        dag.node(Opcode::ADD, ValueType::I128, [t, wide])
    });
    check("t13: f32 = fadd reassoc t12, ConstantFP:f32<0.000000e+00>", |dag, t| {
        let zero = dag.float(0.0, ValueType::F32);
        dag.add(
            NodeSpec::new(Opcode::FADD, &[ValueType::F32], &[t, zero]).with_flags(Flags::REASSOC),
        )
    });
    let infinity = Payload::Float(f64::INFINITY.into());
    check(
        "t9: f64 = CONST_F64 TargetConstantFP:f64<INF>",
        with_leaf("CONST_F64", ValueType::F64, Opcode::TARGET_CONSTANT_FP, infinity),
    );
    check(
        "t8: f128 = fadd t2, ConstantFP:f128<APFloat(85067995581805348452029386609777442816)>",
        |dag, t| {
            let bits = dag.float(Float::from_bits(0x3fff_8000 << 96), ValueType::F128);
            dag.node(Opcode::FADD, ValueType::F128, [t, bits])
        },
    );
}

#[test]
fn codes_types_registers_and_blocks() {
    check("t10: i1 = setcc t8, t2, setult:ch", |dag, t| {
        dag.setcc(ValueType::I1, t, t, CondCode::Ult)
    });
    check("t4: i8 = AssertZext t2, ValueType:ch:i4", |dag, t| {
        let narrow = dag.type_operand(ValueType::int(4));
        dag.node(Opcode::ASSERT_ZEXT, ValueType::I8, [t, narrow])
    });
    check("t2: i64,ch = CopyFromReg t0, Register:i64 %0", |_, t| t);
    check("t11: ch = br t9, BasicBlock:ch<a 0x55a5143f1ec8>", |dag, t| {
        let block = dag.leaf(
            Opcode::BASIC_BLOCK,
            CH,
            Payload::Block { name: Some("a".into()), address: 0x55a5_143f_1ec8 },
        );
        dag.node(Opcode::BR, CH, [t, block])
    });
}

#[test]
fn addresses() {
    let global = |name, flags| Payload::global(Symbol::new(name).with_target_flags(flags));
    check(
        "t33: i64 = LOADgot TargetGlobalAddress:i64<ptr @table> 0 [TF=16]",
        with_leaf("LOADgot", I64, Opcode::TARGET_GLOBAL_ADDRESS, global("ptr @table", 16)),
    );
    check(
        "t35: i64 = ADRP TargetConstantPool:i64<double 1.500000e+300> 0 [TF=1]",
        with_leaf("ADRP", I64, Opcode::TARGET_CONSTANT_POOL, global("double 1.500000e+300", 1)),
    );
    let inside = Payload::global(Symbol::new("ptr @table").with_offset(22));
    check(
        "t50: i16 = AVRISD::WRAPPER TargetGlobalAddress:i16<ptr @table> + 22",
        with_leaf("AVRISD::WRAPPER", ValueType::I16, Opcode::TARGET_GLOBAL_ADDRESS, inside),
    );
    let table = Payload::JumpTable { index: 0, target_flags: 0 };
    check(
        "t9: i64 = X86ISD::Wrapper TargetJumpTable:i64<0>",
        with_leaf("X86ISD::Wrapper", I64, Opcode::TARGET_JUMP_TABLE, table),
    );
    let symbol = Payload::external("__gtdf2");
    check(
        "t69: i32 = TargetExternalSymbol'__gtdf2'",
        with_payload(Opcode::TARGET_EXTERNAL_SYMBOL, &[I32], 0, symbol),
    );
    check("t14: i32 = add FrameIndex:i32<0>, t13", |dag, t| {
        let slot = dag.frame_index(0, I32);
        dag.node(Opcode::ADD, I32, [slot, t])
    });
}

#[test]
fn masks_casts_and_alignment() {
    let mask = Payload::Shuffle([Some(0), None, Some(5), Some(3)].into());
    check(
        "t9: v4i32 = vector_shuffle<0,u,5,3> t7, t8",
        with_payload(Opcode::VECTOR_SHUFFLE, &[V4I32], 2, mask),
    );
    check(
        "t3: i32 = addrspacecast[0 -> 270] t2",
        with_payload(Opcode::ADDRSPACECAST, &[I32], 1, Payload::AddrSpaceCast { from: 0, to: 270 }),
    );
    check(
        "t3: i64 = AssertAlign<16> t2",
        with_payload(Opcode::ASSERT_ALIGN, &[I64], 1, Payload::Align(16)),
    );
}

#[test]
fn loads_and_stores() {
    let from = |ty, pointer| MemOperand::load(ty).with_pointer(pointer);
    check(
        "t29: i32,ch = load<(volatile load (s8) from %ir.p), sext from i8> t0, t2, undef:i64",
        |dag, t| {
            dag.load(
                I32,
                t,
                t,
                from(ValueType::I8, "%ir.p").volatile().with_extension(Extension::Sign),
            )
            .0
        },
    );
    check(
        "t37: f32,ch = load<(load (s32) from %ir.p + 8, align 8, basealign 16)> t0, t35, undef:i64",
        |dag, t| {
            dag.load(
                ValueType::F32,
                t,
                t,
                from(ValueType::F32, "%ir.p").with_align(16).with_offset(8),
            )
            .0
        },
    );
    check(
        "t9: nxv4i32,ch = load<(load (<vscale x 1 x s128>) from %ir.p)> t0, t2, undef:i64",
        |dag, t| dag.load(I32.scalable_vector(4), t, t, from(I32.scalable_vector(4), "%ir.p")).0,
    );
    check(
        "t77: v2i32,ch = load<(dereferenceable invariant load (s64) from got, addrspace 4)> t0, t74, undef:i64",
        |dag, t| {
            dag.load(
                I32.vector(2),
                t,
                t,
                from(I64, "got").dereferenceable().invariant().with_address_space(4),
            )
            .0
        },
    );
    check(
        "t43: ch = store<(store (s8) into %ir.q, !tbaa !0), trunc to i8> t17, Constant:i32<0>, t4, undef:i64",
        |dag, t| {
            let (zero, access) =
                (dag.constant(0, I32), MemOperand::store(ValueType::I8).with_pointer("%ir.q"));
            dag.store(t, zero, t, access.with_metadata("!tbaa !0").truncating())
        },
    );
    check(
        "t14: i32,i32,ch = load<(load (s32) from %ir.n), <pre-inc>> t0, t2, Constant:i32<4>",
        |dag, t| {
            let (step, access) =
                (dag.constant(4, I32), from(I32, "%ir.n").with_indexing(Indexing::PreInc));
            dag.add(
                NodeSpec::new(Opcode::LOAD, &[I32, I32, CH], &[t, t, step]).with_payload(access),
            )
        },
    );
}

#[test]
fn atomic_masked_and_machine_accesses() {
    let swap = MemOperand::load_store(I32)
        .with_pointer("%ir.p")
        .with_ordering(AtomicOrdering::AcqRel)
        .with_failure_ordering(AtomicOrdering::Monotonic);
    check(
        "t30: i64,ch = AtomicCmpSwap<(load store acq_rel monotonic (s32) on %ir.p)> t19, t2, t19, t4",
        with_payload(Opcode::ATOMIC_CMP_SWAP, &[I64, CH], 4, swap),
    );
    check(
        "t3: i32,ch = LDARW<Mem:(load syncscope(\"singlethread\") acquire (s32) from %ir.p)> t2, t0",
        |dag, t| {
            let access = MemOperand::load(I32).with_pointer("%ir.p").with_scope("singlethread");
            with_payload(
                dag.machine_opcode("LDARW"),
                &[I32, CH],
                2,
                access.with_ordering(AtomicOrdering::Acquire),
            )(dag, t)
        },
    );
    let unknown = |access: MemOperand| access.with_align(4).with_unknown_size();
    check(
        "t13: v4i32,ch = masked_load<(load unknown-size from %ir.p, align 4)> t0, t2, undef:i64, t11, undef:v4i32",
        |dag, t| {
            let operands = [t, t, dag.undef(I64), t, dag.undef(V4I32)];
            let access = unknown(MemOperand::load(V4I32)).with_pointer("%ir.p");
            dag.add(NodeSpec::new(Opcode::MLOAD, &[V4I32, CH], &operands).with_payload(access))
        },
    );
    check(
        "t26: v4i32,ch = masked_gather<(load unknown-size, align 4), unsigned unscaled offset> t0, t13, t11, t2, t18, TargetConstant:i64<1>",
        |dag, t| {
            let operands = [t, t, t, t, t, dag.target_constant(1, I64)];
            let access = unknown(MemOperand::load(V4I32)).with_suffix("unsigned unscaled offset");
            dag.add(NodeSpec::new(Opcode::MGATHER, &[V4I32, CH], &operands).with_payload(access))
        },
    );
    check(
        "t13: ch = masked_scatter<(store unknown-size, align 4), signed unscaled offset> t0, t2, t10, Constant:i64<0>, t9, TargetConstant:i64<1>",
        |dag, t| {
            let operands = [t, t, t, dag.constant(0, I64), t, dag.target_constant(1, I64)];
            let access = unknown(MemOperand::store(V4I32)).with_suffix("signed unscaled offset");
            dag.add(NodeSpec::new(Opcode::MSCATTER, &[CH], &operands).with_payload(access))
        },
    );
}

#[test]
fn divergence_and_locations() {
    check("t5: i32 = add # D:1 t2, t4", |dag, t| {
        dag.set_divergent(t, true);
        dag.node(Opcode::ADD, I32, [t, t])
    });
    check("t6: i32 = mul t5, t2, my src/demo, v2.c:10:3 @[ my src/demo, v2.c:2:12 ]", |dag, t| {
        let (product, place) = (dag.node(Opcode::MUL, I32, [t, t]), |line, column| {
            Location::new("my src/demo, v2.c", line, column)
        });
        dag.set_location(product, &place(10, 3).inlined_at(place(2, 12)));
        product
    });
}
