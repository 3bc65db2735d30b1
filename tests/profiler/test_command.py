"""`drylane profile`: its JSON, its comparison and its page."""

import json
from html.parser import HTMLParser

import pytest

from drylane.cli import main

from support import ROOT

LAUNCH = ["--chipset", "gfx942", "--grid", "4,4", "random", "random", "zeros"]
GEMM = ROOT / "examples" / "gemm.mlir"


@pytest.fixture
def profile(capsys):
    def run(*arguments, status=0):
        assert main(["profile", *map(str, arguments)]) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


def test_two_stored_profiles_compare_as_a_stored_and_a_new_one_do(profile, tmp_path):
    before, after, tuned = tmp_path / "a.json", tmp_path / "b.json", GEMM.with_stem("gemm_swizzled")
    before.write_text(profile(GEMM, *LAUNCH, "--json"), "utf-16")  # as PowerShell's > does
    after.write_text(profile(tuned, *LAUNCH, "--json"))
    assert profile("--compare", before, after) == profile(tuned, *LAUNCH, "--compare", before)
    changed = json.loads(profile("--compare", before, after, "--json"))
    assert changed["totals"]["lds_conflict_cycles"] == [57344, 0]
    assert "bytes_read" not in changed["totals"]
    assert "no total changed" in profile("--compare", after, after)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1:1: error: this is no profile"),
        ("[" * 100_000, "not what drylane profile --json writes"),
        ('{"format": 1, "totals": [], "lines": 3}', "not what drylane profile --json writes"),
        ('{"format": 2}', "a later drylane"),
    ],
    ids=["empty", "deep", "damaged", "later"],
)
def test_a_bad_stored_profile(profile, tmp_path, text, message):
    (path := tmp_path / "a.json").write_text(text)
    assert message in profile("--compare", path, path, status=1)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text(profile, tmp_path):
    markup = "</td></script><script>alert(1)</script><img src=x onerror=alert(2)>&amp;"
    text = GEMM.read_text().replace("vector<4xf16>\n", f"vector<4xf16> // {markup}\x1b[2J\n")
    source = tmp_path / "'><img src=x>.mlir"
    source.write_text(text.replace("@gemm", '@"<img src=y>"'))
    assert "\x1b" not in profile(source, *LAUNCH, "--html", tmp_path / "out.html")
    page = Page((tmp_path / "out.html").read_text("utf-8"))
    assert (page.tags.count("script"), page.tags.count("img")) == (1, 0)
    assert not page.attributes & {"src", "href", "onerror"}
    assert "svg" in page.tags
    for shown in (markup, source.name, "<img src=y> on gfx942", "v_mfma_f32_16x16x16_f16"):
        assert shown in page.text


def test_the_page_does_not_overwrite_an_input(tmp_path, capsys):
    (source := tmp_path / "k.mlir").write_text(GEMM.read_text())
    with pytest.raises(SystemExit):
        main(["profile", str(source), *LAUNCH, "--html", str(source)])
    assert "would overwrite" in capsys.readouterr().err
