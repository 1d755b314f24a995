"""Optional dependencies."""

from importlib import import_module
from types import ModuleType


def install_command(extra: str) -> str:
    """How to install an extra."""
    return f'run `pip install ".[{extra}]"` in a clone of gpu-apriori'


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ValueError(f"{purpose} needs the {extra} extra: {install_command(extra)}") from error
