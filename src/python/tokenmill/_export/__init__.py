"""The export that `python -m tokenmill` runs."""
