"""Unmodified FlagGems, whose Triton kernels replace the device's operators, against the CPU.

    pip install --no-deps flag_gems==5.0.2 sqlalchemy==2.0.48

With its dependencies, pip would replace NumPy by an older one.
"""

import contextlib

import pytest
import torch
import torch.nn.functional as F
import vaccel

transformers = pytest.importorskip("transformers")
triton = pytest.importorskip("triton")

TILE = 128  # The longest side of those tiles of its matrix kernels that fit the chip.


@pytest.fixture(scope="module")
def flag_gems(tmp_path_factory):
    # Its tuner would otherwise reuse what it chose for another chip or build.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLAGGEMS_CACHE_DIR", str(tmp_path_factory.mktemp("flaggems")))
        yield pytest.importorskip("flag_gems")


@contextlib.contextmanager
def launched_kernels():
    names = []

    def note(metadata):
        names.append(metadata.get()["name"])

    triton.knobs.runtime.launch_enter_hook.add(note)
    try:
        yield names
    finally:
        triton.knobs.runtime.launch_enter_hook.remove(note)


def test_finds_the_device(flag_gems):
    assert (flag_gems.vendor_name, flag_gems.device) == ("ascend", "npu")


OPERATORS = {
    "add": lambda x, y: torch.add(x, y[0], alpha=3),
    "gelu": lambda x, y: F.gelu(x, approximate="tanh"),
    "softmax": lambda x, y: x.softmax(-1),
    "layer_norm": lambda x, y: F.layer_norm(x, x.shape[1:], y[0], y[1]),
    "sum": lambda x, y: x.sum(1),
    "cumsum": lambda x, y: x.cumsum(1),
    "mm": torch.mm,
}


@pytest.mark.parametrize("name", OPERATORS)
def test_operator_matches_the_cpu(flag_gems, name):
    inputs = torch.randn(2, 256, 256, generator=torch.Generator().manual_seed(0))
    x, y = (tensor.to("npu") for tensor in inputs)
    with flag_gems.use_gems(), launched_kernels() as kernels:
        actual = OPERATORS[name](x, y)
    assert kernels
    torch.testing.assert_close(actual.cpu(), OPERATORS[name](*inputs), atol=1e-4, rtol=1e-4)


def test_reports_the_unmasked_rows_of_mm(flag_gems):
    """FlagGems' matrix kernels for this vendor read whole tiles, whatever the matrices' sizes."""
    x, y = torch.ones(13, 256, device="npu"), torch.ones(256, 256, device="npu")
    report = r"mm\.py:\d+ .* reads element 3328 of the storage of A"
    with flag_gems.use_gems(), pytest.raises(RuntimeError, match=report):
        torch.mm(x, y).cpu()
    vaccel.clear_faults()


@pytest.fixture
def distilgpt2():
    name = "distilbert/distilgpt2"
    text = "A neural processing unit multiplies large matrices, and an emulator"
    prompt = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt")
    return transformers.AutoModelForCausalLM.from_pretrained(name), prompt


def test_distilgpt2_predicts_the_cpus_tokens(flag_gems, distilgpt2):
    """With every operator of FlagGems, so the text and the vocabulary fill whole tiles."""
    model, prompt = distilgpt2
    vocabulary, known = model.config.vocab_size, prompt.input_ids.shape[1]
    tokens = model.generate(**prompt, max_length=TILE, do_sample=False)
    assert tokens.shape == (1, TILE)
    model.resize_token_embeddings(pad_to_multiple_of=TILE, mean_resizing=False)
    model, inputs = model.to("npu"), tokens.to("npu")
    with torch.no_grad(), flag_gems.use_gems(), launched_kernels() as kernels:
        logits = model(inputs, use_cache=False).logits
    predicted = logits.cpu()[0, known - 1 : -1, :vocabulary].argmax(-1)
    assert predicted.tolist() == tokens[0, known:].tolist()
    assert {"addmm_kernel", "embedding_kernel"} <= set(kernels)


def test_distilgpt2_generates_the_cpus_tokens(flag_gems, distilgpt2):
    model, prompt = distilgpt2
    expected = model.generate(**prompt, max_new_tokens=8, do_sample=False)
    model, prompt = model.to("npu"), prompt.to("npu")
    # The first two read past their matrices, argmax has a tile of 100 lanes, which stock Triton
    # refuses, and cat refuses the empty tensor that a cache starts as.
    unusable = ["addmm", "mm", "argmax", "cat"]
    with flag_gems.use_gems(exclude=unusable), launched_kernels() as kernels:
        actual = model.generate(**prompt, max_new_tokens=8, do_sample=False)
    assert actual.tolist() == expected.tolist()
    assert "embedding_kernel" in kernels
