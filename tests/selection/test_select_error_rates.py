"""Simulated FDR and power. bench/studies/ has the large versions, with real genes."""

import numpy as np
import pytest
from scipy import stats

import omicsieve as osv
from omicsieve.simulate import selection as designs

pytestmark = pytest.mark.slow


def upper_bound(false):
    """On the FDR: two standard errors above its estimate."""
    return np.mean(false) + 2 * np.std(false) / np.sqrt(len(false))


def rates(simulator, runs, **options):
    """That bound, and the power."""
    false, found = [], []
    for run in range(runs):
        study = simulator(np.random.default_rng([11, run]))
        result = osv.select(study.X, study.y, study.network, rng=run, n_jobs=1, **options)
        false.append(designs.false_discovery_proportion(result.selected, study.truth))
        found.append(designs.power(result.selected, study.truth))
    return upper_bound(false), np.mean(found)


def correlated_genes(random, genes):
    values = random.normal(size=(100, 40)) + np.repeat(random.normal(size=(100, 10)), 4, axis=1)
    return designs.plant_effects(values, genes=genes, size=(6, 10), rng=random)


@pytest.mark.parametrize(("genes", "runs"), [(0, 150), (12, 60)])
def test_the_default_holds_the_fdr(genes, runs):
    fdr, power = rates(lambda random: correlated_genes(random, genes), runs)
    assert fdr <= 0.1
    assert power >= 0.8 * (genes > 0)


@pytest.mark.parametrize("runs", [60, 100, 150])
def test_a_true_fdr_of_18_percent_almost_never_passes(runs):
    """Even if each run's selection is all false or all true, which varies the most."""
    passing = [k for k in range(runs) if upper_bound(np.arange(runs) < k) <= 0.1]
    assert 0 < stats.binom.pmf(passing, runs, 0.18).sum() < 0.001


def test_the_same_check_fails_a_selection_at_twice_the_fdr():
    assert rates(lambda random: correlated_genes(random, 12), 60, fdr=0.2)[0] > 0.1


def test_power_on_the_papers_design():
    fdr, power = rates(lambda random: designs.paper_design(rng=random), 10)
    assert fdr <= 0.1
    assert power >= 0.88


def test_rare_mutations_and_a_rare_outcome_do_not_pair_up_by_chance():
    def simulator(random):
        study = designs.plant_effects(random.random((300, 40)) < 0.015, genes=0, rng=random)
        study.y = study.y > np.quantile(study.y, 0.92)
        return study

    assert rates(simulator, 100)[0] <= 0.1


@pytest.mark.parametrize("copies", [2, 5])
def test_a_null_gene_leads_as_often_as_each_knockoff(copies):
    """With factors, a trusted network and true genes next to the null ones."""
    wins = losses = 0
    for run in range(50):
        random = np.random.default_rng(run)
        study = designs.half_modules(150, 12, rng=random)
        genes = study.X + random.normal(size=(150, 2)) @ random.normal(size=(2, 132))
        outcome = study.y + (genes - study.X) @ study.effects
        options = {"aggregation": "single", "copies": copies, "rng": run}
        null = osv.select(genes, outcome, study.network, **options).table["statistic"]
        null = null[study.effects == 0]
        wins, losses = wins + (null > 0).sum(), losses + (null < 0).sum()
    total, chance = wins + losses, 1 / (copies + 1)
    assert total > 400
    assert wins / total <= chance + 3 * np.sqrt(chance * (1 - chance) / total)
