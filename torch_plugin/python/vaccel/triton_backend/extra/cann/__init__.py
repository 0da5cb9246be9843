"""`triton.language.extra.cann`. vaccel's import hook serves this package under that name."""

from . import extension, libdevice

__all__ = ["extension", "libdevice"]
