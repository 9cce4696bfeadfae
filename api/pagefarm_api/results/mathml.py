"""LaTeX as MathML, which browsers typeset themselves."""

import contextlib
import html
import re
import unicodedata
from xml.etree.ElementTree import Element, tostring

from latex2mathml.commands import LOCAL_FONTS, MATRICES
from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

_LONGEST_FORMULA = 5000  # characters
# A few definitions can expand to gigabytes.
_DEFINITION = re.compile(r"\\(?:def|newcommand|newenvironment)(?![A-Za-z])")
# The library runs the rows of these together; it knows the others of their kind.
_ENVIRONMENTS = {"{aligned}": "{align*}", "{gathered}": "{matrix}"}
_ENVIRONMENT = re.compile(r"\\begin\s*\{([^}]*)\}")
_PRINTS_NOTHING = re.compile(r"\\(?:nonumber|notag)(?![A-Za-z])|\\label\{[^{}]*\}")
_COMMAND = re.compile(r"\\[A-Za-z]+")
_LETTER_IN_A_FONT = re.compile(r"(\\math[a-z]+)\{([A-Za-z0-9])\}")
_NOT_A_FONT = re.compile(r"\\math(?:ring|bin|close|inner|op|open|ord|punct|rel|strut)")


def mathml(latex: str) -> str | None:
    """Returns None for LaTeX that is wrong or has an unknown command, which a model may write."""
    if not latex.strip() or len(latex) > _LONGEST_FORMULA or _DEFINITION.search(latex):
        return None
    for unknown, known in _ENVIRONMENTS.items():
        latex = latex.replace(unknown, known)
    if any(f"\\{name}" not in MATRICES for name in _ENVIRONMENT.findall(latex)):
        return None
    latex = _PRINTS_NOTHING.sub("", latex).replace(r"\tag{", r"\qquad\tag{")
    try:
        math = convert_to_element(_LETTER_IN_A_FONT.sub(_checked_letter, latex), display="block")
        for element in math.iter():
            element.text = element.text and _printed(element)
        return tostring(math, encoding="unicode")
    except Exception:  # Its errors have no common base, and bad input also raises built-in ones.
        return None


def _checked_letter(found: re.Match[str]) -> str:
    """The library would drop the font of a single letter that it has no symbol for."""
    if convert_symbol(found[0]) or _NOT_A_FONT.fullmatch(found[1]):
        return found[0]
    if found[1] not in LOCAL_FONTS:
        raise ValueError(f"{found[1]} is unknown")
    return f"{found[1]}{{ {found[2]}}}"


def _printed(element: Element) -> str:
    """The library leaves symbols as entities, and a command that it doesn't know as letters."""
    text = html.unescape(element.text or "")
    if _COMMAND.search(text):
        if not (code := convert_symbol(text)):
            raise ValueError(f"{text} is unknown")
        text = chr(int(code, 16))
    variant = element.get("mathvariant", "normal")
    return text if variant == "normal" else "".join(_in_variant(x, variant) for x in text)


def _in_variant(character: str, variant: str) -> str:
    """Chromium ignores `mathvariant`, so a bold or a script letter must be a character for it."""
    style = variant.upper().replace("-ITALIC", " ITALIC").replace("BOLD-", "BOLD ")
    name = re.sub("(?:LATIN|GREEK) | LETTER", "", unicodedata.name(character, ""))
    for wanted in (f"MATHEMATICAL {style} {name}", f"{style} {name}"):
        with contextlib.suppress(KeyError):
            return unicodedata.lookup(wanted)
    return character
