"""The few functions of the vendor's extension module that kernel launchers call."""

from vaccel import _C

_npu_getDevice = _C.current_device
_npu_getCurrentRawStream = _npu_getCurrentRawStreamNoWait = _C.raw_stream
