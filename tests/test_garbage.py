import gc

import pytest

import priorly as pr


def test_the_collector_is_left_as_it_was(tmp_path, run):
    before = gc.get_threshold()
    pr.save(pr.example("asia"), tmp_path / "asia.yaml")
    run("info", tmp_path / "asia.yaml")
    (tmp_path / "cut.bif").write_text("network {")
    with pytest.raises(pr.InvalidInput):
        pr.load(tmp_path / "cut.bif")
    assert gc.get_threshold() == before
