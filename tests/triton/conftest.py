import os

import pytest
import torch
import triton


@pytest.fixture(scope="session", autouse=True)
def _temporary_cache(tmp_path_factory):
    """Keeps compiled kernels out of the home folder, unless a cache has been asked for."""
    with pytest.MonkeyPatch.context() as patch:
        if "TRITON_CACHE_DIR" not in os.environ:
            patch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.mktemp("triton-cache")))
        yield


def _bytes_of(tensor):
    return tensor.view(-1).view(torch.uint8)


@pytest.fixture
def launch():
    """Runs a kernel on copies of contiguous CPU tensors, and copies them back.

    They travel as bytes, since the real torch_npu lacks some dtypes.
    """

    def run(kernel, grid, *arguments, **keywords):
        tensors = {id(a): a for a in arguments if isinstance(a, torch.Tensor)}
        copies = {key: _bytes_of(tensor).to("npu") for key, tensor in tensors.items()}
        passed = [
            triton.reinterpret(copies[id(a)], a.dtype) if id(a) in copies else a for a in arguments
        ]
        compiled = kernel[grid](*passed, **keywords)
        for key, tensor in tensors.items():
            _bytes_of(tensor).copy_(copies[key].cpu())
        return compiled

    return run


@pytest.fixture
def import_file():
    """Runs a Python file, and gives its names. Triton needs a kernel's source in a file."""

    def run(path):
        names = {"__name__": path.stem}
        exec(compile(path.read_bytes(), str(path), "exec"), names)
        return names

    return run
