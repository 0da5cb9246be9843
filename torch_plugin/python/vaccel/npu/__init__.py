"""`torch.npu`."""

import sys

from vaccel import inductor as _inductor
from vaccel.npu import amp, memory, random, streams
from vaccel.npu._device import (
    _is_in_bad_fork,
    _lazy_init,
    can_device_access_peer,
    current_device,
    device,
    device_count,
    device_of,
    get_device_capability,
    get_device_name,
    get_device_properties,
    init,
    is_available,
    is_initialized,
    set_device,
    synchronize,
)
from vaccel.npu._options import config, is_jit_compile_false, set_compile_mode
from vaccel.npu.amp import (
    get_amp_supported_dtype,
    get_autocast_dtype,
    is_autocast_enabled,
    is_bf16_supported,
    set_autocast_dtype,
    set_autocast_enabled,
)
from vaccel.npu.memory import (
    empty_cache,
    max_memory_allocated,
    max_memory_cached,
    max_memory_reserved,
    mem_get_info,
    memory_allocated,
    memory_cached,
    memory_reserved,
    memory_stats,
    memory_summary,
    reset_accumulated_memory_stats,
    reset_max_memory_allocated,
    reset_max_memory_cached,
    reset_peak_memory_stats,
    set_per_process_memory_fraction,
)
from vaccel.npu.random import (
    default_generators,
    get_rng_state,
    get_rng_state_all,
    initial_seed,
    manual_seed,
    manual_seed_all,
    seed,
    seed_all,
    set_rng_state,
    set_rng_state_all,
)
from vaccel.npu.streams import (
    Event,
    Stream,
    StreamContext,
    current_stream,
    default_stream,
    is_current_stream_capturing,
    set_stream,
    stream,
)

_DeviceGuard = device
__getattr__ = _inductor.backend_class


def _register_submodules(package: str) -> None:
    """Lets `import <package>.amp` and its like find these modules."""
    sys.modules[package] = sys.modules[__name__]
    for module in (amp, memory, random, streams):
        sys.modules[module.__name__.replace(__name__, package)] = module
