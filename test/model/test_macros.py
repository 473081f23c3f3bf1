"""A xacro file as the description, with `xacro_args`."""

import pytest
from plant import URDF, Robot

from twin_node.common.errors import ConfigError
from twin_node.model import conversion, macros
from twin_node.model.config import load_config
from twin_node.model.robot import describe_robot


def xacro(folder, macros=""):
    head = '<robot name="three" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    head += '<xacro:arg name="geared" default="false"/>' + macros
    text = URDF.replace('<robot name="three">', head).replace('value="5"', 'value="$(arg kg)"')
    text = text.replace('effort="120"', "effort=\"${200 if '$(arg geared)' == 'true' else 120}\"")
    (path := folder / "arm.xacro").write_text(text)
    return path


def described(path, arguments):
    (config := path.with_name("robot.yaml")).write_text(
        f"{{robot: r, urdf: {path.name}, joints: {{lift: }}, xacro_args: {arguments}}}"
    )
    return describe_robot(load_config(config))


def test_arguments_reach_the_model(tmp_path):
    robot = described(xacro(tmp_path), "{kg: 7.5, geared: true}")
    assert (robot.chains[0].body.nominal[0], robot.joints[0].peak_torque) == (9.5, 200)


def test_a_missing_argument_is_named_with_its_key(tmp_path):
    with pytest.raises(ConfigError, match=r"arm.xacro: .*argument `kg` has no value.*`xacro_args`"):
        described(xacro(tmp_path), "{}")


@pytest.mark.parametrize(
    ("more", "arguments", "cause"),
    [
        ("", {"gaered": True}, "no argument `gaered`; it has geared, kg"),
        ('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>', {}, "calls itself"),
        ('<xacro:include filename="arm.xacro"/>', {}, "calls itself"),
        ('<xacro:include filename="$(find gone)/a.xacro"/>', {}, "source their workspace"),
    ],
    ids=["misspelt", "macro", "include", "package"],
)
def test_a_failure_is_explained(tmp_path, more, arguments, cause):
    (path := xacro(tmp_path, more)).write_text(path.read_text().split("<link")[0] + "</robot>")
    path.write_text(path.read_text().replace("</robot>", '<link name="$(arg kg)"/></robot>'))
    with pytest.raises(ConfigError, match=cause):
        macros.expand(path, path.read_text(), {"kg": 1} | arguments)


def test_an_expansion_without_end_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(conversion, "TIME_LIMIT", 0.5)
    twice = '<xacro:if value="${n > 0}">' + '<xacro:m n="${n - 1}"/>' * 2 + "</xacro:if>"
    path = xacro(
        tmp_path, f'<xacro:macro name="m" params="n">{twice}</xacro:macro><xacro:m n="50"/>'
    )
    with pytest.raises(ConfigError, match=r"still being expanded after 0\.5 s"):
        described(path, "{kg: 1}")


def test_a_lax_file_is_expanded_with_what_it_includes(tmp_path):
    own = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:arg name="kg" default="3"/>'
    (tmp_path / "masses.xacro").write_text(own + "</robot>")
    path = xacro(tmp_path, '<xacro:include filename="masses.xacro"/>')
    path.write_text(path.read_text().replace("xmlns:xacro", "undeclared"))
    assert described(path, "{}").chains[0].body.nominal[0] == 5


def test_init_writes_the_arguments_into_its_draft(tmp_path):
    robot, path = Robot(tmp_path), xacro(tmp_path)
    assert "NAME:=VALUE" in robot("init", "--urdf", path, "--xacro-arg", "kg=7").err
    done = robot("init", "--urdf", path, "--xacro-arg", "kg:=7.50", "--xacro-arg", "geared:=true")
    assert done.code == 0, done.err
    assert (robot.config.urdf, robot.config.xacro_args) == (path, {"kg": "7.50", "geared": "true"})
