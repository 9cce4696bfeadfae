"""Reads the part of a structure tree that belongs to one page.

It climbs from the page's marked content to the root, so a page costs the same in a long document
as in a short one.
"""

from collections import defaultdict
from functools import cached_property
from typing import Any

from pypdf.generic import DictionaryObject, IndirectObject

from pagefarm_core.pdf.structure import Structure
from pagefarm_core.pdf.tags.model import Tag

_ROOT = -1  # stands for the object number of the tree's root
_MAX_DEPTH = 60  # elements
_MAX_MARKS = 20_000  # on a page; one with more is a map, or has a tag for each letter
_MAX_SPAN = 1000  # rows or columns
_MAX_ALT = 2000  # characters
_MANY_KIDS = 500  # an element with more has them looked up in an index
_CACHED_ELEMENTS = 5000
_MAX_WALKED = 20_000  # elements, of a tree that has no index by page
_STANDARD_ROLES = frozenset(
    """Document Part Art Sect Div BlockQuote Caption TOC TOCI Index NonStruct P H H1 H2 H3 H4 H5 H6
    L LI Lbl LBody Table TR TH TD THead TBody TFoot Span Quote Note Reference BibEntry Code Link
    Figure Formula Form Title FENote Aside Artifact""".split()  # noqa: SIM905
)

Owners = dict[int, IndirectObject]
"""The element that holds each piece of a page's marked content, by the content's id."""


class TagTree:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        self._root = structure.dictionary(structure.catalog.get("/StructTreeRoot"))
        self._role_map = structure.dictionary(self._root.get("/RoleMap"))
        self._cached: set[tuple[int, int]] = set()
        self._kid_places: dict[int, dict[int, int]] = {}

    def tags_of(self, page: DictionaryObject) -> Tag | None:
        """Returns None for a page without tags, and for one whose tags can't be followed."""
        if not self._root or not (number := _number(getattr(page, "indirect_reference", None))):
            return None
        owners = self._owners(page, number)
        if not 0 < len(owners) <= _MAX_MARKS:
            return None
        branch = _Branch(self, number, owners)
        if len(self._cached) > _CACHED_ELEMENTS:  # pypdf would end up holding the whole tree
            for key in [key for key in self._cached if key[1] not in branch.kids]:
                self._structure.reader.resolved_objects.pop(key, None)
                self._kid_places.pop(key[1], None)
                self._cached.remove(key)
        tops = [tag for top in branch.in_order(self._root, _ROOT) if (tag := branch.tag(top, 0))]
        return Tag("Document", tops) if tops else None

    def resolve(self, value: Any) -> Any:
        if isinstance(value, IndirectObject):
            self._cached.add((value.generation, value.idnum))
        return self._structure.resolve(value)

    def dictionary(self, value: Any) -> DictionaryObject:
        found = self.resolve(value)
        return found if isinstance(found, DictionaryObject) else DictionaryObject()

    def listed(self, value: Any) -> list[Any]:
        """Most keys may have one item in place of an array."""
        found = self.resolve(value)
        return found if isinstance(found, list) else [] if found is None else [value]

    def kid_places(self, number: int, kids: list[Any]) -> dict[int, int]:
        if number not in self._kid_places:
            self._kid_places[number] = {_number(kid): place for place, kid in enumerate(kids)}
        return self._kid_places[number]

    def role(self, element: DictionaryObject) -> str:
        name = str(self.resolve(element.get("/S")))
        for _ in range(_MAX_DEPTH):
            # Word maps its title to `P`, which an older standard made it do.
            if name[1:] in _STANDARD_ROLES or name not in self._role_map:
                break
            name = str(self.resolve(self._role_map.get(name)))
        return name[1:] if name[1:] in _STANDARD_ROLES else ""

    def span(self, cell: DictionaryObject, key: str) -> int:
        for attributes in self.listed(cell.get("/A")):
            if isinstance(span := self.resolve(self.dictionary(attributes).get(key)), int):
                return min(max(int(span), 1), _MAX_SPAN)
        return 1

    def _owners(self, page: DictionaryObject, number: int) -> Owners:
        if "/ParentTree" not in self._root:
            return self._walked_owners.get(number, {})
        key = self._structure.resolve(page.get("/StructParents"))
        listed = self.listed(self._parent_tree.get(key)) if isinstance(key, int) else []
        return {mark: x for mark, x in enumerate(listed) if isinstance(x, IndirectObject)}

    @cached_property
    def _parent_tree(self) -> dict[int, Any]:
        entries = self._structure.tree_entries(self._root.get("/ParentTree"), "/Nums")
        return {int(key): value for key, value in entries if isinstance(key, int)}

    @cached_property
    def _walked_owners(self) -> dict[int, Owners]:
        """By the page's object number. macOS writes no index from content to elements."""
        owners: dict[int, Owners] = defaultdict(dict)
        elements = [*self.listed(self._root.get("/K"))]
        for reference in elements:
            element = self.dictionary(reference)
            for kid in self.listed(element.get("/K")):
                if (content := self.content(kid, element)) and _number(reference):
                    owners[content[0]][content[1]] = reference
                elif len(elements) < _MAX_WALKED:
                    elements.append(kid)
                else:
                    return {}
        return owners

    def content(self, kid: Any, element: DictionaryObject) -> tuple[int, int] | None:
        """The object number of its page (0 if not given) and its id, if a kid is marked content."""
        mark, page = self.resolve(kid), element.get("/Pg")
        if isinstance(mark, DictionaryObject) and "/Stm" not in mark:
            mark, page = self.resolve(mark.get("/MCID")), mark.get("/Pg", page)
        return (_number(page), int(mark)) if isinstance(mark, int) else None


class _Branch:
    """The elements that lead from the root to one page's content."""

    def __init__(self, tree: TagTree, page: int, owners: Owners) -> None:
        self._tree, self._page = tree, page
        self._marks: dict[int, set[int]] = defaultdict(set)
        self._seen: set[int] = set()
        self.kids: dict[int, dict[int, IndirectObject]] = {_ROOT: {}}
        """Each element's kids on this branch. All are known by their object numbers."""
        for mark, owner in owners.items():
            self._marks[owner.idnum].add(mark)
            self._climb(owner)

    def _climb(self, reference: IndirectObject) -> None:
        is_new = reference.idnum not in self.kids
        self.kids.setdefault(reference.idnum, {})
        while is_new:
            parent: Any = self._tree.dictionary(reference).get("/P")
            is_element = _number(parent) and "/S" in self._tree.dictionary(parent)
            number = _number(parent) if is_element else _ROOT
            is_new = number not in self.kids
            self.kids.setdefault(number, {})[reference.idnum] = reference
            reference = parent

    def in_order(self, element: DictionaryObject, number: int) -> list[Any]:
        """The element's kids on this page: references to elements, and ids of marked content."""
        tree, kids = self._tree, self._tree.listed(element.get("/K"))
        own, marks = self.kids.get(number, {}), self._marks.get(number, set())
        if len(kids) > _MANY_KIDS:
            places = tree.kid_places(number, kids)
            ordered = sorted((x for x in own if x in places), key=places.__getitem__)
            return [*sorted(marks), *(own[x] for x in ordered)]
        is_row = tree.role(element) == "TR"  # its empty cells have no content to climb from
        found = []
        for kid in kids:
            if _number(kid) in own or (is_row and _number(kid)):
                found.append(kid)
            elif marks and (content := tree.content(kid, element)):
                page, mark = content
                found += [mark] if page in (0, self._page) and mark in marks else []
        return found

    def tag(self, kid: Any, depth: int) -> Tag | int | None:
        if isinstance(kid, int):
            return kid
        if kid.idnum in self._seen or depth > _MAX_DEPTH:
            return None
        self._seen.add(kid.idnum)
        tree, element = self._tree, self._tree.dictionary(kid)
        own = self.in_order(element, kid.idnum) if kid.idnum in self.kids else []
        kids = [tag for item in own if (tag := self.tag(item, depth + 1)) is not None]
        role = tree.role(element)
        if role in ("TD", "TH"):
            return Tag(role, kids, tree.span(element, "/ColSpan"), tree.span(element, "/RowSpan"))
        alt = tree.resolve(element.get("/Alt")) if role == "Figure" else None
        text = alt[:_MAX_ALT].encode(errors="ignore").decode() if isinstance(alt, str) else ""
        return Tag(role, kids, alt=text)


def _number(value: Any) -> int:
    """The object number of a reference, and 0 for anything else."""
    return value.idnum if isinstance(value, IndirectObject) else 0
