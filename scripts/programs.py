#!/usr/bin/env python3
"""Write a module of random LLVM IR functions. The same arguments give the same module.

With --calls, each function takes four `i64`s and gives one, no result is undefined, and `main`
prints a line for each call: the function, its arguments and its result. Without, functions take and
give values of any type, and use poison and memory as real programs do.
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import dataclass

FLOAT_BITS = {"half": 16, "float": 32, "double": 64, "fp128": 128, "x86_fp80": 80}
WIDTHS = [8, 16, 32, 32, 64, 64, 128, 1, 3, 7, 13, 24, 33, 48, 65, 96]
LANES = [2, 4, 8, 16, 3, 5]
# Wider vectors only make the logs longer.
MOST_VECTOR_BITS = 256
INTRINSICS = "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat"
FLOAT_INTRINSICS = "fabs sqrt floor ceil trunc rint round roundeven copysign minimum maximum"
ARGUMENTS = 4


@dataclass(frozen=True)
class Type:
    element: str
    lanes: int | None = None

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element

    @property
    def is_float(self) -> bool:
        return self.element in FLOAT_BITS

    @property
    def width(self) -> int:
        return FLOAT_BITS.get(self.element) or int(self.element[1:])

    @property
    def bits(self) -> int:
        return self.width * (self.lanes or 1)

    @property
    def suffix(self) -> str:
        """What an overloaded intrinsic's name has for it."""
        return f"{f'v{self.lanes}' if self.lanes else ''}{'if'[self.is_float]}{self.width}"

    def with_width(self, width: int) -> "Type":
        return Type(f"i{width}", self.lanes)


@dataclass(frozen=True)
class Value:
    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


I1, I32, I64 = Type("i1"), Type("i32"), Type("i64")


def corner(draw: random.Random, width: int) -> int:
    """A number of that width, most often one at which operations change their behaviour."""
    power = 1 << draw.choice([draw.randrange(width), width - 1, width // 2])
    choices = [0, 1, -1, power, power - 1, -power, draw.randrange(70), draw.getrandbits(width)]
    return draw.choice([*choices, draw.getrandbits(width)]) % (1 << width)


class Function:
    def __init__(self, draw: random.Random, is_defined: bool, has_fp80: bool) -> None:
        self.draw, self.is_defined, self.has_fp80 = draw, is_defined, has_fp80
        self.lines: list[str] = []
        self.declarations: set[str] = set()
        self.arguments = [Value(I64, f"%a{n}") for n in range(ARGUMENTS)] if is_defined else []
        self.values: list[Value] = []

    def emit(self, ty: Type, text: str) -> Value:
        value = Value(ty, f"%v{len(self.lines)}")
        self.lines.append(f"{value.name} = {text}")
        return value

    def call(self, ty: Type, name: str, *arguments: Value) -> Value:
        self.declarations.add(f"declare {ty} @{name}({', '.join(str(a.type) for a in arguments)})")
        return self.emit(ty, f"call {ty} @{name}({', '.join(map(str, arguments))})")

    def intrinsic(self, name: str, *arguments: Value) -> Value:
        return self.call(arguments[0].type, f"llvm.{name}.{arguments[0].type.suffix}", *arguments)

    def binary(self, opcode: str, a: Value, b: Value) -> Value:
        return self.emit(a.type, f"{opcode} {a}, {b.name}")

    def cast(self, opcode: str, a: Value, ty: Type) -> Value:
        return a if a.type == ty else self.emit(ty, f"{opcode} {a} to {ty}")

    def resize(self, a: Value, ty: Type) -> Value:
        return self.cast("trunc" if ty.width < a.type.width else self.pick("zext sext"), a, ty)

    def select(self, condition: Value, a: Value, b: Value) -> Value:
        return self.emit(a.type, f"select {condition}, {a}, {b}")

    def test(self, predicate: str, a: Value, b: Value) -> Value:
        return self.emit(a.type.with_width(1), f"{predicate} {a}, {b.name}")

    def pick(self, words: str) -> str:
        return self.draw.choice(words.split())

    def flag(self, flags: str) -> str:
        return "" if self.is_defined or self.draw.random() < 0.7 else f" {self.pick(flags)}"

    def constant(self, ty: Type, number: Callable[[], int]) -> Value:
        numbers = [number() % (1 << ty.width) for _ in range(ty.lanes or 1)]
        numbers = self.draw.choice([numbers, numbers[:1] * len(numbers)])
        lanes = ", ".join(f"{ty.element} {number}" for number in numbers)
        return Value(ty, f"<{lanes}>" if ty.lanes else str(numbers[0]))

    def any_type(self, is_float: bool = False, is_vector: bool = False) -> Type:
        floats = [*FLOAT_BITS][: 4 + self.has_fp80] + ["float", "double"]
        element = self.draw.choice(floats if is_float else [f"i{width}" for width in WIDTHS])
        ty = Type(element, self.draw.choice(LANES))
        if not is_vector and self.draw.random() < 0.7:
            return Type(element)
        is_usable = ty.bits <= MOST_VECTOR_BITS and ty.width in (1, 8, 16, 32, 64)
        return ty if is_usable else self.any_type(is_float, is_vector)

    def fresh(self, ty: Type) -> Value:
        """A new argument, or bits of those that there are."""
        if not self.is_defined:
            self.arguments.append(Value(ty, f"%a{len(self.arguments)}"))
            return self.arguments[-1]
        if ty.is_float and (ty.width == 80 or self.draw.random() < 0.5):
            return self.cast("sitofp", self.fresh(ty.with_width(self.draw.choice([8, 32]))), ty)
        whole = Type(f"i{ty.bits}")
        bits = self.resize(self.draw.choice(self.arguments), whole)
        for shift in range(64, ty.bits, 64):
            more = self.cast("zext", self.draw.choice(self.arguments), whole)
            bits = self.binary("xor", bits, self.binary("shl", more, Value(whole, str(shift))))
        return self.settled(self.cast("bitcast", bits, ty))

    def settled(self, a: Value) -> Value:
        """Which NaN an operation gives is not defined."""
        if not (self.is_defined and a.type.is_float):
            return a
        return self.select(self.test("fcmp uno", a, a), Value(a.type, "zeroinitializer"), a)

    def operand(self, ty: Type) -> Value:
        known = [value for value in self.values if value.type == ty]
        if self.draw.random() < 0.3:
            bits = self.constant(ty.with_width(ty.width), lambda: corner(self.draw, ty.width))
            return self.cast("sitofp", bits, ty) if ty.is_float else bits
        return self.draw.choice(known) if known and self.draw.random() < 0.6 else self.fresh(ty)

    def amount(self, ty: Type) -> Value:
        if self.draw.random() < 0.5:
            return self.constant(ty, lambda: self.draw.randrange(ty.width))
        mask = (1 << ty.width.bit_length() - 1) - 1
        return self.binary("and", self.operand(ty), self.constant(ty, lambda: mask))

    def arithmetic(self, a: Value) -> Value:
        opcode = self.pick("add sub mul and or xor")
        flag = self.flag("nsw nuw") if opcode in ("add", "sub", "mul") else ""
        return self.binary(opcode + flag, *self.draw.sample([a, self.operand(a.type)], 2))

    def shift(self, a: Value) -> Value:
        match self.pick("shl lshr ashr fshl fshr sshl.sat ushl.sat"):
            case "fshl" | "fshr" as name:
                low = self.draw.choice([a, self.operand(a.type)])
                return self.intrinsic(name, a, low, self.operand(a.type))
            case "sshl.sat" | "ushl.sat" as name:
                return self.intrinsic(name, a, self.amount(a.type))
            case name:
                flag = self.flag("nsw nuw" if name == "shl" else "exact")
                return self.binary(name + flag, a, self.amount(a.type))

    def division(self, a: Value) -> Value:
        if a.type.width == 1 or a.type.width > 128:
            return a
        divisor = self.constant(a.type, lambda: max(1, corner(self.draw, a.type.width - 1)))
        if self.draw.random() < 0.4:
            one, b = self.constant(a.type, lambda: 1), self.operand(a.type)
            divisor = self.select(self.test("icmp ule", self.binary("add", b, one), one), one, b)
        return self.binary(self.pick("udiv sdiv urem srem"), a, divisor)

    def bit_count(self, a: Value) -> Value:
        name = self.pick("ctlz cttz abs ctpop bitreverse" + " bswap" * (a.type.width % 16 == 0))
        is_poison = Value(I1, self.flag("true").strip() or "false")
        return self.intrinsic(name, a, *[is_poison] * (name in ("ctlz", "cttz", "abs")))

    def saturation(self, a: Value) -> Value:
        return self.intrinsic(self.pick(INTRINSICS), a, self.operand(a.type))

    def overflow(self, a: Value) -> Value:
        name = f"llvm.{self.pick('sadd uadd ssub usub smul umul')}.with.overflow.{a.type.suffix}"
        pair = Type(f"{{{a.type}, {a.type.with_width(1)}}}")
        both = self.call(pair, name, a, self.operand(a.type))
        flag = self.emit(a.type.with_width(1), f"extractvalue {both}, 1")
        result = self.emit(a.type, f"extractvalue {both}, 0")
        return self.binary(self.pick("add sub xor"), result, self.resize(flag, a.type))

    def widened(self, a: Value) -> Value:
        """A high product, an average or a distance."""
        if a.type.width > 64:
            return a
        wide, extend = a.type.with_width(2 * a.type.width), self.pick("zext sext")
        x, y = (self.cast(extend, value, wide) for value in (a, self.operand(a.type)))
        opcode, shift = self.draw.choice([("mul", a.type.width), ("add", 1), ("sub", 0)])
        result = self.binary("lshr", self.binary(opcode, x, y), self.constant(wide, lambda: shift))
        if opcode == "sub":
            result = self.intrinsic("abs", result, Value(I1, "false"))
        return self.cast("trunc", result, a.type)

    def condition(self, a: Value) -> Value:
        floats = "fcmp " + self.pick("oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno")
        integers = "icmp " + self.pick("eq ne slt sle sgt sge ult ule ugt uge")
        return self.test(floats if a.type.is_float else integers, a, self.operand(a.type))

    def choice(self, a: Value) -> Value:
        if not a.type.is_float and self.draw.random() < 0.3:
            return self.resize(self.condition(a), a.type)
        return self.select(self.condition(a), self.operand(a.type), self.operand(a.type))

    def conversion(self, a: Value) -> Value:
        other = self.any_type(self.draw.random() < 0.3, bool(a.type.lanes))
        ty = Type(other.element, a.type.lanes)
        match a.type.is_float, ty.is_float:
            case False, False:
                return self.resize(a, ty)
            case False, True:
                return self.cast(self.pick("sitofp uitofp"), a, ty)
            case True, True:
                return self.cast("fpext" if ty.width > a.type.width else "fptrunc", a, ty)
        if not self.is_defined and self.draw.random() < 0.5:
            return self.cast(self.pick("fptosi fptoui"), a, ty)
        return self.call(
            ty, f"llvm.{self.pick('fptosi fptoui')}.sat.{ty.suffix}.{a.type.suffix}", a
        )

    def floating(self, a: Value) -> Value:
        match self.pick("fadd fsub fmul fdiv fneg fma " * 2 + FLOAT_INTRINSICS):
            case "fadd" | "fsub" | "fmul" | "fdiv" as name:
                return self.binary(name, a, self.operand(a.type))
            case "fneg":
                return self.emit(a.type, f"fneg {a}")
            case "minimum" | "maximum" if a.type.width > 64:
                return a  # LLVM 22 cannot select them.
            case name:
                more = {"fma": 2, "copysign": 1, "minimum": 1, "maximum": 1}.get(name, 0)
                return self.intrinsic(name, a, *(self.operand(a.type) for _ in range(more)))

    def lanes(self, a: Value) -> Value:
        count, element = a.type.lanes or 0, Type(a.type.element)
        if not count:
            ty = Type(a.type.element, 2 if a.type.width > 32 else 4)
            is_lane = a.type.width in (8, 16, 32, 64)
            return self.emit(ty, f"insertelement {self.operand(ty)}, {a}, i32 1") if is_lane else a
        match self.pick("shuffle shuffle extract bitcast reduce"):
            case "shuffle":
                lanes = self.draw.choice([count, count, 2, 4])
                picks = [
                    self.flag("poison") or self.draw.randrange(2 * count) for _ in range(lanes)
                ]
                mask = f"<{lanes} x i32> <{', '.join(f'i32 {pick}' for pick in picks)}>"
                text = f"shufflevector {a}, {self.operand(a.type)}, {mask}"
                return self.emit(Type(a.type.element, lanes), text)
            case "bitcast":
                width = self.draw.choice([8, 16, 32, 64])
                is_even = a.type.bits % width == 0 and a.type.bits > width
                ty = Type(f"i{width}", a.type.bits // width) if is_even else Type(f"i{a.type.bits}")
                return self.cast("bitcast", a, ty)
            case "reduce" if not a.type.is_float:
                name = self.pick("add mul and or xor smax smin umax umin")
                return self.call(element, f"llvm.vector.reduce.{name}.{a.type.suffix}", a)
        index = self.binary("urem", self.operand(I32), Value(I32, str(count)))
        return self.emit(element, f"extractelement {a}, {index}")

    def memory(self, a: Value) -> Value:
        """Stores a value, overwrites a part of it, and loads a part."""
        size = a.type.bits // 8
        if a.type.width % 8 or a.type.is_float:
            return a
        slot = self.emit(Type("ptr"), f"alloca {a.type}")
        if not self.is_defined and self.draw.random() < 0.5:
            slot = self.fresh(slot.type)

        def part() -> tuple[Type, Value]:
            count = self.draw.randint(1, min(size, 8))
            text = f"getelementptr i8, {slot}, i64 {self.draw.randint(0, size - count)}"
            return Type(f"i{8 * count}"), self.emit(slot.type, text)

        self.lines.append(f"store {a}, {slot}")
        ty, address = part()
        self.lines.append(f"store {self.operand(ty)}, {address}, align 1")
        ty, address = self.draw.choice([part(), (a.type, slot)])
        return self.emit(
            ty, f"load {self.pick('volatile _ _').strip('_')} {ty}, {address}, align 1"
        )

    def step(self, a: Value) -> Value:
        steps = [self.choice, self.conversion, self.lanes]
        if a.type.is_float:
            steps += [self.floating] * 4
        else:
            steps += [self.arithmetic, self.shift] * 2 + [self.division, self.bit_count]
            steps += [self.saturation, self.overflow, self.widened, self.memory]
        self.values.append(self.settled(self.draw.choice(steps)(a)))
        return self.values[-1]

    def digest(self, a: Value) -> Value:
        """An `i64` that depends on each bit."""
        whole = self.cast("bitcast", a, Type(f"i{a.type.bits}"))
        result = Value(I64, "0")
        for shift in range(0, a.type.bits, 64):
            word = self.resize(self.binary("lshr", whole, Value(whole.type, str(shift))), I64)
            result = self.binary("add", self.binary("mul", result, Value(I64, "31")), word)
        return result

    def define(self, name: str) -> str:
        value = self.fresh(self.any_type(self.draw.random() < 0.25))
        for _ in range(self.draw.randint(1, 5)):
            value = self.step(value)
        if self.draw.random() < 0.15 and not value.type.lanes:
            value, taken = Value(I64, "0"), self.condition(value)
            self.lines += [f"br {taken}, label %yes, label %no", "yes:", "ret i64 1", "no:"]
        elif self.is_defined:
            value = self.digest(value)
        if self.is_defined and self.draw.random() < 0.1 and value.name != "0":
            self.lines.append(f"%answer = call i64 @answer({value})")
            value = self.binary("sub", value, Value(I64, "%answer"))
        head = f"define {value.type} @{name}({', '.join(map(str, self.arguments))}) nounwind {{"
        return "\n  ".join([head, *self.lines, f"ret {value}"]) + "\n}"


def main_function(draw: random.Random, names: list[str], calls: int) -> str:
    lines = []
    for name in names:
        for call in range(calls):
            words = [corner(draw, draw.choice([64, 64, 32, 16])) for _ in range(ARGUMENTS)]
            arguments = ", ".join(f"i64 {word}" for word in words)
            lines.append(f"%{name}.{call} = call i64 @{name}({arguments})")
            printed = f"i32 {name[1:]}, {arguments}, i64 %{name}.{call}"
            lines.append(f"call i32 (ptr, ...) @printf(ptr @line, {printed})")
    line = "f%d" + " %lu" * (ARGUMENTS + 1)
    head = (
        f'@line = constant [{len(line) + 2} x i8] c"{line}\\0A\\00"\ndeclare i32 @printf(ptr, ...)'
    )
    return "\n  ".join([f"{head}\ndefine i32 @main() noinline optnone {{", *lines, "ret i32 0\n}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--functions", type=int, default=4)
    parser.add_argument("--calls", type=int, help="how often `main` calls each function")
    parser.add_argument("--fp80", action="store_true", help="also use x86's 80-bit floats")
    args = parser.parse_args()
    draw, declarations = random.Random(args.seed), set()
    names = [f"f{number}" for number in range(args.functions)]
    for name in names:
        function = Function(draw, args.calls is not None, args.fp80)
        print(function.define(name))
        declarations |= function.declarations
    print(*sorted(declarations), sep="\n")
    if args.calls is not None:
        print("define i64 @answer(i64 %question) noinline {\n  ret i64 42\n}")
    if args.calls:
        print(main_function(draw, names, args.calls))


if __name__ == "__main__":
    main()
