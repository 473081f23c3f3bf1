import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
FLAGS = "-std=c++17", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"
CHECKS = "-D_GLIBCXX_ASSERTIONS", "-static-libstdc++"
WRAPS = "-Wl,--wrap=malloc,--wrap=free,--wrap=pthread_mutex_lock"


class Controller:
    """The C++ `CommandCorrector`, in a process that ends if its cycle allocates or locks."""

    def __init__(self, process, driven):
        self._process, self._driven = process, driven

    def ask(self, *words):
        print(*words, file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        assert reply, f"the driver exited with {self._process.wait()}"
        return reply.rstrip("\n")

    def receive(self, now, data, names):
        self.ask("model", now, f"x{data.hex()}", *names)

    def step(self, now, stamp, samples, commands=None):
        """`samples` has a row for each joint. Without commands, it gives the corrections."""
        commands = np.zeros(self._driven) if commands is None else commands
        values = np.concatenate([[now, stamp], np.ravel(samples), commands])
        return np.frombuffer(bytes.fromhex(self.ask("step", f"x{values.tobytes().hex()}")))

    def withheld(self, now):
        return self.ask("withheld", now).split("|")[:-1]


@pytest.fixture(scope="session")
def driver(program, tmp_path_factory):
    path, source = tmp_path_factory.mktemp("cpp") / "driver", HERE / "driver.cpp"
    include = "-I", HERE.parents[1] / "include"
    options = *FLAGS, *CHECKS, WRAPS, "-pthread", *include
    subprocess.run([program("g++"), *options, source, "-o", path], check=True)
    return path


@pytest.fixture
def controller(driver):
    """Makes one that adds a "torque" or an "offset", within `limits` by the joints' names."""
    with ExitStack() as stack:

        def make(kind, limits, observed=()):
            command = [driver, kind, *(f"{name}={x}" for name, x in limits.items()), *observed]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            return Controller(stack.enter_context(subprocess.Popen(command, **pipes)), len(limits))

        yield make
