"""Whole files of assembly, through drylane and through llvm-mc."""

import io

from elftools.elf.elffile import ELFFile

from drylane.isa.program import assemble_program
from drylane.support.files import as_source
from drylane.target import Target

from support import run_oracle


def program(text, chip="gfx942", **options):
    return assemble_program(as_source(text), Target.parse(chip), **options)


def by_llvm(text, chip="gfx942", *flags):
    command = "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=obj", *flags
    return run_oracle("llvm-mc-22", *command, input=text.encode(), text=False).stdout


def loaded_sections(data):
    """The type, flags and contents of each section that is loaded and not empty."""
    return {
        section.name: (section["sh_type"], section["sh_flags"] & 7, section.data())
        for section in ELFFile(io.BytesIO(data)).iter_sections()
        if section["sh_flags"] & 2 and section["sh_size"]
    }


def summary(data):
    """All of an object file that shapes the code object."""
    file = ELFFile(io.BytesIO(data))
    table = file.get_section_by_name(".symtab")
    symbols = list(table.iter_symbols()) if table else []

    def home(symbol):
        index = symbol["st_shndx"]
        return file.get_section(index).name if isinstance(index, int) else index

    def goal(row):
        symbol = symbols[row["r_info_sym"]]
        if symbol["st_info"]["bind"] == "STB_LOCAL":
            return home(symbol), symbol["st_value"] + row["r_addend"]
        return symbol.name, row["r_addend"]

    return {
        "header": (data[:16], file["e_flags"]),
        "sections": loaded_sections(data),
        "symbols": {
            s.name: (
                home(s),
                s["st_value"],
                s["st_size"],
                dict(s["st_info"]),
                s["st_other"]["visibility"],
            )
            for s in symbols
            if s["st_info"]["bind"] != "STB_LOCAL"
        },
        "relocations": {
            section.name: sorted(
                (r["r_offset"], r["r_info_type"], *goal(r)) for r in section.iter_relocations()
            )
            for section in file.iter_sections("SHT_RELA")
            if "debug" not in section.name
        },
    }


def kernel(body="s_endpgm", settings="", name="k", arguments="[]", wave=64):
    """A whole file for a chip from gfx90a to gfx950, unless `settings` says otherwise."""
    settings = settings or ".amdhsa_accum_offset 8"
    return f"""\
.text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{body}
.rodata
.p2align 6
.amdhsa_kernel {name}
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 16
  {settings}
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: {name}
    .symbol: {name}.kd
    .args: {arguments}
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: {wave}
    .sgpr_count: 22
    .vgpr_count: 8
    .max_flat_workgroup_size: 64
...
.end_amdgpu_metadata
"""
