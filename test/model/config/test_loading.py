"""`robot.yaml`: forgiving of spelling, and strict about meaning."""

from pathlib import Path

import pytest

from twin_node.common.errors import ConfigError
from twin_node.core.twin import TwinCore
from twin_node.model.config import Config, load_config

ROOT = Path(__file__).parents[3]


def load(folder, text):
    (folder / "robot.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(folder / "robot.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ordinary_spellings(tmp_path, encoding):
    text = (
        "robot: 010\r\njoints:\r\n  1.10:\r\n  é: {torque_per_effort: 1e-3, gear_ratio: '50'}\r\n"
    )
    config = load(tmp_path, text.encode(encoding))
    assert (config.robot, config.joint_names) == ("010", ("1.10", "é"))
    assert (config.joints["é"].torque_per_effort, config.joints["é"].gear_ratio) == (0.001, 50)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("joints: {a: {gear_ration: 5}}", "joints.a: unknown key `gear_ration`; did you mean"),
        ("joints: {a: {gear_ratio: -5}}", "joints.a.gear_ratio: should be greater than 0"),
        ("joints: {a: {gear_ratio: 50:1}}", "joints.a.gear_ratio"),
        ("joints: {a: {max_correction: yes}}", "not yes or no"),
        ("joints: {a: {max_correction: .nan}}", "max_correction"),
        ("joints: {a: , a: }", "line 2: the key `a` is given twice"),
        ("joints:\n\ta:", "tab"),
        ("joints: {a: }\nfeet: foot", "feet: should be a list"),
        ("joints: {a: }\nnotify: [{webhook: ${URL}}]", "in quotes"),
        ("joints: {a: }\nurdf: gone.urdf", "gone.urdf"),
        ("joints: {a: }\nlimits: {friction_warning: 0.6}", "below `friction_end_of_life`"),
        ("joints: {a: }\nvibration: {s: {joint: b, topic: v, rate_hz: 1000}}", "s.joint: `b`"),
        ("joints: {a: }\ncorrection: {mode: ideal, driver_compensates_friction: true}", "run away"),
        ("joints: {" + ", ".join(map(str, range(257))) + "}", "at most 256"),
    ],
    ids=lambda text: text[:40],
)
def test_mistakes_are_named(tmp_path, text, named):
    with pytest.raises(ConfigError) as refusal:
        load(tmp_path, f"robot: r\n{text}\n")
    assert "robot.yaml" in str(refusal.value)
    assert named in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("blank", "name"), [("\t", "tab"), ("\u00a0", "no-break space")])
def test_invisible_white_space_is_placed(tmp_path, encoding, blank, name):
    text = f"robot: r\r\njoints:\r\n  a:{blank}{{gear_ratio: 5}}\r\n b:\r\n"
    with pytest.raises(ConfigError, match=f"line 3 has a {name}"):
        load(tmp_path, text.encode(encoding))


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_the_examples_make_a_twin(path):
    config = load_config(path)
    assert len(TwinCore(config).condition().joints) == len(config.joints)


def test_every_key_is_documented():
    schema, docs = (
        Config.model_json_schema(),
        "".join(p.read_text() for p in ROOT.glob("docs/*.md")),
    )
    keys = {
        key for part in (schema, *schema["$defs"].values()) for key in part.get("properties", ())
    }
    assert not [key for key in keys if not any(f"{key}{end}" in docs for end in "`:")]


def doubling(first, then):
    return f"x0: &x0 {first}\n" + "".join(
        f"x{i + 1}: &x{i + 1} {then.replace('@', f'*x{i}')}\n" for i in range(40)
    )


UNREASONABLE = {
    "deep lists": ("joints: " + "[" * 100_000, "line 2: it is nested over 32 deep"),
    "deep blocks": ("joints:\n" + "- " * 5000, "line 3: it is nested over 32 deep"),
    "alias bomb": (doubling("[a]", "[@, @]"), "over 100,000 values"),
    "merge bomb": (doubling("{a: 1}", "{<<: [@, @]}"), "over 100,000 values"),
    "own alias": ("joints: &j {<<: *j}", "the alias `*j` is a part of itself"),
    "huge": ("#" * 2**22, "over 4 MiB"),
    "many faults": ("joints: {a: }\ntool_links: [" + "[]," * 500 + "]", "and 480 more"),
    "long value": ("joints: {a: {gear_ratio: " + "x" * 50_000 + "}}", "gear_ratio"),
    "long path": ("joints: {a: }\nurdf: " + "x" * 50_000, "there is no file"),
    "no such user": ("joints: {a: }\nurdf: ~no-such-user/a.urdf", "there is no file"),
    "false tag": ("floating_base: !!bool maybe", "line 2: this is not a valid bool"),
    "false mapping": ("joints: !!map [a]", "line 2: expected a mapping"),
    "no character": ('urdf: "\\UFFFFFFFF"', "not valid YAML"),
}


@pytest.mark.parametrize(("text", "named"), UNREASONABLE.values(), ids=UNREASONABLE)
def test_an_unreasonable_file_gets_a_short_refusal(tmp_path, text, named):
    with pytest.raises(ConfigError) as refusal:
        load(tmp_path, f"robot: r\n{text}\n")
    assert named in str(refusal.value)
    assert len(str(refusal.value)) < 10_000


def test_joints_may_share_their_keys_by_alias(tmp_path):
    others = "".join(f"  j{i}: {{<<: *all, max_correction: {i}}}\n" for i in range(255))
    config = load(tmp_path, "robot: r\njoints:\n  a: &all {gear_ratio: 50}\n" + others)
    assert (config.joints["j254"].gear_ratio, config.joints["j254"].max_correction) == (50, 254)


@pytest.mark.parametrize(
    "value", ["*hunter2", "!hunter2 x", "!hunter2!x y", "[&hunter2, &hunter2]"]
)
def test_yaml_repeats_no_value_that_may_be_a_secret(tmp_path, value):
    with pytest.raises(ConfigError, match="line 4") as refusal:
        load(tmp_path, f"robot: r\njoints: {{a: }}\nnotify:\n- webhook: {value}\n")
    assert "hunter2" not in str(refusal.value)
