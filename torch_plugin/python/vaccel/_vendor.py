"""Puts vaccel's libraries under the vendor's own torch_npu."""

import os
import sys

from vaccel._control import HOME, library

# All that torch_npu links or opens by bare name. The loader gives it the one that is already
# loaded under that name, so neither LD_LIBRARY_PATH nor a real toolkit on it plays any part.
_LIBRARIES = (
    *("ascendcl", "acl_op_compiler", "acl_tdt_channel", "ge_runner", "graph", "hccl"),
    *("nnopbase", "opapi"),
    *("ascend_dump", "ascend_hal", "ascend_ml", "ascendsk", "dcmi", "hcomm", "lcal"),
    *("msprofiler", "mspti"),
)


def load_libraries() -> None:
    """Call it after torch has loaded libtorch, which the operator libraries link."""
    os.environ["ASCEND_HOME_PATH"] = os.environ["ASCEND_TOOLKIT_HOME"] = HOME
    os.environ["ASCEND_OPP_PATH"] = os.path.join(HOME, "opp")
    for name in _LIBRARIES:
        library(name)


def drain_task_queues() -> None:
    """Waits until torch_npu has handed every queued launch to the runtime, not until they ran."""
    npu = sys.modules.get("torch_npu.npu")
    is_vendors = "torch_npu._C" in sys.modules and "vaccel._C" not in sys.modules
    if not is_vendors or not npu or not npu.is_initialized():
        return
    import ctypes

    context_state, active = library("ascendcl").aclrtGetPrimaryCtxState, ctypes.c_int32()
    for device in range(npu.device_count()):
        if context_state(device, None, ctypes.byref(active)) == 0 and active.value:
            with npu.device(device):
                npu.current_stream().npu_stream  # noqa: B018 - Reading the handle is what waits.
