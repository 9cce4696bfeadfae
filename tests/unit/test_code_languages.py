import pytest

from pagefarm_workers.postprocess import languages

PYTHON = """import sys

def mean(values):
    total = sum(values)
    return total / len(values)

if __name__ == "__main__":
    print(mean([float(word) for word in sys.argv[1:]]))
"""
SQL = """SELECT berth, COUNT(*) AS nights
FROM stays
WHERE arrived >= '2024-01-01'
GROUP BY berth
ORDER BY nights DESC;
"""


@pytest.mark.parametrize(("code", "language"), [(PYTHON, "python"), (SQL, "sql")])
def test_a_program_gets_its_language(code, language):
    assert languages.guess_language(code) == language


@pytest.mark.parametrize("listing", ["x = 1", "LAYER  1   0.250E-03   15   15\n" * 6])
def test_data_and_scraps_are_plain_text_without_the_model(listing, monkeypatch):
    monkeypatch.delattr(languages, "_language_model")
    assert languages.guess_language(listing) == "txt"
