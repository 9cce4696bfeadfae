"""Scans with the text of an earlier OCR run, in the ways that such programs write them."""

import zlib

from PIL import Image

from tests.support.odd_documents import assembled, saved, sheet_objects, stream


def searchable_scan(image, codec, invisible=False, pages=1, words=500):
    """`codec` is `jpeg` or `bitmap`. Text that is not `invisible` lies under the picture."""
    entries = f"/Subtype/Image/Width {image.width}/Height {image.height}/ColorSpace/DeviceGray"
    if codec == "jpeg":
        data = saved(image.convert("L"), "JPEG")
        entries += "/BitsPerComponent 8/Filter/DCTDecode"
    else:
        data = zlib.compress(image.convert("1", dither=Image.Dither.NONE).tobytes())
        entries += "/BitsPerComponent 1/Filter/FlateDecode"
    places = (f"1 0 0 1 {30 + n % 10 * 34} {470 - n // 10 * 9} Tm" for n in range(words))
    text = " ".join(f"{place} (harbour) Tj" for place in places)
    content = f"BT /F 7 Tf {3 if invisible else 0} Tr {text} ET 400 0 0 500 0 0 cm /I Do"
    objects = sheet_objects(pages)
    for number in range(10, 10 * pages + 1, 10):
        resources = f"/Resources<</Font<</F 3 0 R>>/XObject<</I {number + 2} 0 R>>>>>>"
        objects[number] = objects[number].removesuffix(">>") + resources
        objects[number + 1] = stream(zlib.compress(content.encode()), "/Filter/FlateDecode")
        objects[number + 2] = stream(data, entries)
    return assembled(objects)
