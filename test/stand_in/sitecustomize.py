"""With this folder in PYTHONPATH, the daemon's nodes run as on the middleware in STAND_IN."""

import os
import sys

from middlewares import pretend

if "twin_node.ros" in sys.orig_argv:
    pretend(os.environ["STAND_IN"])
