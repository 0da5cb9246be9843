"""Random kernels of index arithmetic, masks, pointers and loops.

The same source runs on the device, and as plain Python on PyTorch's CPU tensors.
RANDOM_KERNELS sets how many there are.
"""

import math
import os
import random
import re
import textwrap

import pytest
import torch

HALF = 2048  # `src` points to the middle of twice as many elements.
MOST_LANES = 512
STATEMENTS = 70
SCALARS = {"two": 2, "seven": 7, "back": -3, "big": 2**31 - 6}
HEAD = f"""import triton
import triton.language as tl

@triton.jit
def kernel(memory, out, {", ".join(SCALARS)}):
    src = memory + {HALF}
    start = tl.cast(src, tl.int64)
"""


class Unfit(Exception):
    """The statement is not one that a kernel may run."""


class Pointer:
    dtype = "pointer"

    def __init__(self, index):
        self.index = index
        self.shape = index.shape

    def __add__(self, offset):
        return Pointer(self.index + offset.long())


def rearranging(function):
    def apply(value, *arguments):
        if isinstance(value, Pointer):
            return Pointer(function(value.index, *arguments))
        return function(value, *arguments)

    return staticmethod(apply)


class Reference:
    """Stands for `triton.language`."""

    int8, int16, int32, int64 = torch.int8, torch.int16, torch.int32, torch.int64
    minimum = staticmethod(torch.minimum)
    expand_dims = rearranging(torch.unsqueeze)
    broadcast_to = rearranging(lambda x, shape: x if list(x.shape) == shape else x.expand(shape))
    permute = rearranging(torch.permute)
    reshape = rearranging(torch.reshape)

    def __init__(self, memory):
        self.memory = memory.clone()

    def arange(self, start, end):
        return torch.arange(start, end, dtype=torch.int32)

    def cast(self, value, dtype):
        return 4 * value.index if isinstance(value, Pointer) else value.to(dtype)

    def sum(self, value, axis):
        return value.sum(axis).to(value.dtype)

    def where(self, mask, a, b):
        if isinstance(a, Pointer):
            return Pointer(torch.where(mask, a.index, b.index))
        return torch.where(mask, a, b)

    def _active(self, pointer, mask):
        if not pointer.shape and mask.shape:
            raise Unfit
        index, mask = torch.broadcast_tensors(pointer.index, mask)
        if ((index[mask] < -HALF) | (index[mask] >= HALF)).any():
            raise Unfit
        return index[mask] + HALF, mask

    def load(self, pointer, mask=None, other=0):
        index, mask = self._active(pointer, torch.tensor(True) if mask is None else mask)
        result = torch.as_tensor(other, dtype=torch.int32).expand(mask.shape).clone()
        result[mask] = self.memory[index]
        return result

    def store(self, pointer, value, mask):
        index, mask = self._active(pointer, mask.broadcast_to(pointer.shape))
        self.memory[index] = value.expand(mask.shape)[mask]

    def atomic_add(self, pointer, value, mask):
        if mask.ndim != len(pointer.shape):
            raise Unfit
        index, _ = self._active(pointer, mask.broadcast_to(pointer.shape))
        self.memory.index_add_(0, index, torch.full_like(index, value, dtype=torch.int32))


# In braces: x and y are integers of one type, and s is a scalar of it; w is an i32; m and n are
# masks; p and q are pointers; v is any value; a is an axis of x; c is a constant.
INSIDE = f"((tl.cast({{p}}, tl.int64) - start + {4 * HALF}) >> {(4 * HALF).bit_length()} == 0)"
FORMS = {
    "$ = tl.arange({range})": 3,
    "$ = {x} + {y}": 8,
    "$ = {x} - {y}": 3,
    "$ = {x} * {y}": 1,
    "$ = {x} * {s}": 3,
    "$ = {c} * {x}": 2,
    "$ = {x} + {s}": 2,
    "$ = {c} - {x}": 1,
    "$ = {x} & 5": 1,
    "$ = tl.minimum({x}, {y})": 1,
    "$ = {w} + big": 1,
    "$ = {w} + big + seven + big": 1,
    "$ = tl.cast({w} + 2147483642, tl.int64) - 2147483642": 1,
    "$ = tl.cast({w} + 2147483647, tl.int64) + 2147483647": 1,
    "$ = tl.cast({x}, tl.int64)": 3,
    "$ = tl.cast({x}, tl.int32)": 1,
    "$ = tl.expand_dims({v}, {new_axis})": 14,
    "$ = tl.broadcast_to({v}, {wider})": 3,
    "$ = tl.permute({v}, {order})": 3,
    "$ = tl.reshape({v}, {turned})": 1,
    "$ = tl.sum({x}, {a})": 1,
    "$ = {x} < {s}": 4,
    "$ = {s} >= {x}": 1,
    "$ = {x} <= {y}": 1,
    "$ = {w} + big < back": 1,
    "$ = {m} & {n}": 6,
    "$ = {m} | ~{n}": 1,
    "$ = tl.where({m}, {x}, {y})": 1,
    "$ = tl.where({m}, {p}, {q})": 1,
    "$ = src + {x}": 6,
    "$ = {p} + {x}": 6,
    "$ = {p} + tl.cast({x}, tl.int8)": 1,
    "$ = {p} + -tl.cast(big, tl.int64) + ({w} + big)": 2,
    "$ = tl.load({p})": 4,
    "$ = tl.load({p}, {m}, -1)": 8,
    "$ = tl.load(src + {x}, {m}, {w})": 4,
    f"$ = tl.load({{p}}, {INSIDE}, -1)": 3,
    f"$ = tl.load({{p}}, {{m}} & {INSIDE}, -1)": 3,
    "tl.store({p}, tl.load({p}, {m}, 0) + 1, {m})": 2,
    "tl.atomic_add({p}, 3, {m})": 1,
    # Only the next round keeps the first value alive.
    "$ = {x} * {y} + 1\nfor _ in range(two):\n    {x} = ({x} ^ $) - ({x} >> 1) * ({x} & 1)": 1,
    "loop": 5,
    "branch": 2,
}
# These change values that exist.
UPDATES = [
    "{p} += {s}",
    "{p} += {s}\n{w} += tl.load({p}, {m}, 0)",
    "{w} += tl.load({p})\n{p} += {x}",
    "{p}, {q} = {q} + {s}, {p}",
    "{x}, {y} = {y}, {x} + {y}",
    "{x}, {y} = {y}, {x}",
    "{w} += tl.load(src + {x}, {x} < {s}, 0)\n{x} += {s}",
    "{m} = {m} & ({x} < {s})",
]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lengths = [self.random.choice(lengths) for lengths in ([8, 16], [2, 4, 8, 32])]
        self.memory = torch.randint(-40, 40, (2 * HALF,), dtype=torch.int32)
        self.reference = Reference(self.memory)
        self.values = {name: torch.tensor(n, dtype=torch.int32) for name, n in SCALARS.items()}
        self.values["src"] = Pointer(torch.tensor(0))
        self.statements = []
        self.add("wide = tl.cast(seven, tl.int64)")
        for length in self.lengths:
            self.add(f"r{len(self.statements)} = tl.arange(0, {length})")
        while len(self.statements) < STATEMENTS:
            try:
                self.add(self.draw().replace("$", f"v{len(self.statements)}"))
            except (Unfit, IndexError, RuntimeError):
                continue

    def add(self, statement):
        self.reference, self.values = self.outcome(statement)
        self.statements.append(statement)

    def outcome(self, statement):
        reference, values = Reference(self.reference.memory), dict(self.values)
        names = {"tl": reference, "start": 0}
        # Triton's `+=` changes no tensor in place.
        exec(re.sub(r"(\w+) \+= (.*)", r"\1 = \1 + (\2)", statement), names, values)
        values.pop("_", None)
        for name, value in values.items():
            old = self.values.get(name, value)
            if (old.shape, old.dtype) != (value.shape, value.dtype):
                raise Unfit
            if math.prod(value.shape) > MOST_LANES or len(value.shape) > 3:
                raise Unfit
        # Triton's front end does not carry a variable that a loop sets to an alias of itself.
        indices = [
            value.index if isinstance(value, Pointer) else value for value in values.values()
        ]
        if len(values) > len(self.values) and any(indices[-1] is old for old in indices[:-1]):
            raise Unfit
        return reference, values

    def draw(self):
        (form,) = self.random.choices(list(FORMS), FORMS.values())
        if form == "loop":
            return self.block(self.random.choice(["for _ in range(two):", "for _ in range(3):"]))
        if form == "branch":
            # The body that does not run is the same, and so is known to be well typed.
            body = self.block("")
            return f"if two < seven:{body}\nif two > seven:{body}"
        return self.fill(form)

    def block(self, head, depth=0):
        body = [self.fill(self.random.choice(UPDATES)) for _ in range(self.random.randint(1, 2))]
        for update in body:
            self.outcome(update)
        if depth == 0 and self.random.random() < 0.3:
            body.insert(self.random.randint(0, 1), self.block("for _ in range(two):", 1))
        return head + "\n" + textwrap.indent("\n".join(body), "    ")

    def pick(self, *dtypes, scalar=False):
        """Mostly a recent tile."""
        names = [n for n, v in self.values.items() if v.dtype in dtypes and n != "big"]
        if scalar or self.random.random() < 0.9:
            names = [n for n in names if bool(self.values[n].shape) != scalar]
        return self.random.choice(names[-self.random.choice([3, 8, 100]) :])

    def fill(self, form):
        choice = self.random.choice
        integer = choice([torch.int32, torch.int32, torch.int64])
        kinds = {"x": [integer], "y": [integer], "w": [torch.int32], "m": [torch.bool]}
        kinds |= {"n": [torch.bool], "p": ["pointer"], "q": ["pointer"]}
        kinds["v"] = [integer, torch.bool, "pointer"]
        parts = {key: self.pick(*kinds[key]) for key in kinds if f"{{{key}}}" in form}
        shape = list(self.values[parts.get("v", parts.get("x", "two"))].shape)
        is_parameter = not set(parts.values()).isdisjoint([*SCALARS, "src"])
        if ("{v}" in form and not shape) or (is_parameter and (form in UPDATES or "for" in form)):
            raise Unfit
        start = choice([0, 0, 3])
        return form.format(
            **parts,
            s=self.pick(integer, scalar=True),
            c=choice([0, 1, -1, 4, 16]),
            a=self.random.randrange(len(shape)) if shape else 1,
            range=f"{start}, {start + choice([1, *self.lengths])}",
            new_axis=choice([0, len(shape), self.random.randint(0, len(shape))]),
            wider=[choice(self.lengths) if length == 1 else length for length in shape],
            order=self.random.sample(range(len(shape)), len(shape)),
            turned=shape[::-1],
        )

    def observed(self):
        """What was loaded or changed, and what nothing else reads."""
        text = "\n".join(self.statements)
        for name in self.values:
            uses = len(re.findall(rf"\b{name}\b", text))
            if uses == 1 or re.search(rf"\b{name} = tl.load|^ +{name}\b", text, re.MULTILINE):
                yield name

    def source_and_results(self):
        """Each observed value goes to `out` as i64; a pointer as its distance from `src`."""
        lines, results = list(self.statements), []
        for name in self.observed():
            value = self.reference.cast(self.values[name], torch.int64)
            text = f"tl.cast({name}, tl.int64)"
            if isinstance(self.values[name], Pointer):
                text += " - start"
            place = f"out + {sum(map(len, results))}"
            if value.shape:
                place += f" + tl.arange(0, {value.numel()})"
                text = f"tl.reshape({text}, [{value.numel()}])"
            lines.append(f"tl.store({place}, {text})")
            results.append(value.flatten())
        return HEAD + textwrap.indent("\n".join(lines), "    ") + "\n", torch.cat(results)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_KERNELS", "40"))))
def test_a_random_kernel_matches_pytorch(seed, tmp_path, import_file, launch):
    program = Program(seed)
    source, expected = program.source_and_results()
    (tmp_path / "random_kernel.py").write_text(source)
    kernel = import_file(tmp_path / "random_kernel.py")["kernel"]
    memory, out = program.memory.clone(), torch.zeros_like(expected)
    launch(kernel, (1,), memory, out, *SCALARS.values())
    assert torch.equal(out, expected), source
    assert torch.equal(memory, program.reference.memory), source
