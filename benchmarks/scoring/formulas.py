"""Spells formulas in one way, so that those with the same structure are the same string.

Spacing, bold, italic, the size of brackets, the place of limits and an array's columns are lost.
"""

import html
import re
import unicodedata
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

FORMULA = re.compile(
    r"(?<!\\)\$\$(?P<displayed>.+?)\$\$|(?<!\\)\$(?P<inline>(?:[^\\$\n]|\\.)+)\$"
    r"|<eq>(?P<in_a_table>.+?)</eq>",
    re.DOTALL,
)
_STYLES = "displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber smash"
_CLASSES = "mathop mathbin mathrel mathord mathopen mathclose"
# What the converter doesn't know, or what changes only the look.
_REWRITES = (
    (r"\\(?:color|label|[hv]?phantom|tag\*?)\s*{[^{}]*}", " "),
    (rf"\\(?:{'|'.join(f'{_STYLES} {_CLASSES}'.split())})(?![A-Za-z])", " "),
    (r"\\(?:left|middle|right|[Bb]igg?[lmr]?)(?![A-Za-z])(?:\s*\.(?!\d))?", " "),
    (r"(\\(?:begin|end)){(?:align\*?|aligned|gathered|split)}", r"\1{matrix}"),
    (r"\\not\s*=", r"\\ne "),
    (r"\\not\s*\\in(?![A-Za-z])", r"\\notin "),
    (r"\\arg(?![A-Za-z])", "arg "),
)
# Signs that print alike, by their code points.
_LOOK_ALIKES = {
    "-": (0x2010, 0x2013, 0x2212),
    "*": (0x2217,),
    "/": (0x2044, 0x2215),
    "\\": (0x2216, 0x29F5),
    ":": (0x2236,),
    ":=": (0x2254,),
    "'": (0x2019, 0x2032),
    "|": (0x2223,),
    "||": (0x2016, 0x2225),
    "...": (0x2026, 0x22EF),
    "^": (0x02C6,),
    "~": (0x02DC, 0x223C),
    "\u02c9": (0x00AF, 0x2015, 0x203E),
    "\u00b7": (0x2022, 0x2219, 0x22C5),
    "\u0394": (0x2206,),
    "\u2190": (0x27F5,),
    "\u2192": (0x20D7, 0x27F6),
    "\u21a6": (0x27FC,),
    "\u21d2": (0x27F9,),
    "\u21d4": (0x27FA,),
    "\u2218": (0x25E6,),
    "\u2264": (0x2A7D,),
    "\u2265": (0x2A7E,),
    "\u22a5": (0x27C2,),
}
_PLAIN = {point: sign for sign, points in _LOOK_ALIKES.items() for point in points}
_ALPHABET = re.compile("double-struck|script(?! small l$)|fraktur|black-letter")
_ACCENTS = {"^", "~", "\u02c9", "\u2192", "\u2190", "\u02d9", "\u02c7", "\u02d8"}
_SCRIPTS = {
    **dict.fromkeys(("msub", "munder"), "_"),
    **dict.fromkeys(("msup", "mover"), "^"),
    **dict.fromkeys(("msubsup", "munderover"), "_^"),
}
_NEW_ROW = "\n"


def spelling(latex: str) -> str | None:
    """None for LaTeX that can't be read."""
    for pattern, replacement in _REWRITES:
        latex = re.sub(pattern, replacement, latex)
    try:
        return _spell(convert_to_element(latex))
    except Exception:  # the converter's errors have no common base
        return None


def spelled_out(markdown: str) -> str:
    """A whole page. Its prose is spelled too, since `x<sub>1</sub>` is as right as `$x_1$`."""
    pieces, start = [], 0
    for formula in FORMULA.finditer(markdown):
        pieces.append(_prose(markdown[start : formula.start()]))
        pieces.append(spelling(html.unescape(formula[formula.lastgroup])) or "\ufffd")
        start = formula.end()
    return "".join([*pieces, _prose(markdown[start:])])


def has_formula(page: str, latex: str) -> bool:
    """`page` is spelled out. A mark that ends the sentence is no part of the formula."""
    wanted = spelling(latex)
    return bool(wanted) and wanted.rstrip(",.;") in page


def _prose(markdown: str) -> str:
    text = re.sub(r"!\[.*?]\(.*?\)|(?<!\\)\*|</?(?:[biu]|em|strong)>", "", markdown)
    for tag, sign in (("<sub>", "_{"), ("<sup>", "^{"), ("</sub>", "}"), ("</sup>", "}")):
        text = text.replace(tag, sign)
    return _signs(re.sub(r"\\(?=[^\w\s])(.)", r"\1", text))


def _signs(text: str, variant: str = "") -> str:
    """Blackboard, script and Fraktur letters keep the name of their alphabet."""
    signs = []
    for sign in unicodedata.normalize("NFC", html.unescape(text)).translate(_PLAIN):
        if sign.isspace() or unicodedata.category(sign) == "Cf":
            continue
        name = f"{variant} {unicodedata.name(sign, '')}".lower()
        if sign.isalnum() and (alphabet := _ALPHABET.search(name)):
            signs.append(f"<{alphabet[0].replace('black-letter', 'fraktur')}>")
        signs.append(sign if sign in _ACCENTS else unicodedata.normalize("NFKC", sign))
    return "".join(signs).translate(_PLAIN)


def _spell(element: Element) -> str:
    children = [_spell(child) for child in element]
    if element.tag == "mover" and children[-1] in _ACCENTS:
        return "<accent {1}>{{{0}}}".format(*children)
    if element.tag in _SCRIPTS:
        return _with_scripts(
            children[0], dict(zip(_SCRIPTS[element.tag], children[1:], strict=True))
        )
    if element.tag == "mtable" or element.get("linethickness") == "0":
        return _NEW_ROW.join(row for row in children if row)
    if element.tag == "msqrt":
        return f"<mroot>{{{''.join(children)}}}{{}}"
    if element.tag in ("mfrac", "mroot"):
        return f"<{element.tag}>" + "".join(f"{{{child}}}" for child in children)
    if element.get("linebreak"):
        return _NEW_ROW
    text = element.text or ""
    if re.match(r"\\[A-Za-z]", text):
        raise ValueError(f"The converter doesn't know {text}.")
    return _signs(text, element.get("mathvariant", "")).replace("&", "") + "".join(children)


def _with_scripts(base: str, scripts: dict[str, str]) -> str:
    """Primes stand beside their letter, however they were typed."""
    primes, scripts["^"] = re.fullmatch("('*)(.*)", scripts.get("^", ""), re.DOTALL).groups()
    return base + primes + "".join(f"{sign}{{{text}}}" for sign, text in scripts.items() if text)
