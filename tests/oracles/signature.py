"""A signature's intervals and its reading of a new cohort, from docs/methods/signature.md.

Whatever is said to leave a sample out does so here, by fitting again.
"""

import numpy as np
from scipy import special, stats

RIDGES = np.geomspace(1e-3, 1e3, 19)


def ratio(top, bottom, subjects, pairs):
    """A cross-validated measure, and half of its 95% interval."""
    estimate, groups = top.sum() / bottom.sum(), np.unique(subjects)
    sums = np.array([(top - estimate * bottom)[subjects == group].sum() for group in groups])
    influence = (2 if pairs else 1) * sums / bottom.sum()
    return estimate, stats.norm.ppf(0.975) * np.sqrt(2 * len(groups) * influence.var(ddof=1))


def r_squared(y, predicted, folds, subjects):
    means = np.array([y[folds != fold].mean() for fold in folds])
    left, margin = ratio((y - predicted) ** 2, (y - means) ** 2, subjects, False)
    return 1 - left * np.exp(np.array([0, 1, -1]) * margin / left)


def auc(y, predicted, folds, subjects):
    comparable = (y[:, None] != y) & (folds[:, None] == folds)
    right = (1 + np.sign((y[:, None] - y) * (predicted[:, None] - predicted))) / 2
    share, margin = ratio((comparable * right).sum(axis=1), comparable.sum(axis=1), subjects, True)
    return special.expit(special.logit(share) + np.array([0, -1, 1]) * margin / share / (1 - share))


def scatter(values, ridge):
    centred = values - values.mean(axis=0)
    return centred.T @ centred + ridge * np.eye(values.shape[1])


def left_out(values, ridge):
    """For each sample, its distance from the others' mean, their scatter, and the others."""
    for i, own in enumerate(values):
        others = np.delete(values, i, axis=0)
        yield own - others.mean(axis=0), scatter(others, ridge), others


class Panel:
    def __init__(self, values):
        self.values, (n, genes) = values, values.shape

        def deviance(ridge):
            fits = list(left_out(values, ridge))
            distance = np.mean([z @ np.linalg.solve(s, z) for z, s, _ in fits])
            return np.mean([np.linalg.slogdet(s)[1] for _, s, _ in fits]) + genes * np.log(distance)

        ridge = min(n * RIDGES, key=deviance)
        self.scatter = scatter(values, ridge)
        self.precision = np.linalg.inv(self.scatter)
        self.residuals = np.array([np.linalg.solve(s, z) for z, s, _ in left_out(values, ridge)])
        self.distances = (self.residuals * values).sum(axis=1)

    def stand_ins(self, lost):
        """The regression of the absent genes' part of the score, and its left-out error v."""

        def error(ridge):
            errors = []
            for i, (z, s, others) in enumerate(left_out(self.values, ridge)):
                rest = np.delete(lost, i)
                slopes = np.linalg.solve(s, others.T @ (rest - rest.mean()))
                errors.append(lost[i] - rest.mean() - z @ slopes)
            return np.mean(np.square(errors))

        ridge = min(len(lost) * RIDGES, key=error)
        return np.linalg.solve(scatter(self.values, ridge), self.values.T @ lost), error(ridge)

    def filled(self, sample):
        known, sample = ~np.isnan(sample), sample.copy()
        slopes = np.linalg.solve(self.scatter[known][:, known], self.scatter[known][:, ~known])
        sample[~known] = sample[known] @ slopes
        return sample

    def is_shifted(self, new, y):
        (m, genes), mean, along = new.shape, new.mean(axis=0), (y - y.mean()) @ self.values
        mean = mean - along * (mean @ self.precision @ along) / (along @ self.precision @ along)
        typical, tail = self.distances.mean(), 1 + 2 * np.sqrt(7 / genes) + 14 / genes
        chance = self.distances.max() / m**2 + tail * typical * ((m - 1) / m**2 + 1 / len(y))
        return mean @ self.precision @ mean > 1.5 * chance + 0.05 * typical

    def is_stretched(self, new):
        ratios = (new @ self.precision).std(axis=0, ddof=1) / self.residuals.std(axis=0)
        kurtosis = (self.residuals**4).mean(axis=0) / self.residuals.var(axis=0) ** 2
        errors = np.sqrt((kurtosis - 1) * (1 / len(new) + 1 / len(self.values))) / 2
        return np.mean(abs(np.log(ratios)) > np.log(1.2) + errors) > 1 / 3


class CaseMix:
    """For a binary outcome and a cohort that has all of the panel's genes."""

    def __init__(self, panel, weights, y, held_out):
        self.panel, self.weights, self.cases = panel, weights, y == 1
        self.scores, fitted = held_out / held_out.std(), panel.values @ weights
        real = np.clip(self.gap(self.scores) / self.gap(fitted / fitted.std()), 0, 1)
        self.values = panel.values - (1 - real) * np.outer(y - y.mean(), self.gap(panel.values))

    def gap(self, values):
        return values[self.cases].mean(axis=0) - values[~self.cases].mean(axis=0)

    def sample_weights(self, share):
        return np.where(self.cases, share / self.cases.sum(), (1 - share) / (~self.cases).sum())

    def moments(self, values, share):
        mean = self.sample_weights(share) @ values
        return mean, self.sample_weights(share) @ (values - mean) ** 2

    def placed(self, new, share):
        means, variances = self.moments(self.values, share)
        return means + stats.zscore(new) * np.sqrt(variances / self.values.var(axis=0))

    def noise(self, new):
        precision, own = self.panel.precision, self.panel.residuals.var(axis=0)
        plain = abs(self.gap(self.values)) <= np.median(abs(self.gap(self.values)))
        seen = ((stats.zscore(new) @ precision).var(axis=0) / own - 1)[plain]
        pure = ((precision**2).sum(axis=0) / own - 1)[plain]
        return np.clip(pure @ seen / (pure @ pure + 1), 0, 0.7)

    def log_likelihood(self, new, share):
        m, n, noise = len(new), len(self.scores), self.noise(new)
        placed = self.placed(new, share)
        mean, variance = self.moments(self.scores, share)
        expected = (1 - noise) * (self.values @ self.weights).var() * variance
        expected += noise * self.weights**2 @ placed.var(axis=0)
        spread = np.log((placed @ self.weights).var() / expected) / 2
        shapes = []
        for blur in (0.15, 0.3, 0.5):
            width = np.sqrt(variance + blur**2)
            scores = mean + width * stats.zscore(placed @ self.weights)
            density = stats.norm.pdf(scores[:, None], self.scores, blur)
            shapes.append(np.log(width * density @ self.sample_weights(share) + 1e-3).sum())
        shape = special.logsumexp(np.array(shapes) * n / (n + m))
        return shape - spread**2 / (2 * 0.07**2 + 1 / m + 1 / n)

    def median_share(self, new):
        shares = np.r_[np.linspace(0, 1, 41), self.cases.mean()]
        prior = np.r_[0.2 / 41 + 0.05 * np.isin(shares[:-1], (0, 1)), 0.7]
        posterior = special.softmax(np.log(prior) + [self.log_likelihood(new, s) for s in shares])
        order = np.argsort(shares)
        return shares[order][np.cumsum(posterior[order]) >= 0.5][0]
