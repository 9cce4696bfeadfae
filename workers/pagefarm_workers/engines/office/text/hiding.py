"""Takes out of a web page what its attributes and its style sheets hide."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

import cssselect
import tinycss2
from lxml import etree
from lxml.html import HtmlElement

from pagefarm_workers.engines.office.text.colours import PROPERTIES, Colours

Style = dict[str, str]

_PROPERTIES = ("display", "visibility", "opacity", "font-size", "overflow", "max-height", "height")
_OFFSETS = ("left", "top", "text-indent")
_ZERO = re.compile(r"0*\.?0+([a-z]*|%)")
_FAR_OFF = re.compile(r"-\d{4,}(px|pt)|-\d{3,}r?em")
_RELATIVE_SIZE = re.compile(r"[\d.]+(em|ex|%)|inherit|smaller|larger")
_NAME = re.compile(r"[.#]([\w-]+)(?=[\s.#>+~]|\Z)")
_MEDIA = re.compile(r"(only )?(all|screen)( and \(min-width:[^()]*\))?|\(min-width:[^()]*\)|")
_INLINE = (1000, 0, 0)  # a specificity above that of any selector


def is_for_a_screen(media: str) -> bool:
    """Whether rules for these media hold on a wide screen."""
    return any(_MEDIA.fullmatch(query.strip()) for query in media.lower().split(","))


def remove_hidden(body: HtmlElement, sheets: Iterable[str], has_all_styles: bool) -> bool:
    """Tells whether that took any words or pictures.

    Colours count only with all the styles, since one that is missing may give white text a ground.
    """
    names = (*_PROPERTIES, *_OFFSETS, *(PROPERTIES if has_all_styles else ()))
    styles, lost, root = _styles(body, sheets, names), [], body.getroottree().getroot()
    # Each element comes with whether its text is invisible, and whether that has no size.
    waiting = [(body, False, False, Colours().inside(root, styles.get(root, {})))]
    while waiting:
        element, is_invisible, has_no_size, colours = waiting.pop()
        if has_all_styles:
            colours = colours.inside(element, styles.get(element, {}))
        # A page may hide its whole body until a script has run.
        style = {} if element is body else styles.get(element, {})
        if element is not body and _is_gone(element, style):
            lost += [element.text_content(), *("img" for _ in element.iter("img"))]
            element.drop_tree()
            continue
        if (visibility := style.get("visibility", "inherit")) != "inherit":
            is_invisible = visibility in ("hidden", "collapse")
        if size := style.get("font-size"):
            is_relative = has_no_size and _RELATIVE_SIZE.fullmatch(size)
            has_no_size = bool(is_relative or _ZERO.fullmatch(size))
        if is_invisible or has_no_size or colours.are_alike:
            lost += [element.text or "", *(child.tail or "" for child in element)]
            gap = "" if has_no_size else " "  # It still takes room between the words that show.
            element.text = element.text and gap
            for child in element:
                child.tail = child.tail and gap
            if is_invisible and element.tag == "img":
                element.attrib.clear()
        waiting += ((child, is_invisible, has_no_size, colours) for child in element)
    return any(map(str.isalnum, "".join(lost)))


def _is_gone(element: HtmlElement, style: Style) -> bool:
    is_flat = any(_ZERO.fullmatch(style.get(name, "")) for name in ("height", "max-height"))
    return bool(
        style.get("display", "none" if "hidden" in element.attrib else "") == "none"
        or _ZERO.fullmatch(style.get("opacity", ""))
        or (is_flat and style.get("overflow") == "hidden")
        or any(_FAR_OFF.fullmatch(style.get(name, "")) for name in _OFFSETS)
    )


def _styles(
    body: HtmlElement, sheets: Iterable[str], properties: tuple[str, ...]
) -> dict[HtmlElement, Style]:
    """Applies the cascade to a few properties."""
    declarations_of = cache(partial(_declarations, properties=properties))
    ranked: dict[HtmlElement, list[Any]] = defaultdict(list)
    root, translator = body.getroottree(), cssselect.HTMLTranslator()
    names = {name for value in root.xpath("//@class | //@id") for name in value.split()}
    for rule in (rule for sheet in sheets for rule in _rules(sheet)):
        if not (declared := declarations_of(tinycss2.serialize(rule.content))):
            continue
        for text in re.split(r",(?![^()\[\]]*[)\]])", tinycss2.serialize(rule.prelude)):
            if not names.issuperset(_NAME.findall(re.sub(r"[(\[].*[)\]]", "", text))):
                continue  # Most rules of a framework match nothing, and a search is slow.
            with suppress(cssselect.SelectorError, etree.XPathError, RecursionError):
                selector = cssselect.parse(text)[0]
                path = translator.selector_to_xpath(selector, translate_pseudo_elements=True)
                for element in root.xpath(path):
                    ranked[element] += [(x, selector.specificity(), *y) for x, *y in declared]
    for element in root.xpath("//*[@style]"):
        ranked[element] += [(x, _INLINE, *y) for x, *y in declarations_of(element.get("style"))]
    return {
        element: {name: value for _, _, name, value in sorted(found, key=lambda x: x[:2])}
        for element, found in ranked.items()
    }


def _rules(sheet: Any) -> Iterator[Any]:
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.content:
            is_media = rule.lower_at_keyword == "media"
            if is_media and is_for_a_screen(tinycss2.serialize(rule.prelude)):
                yield from _rules(rule.content)


def _declarations(text: str, properties: tuple[str, ...]) -> list[tuple[bool, str, str]]:
    """Returns for each whether it is important, its name and its value."""
    may_matter = any(map(text.lower().__contains__, properties))
    found = tinycss2.parse_blocks_contents(text, True) if may_matter else ()
    return [
        (each.important, each.lower_name, tinycss2.serialize(each.value).strip().lower())
        for each in found
        if each.type == "declaration" and each.lower_name in properties
    ]
