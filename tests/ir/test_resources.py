"""Constants whose data stands in the file's `dialect_resources`."""

import numpy as np
import pytest

import drylane

from support.kernels import kernel, simulate
from support.mlir import assert_agrees_with_upstream

RESOURCES = (
    kernel(
        "%out: memref<4xf32>",
        """%c0 = arith.constant 0 : index
        %table = memref.get_global @table : memref<4xf32>
        %x = vector.load %table[%c0] : memref<4xf32>, vector<4xf32>
        %n = arith.constant dense_resource<numbers> : vector<4xi8>
        %y = arith.sitofp %n : vector<4xi8> to vector<4xf32>
        %z = arith.mulf %x, %y : vector<4xf32>
        vector.store %z, %out[%c0] : memref<4xf32>, vector<4xf32>""",
        'memref.global "private" constant @table : memref<4xf32> = dense_resource<weights>',
    )
    + """
{-# dialect_resources: { builtin: {
  weights: "0x040000000000803F000000400000404000008040", numbers: "0x0100000005FF0002"
} } #-}"""
)


def test_resources_have_their_values_and_survive_a_pass(opt):
    assert_agrees_with_upstream(RESOURCES)
    for source in (
        RESOURCES,
        opt(RESOURCES, "--cse"),
        opt(RESOURCES, "--convert-gpu-to-rocdl=use-bare-ptr-memref-call-conv"),
    ):
        out = np.zeros(4, np.float32)
        simulate(source, out)
        assert out.tolist() == [5, -2, 0, 8]


def test_a_resource_of_the_wrong_size_is_an_error():
    with pytest.raises(drylane.DrylaneError, match="3 bytes are no constant of type vector<4xi8>"):
        drylane.parse(RESOURCES.replace("05FF0002", "05FF00"))
