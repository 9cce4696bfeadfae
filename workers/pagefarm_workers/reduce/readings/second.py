"""Chooses between a page's reading and a second one, and records the choice on the page."""

from pagefarm_core.errors import Notice
from pagefarm_core.model.blocks import Block, Formula
from pagefarm_core.model.doubts import doubt_codes
from pagefarm_core.model.options import JobOptions
from pagefarm_core.model.parts import PageResult, SecondReading
from pagefarm_workers.page.geometry import Box
from pagefarm_workers.reduce.readings import comparison

_MOSTLY = 0.5  # of a block's area
_AGAIN = "`pagefarm retry --doubtful` reads it again."
_REMEDIES = {
    "second_reading_failed": _AGAIN,
    "second_reading_rejected": "To use it all the same, retry the page with `--force`.",
    "second_engine_away": f"Once that engine is there, {_AGAIN}",
    "escalation_capped": f"Raise PAGEFARM_ESCALATE_MAX_PAGES; or {_AGAIN}",
}


def better_reading(
    first: PageResult, second: PageResult, engine: str, how: SecondReading
) -> PageResult:
    lead = f"The reading by {engine} was not used"
    if cause := comparison.failure(first, second):
        return _keep(first, "second_reading_failed", f"{lead}: {cause}.")
    if not how.force and (cause := comparison.loss(first, second)):
        return _keep(first, "second_reading_rejected", f"{lead}: {cause}.")
    _keep_formulas(first, second)
    doubts = ", ".join(doubt_codes(first.doubts))
    why = f"the first had doubts ({doubts})" if doubts else "a retry asked for it"
    second.details |= {"escalated": True, "escalation": f"The reading by {engine} is used: {why}."}
    if how.options:
        second.details["options"] = how.options.model_dump(mode="json")
    return second


def mark_unanswered(first: PageResult, options: JobOptions) -> None:
    _keep(first, "second_engine_away", f"The second engine, {options.escalate}, gave no reading.")


def mark_over_cap(first: PageResult, options: JobOptions) -> None:
    cap = f"the job may send it no more than {options.escalate_max_pages}"
    _keep(first, "escalation_capped", f"It did not go to {options.escalate}: {cap}.")


def _keep_formulas(first: PageResult, second: PageResult) -> None:
    """Puts back each displayed formula of which the second reading has made loose characters."""
    if second.details.get("boxes") == "estimated":
        return
    for formula in (block for block in first.blocks if isinstance(block, Formula)):
        box = Box(*formula.bbox)
        scraps = [block for block in second.blocks if Box(*block.bbox).share_in(box) > _MOSTLY]
        if scraps and not any(map(_has_latex, scraps)):
            place = second.blocks.index(scraps[0])
            second.blocks = [block for block in second.blocks if block not in scraps]
            second.blocks.insert(place, formula)
            second.doubts = [x for x in second.doubts if x.bbox not in [y.bbox for y in scraps]]
            second.doubts += [doubt for doubt in first.doubts if doubt.bbox == formula.bbox]


def _has_latex(block: Block) -> bool:
    if isinstance(block, Formula):
        return bool(block.latex)
    return any(span.kind == "formula" for spans in block.span_lists() for span in spans)


def _keep(first: PageResult, code: str, why: str) -> PageResult:
    message = f"Page {first.page} keeps its first reading. {why}"
    first.warnings = [warning for warning in first.warnings if warning.code not in _REMEDIES]
    first.warnings.append(Notice(code=code, message=message, remedy=_REMEDIES[code]))
    if not first.details.get("escalated"):
        first.details["escalation"] = why
    return first
