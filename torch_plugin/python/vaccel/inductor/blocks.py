"""Fits the block sizes that Inductor chose for a GPU to the chip's unified buffer."""

import copy
from typing import Any

from torch._inductor.runtime.triton_heuristics import DEFER, CachingAutotunerPlugin


def _blocks_of(config: Any) -> frozenset[tuple[str, int]]:
    """What tells configurations apart: warps and stages change nothing on this chip."""
    return frozenset(config.kwargs.items())


def _halved(config: Any, facts: dict[str, Any]) -> Any:
    """The configuration with one block halved, or None if none can be."""
    # A split scan's workspace has room for only so many blocks.
    is_split_scan = facts.get("grid_type") == "SplitScanGrid"
    floors = {
        "XBLOCK": facts.get("min_xblock"),
        "R0_BLOCK": facts.get("min_split_scan_rblock" if is_split_scan else "min_rblock"),
    }
    sizes = {
        name: size
        for name, size in config.kwargs.items()
        if "BLOCK" in name and size > (floors.get(name) or 1)
    }
    if not sizes:
        return None
    halved = copy.deepcopy(config)
    halved.kwargs[max(sizes, key=sizes.__getitem__)] //= 2
    return halved


class _Fitter(CachingAutotunerPlugin):
    def pre_compile(self, autotuner: Any) -> object:
        from vaccel import _triton

        capacity = _triton.chip()["unified_buffer_bytes"]
        if autotuner.configs:
            autotuner.configs = list({_blocks_of(c): c for c in autotuner.configs}.values())
        autotuner._precompile_worker()
        fitted = {}
        for result in autotuner.compile_results:
            while result.kernel.metadata.shared > capacity and (
                config := _halved(result.config, autotuner.inductor_meta)
            ):
                autotuner._ensure_kernel_loaded()
                result = autotuner._precompile_config(config)
            fitted[_blocks_of(result.config)] = result
        autotuner.compile_results = list(fitted.values())
        return DEFER


def register(heuristics: Any) -> None:
    """A patch: autotuners take plugins, but there is no call that adds one."""
    plugins_of = heuristics.get_caching_autotuner_plugins

    def with_fitter(autotuner: Any) -> list[CachingAutotunerPlugin]:
        plugins: list[CachingAutotunerPlugin] = plugins_of(autotuner)
        # The sizes of a user's kernel or a template are not ours to change.
        if autotuner.device_props.type == "npu" and autotuner.size_hints:
            plugins.append(_Fitter())
        return plugins

    heuristics.get_caching_autotuner_plugins = with_fitter
