"""Choosing a site's class, or its edges, among those that its marks give."""

import numpy as np
import scipy

from ...._core.arrays import Codes, Counts, Floats, Mask
from ...._core.groups import starts_of
from ...._core.regions import weigh_options
from .sites import Sites

MOST_OPTIONS = 16
TIE = 1e-9
TYPICAL_SLIPS = 0.2
MIX_PRIORS = 2.0, 200.0
WORKER_PRIOR = 5.0
"""How many regions' worth of the crowd's rates each worker starts with."""


class Options:
    """The values that a site may take: those given most, in rising order, or for gold the true one.

    Each option is weighed against each of its site's marks, and a pair is one such option with one mark.
    """

    def __init__(self, sites: Sites, given: Counts, true: Counts) -> None:
        free = ~sites.gold[sites.site]
        values, code = np.unique(np.concatenate([given[free], true[sites.gold]]), return_inverse=True)
        owner = np.concatenate([sites.site[free], np.flatnonzero(sites.gold)])
        keys, count = np.unique(owner * len(values) + code, return_counts=True)
        site = keys // len(values)
        most_first = np.lexsort((-count, site))
        rank = np.arange(len(site)) - starts_of(np.bincount(site))[site]
        kept = np.sort(most_first[rank < MOST_OPTIONS])
        self.site, self.value, self.count = site[kept], values[keys[kept] % len(values)], count[kept]
        self.site_options = starts_of(np.bincount(self.site))
        self.option_pairs = starts_of(sites.size[self.site])
        self.pair_option = np.repeat(np.arange(len(self.site)), sites.size[self.site])
        shift = sites.site_marks[self.site] - self.option_pairs[:-1]
        self.pair_mark = np.arange(len(self.pair_option)) + shift[self.pair_option]
        self.pair_agrees = given[self.pair_mark] == self.value[self.pair_option]


class Choice:
    """Each worker's chance of giving each answer, by what is true.

    The table has only the cells that some pair needs, so it stays small for hundreds of classes. A worker's
    row leans on their own rate of slips, spread over the wrong answers as the crowd spreads its slips.

    Parameters
    ----------
    truth, answer : (pairs,)
        The row and the column of each pair, both under `n_answers`.
    """

    def __init__(self, sites: Sites, options: Options, truth: Counts, answer: Counts, n_answers: int) -> None:
        self.sites, self.options, self.n_answers = sites, options, n_answers
        row = sites.worker[options.pair_mark].astype(np.int64) * n_answers + truth
        cells, first, self._cell = np.unique(row * n_answers + answer, return_index=True, return_inverse=True)
        self._wrong = ~options.pair_agrees[first]
        self._worker, self._truth = np.divmod(cells // n_answers, n_answers)
        self._row = np.unique(cells // n_answers, return_inverse=True)[1]
        self._slip = np.unique(cells % n_answers**2, return_inverse=True)[1]
        self._counts = np.zeros(len(cells))

    def step(self, real: Floats, distrust: Floats, log_prior: Floats) -> None:
        """Estimate the table from the last counts, then weigh the options by it."""
        counts, slips, n_workers = self._counts, self._counts * self._wrong, self.sites.votes.n_workers
        crowd = (slips.sum() + WORKER_PRIOR * TYPICAL_SLIPS) / (counts.sum() + WORKER_PRIOR)
        self.slip_rate = (np.bincount(self._worker, slips, n_workers) + WORKER_PRIOR * crowd) / (
            np.bincount(self._worker, counts, n_workers) + WORKER_PRIOR
        )
        spread = (_totals(self._slip, slips) + WORKER_PRIOR / max(self.n_answers - 1, 1)) / (
            _totals(self._truth, slips) + WORKER_PRIOR
        )
        rate = self.slip_rate[self._worker]
        usual = np.where(self._wrong, rate * spread, 1 - rate)
        table = (counts + WORKER_PRIOR * usual) / (_totals(self._row, counts) + WORKER_PRIOR)
        plain = np.where(self._wrong, crowd / max(self.n_answers - 1, 1), 1 - crowd)
        table += distrust[self._worker] * (plain - table)
        self.crowd_slip_rate = float(crowd)
        self._log_table, self._log_prior = np.log(table), log_prior
        options = self.options
        self.chance, self.evidence, self._counts = weigh_options(
            options.site_options,
            options.option_pairs,
            self._cell,
            self._log_table,
            log_prior,
            real * self.sites.witnessed,
        )

    def decide(self, unlisted: Floats, n_slips: int) -> tuple[Counts, Floats, Mask]:
        """Each site's best value, its chance, and whether it is tied, in which case the lowest is taken.

        The truth may be what no mark gives, with the prior `unlisted`. Each mark is then one of `n_slips`.
        """
        sites, options = self.sites, self.options
        starts = options.site_options[:-1]
        top = np.maximum.reduceat(self.chance, starts)
        near = self.chance >= top[options.site] - TIE
        first = np.flatnonzero(near)[starts_of(np.bincount(options.site[near]))[:-1]]
        all_slip = np.bincount(sites.site, np.log(self.slip_rate / max(n_slips, 1))[sites.worker], len(sites))
        rest = unlisted * ~sites.gold * np.exp(np.minimum(all_slip - self.evidence, 100))
        return options.value[first], top / (1 + rest), np.bincount(options.site[near]) > 1

    def agrees_with_others(self) -> Mask:
        """Whether each mark gives what the site's other marks, or gold, make likeliest."""
        sites, options = self.sites, self.options
        own = self._log_table[self._cell]
        score = (self._log_prior + np.bincount(options.pair_option, own, len(options.site)))[
            options.pair_option
        ]
        only_own = (
            options.pair_agrees & ((options.count == 1) & ~sites.gold[options.site])[options.pair_option]
        )
        score = np.where(only_own, -np.inf, score - own)
        best = np.full(len(sites.site), -np.inf)
        np.maximum.at(best, options.pair_mark, score)
        agrees = np.zeros(len(sites.site), bool)
        agrees[
            options.pair_mark[options.pair_agrees & ~only_own & (score >= best[options.pair_mark] - TIE)]
        ] = True
        return agrees


class Classes:
    """Each site's class, by each worker's confusions.

    Teams may be given different material, so a site's prior is the mix of classes that its markers meet.
    """

    def __init__(self, sites: Sites) -> None:
        self.sites, self.n_classes = sites, sites.votes.n_classes
        given = sites.mark_label.astype(np.int64)
        self.options = options = Options(sites, given, sites.label.astype(np.int64))
        truth, self._worker = options.value[options.pair_option], sites.worker[options.pair_mark]
        self.choice = Choice(sites, options, truth, given[options.pair_mark], self.n_classes)
        self._cell = np.unique(self._worker * np.int64(self.n_classes) + truth, return_inverse=True)[1]
        self._mix_prior = _mix_prior(sites)
        self._prior = np.full(len(options.site), 1 / self.n_classes)

    def step(self, real: Floats, distrust: Floats) -> None:
        options = self.options
        self.choice.step(real, distrust, np.log(self._prior))
        found = self.choice.chance * real[options.site]
        counts = np.bincount(options.value, found, self.n_classes) + WORKER_PRIOR
        crowd, own = (counts / counts.sum())[options.value], found[options.pair_option]
        met = _totals(self._cell, own) - own + self._mix_prior * crowd[options.pair_option]
        met /= _totals(self._worker, own) - real[options.site[options.pair_option]] + self._mix_prior
        size = self.sites.size[options.site]
        self._prior = np.where(
            size, np.bincount(options.pair_option, met, len(size)) / np.maximum(size, 1), crowd
        )

    def decide(self) -> tuple[Counts, Floats, Mask]:
        unlisted = np.maximum(1 - np.bincount(self.options.site, self._prior), 0)
        return self.choice.decide(unlisted, self.n_classes - 1)


def _mix_prior(sites: Sites) -> float:
    """How many regions' worth of the crowd's mix of classes each worker starts with.

    It is small if the regions that workers meet differ as much as those of topic teams. It grows fast as they
    differ less, since the regions of one task are alike and so make random shares look different too.
    """
    met = sites.marks.T @ scipy.sparse.csr_array((np.ones(len(sites)), (np.arange(len(sites)), sites.label)))
    by_worker, by_class = met.sum(axis=1), met.sum(axis=0)
    worker, label = met.nonzero()
    total, n_workers, n_classes = by_worker.sum(), np.count_nonzero(by_worker), np.count_nonzero(by_class)
    if n_classes < 2 or n_workers < 2:
        return MIX_PRIORS[1]
    chi_square = total * ((met[worker, label] ** 2 / (by_worker[worker] * by_class[label])).sum() - 1)
    unlike = (chi_square / (n_classes - 1) - (n_workers - 1)) / total
    return float(np.clip(1 / (3 * max(unlike, 1e-3) ** 2), *MIX_PRIORS))


def _totals(group: Counts | Codes, values: Floats) -> Floats:
    """For each value, the sum of its group."""
    return np.bincount(group, values).astype(np.float64)[group]
