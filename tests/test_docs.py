"""The README and the manual: their examples run, and their links lead somewhere."""

import ctypes
import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

import drylane
from drylane.objects.metadata import read_code_object

from support import ROOT
from support.manual import blocks_of, run_page

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
# ops.md is generated from examples that other tests compile, and two have tests of their own.
RUNNABLE = [p for p in PAGES if p not in ("docs/ops.md", "docs/hip.md", "docs/triton.md")]


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize("page", [page for page in RUNNABLE if blocks_of(page)])
def test_examples(page):
    run_page(page)


@pytest.mark.parametrize("page", PAGES)
def test_no_command_stands_where_it_is_not_run(page):
    unrun = [text for language, _, text in blocks_of(page) if language in ("", "sh", "text")]
    assert not [text for text in unrun if re.search(r"(?m)^(\$ )?drylane [a-z]", text)]


class SimulatedHip:
    """The calls that hip.md makes. A launch reads its arguments where the code object has them."""

    def __init__(self):
        self.hipGetErrorString = lambda status: b"failed"

    def hipModuleLoadData(self, module, image):
        self.kernels = {kernel.name: kernel for kernel in read_code_object(image).kernels}

    def hipModuleGetFunction(self, function, module, name):
        self.kernel = self.kernels[name.decode()]

    def hipMalloc(self, pointer, size):
        self.memory = np.zeros(size.value // 4, np.float32)
        pointer._obj.value = self.memory.ctypes.data

    def hipMemcpyHtoD(self, destination, source, size):
        ctypes.memmove(destination, source, size.value)

    hipMemcpyDtoH = hipMemcpyHtoD

    def hipModuleLaunchKernel(self, function, *arguments):
        *sizes, lds, stream, parameters, extra = arguments
        assert (lds, stream, parameters, extra[::2]) == (0, None, None, [1, 2, 3])
        packed = ctypes.string_at(extra[1], ctypes.c_size_t.from_address(extra[3]).value)
        data, factor = (slot.offset for slot in self.kernel.arguments if not slot.hidden)
        assert struct.unpack_from("<Q", packed, data) == (self.memory.ctypes.data,)
        launch = {"chipset": "gfx942", "grid": tuple(sizes[:3]), "block": tuple(sizes[3:])}
        values = self.memory, *struct.unpack_from("<f", packed, factor)
        assert not drylane.run(Path("scale.mlir"), *values, **launch).findings


def test_the_hip_example_scales_its_data(monkeypatch):
    load = ctypes.CDLL
    monkeypatch.setattr(
        ctypes, "CDLL", lambda name: SimulatedHip() if "amdhip" in name else load(name)
    )
    np.testing.assert_array_equal(run_page("docs/hip.md")["data"], 2 * np.arange(1024))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", (ROOT / page).read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


def anchors_of(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page for page in PAGES[1:] if page not in readme] == []
