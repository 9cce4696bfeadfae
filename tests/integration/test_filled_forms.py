"""Form entries reach the text engine, and the picture that OCR reads."""

import numpy as np
import pytest

from pagefarm_core.model.blocks import text_of
from pagefarm_core.pdf.drawing.render import render_page
from tests.support.odd_documents import Split, assembled, drawn, sheet_objects
from tests.support.text_pages import read

ENTRIES = {"Vessel:": "Morning Star", "Port:": "Ålesund", "Flag:": "Norway"}
ENTRIES |= {f"Hold {number}:": f"{number}00 barrels" for number in range(1, 7)}


def filled(canvas):
    for row, (label, value) in enumerate(ENTRIES.items()):
        top = 700 - 60 * row
        canvas.drawString(72, top, label)
        box = {"x": 130 + 20 * row, "y": top - 6, "width": 200, "height": 20}
        if label == "Flag:":
            canvas.acroForm.choice(name=label, value=value, options=["Chile", value], **box)
        else:
            canvas.acroForm.textfield(name=label, value=value, **box)


def annotated(annotation, form="/Fields[4 0 R]"):
    objects = sheet_objects(1)
    objects[1] = f"<</Type/Catalog/Pages 2 0 R/AcroForm<<{form}>>>>"
    objects[10] = objects[10].replace(">>", "/Annots[4 0 R]>>")
    objects[4] = f"<</Type/Annot/Rect[72 300 300 320]{annotation}>>"
    return assembled(objects)


FIELD = "/Subtype/Widget/FT/Tx/T(vessel)"
FONTS = "/Fields[4 0 R]/DA(/F 11 Tf)/DR<</Font<</F 3 0 R>>>>"
WITHOUT_APPEARANCE = {
    "viewer draws it": annotated(f"{FIELD}/V(Morning Star)", f"{FONTS}/NeedAppearances true"),
    "no font": annotated(f"{FIELD}/V(Morning Star)"),
    "not in the form": annotated(f"{FIELD}/V(Morning Star)", ""),
    "typed note": annotated("/Subtype/FreeText/Contents(Morning Star)", ""),
}


def test_the_text_engine_reads_filled_fields_as_text_and_not_as_a_figure(tmp_path):
    split = Split(tmp_path, drawn(filled))
    chunk = split.folder / split.plan.chunks[0].file_name
    [blocks] = read(chunk, 1)
    text = " ".join(text_of(block) for block in blocks if block.type != "figure")
    places = [text.index(value) for value in ENTRIES.values()]
    assert places == sorted(places)
    assert "Chile" not in text


@pytest.mark.parametrize("kind", WITHOUT_APPEARANCE)
def test_a_value_without_an_appearance_is_drawn_once(tmp_path, kind):
    split = Split(tmp_path, WITHOUT_APPEARANCE[kind])
    assert (split.text(1).count("Morning Star"), split.warnings) == (1, [])
    assert "This is sheet 1." in split.text(1)
    assert split.page(1).get_size() == (400, 500)
    assert np.asarray(render_page(split.page(1), 72, 10**6))[180:200, 72:300].min() < 100


def test_a_ticked_box_reads_as_an_x_and_the_page_keeps_its_colours(tmp_path):
    def paint(canvas):
        canvas.setFillColorCMYK(0.2, 0, 0.2, 0)
        canvas.rect(0, 0, 612, 792, fill=1)
        canvas.setFillGray(0)
        canvas.drawString(100, 700, "Pilot aboard")
        canvas.acroForm.checkbox(name="pilot", checked=True, x=72, y=696, size=14)
        canvas.acroForm.checkbox(name="tug", checked=False, x=72, y=660, size=14)

    split = Split(tmp_path, drawn(paint))
    assert sorted(split.text(1).split()) == ["Pilot", "X", "aboard"]
    assert min(render_page(split.page(1), 36, 10**6).getpixel((150, 300))) > 150


def test_a_hidden_field_stays_hidden(tmp_path):
    assert Split(tmp_path, annotated(f"{FIELD}/V(secret)/F 2", FONTS)).text(1) == "This is sheet 1."


def test_a_value_in_another_script_is_read_or_warned_of(tmp_path):
    value = "晨星号".encode("utf-16-be").hex()
    split = Split(tmp_path, annotated(f"{FIELD}/V<FEFF{value}>", FONTS))
    assert ("晨星号" in split.text(1)) != (("form_entry_missing", 1) in split.warnings)
