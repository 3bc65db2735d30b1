"""The directives outside the macro language. Each takes the unit and the tokens after its name."""

from drylane.isa.program.directives import data, debug, kernel, naming, sections, status

DIRECTIVES = (
    data.DIRECTIVES
    | debug.DIRECTIVES
    | kernel.DIRECTIVES
    | naming.DIRECTIVES
    | sections.DIRECTIVES
    | status.DIRECTIVES
)
