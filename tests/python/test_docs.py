"""The manual's Python examples run, each page from its top."""

import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT

PAGES = {
    page.name: re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    for page in ROOT.glob("docs/*.md")
}


@pytest.mark.parametrize("page", sorted(name for name, blocks in PAGES.items() if blocks))
def test_the_examples_run(page, tmp_path):
    program = "".join(PAGES[page])
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=os.environ, check=True)
