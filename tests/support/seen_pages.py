"""A one-page PDF as the splitter and engine `text` make it out together."""

from pagefarm_core.model.options import JobOptions
from pagefarm_workers.engines.base import ReadRequest
from tests.support.odd_documents import Split, assembled, stream
from tests.support.reducing import markdown_of
from tests.support.text_pages import engine

OPENING = "The ferry leaves the north quay at seven, and is back before the tide turns."
CLOSING = "Tickets are sold at the harbour office on every day of the week."


class Seen:
    def __init__(self, folder, pdf, **options):
        self.split = Split(folder, pdf, **options)
        [chunk] = self.split.plan.chunks
        pages = [page.model_copy(update={"page": 2}) for page in self.split.plan.pages]
        request = ReadRequest(self.split.folder / chunk.file_name, pages, JobOptions(**options))
        [self.result] = engine().read(request)
        self.markdown = markdown_of(self.split.folder / "reduced", [self.result.blocks]).strip()
        self.warnings = [x.code for x in (*self.split.plan.warnings, *self.result.warnings)]
        self.doubts = [doubt.code for doubt in self.result.doubts]

    @property
    def middle(self):
        """The lines between the opening and the closing sentence, without markup."""
        text = self.markdown.removeprefix(OPENING).removesuffix(CLOSING)
        return [line.lstrip("#- ").strip("*") for line in text.splitlines() if line]


def text(x, y, words, size=11):
    return f" BT /F {size} Tf {x} {y} Td ({words}) Tj ET "


def form(content, entries="", box="0 0 612 792"):
    resources = "/Resources<</Font<</F 3 0 R>>>>" if "/Resources" not in entries else ""
    return stream(content, f"/Subtype/Form/BBox[{box}]{resources}{entries}")


def page_with(content="", resources="", annotations=(), catalog="", objects=None):
    """Two sentences, at heights of 700 and 400 points, and whatever else is given."""
    numbered = dict(enumerate((f"<</Type/Annot{each}>>" for each in annotations), 50))
    listed = " ".join(f"{number} 0 R" for number in numbered)
    return assembled(
        {
            1: f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
            2: "<</Type/Pages/Kids[4 0 R]/Count 1>>",
            3: "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
            4: "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 5 0 R"
            f"/Annots[{listed}]/Resources<</Font<</F 3 0 R/Z 6 0 R>>{resources}>>>>",
            5: stream(f"{text(72, 700, OPENING)} q {content} Q {text(72, 400, CLOSING)}"),
            6: "<</Type/Font/Subtype/Type1/BaseFont/ZapfDingbats>>",
            **numbered,
            **(objects or {}),
        }
    )
