"""Some of the jobs in pyAgrum, scikit-learn and bayesian-testing.

Each function does its set-up and returns the call to time. The other suites compare the answers.
"""

from functools import partial

import pyagrum
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.suites import classifiers, data, diagnosis
from benchmarks.suites.rates import peer_compare

THREADS = 2


def marginals(i):
    """Like Priorly's first query of a network, this includes making the engine."""
    pyagrum.setNumberOfThreads(1)  # the quicker on small cliques
    network = pyagrum.loadBN(i.bif)

    def infer():
        engine = pyagrum.LazyPropagation(network)
        engine.setEvidence(i.findings)
        return list(map(engine.posterior, network.nodes()))

    return infer


def questions(i):
    return partial(diagnosis.pyagrum_gains(i.bif, i.target, 1, by_state=True), i.findings)


def load(i):
    return partial(pyagrum.loadBN, i.bif)


def save(i):
    return partial(pyagrum.saveBN, pyagrum.loadBN(i.bif), f"{i.out}.xdsl")


def sample(i):
    return partial(data.pyagrum_sample(i.bif, THREADS), i.count)


def fit(i):
    return partial(data.pyagrum_fit(i.bif, i.csv, False, THREADS), None)


def structure(i):
    return partial(data.pyagrum_structure(THREADS), i.csv)


def naive_bayes(i):
    return partial(classifiers.binned_pipeline().fit, i.X, i.y)


def naive_predictions(i):
    return partial(naive_bayes(i)().predict_proba, i.X)


def gaussian(i):
    return partial(GaussianNB().fit, i.numbers, i.y)


def covariance(i):
    return partial(QuadraticDiscriminantAnalysis().fit, i.numbers, i.y)


def neighbours(i):
    return lambda: KNeighborsClassifier(15).fit(i.numbers, i.y).predict_proba(i.numbers[:1000])


def text(i):
    return partial(classifiers.word_pipeline().fit, i.X, i.y)


def text_predictions(i):
    return partial(text(i)().predict_proba, i.X)


def rates(i):
    return partial(peer_compare(), i.arms)


def rates_from_file(i):
    return partial(peer_compare("arm", "won"), i.outcomes_csv)
