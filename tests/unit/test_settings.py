import re
from pathlib import Path

import pytest

from pagefarm_core.errors import SettingsError
from pagefarm_core.settings import Settings, load_settings
from scripts import settings_doc

ROOT = Path(__file__).parents[2]


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


def test_flags_come_before_variables_and_those_before_the_file(env_file, monkeypatch):
    env_file.write_text("PAGEFARM_ENGINE=file\nPAGEFARM_STORE=file\nPAGEFARM_URL=file\n")
    monkeypatch.setenv("PAGEFARM_ENGINE", "variable")
    monkeypatch.setenv("PAGEFARM_STORE", "variable")

    settings = load_settings(engine="flag", store=None)

    assert (settings.engine, settings.store, settings.url) == ("flag", "variable", "file")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_read_as_windows_and_people_write_it(env_file, encoding):
    text = (
        '# keys\r\n\r\nexport PAGEFARM_SERVER_KEYS = "a${b}, c" \r\nPAGEFARM_MAX_BYTES=5MiB # big'
    )
    env_file.write_bytes(text.encode(encoding))

    settings = load_settings()

    assert [key.get_secret_value() for key in settings.server_keys] == ["a${b}", "c"]
    assert settings.max_bytes == 5 * 1024**2


def test_the_lines_of_other_programs_are_passed_over(env_file):
    env_file.write_text("HTTP_PROXY\ndb: x y\nPAGEFARM_ENGINE=lite\n")

    assert load_settings().engine == "lite"


def test_a_line_that_cannot_be_read_is_named_without_its_secret(env_file):
    env_file.write_text("PAGEFARM_ENGINE=lite\n\nPAGEFARM_SERVER_KEYS: hunter2\n")

    with pytest.raises(SettingsError, match="Line 3") as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)


def test_a_wrong_value_names_its_variable(monkeypatch):
    monkeypatch.setenv("PAGEFARM_LEASE_SECONDS", "soon")

    with pytest.raises(SettingsError, match="PAGEFARM_LEASE_SECONDS"):
        load_settings()


def test_the_manual_lists_every_setting_as_the_code_has_it():
    assert settings_doc.PATH.read_text() == settings_doc.render(), "run scripts/settings_doc.py"
    assert all(field.description for field in Settings.model_fields.values())


def test_the_manual_names_no_setting_that_does_not_exist():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    named = {
        name for page in pages for name in re.findall(r"PAGEFARM_(\w*[A-Z])\b", page.read_text())
    }

    assert {name.lower() for name in named} <= set(Settings.model_fields)
