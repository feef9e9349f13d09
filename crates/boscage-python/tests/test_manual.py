"""The manual's examples run and print what it shows, and its links lead somewhere."""

import re

import manual
import pytest


def name_of(page):
    return page.relative_to(manual.ROOT).as_posix()


# Spark's guide runs with the other tests that need Java.
WITH_EXAMPLES = [
    page
    for page in manual.PAGES
    if page.name != "spark.md" and any(manual.is_example(*block) for block in manual.blocks(page))
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
def test_a_page_prints_what_it_shows(page, tmp_path, monkeypatch, local_mlflow):
    monkeypatch.setenv("MPLBACKEND", "agg")
    manual.follow(page, tmp_path)


def test_other_output_than_is_shown_is_noticed():
    assert manual.is_shown("a 0.1…\n…\nc\n", "a 0.123\nb\nc\n")
    assert not manual.is_shown("a 0.1\n", "a 0.123\n")
    assert not manual.is_shown("a 0.2…\n", "a 0.123\n")


@pytest.mark.parametrize(
    "page",
    [*manual.PAGES, manual.ROOT / "CHANGELOG.md", manual.ROOT / "benches/README.md"],
    ids=name_of,
)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
            assert anchor in anchors, f"{path}#{anchor}"
