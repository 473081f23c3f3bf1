"""The recipe at the top of the Isaac Lab module, on the URDF that is exported beside it."""

import re
import runpy
import textwrap
from xml.etree import ElementTree

import pytest
from plant import JOINTS, VISCOUS


def test_the_recipe_counts_viscous_friction_once(worn):
    urdf, module = worn.folder / "both.urdf", worn.folder / "both.py"
    assert worn("export", "urdf", "--out", urdf).code == 0
    assert "count viscous friction twice" in " ".join(
        worn("export", "isaaclab", "--out", module).out.split()
    )
    names = runpy.run_path(module) | {"ImplicitActuatorCfg": dict}
    recipe = re.search(r"^ +actuators = \{$.*?^ +\}$", names["__doc__"], re.M | re.S)[0]
    exec(textwrap.dedent(recipe), names)

    cfg, joint = names["actuators"][JOINTS[0]], f"joint[@name='{JOINTS[0]}']/dynamics"
    imported = float(ElementTree.parse(urdf).find(joint).get("damping"))
    drive = imported if cfg["damping"] is None else cfg["damping"]  # As Isaac Lab resolves it.
    assert drive + cfg["viscous_friction"] == pytest.approx(VISCOUS[0], rel=0.1)
    assert set(names["actuators"]) == set(JOINTS)

    # Configurations that pass gains of their own beside these settings must still load.
    assert all({"stiffness", "damping"}.isdisjoint(each) for each in names["ACTUATORS"].values())
