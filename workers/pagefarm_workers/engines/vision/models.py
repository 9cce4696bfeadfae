"""The engines `olmocr`, `surya` and `vlm`, which differ only in their profiles."""

from pagefarm_core.errors import EngineBroken
from pagefarm_core.settings import Settings
from pagefarm_workers.engines.vision.engine import VisionEngine
from pagefarm_workers.engines.vision.page_image import ImageSize
from pagefarm_workers.engines.vision.profiles import Profile
from pagefarm_workers.engines.vision.replies.markdown import read_markdown, read_olmocr
from pagefarm_workers.engines.vision.replies.surya import read_surya

_SURYA_PROMPT = (
    "OCR this image to HTML. Each block is a div with data-label and data-bbox "
    "(x0 y0 x1 y1, normalized 0-1000)."
)
_VLM_PROMPT = (
    "Transcribe this page as Markdown, in reading order and in its own language. Write tables as "
    r"HTML and formulas as LaTeX between \( \) or \[ \]. Leave out running headers and page "
    "numbers. Reply with the page's content alone."
)


class OlmOcrEngine(VisionEngine):
    @classmethod
    def profile(cls, settings: Settings) -> Profile:
        try:
            from olmocr.prompts import build_no_anchoring_v4_yaml_prompt
        except ImportError:
            raise EngineBroken(
                "missing_package",
                "Engine 'olmocr' takes its prompt from the olmocr package, 0.4, which isn't "
                "installed.",
                "Run `pip install --no-deps 'olmocr>=0.4,<0.5'`, or install the `olmocr` extra.",
            ) from None
        return Profile(
            prompt=build_no_anchoring_v4_yaml_prompt(),
            image_size=ImageSize(longest_side=1288),
            parse=read_olmocr,
            max_tokens=settings.vlm_max_tokens or 8000,
            temperatures=(0.1, 0.1, 0.2, 0.3, 0.5, 0.8, 0.9, 1.0),
            image_first=False,
        )


class SuryaEngine(VisionEngine):
    checks_boxes_against_ink = True

    @classmethod
    def profile(cls, settings: Settings) -> Profile:
        return Profile(
            prompt=_SURYA_PROMPT,
            image_size=ImageSize(dpi=192, max_pixels=3072 * 2048, grid=28),
            parse=read_surya,
            max_tokens=settings.vlm_max_tokens or 12_288,
            temperatures=(0, 0.2, 0.4, 0.6),
            first_top_p=0.1,
        )


class VlmEngine(VisionEngine):
    @classmethod
    def profile(cls, settings: Settings) -> Profile:
        return Profile(
            prompt=_VLM_PROMPT,
            image_size=ImageSize(longest_side=settings.vlm_image_side),
            parse=read_markdown,
            max_tokens=settings.vlm_max_tokens or 8192,
            temperatures=(0, 0.2, 0.5, 0.8),
        )
