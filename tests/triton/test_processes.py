"""What needs a process of its own."""

import json
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
KERNEL = """
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def count_down(x):
        while tl.load(x + tl.program_id(0)) != 0:
            tl.atomic_add(x + tl.program_id(0), -2)

    def run(*numbers):
        x = torch.tensor(numbers).npu()
        count_down[(len(numbers),)](x)
        torch.npu.synchronize()
        return x.tolist()
"""


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
def test_each_engine_passes(run_python, tmp_path, engine):
    """Triton's LLVM is loaded first here, and then the JIT's."""
    files = [FOLDER / f"test_{name}.py" for name in ("language", "memory", "random_indexing")]
    result = run_python(
        arguments=["-m", "pytest", "-q", "-p", "no:cacheprovider", *files],
        VACCEL_ENGINE=engine,
        VACCEL_CACHE_DIR=str(tmp_path / "jit"),
        RANDOM_KERNELS="8",
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert any((tmp_path / "jit").rglob("*")) == (engine == "jit")


def test_the_jit_may_load_its_llvm_before_triton(run_python, tmp_path):
    first = """
    import ctypes, sys
    from pathlib import Path
    import vaccel

    ctypes.CDLL(next(Path(vaccel.__file__).parent.glob("home/lib*/libvaccel_jit.so")))
    assert "libLLVM" in Path("/proc/self/maps").read_text() and "triton" not in sys.modules
    """
    result = run_python(
        first + KERNEL + "    print(run(4, 8))",
        VACCEL_ENGINE="jit",
        VACCEL_CACHE_DIR=str(tmp_path / "jit"),
        TRITON_CACHE_DIR=str(tmp_path / "triton"),
    )
    assert result.stdout == "[0, 0]\n", result.stderr
    assert any((tmp_path / "jit").rglob("*"))


def test_an_endless_loop_ends_and_kernels_are_on_the_timeline(run_python, tmp_path):
    rest = """
    import vaccel

    try:
        run(2, 3)
    except RuntimeError as error:
        print(error)
    vaccel.clear_faults()
    print(run(2, 4, 600))
    """
    tracer = Path(sys.executable).with_name("vaccel-trace")
    result = run_python(KERNEL + rest, prefix=[tracer, "--"], VACCEL_KERNEL_TIMEOUT="1")
    assert result.returncode == 0, result.stderr
    for words in ("count_down", "program (1, 0, 0)", "script.py:", "time limit", "[0, 0, 0]\n"):
        assert words in result.stdout

    events = json.loads((tmp_path / "vaccel-trace.json").read_text())["traceEvents"]
    endless, ended = (e for e in events if e["ph"] == "X" and e["name"] == "count_down")
    assert endless["args"]["fault"]
    assert (ended["cat"], ended["args"]["detail"]) == ("kernel", "3 programs")
    assert ended["args"]["bytes"] > 0
    assert ended["dur"] > 10


def test_the_backend_does_nothing_unless_it_is_asked_to(run_python):
    code = """
    import sys
    from pathlib import Path
    import triton, vaccel

    assert not triton.backends.backends["vaccel"].driver.is_active()
    assert "torch" not in sys.modules
    ours = str(Path(vaccel.__path__[0]).resolve())
    print([line for line in Path("/proc/self/maps").read_text().splitlines() if ours in line])
    """
    result = run_python(code, VACCEL_EMULATE=None)
    assert result.stdout == "[]\n", result.stderr
