"""A `Child`: its package and its name are the arguments, and its context is on the input."""

import importlib
import logging
import pickle
import sys

from twin_node.common.errors import TwinError

logging.basicConfig(format="twin: %(message)s")
context, errors = pickle.load(sys.stdin.buffer)
try:
    importlib.import_module(".".join(sys.argv[1:])).run(context)
except TwinError as error:
    errors.post(pickle.dumps(error))
    sys.exit(2)
