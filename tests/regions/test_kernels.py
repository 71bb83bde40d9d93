"""Each kernel against a plain twin."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from crowdplug._core import regions as kernels
from crowdplug.aggregation.families.regions.scores import overlaps
from crowdplug.aggregation.families.regions.sites import find_sites
from crowdplug.datasets.regions import simulate_boxes
from crowdplug.votes import encode


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def sites(rng):
    crowd = simulate_boxes(15, 6, votes_per_task=4, regions_per_task=2, random_state=rng.integers(99))
    return find_sites(encode(crowd.frame, kind="boxes", gold=crowd.truth[:4]), 0.3)


def scatter(rng, n):
    """Boxes on a coarse grid, so that some are equal and some have no area, and their classes."""
    corner = rng.integers(4, size=(n, 2))
    box = np.hstack([corner, corner + rng.integers(5, size=(n, 2))]).astype(float)
    return box, rng.integers(2, size=n, dtype=np.int32)


def likeness(a, a_label, b, b_label, least):
    iou = overlaps(a, b)
    return iou * (iou >= least) * np.where(a_label[:, None] == b_label, 1, 0.75)


def test_support(rng):
    box, label = scatter(rng, 2100)
    groups = np.array([0, 1, 50, 2100])
    expected = [
        (likeness(box[a:b], label[a:b], box[a:b:step], label[a:b:step], 0) ** 2).sum(axis=1)
        for (a, b), step in zip(pairwise(groups), (1, 1, 3), strict=True)
    ]
    np.testing.assert_allclose(kernels.support(groups, box, label), np.concatenate(expected))


@pytest.mark.parametrize("least", [0, 0.3])
def test_gather(rng, least):
    box, label = scatter(rng, 60)
    groups, vote = np.array([0, 25, 60]), rng.integers(6, size=60)
    order = np.concatenate([rng.permutation(25), 25 + rng.permutation(35)])
    like = likeness(box, label, box, label, least)
    group, seed = np.arange(60) >= 25, np.full(60, -1)
    for i in order:
        if seed[i] < 0:
            seed[i] = i
            for other in set(vote) - {vote[i]}:
                offers = like[i] * (vote == other) * (seed < 0) * (group == group[i])
                if offers.any():
                    seed[offers.argmax()] = i
    np.testing.assert_array_equal(kernels.gather(groups, box, label, vote, order, 6, least), seed)


def test_assign(rng):
    (box, label), (centre, site_label) = scatter(rng, 30), scatter(rng, 16)
    size = rng.uniform(1, 5, 16)
    runs, reach = np.array([0, 12, 13, 30]), np.array([[0, 7], [0, 7], [7, 16]])
    site = np.full(30, -1)
    for (a, b), (first, last) in zip(pairwise(runs), reach, strict=True):
        pull = (size * likeness(box, label, centre, site_label, 0.1) ** 3)[a:b, first:last]
        while pull.any():
            i, s = np.unravel_index(pull.argmax(), pull.shape)
            site[a + i], pull[i], pull[:, s] = first + s, 0, 0
    found = kernels.assign(runs, reach, box, label, centre, site_label, size, 0.1)
    np.testing.assert_array_equal(found, site)


def test_weigh_sites(rng, sites):
    votes = sites.votes
    odds, mix = rng.uniform(0.1, 4, (votes.n_workers, 3)), rng.uniform(0.1, 2, (votes.n_classes, 3))
    p = odds / (1 + odds)
    chance, made, faced, expected, likelihood = [], 0 * odds, 0 * odds, 0 * mix, 0
    for s, (task, label, known) in enumerate(zip(sites.task, sites.label, sites.known, strict=True)):
        voters = votes.worker[votes.task == task]
        marked = np.isin(voters, sites.worker[sites.site == s])
        allowed = {0: [1, 1, 1], 1: [0, 1, 1], -1: [1, 0, 0]}[known]
        joint = mix[label] * np.where(marked[:, None], p[voters], 1 - p[voters]).prod(axis=0) * allowed
        seen = 1 - (1 - p[voters]).prod(axis=0)
        seen[1:] = 1 if known else seen[1:]
        chance.append(joint / joint.sum())
        made[voters[marked]] += chance[-1]
        faced[voters] += chance[-1] / seen
        expected[label] += mix[label] * seen / (mix[label] @ seen)
        likelihood += np.log(joint.sum() / (mix[label] @ seen))
    layout = votes.starts, votes.worker, sites.task_sites, sites.site_marks, sites.worker
    found = kernels.weigh_sites(*layout, sites.label, sites.known, odds, mix)
    for ours, twin in zip(found, (chance, made, faced, expected, likelihood), strict=True):
        np.testing.assert_allclose(ours, twin)


def test_count_believed(rng, sites):
    votes = sites.votes
    chance, weight = rng.random((len(sites), 3)), rng.normal(size=(votes.n_workers, 3))
    believed = (weight[votes.worker] @ chance.T > 0) & (votes.task[:, None] == sites.task)
    found = kernels.count_believed(votes.starts, votes.worker, sites.task_sites, chance, weight)
    np.testing.assert_array_equal(found, believed.sum(axis=1))


def test_weigh_options(rng):
    site_options, option_pairs = np.array([0, 1, 4, 6]), np.array([0, 0, 3, 6, 9, 11, 13])
    cell, table, prior, weight = (
        rng.integers(5, size=13),
        rng.normal(size=5),
        rng.normal(size=6),
        rng.random(3),
    )
    option = np.repeat(np.arange(6), np.diff(option_pairs))
    logits = np.split(prior + np.bincount(option, table[cell]), site_options[1:-1])
    chance = np.concatenate([softmax(each) for each in logits])
    counts = np.bincount(cell, (chance * np.repeat(weight, np.diff(site_options)))[option], 5)
    found = kernels.weigh_options(site_options, option_pairs, cell, table, prior, weight)
    for ours, twin in zip(found, (chance, [logsumexp(each) for each in logits], counts), strict=True):
        np.testing.assert_allclose(ours, twin)


def test_place_boxes(rng, sites):
    real, variance = rng.random(len(sites)), rng.uniform(0.001, 0.02, sites.votes.n_workers)
    weight, centre = rng.uniform(1, 9, sites.box.shape), sites.centre.copy()
    member = sites.site == np.arange(len(sites))[:, None]
    total = np.maximum(member @ weight, 1e-300)
    moved = np.where(sites.gold[:, None], centre, member @ (weight * sites.box) / total)
    error = ((sites.box - moved[sites.site]) / np.tile(moved[:, 2:] - moved[:, :2], 2)[sites.site]) ** 2
    leverage = weight / total[sites.site] * ~sites.gold[sites.site, None]
    noise = variance[sites.worker, None]
    squares = sites.by_worker(real[sites.site] * (weight * noise * error).sum(axis=1))
    freedom = sites.by_worker(real[sites.site] * (1 - leverage).sum(axis=1))
    marks = sites.site_marks, sites.worker, sites.box
    found = kernels.place_boxes(*marks, sites.known, real, variance, 4, centre, weight)
    twins = squares, freedom, moved, 5 / ((4 + leverage) * noise + error)
    for ours, twin in zip((*found, centre, weight), twins, strict=True):
        np.testing.assert_allclose(ours, twin)
