"""The scf dialect's syntax and verifiers, against upstream's."""

from support.mlir import (
    assert_agrees_with_upstream,
    assert_each_refused_like_upstream,
)

SAMPLE = """
func.func @scf(%n: index, %c: i1, %x: f32, %w: i32) -> f32 {
  scf.for %i = %n to %n step %n { }
  %a:2 = scf.for unsigned %i = %w to %w step %w iter_args(%p = %x, %q = %w) -> (f32, i32) : i32 {
    scf.yield %p, %i : f32, i32
  } {t.note}
  scf.if %c { }
  scf.if %c { "t.a"() : () -> () } else { "t.b"() : () -> () }
  %b = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %a#0 : f32 }
  %d:2 = scf.while (%p = %x) : (f32) -> (f32, i32) { scf.condition(%c) %p, %w : f32, i32 } do {
  ^bb0(%q: f32, %r: i32):
    scf.yield %q : f32
  } attributes {t.note}
  scf.while : () -> () { scf.condition(%c) } do { scf.yield }
  %e = scf.index_switch %n -> f32
  case 2 { scf.yield %x : f32 }
  case -5 { scf.yield %b : f32 }
  default { scf.yield %d#0 : f32 }
  %f = scf.execute_region -> f32 no_inline { cf.br ^next  ^next: scf.yield %e : f32 }
  scf.parallel (%i) = (%n) to (%n) step (%n) { }
  %g = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) init (%x) -> f32 {
    scf.reduce(%f : f32) { ^bb0(%l: f32, %r: f32): scf.reduce.return %r : f32 }
  }
  return %g : f32
}
"""


def test_upstream_reads_what_we_print_as_the_same_ir():
    assert_agrees_with_upstream(SAMPLE)


REFUSED = [
    ("%r = scf.if %c -> f32 { scf.yield %x : f32 }", "has results, so it needs an else"),
    ("%r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> (f32) { scf.yield %c : i1 }", "yields"),
    ("scf.while : () -> () { scf.yield } do { scf.yield }", "scf.condition"),
    ("scf.index_switch %n case 1 { scf.yield } case 1 { scf.yield } default { }", "duplicate"),
    ("scf.yield", "is a terminator, but more ops follow it"),
]  # fmt: skip


def test_refuses_what_upstream_refuses():
    assert_each_refused_like_upstream(REFUSED)
