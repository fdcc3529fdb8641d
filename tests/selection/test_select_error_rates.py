"""Simulated FDR and power. bench/studies/ has the large versions, with real genes."""

import numpy as np
import pytest

import omicsieve as osv
from omicsieve.simulate import selection as designs

pytestmark = pytest.mark.slow


def rates(simulator, runs, **options):
    """The FDR less three standard errors, and the power."""
    false, found = [], []
    for run in range(runs):
        study = simulator(rng=np.random.default_rng([11, run]))
        selected = osv.select(
            study.X, study.y, study.network, rng=run, n_jobs=1, **options
        ).selected
        false.append(designs.false_discovery_proportion(selected, study.truth))
        found.append(designs.power(selected, study.truth))
    return np.mean(false) - 3 * np.std(false) / np.sqrt(runs), np.mean(found)


@pytest.mark.parametrize(
    "design", [designs.null_outcome, designs.eight_genes, designs.half_modules]
)
def test_the_vote_holds_the_fdr(design):
    assert rates(lambda rng: design(150, 10, rng=rng), 200, draws=5)[0] <= 0.1


def test_power_on_the_papers_design():
    least_fdr, power = rates(designs.paper_design, 20)
    assert least_fdr <= 0.1
    assert power >= 0.85


def test_rare_mutations_and_a_rare_outcome_do_not_pair_up_by_chance():
    def simulator(rng):
        study = designs.plant_effects(rng.random((300, 60)) < 0.015, genes=0, rng=rng)
        study.y = study.y > np.quantile(study.y, 0.92)
        return study

    assert rates(simulator, 200, draws=3)[0] <= 0.1


def test_a_null_gene_leads_as_often_as_each_knockoff():
    """With factors, a trusted network and true genes next to the null ones."""
    wins = losses = 0
    for run in range(60):
        random = np.random.default_rng(run)
        study = designs.half_modules(150, 12, rng=random)
        genes = study.X + random.normal(size=(150, 2)) @ random.normal(size=(2, 132))
        outcome = study.y + (genes - study.X) @ study.effects
        result = osv.select(genes, outcome, study.network, aggregation="single", copies=2, rng=run)
        null = result.table["statistic"][study.effects == 0]
        wins, losses = wins + (null > 0).sum(), losses + (null < 0).sum()
    total = wins + losses
    assert total > 1000
    assert wins / total <= 1 / 3 + 3 * np.sqrt(2 / 9 / total)
