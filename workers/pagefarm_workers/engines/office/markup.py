"""The namespaces of Office Open XML (ECMA-376), and look-ups that tolerate a missing element."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
S = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
_NAMESPACES = {"w": W, "p": P, "s": S, "a": A, "c": C, "*": "{*}"}
# The extensions of the format whose content is read: shapes, groups, canvases and formulas.
_KNOWN_EXTENSIONS = {"wps", "wpg", "wpc", "a14", "x14"}
_INTEGER = re.compile(r"-?[0-9]{1,15}(?=\.|\Z)")


def find(parent: Element | None, path: str) -> Element | None:
    """Returns the first element at a path such as `w:pPr/w:pStyle`. The prefix `*` is any."""
    return None if parent is None else parent.find(_qualified(path))


def find_all(parent: Element | None, path: str) -> Iterator[Element]:
    return iter(()) if parent is None else iter(parent.findall(_qualified(path)))


def attribute(parent: Element | None, path: str, name: str) -> str | None:
    found = find(parent, path)
    return None if found is None else found.get(name)


def value_of(parent: Element | None, path: str) -> str | None:
    """Returns the `val` at the path, which only Word puts in its namespace."""
    return attribute(parent, path, f"{W}val" if "w:" in path else "val")


def is_set(parent: Element | None, path: str) -> bool:
    """Tells whether a switch is there and on. It is on unless its value says otherwise."""
    return find(parent, path) is not None and value_of(parent, path) not in ("0", "false", "off")


def is_true(value: str | None) -> bool:
    return value in ("1", "true", "on")


def integer(text: str | None, default: int = 0) -> int:
    found = _INTEGER.match(text or "")
    return int(found[0]) if found else default


def local_name(element: Element) -> str:
    name: str = element.tag.rpartition("}")[2]
    return name


def choose_alternatives(root: Element, use_fallbacks: bool = True) -> None:
    """Keeps one form of whatever the file holds twice, for newer and for older programs."""
    for alternatives in list(root.iter(f"{_MC}AlternateContent")):
        known = (
            choice
            for choice in alternatives.findall(f"{_MC}Choice")
            if not use_fallbacks or _KNOWN_EXTENSIONS.issuperset(choice.get("Requires", "").split())
        )
        chosen = next(known, alternatives.find(f"{_MC}Fallback"))
        alternatives[:] = alternatives[:1] if chosen is None else [chosen]
    etree.strip_tags(root, f"{_MC}*")


@cache
def _qualified(path: str) -> str:
    return re.sub(r"([\w*]+):", lambda prefix: _NAMESPACES[prefix[1]], path)
