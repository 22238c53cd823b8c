"""The manual's Python examples run, each page from its top."""

import re

import pytest
from conftest import ROOT

PAGES = {
    page.name: re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    for page in ROOT.glob("docs/*.md")
}


@pytest.mark.parametrize("page", sorted(name for name, blocks in PAGES.items() if blocks))
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(PAGES[page]), {})
