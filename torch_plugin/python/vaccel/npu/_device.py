"""Choosing and describing devices."""

from dataclasses import dataclass

import torch

from vaccel import _C

Device = torch.device | str | int | None

_initialized = False
_is_in_bad_fork = _C.is_in_bad_fork


def _lazy_init() -> None:
    """Torch calls this before it first uses the device, and again in a forked child."""
    global _initialized
    if _is_in_bad_fork():
        raise RuntimeError(
            "Cannot re-initialize NPU in forked subprocess. As with the real device, a process "
            "that has used it must start children with the 'spawn' or 'forkserver' method."
        )
    _C.watch_for_fork()
    _initialized = True


def init() -> None:
    _lazy_init()


def is_initialized() -> bool:
    return _initialized and not _is_in_bad_fork()


def is_available() -> bool:
    return True


def device_count() -> int:
    return _C.device_count()


def current_device() -> int:
    if not _initialized:
        _lazy_init()
    return _C.current_device()


def _index_of(device: Device) -> int:
    """The current device if `device` names none. Raises for one that does not exist."""
    if isinstance(device, str):
        device = torch.device(device)
    if isinstance(device, torch.device):
        if device.type != "npu":
            raise ValueError(f"Expected an npu device, but got: {device}")
        device = device.index
    if device is None or device < 0:
        return current_device()
    if device >= device_count():
        raise RuntimeError(
            f"there is no device {device}; ids run from 0 to {device_count() - 1} "
            "(VACCEL_DEVICES sets how many there are)"
        )
    return device


def set_device(device: Device) -> None:
    torch.accelerator.set_device_index(_index_of(device))


def synchronize(device: Device = None) -> None:
    torch.accelerator.synchronize(_index_of(device))


class device:
    """Makes a device current for a `with` block. None and negative numbers change nothing."""

    def __init__(self, device: Device) -> None:
        unchanged = device is None or (isinstance(device, int) and device < 0)
        self.idx = -1 if unchanged else _index_of(device)
        self.prev_idx = -1

    def __enter__(self) -> None:
        self.prev_idx = current_device()
        set_device(self.idx)

    def __exit__(self, *exception: object) -> None:
        if self.idx >= 0:
            set_device(self.prev_idx)


class device_of(device):
    def __init__(self, obj: torch.Tensor | torch.UntypedStorage) -> None:
        super().__init__(obj.device if obj.device.type == "npu" else None)


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    total_memory: int
    cube_core_num: int
    vector_core_num: int
    L2_cache_size: int
    # Kernel libraries read these as CUDA's, and from 9 up they turn on paths for Hopper.
    major: int = 8
    minor: int = 0

    @property
    def multi_processor_count(self) -> int:
        return self.vector_core_num


def get_device_properties(device: Device = None) -> DeviceProperties:
    _index_of(device)
    return DeviceProperties(**_C.chip_properties())


def get_device_name(device: Device = None) -> str:
    return get_device_properties(device).name


def get_device_capability(device: Device = None) -> tuple[int, int]:
    properties = get_device_properties(device)
    return properties.major, properties.minor


def can_device_access_peer(device: Device, peer_device: Device) -> bool:
    return _index_of(device) != _index_of(peer_device)
