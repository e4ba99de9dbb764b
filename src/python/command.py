#!python
"""The `tokenmill` command of a wheel. It imports next to nothing, and becomes the program."""

import os
import sys

# A checkout on PYTHONPATH may shadow the package, and has no program.
for folder in sys.path:
    program = f"{folder}/tokenmill/bin/tokenmill"
    if os.access(program, os.X_OK):
        os.environ.setdefault("TOKENMILL_PYTHON", sys.executable)
        os.execv(program, ["tokenmill", *sys.argv[1:]])
sys.exit("tokenmill: the program is missing from this Python's packages; install the wheel again")
