"""Pictures. Each function returns a Plotly figure, and needs the plot extra."""

from .curves import normalization
from .items import item_frequencies
from .rules import matrix, network, scatter

__all__ = ["item_frequencies", "matrix", "network", "normalization", "scatter"]
