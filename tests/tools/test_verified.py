import pytest

from generating import verified


@pytest.mark.parametrize("name", verified.SWEEPS)
def test_every_input_exists(name):
    assert len(verified.fingerprint(name)) == 64


@pytest.mark.parametrize("changed", ["test.py", "table_a.py", "table_b.py"])
def test_a_sweep_is_verified_until_an_input_changes(tmp_path, monkeypatch, changed):
    for name in ("test.py", "table_a.py", "record.json"):
        (tmp_path / name).write_text("{}")
    monkeypatch.setattr(verified, "ROOT", tmp_path)
    monkeypatch.setattr(verified, "RECORD", tmp_path / "record.json")
    monkeypatch.setattr(verified, "fingerprint", verified.fingerprint.__wrapped__)
    monkeypatch.setitem(verified.SWEEPS, "t", verified.Sweep(("test.py::t",), ("table_*.py",)))
    assert not verified.is_verified("t")
    verified.record("t")
    assert verified.is_verified("t")
    (tmp_path / changed).write_text("changed")
    assert not verified.is_verified("t")
