"""Dialogue models, which predict a reply from the preceding turns. The models require torch; `markers` does not."""

import importlib
from typing import TYPE_CHECKING, Any

from edusim.errors import InputError

if TYPE_CHECKING:
    from edusim.dialogue.discourse_markers import Markers, markers
    from edusim.dialogue.model import DialogueEvaluation, Model, load
    from edusim.dialogue.plots import Attention
    from edusim.dialogue.training import train

__all__ = ["Attention", "DialogueEvaluation", "Markers", "Model", "load", "markers", "train"]
_MODULES = {"Attention": "plots", "Markers": "discourse_markers", "markers": "discourse_markers", "train": "training"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'edusim.dialogue' has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(f"edusim.dialogue.{_MODULES.get(name, 'model')}"), name)
    except ImportError as error:
        raise InputError(f'{name} requires torch ({error}). In the checkout, run: pip install ".[dialogue]"') from None
