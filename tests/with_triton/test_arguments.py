"""What a launch takes, and what Triton's kernels can do."""

from typing import NamedTuple

import pytest
import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.language.extra import libdevice
from triton.runtime.errors import OutOfResources
from triton.tools.tensor_descriptor import TensorDescriptor

from drylane import DrylaneError
from drylane.triton import simulate


def on(*chips):
    return pytest.mark.parametrize("session", chips, indirect=True)


class Line(NamedTuple):
    slope: float
    data: torch.Tensor


@triton.jit
def affine(line, outputs, bias, big, half: tl.float16, brain: tl.bfloat16, N: tl.constexpr):
    i = tl.arange(0, N)
    y = tl.load(line.data + i) * line.slope + half + brain
    if bias is not None:
        y += tl.load(bias + i)
    tl.store(outputs[0] + i, y)
    tl.store(outputs[1][0], big + outputs[1][1])


def test_tuples_none_and_scalars(session):
    x, y = torch.arange(64.0).cuda(), torch.zeros(64).cuda()
    total = torch.zeros(1, dtype=torch.int64).cuda()
    affine[(1,)](Line(0.5, x), (y, (total, -3)), None, 1 << 40, 0.25, -2.0, 64)
    assert y.equal(x * 0.5 - 1.75) and total.item() == (1 << 40) - 3
    with pytest.raises(DrylaneError, match=r"at element 63 of line\.data, which has 63 elements"):
        affine[(1,)](Line(0.5, x[:63]), (y, (total, -3)), None, 1 << 40, 0.25, -2.0, 64)


@triton.jit
def convert(x, y, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(y + i, (tl.load(x + i).to(tl.float32) * 2).to(y.dtype.element_ty))


@pytest.mark.parametrize(
    ("session", "dtype"),
    [("gfx942", torch.bfloat16), ("gfx942", torch.float8_e4m3fnuz), ("gfx1201", torch.float8_e4m3fn)],
    indirect=["session"],
)  # fmt: skip
def test_small_floats(session, dtype):
    x = torch.linspace(-100, 100, 256, device="cuda").to(dtype)
    convert[(1,)](x, y := torch.empty_like(x), 256)
    assert y.float().equal(x.float() * 2)


def test_plain_cpu_tensors_are_taken_too():
    x, y = torch.ones(256), torch.zeros(256)
    with simulate("gfx942") as session:
        convert[(1,)](x, y, 256)
        convert[(0,)](x, x, 256)
    assert y.equal(2 * x) and [report.findings for report in session.reports] == [[]]


def test_a_cpu_tensor_among_those_of_the_device_is_refused(session):
    x, y = torch.ones(256), torch.zeros(256, device="cuda")
    with pytest.raises(ValueError, match="x is a CPU tensor"):
        convert[(1,)](x, y, 256)
    convert[(1,)](x.pin_memory(), y, 256)
    assert y.eq(2).all()


def test_a_graph_runs_only_when_it_is_replayed(session):
    @torch.library.custom_op("drylane_test::double", mutates_args=["x"])
    def double(x: torch.Tensor) -> None:
        assert x.is_cuda
        convert[(1,)](x, x, 256)

    x, total, host = torch.ones(256).cuda(), torch.zeros(16, 16).cuda(), torch.zeros(1)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        convert[(1,)](x + 1, y := torch.empty_like(x), 256)
        total += y.view(16, 16)
        double(total)
        host += 1
    assert not total.any()
    for value, want in ((2, 12), (3, 40)):
        x.fill_(value)
        graph.replay()
        assert total.eq(want).all() and host == 1


@triton.jit
def move_tiles(source, destination):
    at = [tl.program_id(0) * 16, 0]
    destination.store(at, source.load(at) + 1)


@on("gfx942", "gfx1250")
def test_tensor_descriptors(session):
    x, y = torch.randn(40, 24, device="cuda"), torch.zeros(40, 32, device="cuda")
    move_tiles[(3,)](*(TensorDescriptor.from_tensor(t, [16, 32]) for t in (x, y[:, :24])))
    assert y[:, :24].equal(x + 1) and not y[:, 24:].any()


@triton.jit
def gather(table, out):
    row = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(out + tl.program_id(0), tl.sum(tl.load(row + tl.arange(0, 4))))


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_addresses_inside_a_tensor(session, device):
    matrix, out = torch.arange(16.0, device=device).view(4, 4), torch.zeros(2, device=device)
    gather[(2,)](torch.tensor([matrix[3].data_ptr(), matrix[1].data_ptr()]).to(device), out)
    assert out.tolist() == [54, 22]
    with pytest.raises(DrylaneError, match="out-of-bounds: load"):  # nobody asked where row 2 is
        gather[(1,)](torch.tensor([matrix[1].data_ptr() + 16]).to(device), out)


def test_the_address_of_a_storage(session):
    x, out = torch.arange(8.0, device="cuda"), torch.zeros(1, device="cuda")
    gather[(1,)](torch.tensor([x[:2].untyped_storage().data_ptr() + 16], device="cuda"), out)
    assert out == 22


def test_the_address_of_a_freed_tensor_leads_nowhere(session):
    table = torch.tensor([torch.ones(4, device="cuda").data_ptr()], device="cuda")
    with pytest.raises(DrylaneError, match=r"out-of-bounds: .* in no allocation"):
        gather[(1,)](table, torch.zeros(2, device="cuda"))


@triton.jit
def locked_sum(lock, total, count):
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    i = tl.arange(0, 64)
    tl.store(total + i, tl.load(total + i) + tl.program_id(0))
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)
    tl.atomic_cas(count, tl.cast(0, tl.float16), tl.cast(7, tl.float16))


@on("gfx942", "gfx1201")
def test_locks_and_an_atomic_on_a_lone_half(session):
    lock, total = torch.zeros(1, dtype=torch.int32).cuda(), torch.zeros(64).cuda()
    halves = torch.tensor([0, 5], dtype=torch.float16).cuda()
    locked_sum[(10,)](lock, total, halves[:1])
    assert total.eq(45).all() and halves.tolist() == [7, 5]


@triton.jit
def wait_for_the_next(x, flags, steps):
    me, total = tl.program_id(0), 0.0
    for step in range(steps):
        total += tl.atomic_add(x + step, 0.0)
    if me + 1 < tl.num_programs(0):
        while tl.atomic_cas(flags + me + 1, 1, 1) != 1:
            pass
    tl.atomic_xchg(flags + me, (total == 0).to(tl.int32))


def test_a_program_may_wait_for_a_later_one_after_other_loops(session):
    """As in stream-K."""
    flags = torch.zeros(3, dtype=torch.int32).cuda()
    wait_for_the_next[(3,)](torch.zeros(2).cuda(), flags, 2)
    assert flags.all()


@triton.jit
def special(x):
    i = tl.arange(0, 32)
    tl.store(x + i, libdevice.erfinv(tl.load(x + i)))


def test_libdevice(session):
    """In place, so that the spare waves branch on values that race."""
    x = torch.linspace(-0.99, 0.99, 32)
    special[(1,)](y := x.cuda())
    torch.testing.assert_close(y.cpu(), x.erfinv())


@triton.jit(debug=True)
def talk(x):
    value = tl.load(x + tl.arange(0, 64))
    tl.device_print("value", value)
    tl.device_assert(value < 100, "too large")


@on("gfx942", "gfx1201")
def test_print_and_assert(session, capsys):
    talk[(1,)](torch.arange(64.0, device="cuda"), num_warps=1)
    lines = capsys.readouterr().out.splitlines()
    assert sorted(lines) == sorted(f"pid (0, 0, 0) idx ({n:2}) value: {n:f}" for n in range(64))
    assert session.reports[0].output.splitlines() == lines
    with pytest.raises(DrylaneError, match=r"test_arguments\.py:\d+:\d+: error: .*too large"):
        talk[(1,)](torch.arange(64.0, device="cuda") * 2, num_warps=1)


@gluon.jit
def transpose(x, y, LAYOUT: gl.constexpr):
    rows = gl.arange(0, 32, gl.SliceLayout(1, LAYOUT))[:, None]
    offsets = rows * 32 + gl.arange(0, 32, gl.SliceLayout(0, LAYOUT))[None, :]
    plain: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [1, 0])
    tile = gl.allocate_shared_memory(gl.float32, [32, 32], plain, gl.load(x + offsets))
    gl.store(y + offsets, tile.permute((1, 0)).load(LAYOUT))


def test_gluon(session):
    x = torch.randn(32, 32, device="cuda")
    transpose[(1,)](x, y := torch.empty_like(x), gl.BlockedLayout([1, 4], [8, 8], [4, 1], [1, 0]))
    assert y.equal(x.T)


@gluon.jit
def hoard(x, ROWS: gl.constexpr):
    layout: gl.constexpr = gl.BlockedLayout([1], [64], [4], [0])
    plain: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [0])
    rows = gl.allocate_shared_memory(gl.float32, [ROWS, 256], plain)
    i = gl.arange(0, 256, layout)
    rows.index(ROWS - 1).store(gl.load(x + i) + 1)
    gl.store(x + i, rows.index(ROWS - 1).load(layout))


def test_each_chip_has_its_own_code_and_lds():
    x = torch.zeros(256)
    with simulate("gfx950"):
        assert hoard[(1,)](x, 128).metadata.target.arch == "gfx950" and x.eq(1).all()
        with simulate("gfx942"), pytest.raises(OutOfResources, match="Hardware limit: 65536"):
            hoard[(1,)](x, 128)
        kernel = hoard[(1,)](x, 128)
    with simulate("gfx950"):
        kernel[(1, 1, 1)](x, 128)
    assert x.eq(3).all() and kernel.module is None


def tuned(**options):
    configs = [triton.Config({"ROWS": rows}) for rows in (128, 2, 4)]
    return triton.autotune(configs, key=[], **options)(hoard)


def test_autotune_takes_the_first_configuration_that_fits(tmp_path):
    kernel, x = tuned(cache_results=True), torch.zeros(256)
    for chip, rows in (("gfx942", 2), ("gfx950", 128), ("gfx942", 2)):
        with simulate(chip) as session:
            kernel[(1,)](x)
        assert (kernel.best_config.kwargs["ROWS"], len(session.reports)) == (rows, 1)
    assert x.eq(3).all() and not kernel.cache


def test_autotune_can_check_every_configuration():
    x = torch.zeros(256)
    with simulate("gfx942", autotune="all") as session:
        tuned()[(1,)](x)
        assert x.eq(1).all() and len(session.reports) == 2
        kernel = triton.autotune([triton.Config({"N": n}) for n in (256, 512)], [])(convert)
        with pytest.raises(DrylaneError, match=r"(?s)out-of-bounds.*configuration N: 512"):
            kernel[(1,)](x, x.clone())


def test_nothing_is_timed(session):
    calls = []
    assert (
        str(triton.testing.do_bench(lambda: calls.append(1), quantiles=[0.2, 0.8])) == "[nan, nan]"
    )
    assert calls == [1] and str(torch.cuda.Event().elapsed_time(torch.cuda.Event())) == "nan"
