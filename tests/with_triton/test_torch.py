"""torch, with "cuda" tensors on the CPU."""

import copy
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import triton
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from triton.runtime.jit import JITFunction

import drylane
from drylane.triton import simulate

from support import ROOT

GPU = torch.device("cuda", 0)


def reloaded(tensor, **options):
    torch.save(tensor, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), **options)


def in_a_thread(function):
    with ThreadPoolExecutor() as pool:
        return pool.submit(function).result()


MAKERS = {
    "factory": lambda: torch.ones(2, device="cuda"),
    "index": lambda: torch.ones(2, device=0),
    "cuda": lambda: torch.ones(2).cuda(),
    "to": lambda: torch.ones(2).to("cuda:0", torch.half, non_blocking=True),
    "to an index": lambda: torch.ones(2).to(0),
    "to a tensor": lambda: torch.ones(2).to(torch.ones(2, device=GPU)),
    "to a type": lambda: torch.ones(2, device=GPU).to(torch.half),
    "type_as": lambda: torch.ones(2).type_as(torch.ones(2, device=GPU)),
    "type": lambda: torch.ones(2).type(torch.ones(2, device=GPU).half().type()),
    "type as a class": lambda: torch.ones(2).type(torch.cuda.FloatTensor).type(torch.half),
    "script": lambda: torch.jit.CompilationUnit("def f(x):\n return x + 1\n").f(
        torch.zeros(2).cuda()
    ),
    "as_tensor": lambda: torch.as_tensor(np.ones(2), device="cuda"),
    "pinned": lambda: torch.ones(2, pin_memory=True).pin_memory().cuda(),
    "like": lambda: torch.ones_like(torch.zeros(2, device=GPU)),
    "list": lambda: torch.cat([torch.ones(1, device=GPU)] * 2).sort().values,
    "parameter": lambda: copy.deepcopy(torch.nn.LayerNorm(2).cuda()).weight,
    "module": lambda: torch.nn.LayerNorm(2).to("cuda", torch.bfloat16).weight,
    "in place": lambda: torch.zeros(2, device=GPU).copy_(torch.ones(2)),
    "saved": lambda: reloaded(torch.ones(2, device=GPU)),
    "loaded": lambda: reloaded(torch.ones(2), map_location="cuda"),
    "thread": lambda: in_a_thread(lambda: torch.ones(2, device="cuda")),
    "vmap": lambda: torch.vmap(torch.cos)(torch.zeros(2, device=GPU)),
    "histogram of integers": lambda: torch.histc(torch.arange(2, device=GPU), 2),
    "halves": lambda: torch.cdist(*(torch.ones(n, 1, device=GPU).half() * n for n in (1, 2)))[0],
}


@pytest.mark.parametrize("name", MAKERS)
def test_a_tensor_knows_where_it_is(session, name):
    tensor = MAKERS[name]()
    assert (tensor.device, tensor.is_cuda, tensor.is_cpu) == (GPU, True, False)
    assert tensor.cuda() is tensor and tensor.tolist() == [1, 1]
    for host in (tensor.cpu(), torch.zeros(2).copy_(tensor), torch.ones_like(tensor, device="cpu")):
        assert (host.device.type, host.is_cuda) == ("cpu", False)


def test_a_move_is_a_copy(session):
    array = np.zeros(2)
    for moved in (torch.from_numpy(array).cuda(), torch.as_tensor(array, device="cuda")):
        moved += 1
        moved.cpu().zero_()
        assert not array.any() and moved.all()


def test_a_type_names_the_place(session):
    x = torch.ones(2, device=GPU)
    assert (x.type(), x.cpu().type()) == ("torch.cuda.FloatTensor", "torch.FloatTensor")
    assert x.type(torch.LongTensor).type() == "torch.LongTensor" and x.type(x.type()) is x


def test_memory_is_also_asked_of_its_own_module(session):
    torch.cuda.memory.reset_peak_memory_stats()
    assert torch.cuda.memory.mem_get_info() == (192 << 30,) * 2


def test_a_parameter_serves_as_an_array():
    weight = torch.nn.Parameter(torch.ones(256))
    drylane.run(ROOT / "examples/fill.s", weight, 2.0, grid=1, block=64)
    assert weight.tolist() == [2] * 256


def test_the_default_device(session):
    with torch.device("cuda"):
        assert torch.nn.Linear(2, 2).weight.is_cuda and not torch.ones(1, device="cpu").is_cuda
    assert not torch.ones(1).is_cuda and torch.ones(1, device="meta").to(torch.half).is_meta


class Double(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x * 2

    @staticmethod
    def backward(context, gradient):
        assert gradient.is_cuda
        return gradient * torch.full((1,), 2, device="cuda")


def test_backward_passes(session):
    host = torch.ones(2, requires_grad=True)
    x = host.cuda()
    x.retain_grad()
    Double.apply(x).sum().backward(retain_graph=True)
    assert host.grad.tolist() == [2, 2] and (host.grad.is_cuda, x.grad.is_cuda) == (False, True)
    assert torch.autograd.grad(Double.apply(x).sum(), x)[0].is_cuda


def test_a_module_trains(session):
    model = torch.compile(torch.nn.Linear(2, 2).cuda())
    optimizer, before = torch.optim.Adam(model.parameters()), model.weight.clone()
    with torch.autocast("cuda"):
        y = torch.utils.checkpoint.checkpoint(model, torch.ones(2).cuda(), use_reentrant=False)
    y.sum().backward()
    optimizer.step()
    assert y.dtype == torch.half and not model.weight.equal(before)


def test_autocast_has_the_rules_of_a_gpu(session):
    x, host = torch.ones(2, 2, device="cuda"), torch.ones(2, 2)
    attention = torch.nn.MultiheadAttention(2, 1).cuda()
    with torch.autocast("cuda", torch.bfloat16):
        narrow = [y := x @ x, functional.avg_pool1d(y, 2), y.mean(), attention(x, x, x)[0]]
        wide = [functional.layer_norm(y, [2]), y.softmax(0), y**2, y[0].dot(x[0]), host @ host]
    assert [each.dtype for each in narrow + wide] == [torch.bfloat16] * 4 + [torch.float32] * 5
    assert all(each.is_cuda for each in narrow + wide[:-1])


def test_attention_may_ask_for_a_back_end_of_the_gpu(session):
    x = torch.ones(1, 1, 2, 8, device="cuda")
    with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):
        assert functional.scaled_dot_product_attention(x, x, x).equal(x)


class Wrapper(torch.Tensor):
    def __new__(cls, inner):
        return torch.Tensor._make_wrapper_subclass(cls, inner.shape, device=inner.device)

    @classmethod
    def __torch_dispatch__(cls, *arguments):
        return torch.ones(1, device="cuda")


class Overrider(torch.Tensor):
    @classmethod
    def __torch_function__(cls, *arguments):
        return torch.ones(1, device="cuda")


def test_subclasses_see_the_device(session):
    x = torch.zeros(1, device="cuda")
    for tensor in (Wrapper(x), x.as_subclass(Overrider)):
        assert torch.sin(tensor).is_cuda and torch.sin(tensor) == 1


def test_halves_are_summed_in_f32_as_on_a_gpu(session):
    x, bias = torch.randn(3000, 8).half().cuda(), torch.zeros(8).half().cuda().requires_grad_()
    y = torch.nn.functional.layer_norm(x, [8], torch.ones_like(bias), bias)
    y.backward(torch.ones_like(y))
    assert (y.dtype, y.is_cuda, bias.grad.tolist()) == (torch.half, True, [3000] * 8)


def test_a_product_may_ask_for_a_wider_result(session):
    x, out = torch.full((1, 1), 1001).half().cuda(), torch.ones(1, 1).cuda()
    assert torch.mm(x, x, torch.float32).item() == 1001**2
    assert torch.addmm(out, x, x, out_dtype=torch.float32, out=out) is out and out == 1001**2 + 1


def test_random_numbers_repeat(session):
    def draws():
        torch.cuda.manual_seed(3)
        generator = torch.Generator(device="cuda").manual_seed(4)
        assert isinstance(generator, torch.Generator)
        return torch.rand(4, device="cuda") + torch.rand(4, device="cuda", generator=generator)

    assert draws().equal(draws())
    assert torch.cuda.default_generators[0].get_state().view(torch.int64).tolist() == [3, 0]
    state, first = torch.cuda.get_rng_state(), torch.rand(4, device="cuda")
    torch.cuda.default_generators[0].set_offset(8)
    torch.cuda.set_rng_state(state)
    assert torch.cuda.default_generators[0].get_offset() == 0
    assert torch.rand(4, device="cuda").equal(first) and torch.Generator("cuda").device == GPU


def test_kernels_that_are_registered_for_cuda_run(session):
    @torch.library.custom_op("drylane_test::where", mutates_args=(), device_types="cuda")
    def where(x: torch.Tensor) -> torch.Tensor:
        return torch.ones(1, device="cuda") * x.is_cuda

    assert where(torch.ones(1).cuda()).is_cuda
    where.register_kernel("cpu")(lambda x: x * 5)
    assert [where(x).item() for x in (torch.ones(1).cuda(), torch.ones(1))] == [1, 5]
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("sin", lambda x: torch.full((1,), 7, device=x.device), "CUDA")
        assert [x.sin().item() for x in (torch.zeros(1).cuda(), torch.zeros(1))] == [7, 0]
        library.impl("mul.Tensor", lambda x, y: x + y, "CUDA")
        assert [(x * 2.5).item() for x in (torch.ones(1).cuda(), torch.ones(1))] == [3.5, 2.5]
        library.impl("_to_copy", lambda x, **options: x.clone(), "CUDA")
        assert torch.add(torch.ones(1).cuda(), 0.5) == 1.5 and torch.mul(2, 3) == 6


@pytest.mark.parametrize(
    ("session", "wave", "lds", "capability"),
    [("gfx950", 64, 160 << 10, (9, 5)), ("gfx1100", 32, 64 << 10, (11, 0))],
    indirect=["session"],
)
def test_the_device_describes_the_chip(session, wave, lds, capability):
    assert torch.cuda.is_available() and torch.version.hip
    with torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()):
        properties = torch.cuda.get_device_properties(torch.cuda.current_device())
    assert (properties.warp_size, properties.shared_memory_per_block) == (wave, lds)
    assert torch.cuda.get_device_capability() == capability
    target = triton.runtime.driver.active.get_current_target()
    assert (target.backend, target.arch, target.warp_size) == ("hip", properties.gcnArchName, wave)


def test_everything_is_put_back():
    owners = torch.cuda, torch.version, torch.Tensor, JITFunction, triton.runtime.driver

    def state():
        return [dict(vars(owner)) for owner in owners], torch.Generator, triton.testing.do_bench

    with simulate("gfx942"):  # which imports what it needs
        pass
    before = state()
    with pytest.raises(KeyError), simulate("gfx942"):
        tensor = torch.ones(1, device="cuda")
        torch.set_default_device("cuda")
        raise KeyError
    assert state() == before and tensor.is_cpu and not torch._C._len_torch_function_stack()
