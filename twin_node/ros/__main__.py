"""One node, as the supervisor starts it: its name as the argument, and its context on the input."""

import importlib
import logging
import pickle
import sys

from twin_node.common.errors import TwinError

logging.basicConfig(format="twin: %(message)s")
try:
    importlib.import_module(f"twin_node.ros.{sys.argv[1]}").run(pickle.load(sys.stdin.buffer))
except TwinError as error:
    print(f"twin: {error}", file=sys.stderr)
    sys.exit(2)
