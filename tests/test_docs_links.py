"""Every relative link, picture and anchor in the README, CONTRIBUTING and the docs leads somewhere."""

import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8-sig"))


def anchors(page):
    """As GitHub makes them from headings: a repeated one is numbered."""
    seen = []
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen.count(anchor)}" if anchor in seen else anchor
            seen.append(anchor)


def links(page):
    """Each relative link as written, the file that it names, and its anchor."""
    for part in (part for token in tokens(page) for part in token.children or ()):
        link = part.attrs.get("href", part.attrs.get("src"))
        if link is not None and not (url := urlsplit(link)).scheme:
            yield link, (page.parent / unquote(url.path) if url.path else page).resolve(), url.fragment


def broken_links(page):
    return [
        link
        for link, target, anchor in links(page)
        if not target.exists() or (anchor and (target.suffix != ".md" or anchor not in anchors(target)))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_pages_links_resolve(page):
    assert broken_links(page) == []


def test_the_readme_links_to_every_page():
    linked = {target for _, target, _ in links(PAGES[0])}
    assert [page.name for page in PAGES[1:] if page.resolve() not in linked] == []


def test_broken_links_are_caught(tmp_path):
    (tmp_path / "other.md").write_text("## 1. `Top`, again\n\n## Twice\n\n## Twice\n\n```sh\n# remark\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Here\n\n[a](#here) [b](other.md#1-top-again) [c](other.md#twice-1) [d](https://example.com/x)\n"
        "[e](gone.md) ![f](gone.png) [g](#gone)\n\n| Table |\n|---|\n| [h](other.md#remark) |\n"
    )
    assert broken_links(page) == ["gone.md", "gone.png", "#gone", "other.md#remark"]
