"""Limits on what the farm accepts."""

from pydantic import BaseModel, ByteSize, Field


class Limits(BaseModel):
    max_bytes: ByteSize = Field(
        ByteSize(2 * 1024**3), gt=0, description="The largest document, such as `500MiB`."
    )
    max_pages: int = Field(10_000, gt=0, description="The most pages in a document.")
    max_pixels: int = Field(
        200_000_000, ge=1000, description="The most pixels in one page of an image file."
    )
    max_unpacked_bytes: ByteSize = Field(
        ByteSize(128 * 1024**2),
        gt=0,
        description="How much larger than its file an Office document may be when unpacked.",
    )
    max_office_memory: ByteSize = Field(
        ByteSize(4 * 1024**3),
        gt=0,
        description="An Office, text or mail file that would take more memory is refused.",
    )
    max_members: int = Field(
        1000, gt=0, description="The most documents in a zip or a mail, at all levels together."
    )
    url_seconds: float = Field(240, gt=0, description="How long the download of a URL may take.")
    max_backlog: int = Field(50_000, gt=0, description="The most unfinished jobs of one owner.")
