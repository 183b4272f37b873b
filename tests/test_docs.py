import re
from pathlib import Path

import pytest

from phasetrack import errors

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/format.md"])
def test_the_examples_run(page, server, capsys):
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(example.replace("127.0.0.1:50051", server.address), {})
        assert capsys.readouterr().out


def test_every_error_is_documented():
    kinds = [name for name in vars(errors) if name.endswith("Error")]
    assert [name for name in kinds if f"`{name}`" not in (ROOT / "docs/api.md").read_text()] == []
