"""XML as ROS reads it.

urdfdom and MuJoCo parse with TinyXML-2, which takes much that the standard forbids, and so working
robots have such files. Here they are mended into XML of the same meaning, which Expat then parses.
A recovering parser would not do: it drops what it dislikes, and completes a file that was cut off.
"""

import re
from contextlib import suppress
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import webencodings

DEEPEST = 500
"""Elements within elements: TinyXML-2's own limit."""

_NAME = r"[^\s<>/='\"!?]+(?![^\s<>/='\"!?])"
_ATTRIBUTE = re.compile(rf"\s*({_NAME})\s*=\s*(\"[^\"]*\"|'[^']*')")
_TOKEN = re.compile(
    r"<!--(?P<comment>.*?)-->"
    r"|(?P<cdata><!\[CDATA\[.*?\]\]>)"
    r"|<\?.*?\?>|<!(?!--|\[CDATA\[)[^>]*>"
    rf"|<\s*(?P<closing>/?)(?P<tag>{_NAME})(?P<attributes>(?:{_ATTRIBUTE.pattern})*)"
    r"\s*(?P<empty>/?)>"
    r"|(?P<text>[^<]+)",
    re.DOTALL,
)
_UNESCAPED = re.compile(r"[<>]|&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class MarkupError(ValueError):
    """The text is not XML, even to TinyXML-2."""


def parse(document: str | bytes, comments: bool = False) -> Element:
    """The root element, with names as they are written: a prefix is a part of its name.

    Prefixes that lack a declaration get one, so that the tree is written out as standard XML.
    Raises `MarkupError`.
    """
    try:
        with suppress(expat.ExpatError, ValueError):  # The latter for multi-byte encodings.
            return _strictly(document, comments)
        text = document if isinstance(document, str) else webencodings.decode(document, "utf-8")[0]
        return _strictly(_mended(text), comments)
    except (expat.ExpatError, LookupError) as error:
        raise MarkupError(str(error)) from None


def _strictly(document: str | bytes, comments: bool) -> Element:
    builder, parser = TreeBuilder(insert_comments=comments), expat.ParserCreate()
    undeclared: set[str] = set()
    scopes = [{"xml", "xmlns"}]  # The prefixes that are declared at each open element.

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(scopes) > DEEPEST:
            line = parser.CurrentLineNumber
            raise MarkupError(f"elements are nested over {DEEPEST} deep: line {line}")
        own = {name.removeprefix("xmlns:") for name in attributes if name.startswith("xmlns:")}
        scopes.append(scopes[-1] | own if own else scopes[-1])
        used = {name.partition(":")[0] for name in (tag, *attributes) if ":" in name[1:]}
        undeclared.update(used - scopes[-1])
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        scopes.pop()
        builder.end(tag)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.CommentHandler = builder.data, builder.comment
    parser.Parse(document, True)
    root = builder.close()
    root.attrib.update({f"xmlns:{prefix}": f"urn:{prefix}" for prefix in sorted(undeclared)})
    return root


def _mended(text: str) -> str:
    """The first `robot` or `mujoco` element in standard XML, on the lines where it was."""
    text, pieces, place, depth, inside = _CONTROL.sub(" ", text), [], 0, 0, False
    while place < len(text) and (depth or not inside):
        if not (token := _TOKEN.match(text, place)):
            line = text.count("\n", 0, place) + 1
            raise MarkupError(f"a tag or comment is malformed, or cut off: line {line}")
        if token["tag"]:
            inside = inside or (not depth and token["tag"] in ("robot", "mujoco"))
            depth += -1 if token["closing"] else 0 if token["empty"] else 1
        piece = _standard(token) if inside else ""
        pieces.append(piece + "\n" * (token[0].count("\n") - piece.count("\n")))
        place = token.end()
    if not inside:
        raise MarkupError("it has no <robot> element")
    return "".join(pieces)


def _standard(token: re.Match[str]) -> str:
    if token["comment"]:
        return "<!--" + re.sub(r"-(?=-|\Z)", "- ", token["comment"]) + "-->"
    if token["closing"]:
        return f"</{token['tag']}>"
    if token["tag"]:
        pairs = _ATTRIBUTE.findall(token["attributes"])
        attributes = "".join(f" {name}={_escaped(value)}" for name, value in pairs)
        return f"<{token['tag']}{attributes}{token['empty']}>"
    return token["cdata"] or _escaped(token["text"] or "")


def _escaped(text: str) -> str:
    return _UNESCAPED.sub(lambda found: f"&#{ord(found[0])};", text)
