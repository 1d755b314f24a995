import os
import shutil

import numpy as np
import pytest

import gpu_apriori as ga

MARKUP = ["<img src=x onerror=alert(1)>", "</script><b>bold</b>", "$x^2$ &amp; %{y}", '<a href="x">link</a>']


@pytest.fixture(scope="module")
def rules(example):
    return ga.apriori(ga.read_transactions(example), 0.015).rules(0.3)


def subtitle(figure):
    return figure.layout.title.subtitle.text


def test_the_scatter_has_a_point_for_each_rule(rules):
    figure = ga.plot.scatter(rules, "support", "lift", "sebag_norm")
    points, frame = figure.data[0], rules.to_pandas(normalized="sebag")
    assert sorted(zip(points.x, points.y, points.marker.color, strict=True)) == sorted(
        frame[["support", "lift", "sebag_norm"]].itertuples(index=False, name=None)
    )
    assert (figure.layout.coloraxis.cmin, figure.layout.coloraxis.cmax) == (-1, 1)
    assert subtitle(figure) == f"All {len(rules):,} rules"


def test_a_subset_says_so(rules):
    sample = ga.plot.scatter(rules, max_points=200)
    assert 150 < len(sample.data[0].x) < 250
    assert subtitle(sample) == f"{len(sample.data[0].x)} of {len(rules):,} rules: a random sample"
    assert f"less {len(rules.filter('confidence == 1'))} with an infinite" in subtitle(
        ga.plot.scatter(rules, y="conviction")
    )
    assert subtitle(ga.plot.network(rules, 7)) == f"7 of {len(rules):,} rules: those with the highest lift"
    cells = ga.plot.matrix(rules, 5, 3)
    assert subtitle(cells).startswith(f"{np.isfinite(cells.data[0].z).sum()} of {len(rules):,} rules")


def test_the_matrix_puts_each_rule_in_its_cell(rules):
    figure, frame = ga.plot.matrix(rules, color="lift"), rules.to_pandas()
    lifts = {(", ".join(row.antecedent), ", ".join(row.consequent)): row.lift for row in frame.itertuples()}
    expected = [
        [lifts.get((left, right), np.nan) for right in figure.layout.xaxis.ticktext]
        for left in figure.layout.yaxis.ticktext
    ]
    np.testing.assert_array_equal(figure.data[0].z, expected)


def test_frequencies_and_curves():
    bars = ga.plot.item_frequencies([["a", "b"], ["b"], ["c", "b"], ["a"]], 2)
    assert (bars.data[0].x, bars.layout.yaxis.ticktext, subtitle(bars)) == (
        (0.75, 0.5),
        ("b", "a"),
        "The commonest 2 of 3 items",
    )
    curves = ga.plot.normalization("sebag", 100, 20, 40)
    assert (curves.data[0].y[15], list(curves.data[1].y[[0, 8, 20]])) == (3, [-1, 0, 1])
    assert {"incompatibility: 0", "independence: 0.667", "implication: ∞"} < {
        note.text for note in curves.layout.annotations
    }


@pytest.mark.parametrize("plot", [ga.plot.scatter, ga.plot.network, ga.plot.matrix])
def test_no_rules_and_negative_rules(rules, example, plot):
    assert subtitle(plot(rules[:0])) == "All 0 rules"
    transactions = ga.read_transactions(example)
    assert "⇒ not" in str(plot(ga.apriori(transactions, 0.1).negative_rules(transactions)).data[-1].hovertext)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("google-chrome")
    if path is None and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-background-networking"])


def open_page(browser, path):
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url)
    )
    page.goto(path.as_uri())
    return page, faults


def test_the_report_in_a_browser(browser, command, example, tmp_path):
    text = example.read_text()
    for item, markup in zip(["chicken", "rice", "curry paste", "coconut milk"], MARKUP, strict=True):
        text = text.replace(item, '"' + markup.replace('"', '""') + '"')
    (tmp_path / "b.csv").write_text(text)
    assert command("rules", tmp_path / "b.csv", "--min-support", 0.03, "-o", tmp_path / "r.html").status == 0
    frame = ga.apriori(ga.read_transactions(tmp_path / "b.csv"), 0.03).rules().to_pandas()
    page, faults = open_page(browser, tmp_path / "r.html")

    page.wait_for_function("() => document.querySelectorAll('#plots .barlayer .point').length == 20")
    assert page.locator("#plots > div").first.locator(".point").count() == len(frame)
    assert page.locator("#plots .heatmaplayer image").count() == 1
    assert "2,000" in page.inner_text("#facts")
    assert set(MARKUP) <= set(page.locator("#plots > div").nth(1).locator(".ytick text").all_text_contents())
    page.evaluate(
        "() => Plotly.Fx.hover(document.querySelectorAll('#plots > div')[1], [{curveNumber: 4, pointNumber: 0}])"
    )
    assert sum(markup in page.locator(".hovertext").text_content() for markup in MARKUP) >= 2

    page.fill("#search", "ONERROR </script>")
    both = [row for row in frame.itertuples() if set(MARKUP[:2]) <= {*row.antecedent, *row.consequent}]
    assert page.locator("#rows tr").count() == len(both) > 0
    assert MARKUP[0] in page.inner_text("#rows")
    page.fill("#search", "")
    for expected in (frame["count"].max(), frame["count"].min()):
        page.get_by_role("button", name="count").click()
        assert page.locator("#rows td").nth(2).inner_text() == str(expected)
    assert (page.locator("img, b, #plots text a, #rows a").count(), faults) == (0, [])


def test_a_report_of_too_many_rules_or_none(browser, rules, tmp_path):
    assert rules.report(tmp_path / "many.html", ["conviction"], max_rows=60) == 60
    page, faults = open_page(browser, tmp_path / "many.html")
    assert f"60 of {len(rules):,} rules" in page.inner_text("#note")
    page.get_by_role("button", name="conviction").click()
    page.click("#more")
    assert (page.locator("#rows tr").count(), faults) == (60, [])
    highest = rules.top(60).measure("conviction").max()
    assert float(page.locator("#rows td").nth(5).inner_text()) == pytest.approx(highest, rel=1e-3)
    assert rules[:0].write(tmp_path / "none.html") == 0
    page, faults = open_page(browser, tmp_path / "none.html")
    assert (page.inner_text("#status"), faults) == ("Showing 0 of 0", [])
