import numpy as np
import pytest

import omicsieve as osv
from omicsieve import report
from omicsieve.report.blocks import p_value
from omicsieve.selection.grace_overview import grace_overview
from oracles.pages import Page, axes


@pytest.mark.parametrize(
    ("name", "headline", "plots"),
    [
        ("selection", "genes selected at", ["Effects", "Genes on their network", "Grace path"]),
        ("empty selection", "No gene was selected", ["Volcano plot", "Knockoff diagnostic"]),
        ("scan", "1 distinct signal among 36 pairs", ["All genes", "Down-weighted samples"]),
        ("empty scan", "None of 36 pairs", ["All genes", "QQ plot"]),
    ],
)
def test_reports_are_self_contained_and_names_stay_text(
    results, study, hostile, tmp_path, name, headline, plots
):
    X, y, _, network = study
    grace = None
    if name == "selection":
        grace = grace_overview(X, y, network, covariates=None, family="auto", rng=0, n_jobs=1)
    path = tmp_path / "report.html"
    sets = {hostile: X.columns[:10]}
    if name == "selection":
        sets = report.enrichment(results[name], sets)
    report.write_report(results[name], path, gene_sets=sets, grace=grace, command="</pre><script>")
    page = Page(path)
    assert headline in page.text
    assert hostile in page.text
    assert ("Gene sets" in page.text) == (name != "empty scan")
    assert not {"script", "link", "iframe"} & set(page.tags)
    assert page.images.keys() >= set(plots)
    if name == "selection":
        assert "$\\bad$" in page.images["Effects"]
    assert [file.name for file in tmp_path.iterdir()] == ["report.html"]


def test_bars_show_the_tables_values(results):
    selection = results["selection"]
    ax = selection.plot("effects", ax=axes(), top=10)
    assert [bar.get_width() for bar in ax.patches] == selection.ranked["effect"][:10].tolist()
    assert ax.get_yticklabels()[9].get_text() == selection.ranked.index[9]
    shares = results["scan"].plot("variance", ax=axes())
    assert sum(bar.get_width() for bar in shares.patches) == pytest.approx(3)


def test_the_diagnostic_plot_counts_only_tested_genes(study):
    X, y, _, _ = study
    ax = osv.select(X, y, screen=20, draws=1).plot("diagnostic", ax=axes())
    assert ax.patches[0].get_data().values.sum() == 20


def test_the_qq_plot_pairs_each_p_with_its_rank(results):
    scan = results["empty scan"]
    expected, observed = scan.plot("qq", ax=axes()).lines[-1].get_data()
    np.testing.assert_allclose(10**-expected, np.arange(1, 37) / 37)
    np.testing.assert_allclose(10**-observed, np.sort(scan.sample["p"]))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("empty selection", "network"), ("empty scan", "genes"), ("empty scan", "variance")],
)
def test_a_plot_with_nothing_to_show_says_so(results, name, kind):
    assert (
        results[name].plot(kind, ax=axes()).texts[0].get_text().startswith(("No ", "There is no"))
    )


def test_plots_of_the_other_results(study, results):
    X, y, _, _ = study
    test = osv.kernel_test(y, {"a": X.iloc[:, :3], "b": X.iloc[:, 3:6]})
    assert [bar.get_width() for bar in test.plot(ax=axes()).patches] == test.table[
        "neg_log10_p"
    ].tolist()
    assert len(test.plot("variance", ax=axes()).patches) == 4
    model = osv.GraceCV(l2=[1.0], cv=3).fit(X, y)
    assert len(model.plot("path", ax=axes(), top=3).get_legend().get_texts()) == 3
    assert (
        model.plot("cv", ax=axes()).lines[0].get_ydata().min()
        == model.cv_results_["mean_deviance"].min()
    )
    enriched = results["selection"].plot(
        "enrichment", ax=axes(), gene_sets={"first": X.columns[:9]}
    )
    assert enriched.patches[0].get_width() > 3


def test_refusals(results, tmp_path):
    with pytest.raises(ValueError, match="has the plots manhattan, interaction"):
        results["scan"].plot("volcano")
    with pytest.raises(ValueError, match="select or scan is needed, not dict"):
        report.write_report({}, tmp_path / "report.html")


def test_p_values_too_small_for_a_float():
    assert [p_value(value) for value in (1, 4, 400.30103)] == ["0.1", "1.0e-04", "5.0e-401"]
