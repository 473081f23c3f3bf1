"""How long `twin compensate` takes for a long plan, beside copying that plan through `csv`."""

import argparse
import csv
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

import twin_node.sim
from twin_node.model.urdf import Urdf

URDF = Path(twin_node.sim.__file__).with_name("arm.urdf")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=150_000)
    t = np.arange(parser.parse_args().rows) / 500
    names = list(Urdf(URDF.read_text(), URDF.name).joints)
    with tempfile.TemporaryDirectory() as folder:

        def twin(*arguments):
            command = sys.executable, "-m", "twin_node.cli", *arguments, "--state", "state"
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        joints = {name: {"max_offset": 0.01} for name in names}
        settings = {"robot": "arm", "urdf": str(URDF), "correction": {"mode": "ideal"}}
        Path(folder, "robot.yaml").write_text(yaml.safe_dump(settings | {"joints": joints}))
        for name in names:
            twin("maintenance", "measure", name, "--backlash", "3arcmin", "--stiffness", "3e4")
        plan, header = Path(folder, "plan.csv"), ",".join(f"{name}.position" for name in names)
        table = np.column_stack([t, np.sin(np.outer(t, np.linspace(0.5, 1.5, len(names))))])
        np.savetxt(plan, table, "%.6f", ",", header=f"time,{header}", comments="")

        began = time.perf_counter()
        with plan.open() as old, Path(folder, "copy.csv").open("w") as new:
            csv.writer(new).writerows(csv.reader(old))
        copied = time.perf_counter()
        twin("compensate", "plan.csv", "--out", "out.csv")
        print(
            f"{len(t):,} rows of {len(names)} joints: {time.perf_counter() - copied:.1f} s, ",
            end="",
        )
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{peak:.0f} MB at most; a plain copy takes {copied - began:.1f} s")


if __name__ == "__main__":
    main()
