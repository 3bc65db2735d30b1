import pickle

from drylane.support.diagnostics import DrylaneError, Location, Source, nearest


def test_an_error_shows_its_line_and_a_caret():
    error = DrylaneError("bad", Location(Source("k.mlir", "a\n  b c\n"), 6), ["try d"])
    assert str(error) == "k.mlir:2:5: error: bad\n  b c\n    ^\nnote: try d"


def test_an_error_survives_pickling():
    error = DrylaneError("bad", Source("k.s", "x y", first_line=7).at(7, 3))
    assert str(pickle.loads(pickle.dumps(error))) == "k.s:7:3: error: bad\nx y\n  ^"


def test_control_characters_do_not_reach_the_terminal():
    error = DrylaneError("name \x1b[2J", Location(Source("a\nb", "\x07 x"), 2))
    assert str(error) == "a\\nb:1:3: error: name \\x1b[2J\n\\x07 x\n     ^"


def test_a_long_line_is_cut_around_the_caret():
    text = "a" * 5000 + "X" + "b" * 5000
    _, excerpt, caret = str(DrylaneError("bad", Location(Source("k", text), 5000))).splitlines()
    assert len(excerpt) < 400
    assert excerpt[len(caret) - 1] == "X"


def test_nearest_names_only_close_matches():
    assert nearest("compil", ["compile", "run"]) == ["did you mean compile?"]
    assert nearest("zzz", ["compile", "run"]) == []
