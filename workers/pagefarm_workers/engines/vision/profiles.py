"""What differs between models: the picture, the prompt, the sampling and the reply's format."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace

from PIL import Image

from pagefarm_core.model.options import JobOptions
from pagefarm_workers.engines.vision.page_image import ImageSize
from pagefarm_workers.engines.vision.protocol.request import Question
from pagefarm_workers.engines.vision.replies.placing import Reading

_DESCRIBE_FIGURES = (
    "In the place of each figure, chart or photograph, write ![what it shows, in a sentence or "
    "two](figure)."
)


@dataclass(frozen=True)
class Profile:
    prompt: str
    image_size: ImageSize
    parse: Callable[[str, Image.Image], Reading]
    """Raises `Unparsable`."""
    max_tokens: int
    temperatures: tuple[float, ...]
    """One for each attempt at a page."""
    first_top_p: float | None = None
    """For the first attempt only: a low `top_p` would cancel a retry's higher temperature."""
    image_first: bool = True

    def for_job(self, options: JobOptions) -> "Profile":
        prompt = options.prompt or self.prompt
        if options.describe_figures:
            prompt += f"\n{_DESCRIBE_FIGURES}"
        return replace(self, prompt=prompt)

    def question(self, image_url: str, attempt: int, first_seed: int, key: str = "") -> Question:
        """The request for a page's attempt, counted from 0."""
        sampling = {"temperature": self.temperatures[attempt], "seed": first_seed + attempt}
        if self.first_top_p and attempt == 0:
            sampling["top_p"] = self.first_top_p
        return Question(self.prompt, image_url, self.image_first, sampling, self.max_tokens, key)

    def versions(self) -> dict[str, str]:
        return {
            "prompt": hashlib.sha256(self.prompt.encode()).hexdigest()[:12],
            "image": str(self.image_size),
            "max_tokens": str(self.max_tokens),
            "temperatures": " ".join(f"{value:g}" for value in self.temperatures),
        }
