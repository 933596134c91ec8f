"""Comparing rates, beside bayesian-testing's default of 20,000 simulations, under Beta(1, 1).

Both give each arm's probability of being best, expected loss and interval. Each call has new
counts. The error is the largest in P(best), against scipy's adaptive quadrature. The row from a
table also reads and counts the file, which the peer leaves to pandas.
"""

import statistics

import numpy as np
from scipy import integrate, special

import priorly as pr
from benchmarks import harness

INPUTS = {
    "2 arms of 100": (2, 100),
    "2 arms of 50,000": (2, 50_000),
    "2 arms of 1e9": (2, 10**9),
    "5 arms of 2,000": (5, 2_000),
    "50 arms of 1e6": (50, 10**6),
}
CALLS = 21


def counted(case):
    return case if isinstance(case, dict) else pr.count_rates(case, "version", "retention_7")


def priorly_compare():
    def compare(case):
        arms = pr.compare_rates(counted(case)).values()
        return [(a.probability_best, a.expected_loss, a.posterior.interval()) for a in arms]

    return compare


def peer_compare(arm="version", outcome="retention_7"):
    import pandas as pd
    from bayesian_testing.experiments import BinaryDataTest

    def count(path):
        groups = pd.read_csv(path).groupby(arm)[outcome]
        return {name: (int(won.sum()), len(won)) for name, won in groups}

    def compare(case):
        test = BinaryDataTest()
        for name, (successes, trials) in (case if isinstance(case, dict) else count(case)).items():
            test.add_variant_data_agg(name, trials, successes, a_prior=1, b_prior=1)
        keys = "prob_being_best", "expected_loss", "credible_interval"
        return [tuple(arm[key] for key in keys) for arm in test.evaluate()]

    return compare


def reference(counts):
    a, b = np.array([(1 + s, 1 + n - s) for s, n in counts.values()]).T

    def others_below(share, arm):
        below = special.betainc(a, b, special.betaincinv(a[arm], b[arm], share))
        return np.delete(below, arm).prod()

    return [
        integrate.quad(others_below, 0, 1, (arm,), full_output=True, epsabs=1e-9, limit=200)[0]
        for arm in range(len(a))
    ]


def run(options):
    rng = np.random.default_rng(options.seed)
    inputs = {
        name: [
            {str(arm): (int(rng.binomial(trials, rate)), trials) for arm in range(arms)}
            for rate in rng.uniform(0.01, 0.6, CALLS)
        ]
        for name, (arms, trials) in INPUTS.items()
    }
    inputs["from a table"] = [harness.data("ab", "cookie_cats.csv.gz")] * 7
    columns = "input", "Priorly", "error", "bayesian-testing", "error", "speed-up"
    harness.heading("Which rate is best: median time", *columns)
    ratios = []
    for name, cases in inputs.items():
        if options.only and name not in options.only:
            continue
        runs = [
            harness.measure(f, (), cases[1:], cases[:1]) for f in (priorly_compare, peer_compare)
        ]
        exact = reference(counted(cases[1]))
        errors = [np.abs(np.subtract([a[0] for a in run[0].answer], exact)).max() for run in runs]
        ours, theirs = (statistics.median(t.seconds for t in run) for run in runs)
        ratios.append(theirs / ours)
        harness.row(
            name,
            harness.duration(ours),
            harness.check(name, errors[0], 1e-6),
            harness.duration(theirs),
            f"{errors[1]:.0e}",
            f"{theirs / ours:.1f}x",
        )
    harness.summarise(ratios)
