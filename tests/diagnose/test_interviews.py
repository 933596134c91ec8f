import pickle

import numpy as np
import polars as pl
import pytest

import priorly as pr
from priorly.engine import Conditioned
from tests.support import binary, grid, with_blanks

ASIA = pr.example("asia")
LOSSES = {"treat": {"yes": 0, "no": 10}, "wait": {"yes": 100, "no": 0}}


def test_a_settled_question_has_no_gain():
    case = ASIA.given({"tub": "yes"})
    assert pr.next_questions(case, "lung", among=["xray"])[0].gain == 0


def test_costs_change_the_order():
    among = ["xray", "smoke"]
    assert pr.next_questions(ASIA, "lung", among=among, costs={"xray": 1})[0].variable == "xray"
    assert pr.next_questions(ASIA, "lung", among=among, costs={"xray": 40})[0].variable == "smoke"


def test_a_ranking_too_large_for_one_pass_takes_one_state_at_a_time():
    network = grid(9)
    tight = network.given(memory_limit=1.4 * network.given().cost().memory)
    with pytest.raises(pr.TooLarge):
        tight.ask(Conditioned.pairs, 0, np.arange(81), np.arange(0, 163, 2))
    gains = [{q.variable: q.gain for q in pr.next_questions(c, "0,0")} for c in (tight, network)]
    assert gains[0] == pytest.approx(gains[1], abs=1e-12)


def test_the_target_can_be_a_candidate():
    (question,) = pr.next_questions(ASIA, "lung", among=["lung"])
    assert question.gain == pytest.approx(ASIA.given()["lung"].entropy)


def test_only_the_askable_are_asked():
    nodes = [pr.Node(n, {"a": 0.5, "b": 0.5}, askable=n == "y" or None) for n in "xyz"]
    assert [q.variable for q in pr.next_questions(pr.Network(nodes), "x")] == ["y"]


def test_no_test_would_change_the_decision():
    network = pr.Network([binary("ill", 0.5), binary("weak", lambda on: 0.6 - 0.2 * on, ["ill"])])
    interview = pr.Interview(network, "ill", losses=LOSSES)
    assert interview.ranking[0].gain > 0
    assert interview.reason == "no other question would change the decision"
    assert interview.decision.action == "treat"


def test_answer_skip_and_undo():
    start = pr.Interview(ASIA, "lung", among=["xray", "smoke", "dysp"], costs={"xray": 2})
    assert start.question.variable == "xray"
    later = start.answer("yes")
    assert (later.spent, later.belief) == (2, ASIA.given({"xray": "yes"})["lung"])
    assert later.skip().case.findings == {"xray": "yes"}
    assert later.skip().undo().undo() is start
    assert start.answer("no").reason == "sure enough"
    assert pickle.loads(pickle.dumps(later)).question == later.question
    with pytest.raises(pr.InvalidInput, match="over"):
        start.answer("no").skip()


def test_replay_is_the_same_as_asking_each_row():
    rows = pr.sample(ASIA.given({"dysp": "yes"}), 80, seed=1)
    rows = with_blanks(rows, 0.2).with_columns(rows["lung"])
    options = {"among": ["xray", "smoke", "dysp", "asia"], "losses": LOSSES, "costs": {"xray": 1}}
    replay, losses = pr.interview(ASIA, rows, "lung", **options), []
    for row, outcome in zip(rows.to_dicts(), replay.outcomes, strict=True):
        now = pr.Interview(ASIA, "lung", **options)
        while now.question:
            now = now.answer(cell) if (cell := row[now.question.variable]) else now.skip()
        assert outcome == (now.asked, now.spent, now.belief, now.decision.action, row["lung"])
        losses.append(LOSSES[now.decision.action][row["lung"]])
    assert replay.loss == pytest.approx(np.mean(losses))
    assert replay.questions == pytest.approx(sum(replay.asked.values()) / 80)


def test_soybean_diseases_take_few_questions(data):
    table = pr.read_table(data / "tables" / "soybean.arff")
    cells = table.frame().select(pl.all().str.strip_chars().replace("?", None))
    rows = cells.cast({name: pl.Enum(states) for name, states in table.declared.items()})
    folds, replays = np.arange(len(rows)) % 5, []
    for k in range(5):
        network = pr.learn_network(rows.filter(folds != k), "class")
        replays.append(pr.interview(network, rows.filter(folds == k), "class"))
    assert np.mean([r.accuracy for r in replays]) >= 0.94
    assert np.mean([r.questions for r in replays]) <= 9


def test_ranked_events():
    case = ASIA.given({"xray": "yes"})
    ranked = pr.rank(case, {"tub": "yes", "lung": "yes"})
    assert [(e.label, e.probability) for e in ranked] == [
        (f"{name}=yes", pytest.approx(case[name]["yes"])) for name in ("lung", "tub")
    ]


def test_a_case_is_saved_with_its_network(tmp_path):
    findings = {"xray": "no", "smoke": {"yes", "no"}, "dysp": pr.Likelihood({"yes": 3, "no": 0})}
    for case in (ASIA.given(findings), ASIA.given()):
        pr.save(case, tmp_path / "case.yaml")
        opened = pr.load(tmp_path / "case.yaml")
        assert (opened.network, opened.findings) == (ASIA, case.findings)
    with pytest.raises(pr.InvalidInput, match=r"only a \.yaml"):
        pr.save(case, tmp_path / "case.bif")


def test_events_and_settings_as_json_or_a_form_gives_them():
    assert pr.rank(ASIA, [["lung", "yes"], ["tub"]]) == pr.rank(ASIA, [("lung", "yes"), "tub"])
    assert pr.Interview(ASIA, "lung", sure="0.9").reason == "sure enough"
    for events in (None, [()]):
        with pytest.raises(pr.InvalidInput):
            pr.rank(ASIA, events)


def test_derivatives_beyond_the_range_of_numbers_are_refused_and_not_wrong():
    rare, sure = {"a": 1e-10, "b": 1 - 1e-10}, {"a": 1, "b": 0}
    rows = {"x": rare, "y": rare, "z": sure}
    signs = [pr.Node(f"s{i}", rows, parents=["d"]) for i in range(40)]
    network = pr.Network([pr.Node("d", {"x": 0.5, "y": 0.5, "z": 0}), *signs])
    few = pr.sensitivity(network.given({"s0": "a", "s1": "a"}), "d", "x")
    assert few.table("d")[()]["z"] == pytest.approx(-0.5e20)
    with pytest.raises(pr.TooLarge, match="Revise that zero"):
        pr.sensitivity(network.given({sign.name: "a" for sign in signs}), "d", "x")


def test_a_target_with_very_many_states_needs_no_table_of_itself_by_itself():
    states = [f"thing {i}" for i in range(30_000)]
    halves = np.eye(2)[np.arange(len(states)) % 2]
    nodes = [
        pr.Node.from_array("thing", states, np.full(len(states), 1 / len(states))),
        pr.Node.from_array("odd", ["no", "yes"], halves, {"thing": states}),
    ]
    (question,) = pr.next_questions(pr.Network(nodes), "thing")
    assert question.gain == pytest.approx(1)
    assert question.answers["yes"].belief["thing 7"] == pytest.approx(1 / 15_000)
