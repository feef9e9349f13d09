"""Drawings and reports, as parsers, Graphviz and a browser read them."""

import json
import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, confusion_matrix, r2_score, roc_auc_score

import boscage

SVG = "{http://www.w3.org/2000/svg}"
TARGET = "</title><b>y"
COLUMNS = ["<script>", 'it\'s "x"', "a\\N\\", "&lt;&", "名前 ШЩЖ"]
LEVELS = ["<img src=x>", '"q"\\', "]]>--></svg>"]
LABELS = ["<script>x=1</script>", "'\\l\""]


def program(name):
    """Where a program is. A test that lacks it is skipped, but never in CI."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path


class Page(HTMLParser):
    """The tags of a page, and the pieces of text in each of its sections."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.section = [], {}, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "section":
            self.section = dict(attributes)["id"]

    def handle_data(self, text):
        self.texts.setdefault(self.section, []).append(text)


@pytest.fixture(scope="module")
def awkward():
    """Rows in which every name would be markup, and every column matters."""
    rng = np.random.default_rng(0)
    bits, levels = rng.integers(2, size=(400, 4)), rng.integers(3, size=400)
    X = pd.DataFrame(bits + rng.random((400, 4)) / 9, columns=COLUMNS[1:])
    X.insert(0, COLUMNS[0], np.array(LEVELS)[levels])
    y = pd.Series(np.array(LABELS)[(bits.sum(axis=1) + levels > 2).astype(int)], name=TARGET)
    return X, y, boscage.RandomForestClassifier(20, random_state=0).fit(X, y)


def assert_names_are_text(sections):
    """`sections` has the text of each part of the report on `awkward`."""
    for section in ["importance", "dependence", "shap", "columns"]:
        assert all(name in sections[section] for name in COLUMNS), section
    for section in ["dependence", "shap", "columns"]:
        assert all(level in sections[section] for level in LEVELS), section
    for section in ["confusion", "tree", "columns"]:
        assert all(label in sections[section] for label in LABELS), section
    assert TARGET in sections["columns"]


def lines_of(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_names_are_text_in_a_drawing(awkward):
    X, y, _ = awkward
    text = " ".join(lines_of(boscage.DecisionTreeClassifier().fit(X, y).draw(max_depth=9).svg))
    assert all(name in text for name in COLUMNS + LABELS + LEVELS)


def test_graphviz_reads_the_same_lines_as_the_svg_has(awkward):
    drawing = awkward[2].draw(tree=1, max_depth=6)
    dot = subprocess.run(
        [program("dot"), "-Tsvg"], input=drawing.dot.encode(), capture_output=True, check=True
    )
    assert sorted(lines_of(dot.stdout)) == sorted(lines_of(drawing.svg))
    assert any("\\N" in line for line in lines_of(dot.stdout))


def test_names_are_text_in_a_report_that_needs_no_other_file(awkward):
    X, y, forest = awkward
    page = Page(forest.report(X, y).html)
    assert_names_are_text({name: "".join(texts) for name, texts in page.texts.items()})
    assert not {"script", "img", "link", "a"} & {tag for tag, _ in page.tags}
    assert not {"src", "href"} & {name for _, attributes in page.tags for name in attributes}


def test_a_browser_shows_the_names_and_keeps_text_in_its_boxes(awkward, tmp_path):
    X, y, forest = awkward
    # This is how a notebook holds it, but for the sandbox, which would keep out the measuring too.
    frame = forest.report(X, y)._repr_html_().replace(' sandbox=""', "", 1)
    measure = """<pre></pre><script>onload = () => {
        const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)];
        const spills = (text) => text.getBoundingClientRect().right
            > text.parentNode.querySelector("rect").getBoundingClientRect().right;
        document.body.textContent = JSON.stringify({
            title: page.title,
            sections: Object.fromEntries(all("section").map((part) => [part.id, part.innerText])),
            intruders: all("script, img, h1 b").length,
            spilled: all("#tree text").filter(spills).map((text) => text.textContent),
            chart_heights: all("svg").map((chart) => chart.getBoundingClientRect().height),
            too_wide: page.documentElement.scrollWidth > page.documentElement.clientWidth,
        });
    }</script>"""
    path = tmp_path / "notebook.html"
    path.write_text(f'<!DOCTYPE html><meta charset="utf-8"><body>{frame}{measure}', "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--window-size=1100,800"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [program("chromium"), *flags, "--dump-dom", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=300).stdout.decode()
    seen = json.loads("".join(Page(dom).texts[None]))
    assert_names_are_text(seen["sections"])
    assert seen["title"] == f"Predicting {TARGET}"
    assert (seen["intruders"], seen["spilled"], seen["too_wide"]) == (0, [], False)
    assert len(seen["chart_heights"]) > 10 and min(seen["chart_heights"]) > 15


def test_training_rows_get_the_out_of_bag_scores_although_none_were_asked_for(titanic):
    X, y = titanic
    report = boscage.RandomForestClassifier(40, random_state=0).fit(X, y).report(X, y)
    twin = boscage.RandomForestClassifier(40, random_state=0, oob_score=True).fit(X, y)
    shares = twin.oob_decision_function_
    assert report.scored_on == "out-of-bag rows"
    assert report.scores["accuracy"] == pytest.approx(twin.oob_score_)
    assert report.scores["roc_auc"] == pytest.approx(roc_auc_score(y, shares[:, 1]))
    page = Page(report.html)
    counts = [int(text) for text in page.texts["confusion"] if text.isdigit() and int(text) > 1]
    assert counts == confusion_matrix(y, shares.argmax(axis=1)).ravel().tolist()
    assert page.texts["scores"][0] == "Scores on out-of-bag rows"
    assert list(page.texts)[1:] == [
        *["verdict", "scores", "confusion", "thresholds", "curves", "trees", "importance"],
        *["dependence", "shap", "tree", "columns"],
    ]


def test_new_rows_get_scikit_learns_scores(titanic, waves):
    X, y = titanic
    forest = boscage.RandomForestClassifier(20, random_state=0).fit(X[:600], y[:600])
    report = forest.report(X[600:][X.columns[::-1]], y[600:])
    assert report.scored_on == "new rows"
    assert report.scores["accuracy"] == accuracy_score(y[600:], forest.predict(X[600:]))

    X, y, weights = csr_array(waves[0]), waves[1], np.arange(100)
    forest = boscage.ExtraTreesRegressor(10, random_state=0).fit(X[:200], y[:200])
    expected = r2_score(y[200:], forest.predict(X[200:]), sample_weight=weights)
    assert forest.report(X[200:], y[200:], weights).scores["r2"] == pytest.approx(expected)


def test_files_are_those_of_the_command(titanic, titanic_path, tmp_path):
    def command(*words):
        run = [sys.executable, "-m", "boscage", *map(str, words)]
        return subprocess.run(run, capture_output=True, check=True).stdout

    model = tmp_path / "model"
    command("train", titanic_path, "--target", "Survived", "--trees", 10, "--output", model)
    forest = boscage.load(model)
    for form in ["svg", "dot"]:
        forest.draw(3, 2).save(tmp_path / f"tree.{form}")
        shown = command("show", model, "--tree", 3, "--depth", 2, "--format", form)
        assert (tmp_path / f"tree.{form}").read_bytes() == shown
    assert forest.draw()._repr_svg_().encode() == command("show", model, "--format", "svg")
    forest.report(*titanic).save(tmp_path / "report.html")
    written = command("report", model, titanic_path, "--output", "-")
    assert (tmp_path / "report.html").read_bytes() == written


def test_what_cannot_be_shown_is_refused(waves, tmp_path):
    X, y = waves
    with pytest.raises(NotFittedError):
        boscage.RandomForestRegressor().report(X, y)
    forest = boscage.RandomForestRegressor(2).fit(X, np.column_stack([y, -y]))
    assert "path length" in boscage.IsolationForest(n_estimators=2).fit(X).draw().svg
    assert "y1" in forest.draw(1).svg
    for call, message in [
        (lambda: forest.report(X, np.column_stack([y, -y])), "`y1` is a second output"),
        (lambda: forest.draw(2), "tree is 2; expected a number from 0 to 1"),
        (lambda: forest.draw(max_depth=-1), "max_depth is -1"),
        (lambda: forest.draw().save(tmp_path / "tree.png"), r"tree\.png.*\.svg"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
