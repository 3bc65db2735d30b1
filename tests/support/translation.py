"""Translating the llvm and rocdl dialects, and comparing the LLVM IR with upstream's."""

import re

import pytest

import drylane
from drylane.llvmir import translate

from support import run_oracle


def translated(text, **options):
    return translate(drylane.parse(text), **options)


def translation_error(text, **options):
    with pytest.raises(drylane.DrylaneError) as caught:
        translated(text, **options)
    return caught.value.diagnostics[0]


def normalised(llvm_ir):
    """As LLVM prints it once it is verified, without the flag that upstream always adds."""
    llvm_ir = re.sub(r"^!llvm.module.flags.*|^source_filename.*", "", llvm_ir, flags=re.M)
    printed = run_oracle("opt-22", "-S", "-passes=strip", input=llvm_ir).stdout
    # The order of a phi's entries means nothing.
    return re.sub(
        r"(?<= )\[ .*, %\d+ \]$",
        lambda m: str(sorted(m[0][2:-2].split(" ], [ "))),
        printed,
        flags=re.M,
    )


def assert_translates_like_upstream(text):
    theirs = run_oracle("mlir-translate-22", "--mlir-to-llvmir", input=text).stdout
    assert normalised(translated(text)).splitlines() == normalised(theirs).splitlines()
