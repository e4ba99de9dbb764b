"""Makes and reads tokenmill's datasets, and feeds them to a training loop.

The names in `__all__` are the whole interface, with those of `tokenmill.trl`.
"""

from ._collators import Collator, DeepSpeedChatCollator
from ._commands import convert, curate, estimate, export
from ._dataset import Dataset, open
from ._errors import DatasetError, ProgramError, UsageError
from ._items import Document, MaskedIds, Origin, Packed, Pair, Window
from ._join import join
from ._media import Media
from ._mix import mix
from ._pack import pack
from ._samplers import Sampler, TokenBudgetSampler
from ._view import View

__version__ = "0.1.0"

__all__ = [
    "Collator",
    "Dataset",
    "DatasetError",
    "DeepSpeedChatCollator",
    "Document",
    "MaskedIds",
    "Media",
    "Origin",
    "Packed",
    "Pair",
    "ProgramError",
    "Sampler",
    "TokenBudgetSampler",
    "UsageError",
    "View",
    "Window",
    "convert",
    "curate",
    "estimate",
    "export",
    "join",
    "mix",
    "open",
    "pack",
]
