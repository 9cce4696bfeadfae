"""Form entries reach MinerU's text analyser, and the picture that OCR reads."""

import json

import numpy as np
import pytest
from mineru.backend.analyze import doc_analyze

from pagefarm_core.pdf.render import render_page
from tests.support.odd_documents import Split, assembled, drawn, sheet_objects


def filled(canvas):
    for top, label, value in ((700, "Vessel:", "Morning Star"), (660, "Port:", "Ålesund")):
        canvas.drawString(72, top, label)
        canvas.acroForm.textfield(name=label, value=value, x=130, y=top - 6, width=200, height=20)
    canvas.drawString(72, 620, "Flag:")
    canvas.acroForm.choice(
        name="flag", value="Norway", options=["Chile", "Norway"], x=130, y=614, height=20
    )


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


def test_the_text_analyser_reads_filled_fields_beside_their_labels(tmp_path):
    split = Split(tmp_path, drawn(filled))
    chunk = split.folder / split.plan.chunks[0].file_name
    _, model = doc_analyze(chunk.read_bytes(), effort="flash", parse_mode="txt")
    read = json.dumps(model.pages, ensure_ascii=False)
    places = [read.index(word) for word in ("Vessel", "Morning Star", "Ålesund", "Norway")]
    assert places == sorted(places)
    assert "Chile" not in read


@pytest.mark.parametrize("kind", WITHOUT_APPEARANCE)
def test_a_value_without_an_appearance_is_drawn_once(tmp_path, kind):
    split = Split(tmp_path, WITHOUT_APPEARANCE[kind])
    assert (split.text(1).count("Morning Star"), split.warnings) == (1, [])
    assert "This is sheet 1." in split.text(1)
    assert split.page(1).get_size() == (400, 500)
    assert np.asarray(render_page(split.page(1), 72, 10**6))[180:200, 72:300].min() < 100


def test_a_hidden_field_stays_hidden(tmp_path):
    assert Split(tmp_path, annotated(f"{FIELD}/V(secret)/F 2", FONTS)).text(1) == "This is sheet 1."


def test_a_value_in_another_script_is_read_or_warned_of(tmp_path):
    value = "晨星号".encode("utf-16-be").hex()
    split = Split(tmp_path, annotated(f"{FIELD}/V<FEFF{value}>", FONTS))
    assert ("晨星号" in split.text(1)) != (("form_entry_missing", 1) in split.warnings)
