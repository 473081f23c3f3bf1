"""URDFs that are not standard XML, against urdfdom's own reading; and those that are refused."""

from xml.etree import ElementTree

import pinocchio
import pytest
from plant import URDF

from twin_node.common.errors import ConfigError
from twin_node.model.urdf import Urdf

DECLARATION = '<?xml version="1.0"?>'


def inside(text):
    return URDF.replace('<link name="base"/>', f'{text}<link name="base"/>')


LAX = {
    "blank line first": f"\n  {DECLARATION}\n{URDF}",
    "two declarations": DECLARATION * 2 + URDF,
    "bare declaration": "<?xml version=1.0 ?>" + URDF,
    "false encoding": '<?xml version="1.0" encoding="utf-16"?>' + URDF,
    "multi-byte encoding": '<?xml version="1.0" encoding="GB2312"?>' + URDF,
    "Latin-1 undeclared": inside("<!-- 90\udcb0 -->"),
    "undeclared prefix": inside('<gazebo><sensor:camera drake:kind="eye"/></gazebo>'),
    "default namespace": URDF.replace("<robot", '<robot xmlns="http://www.ros.org"'),
    "dashes in a comment": inside('<!---- a -- b <link name="no"/> --->'),
    "ampersands": URDF.replace('"lift"', '"R&D &copy; &amp; &#233;"'),
    "angle brackets": inside('<gazebo if="a < b > c">]]> & <![CDATA[<&>]]></gazebo>'),
    "attributes that touch": URDF.replace('" type=', '"type = '),
    "space before a name": URDF.replace("<mass", "< mass"),
    "control characters": inside("<!-- \x1b[0m -->\x0c"),
    "a document type within": inside("<!DOCTYPE robot>"),
    "a warning before it": f"warning: <b>deprecated</b>\n{URDF}",
    "closed twice": URDF + "</robot>",
    "a second robot": URDF + '<robot name="other"/>',
    "padded with zeros": URDF + "\0\0",
    "a path to a package": inside("<gazebo>$(find arm)/${x}.yaml</gazebo>"),
}


def read(folder, text):
    (path := folder / "r.urdf").write_text(text, "utf-8", "surrogateescape")
    return Urdf.read(path).expanded()


@pytest.mark.parametrize("text", LAX.values(), ids=LAX)
def test_what_urdfdom_reads_is_read_alike(tmp_path, text):
    urdf = read(tmp_path, text)
    assert urdf.model == pinocchio.buildModelFromUrdf(str(tmp_path / "r.urdf"))
    assert list(urdf.joints) == list(urdf.model.names)[1:]
    assert [link.mass for link in urdf.model.inertias][1:] == [4, 5, 2]
    ElementTree.fromstring(ElementTree.tostring(urdf.editable()))  # It is standard XML now.


def test_a_published_description_may_be_lax_too():
    assert list(Urdf(LAX["blank line first"], "topic").joints) == ["yaw", "lift", "bend"]


def test_a_documents_own_entities_are_expanded(tmp_path):
    text = '<!DOCTYPE robot [<!ENTITY kg "7">]>' + URDF.replace('value="5"', 'value="&kg;"')
    assert read(tmp_path, text).model.inertias[2].mass == 7


def test_an_entity_bomb_is_not_expanded(tmp_path):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    head = f'<!DOCTYPE robot [<!ENTITY e0 "{"x" * 1000}">{entities}]>'
    assert len(read(tmp_path, head + inside("<gazebo>&e12;</gazebo>")).text) < 2 * len(URDF)


def links(*pairs, kind="fixed"):
    names = dict.fromkeys(name for pair in pairs for name in pair if f'name="{name}"' not in URDF)
    joint = '<joint name="{0}-{1}" type="{2}"><parent link="{0}"/><child link="{1}"/></joint>'
    joints = "".join(joint.format(*pair, kind) for pair in pairs)
    return inside("".join(f'<link name="{name}"/>' for name in names) + joints)


REFUSED = {
    "cut off": ("\n" + URDF[: URDF.index("<joint")], "no element found: line 4"),
    "open comment": (f"\n{DECLARATION}\n" + inside("<!-- "), "malformed, or cut off: line 3"),
    "crossed tags": (f"\n{DECLARATION}\n" + inside("<a><b></a></b>"), "mismatched tag: line 3"),
    "empty": ("", "no <robot> element"),
    "SDF": ('<sdf version="1.7"/>', "it begins with <sdf>"),
    "deep": (inside("<a>" * 100_000 + "</a>" * 100_000), "nested over 500 deep"),
    "huge": (URDF + " " * 2**25, "larger than 32 MiB"),
    "cycle": (links(("tool", "yaw_link")), "cycle, not a tree: .*lift_link → bend_link"),
    "own parent": (links(("tool", "tool")), "cycle, not a tree: tool → tool"),
    "cycle apart": (links(("a", "b"), ("b", "a"), kind="continuous"), "cycle, not a tree"),
    "closed loop": (
        links(("base", "tool")),
        "`tool` is the child of both `base-tool` and `flange`",
    ),
    "long chain": (links(("tool", 10), *((i, i + 1) for i in range(10, 1100))), "over 1,000 links"),
    "doubled chain": (links(("tool", 10), *[(i, i + 1) for i in range(10, 60)] * 2), "over 10,000"),
    "no such link": (URDF.replace('child link="tool"', 'child link="x"'), "`flange` is not a link"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=f"r.urdf: .*{cause}"):
        _ = read(tmp_path, text).joints


def test_a_link_that_is_bolted_on_twice_is_no_loop(tmp_path):
    assert len(read(tmp_path, links(("bend_link", "tool"))).joints) == 3
