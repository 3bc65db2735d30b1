"""A module of rules is imported only for the ops that its dialect lists for it."""

from drylane.ir.registry import op_names
from drylane.lowering import rules


def test_each_deferred_module_is_listed_with_all_its_ops():
    """Otherwise an op would have its rule only after some other op had been lowered."""
    found = {name: rules.find_rule(name) for name in op_names()}
    listed = {
        f"{dialect}.{name}": f"{rules.__name__}.{module}"
        for dialect, modules in rules._DEFERRED.items()
        for module, names in modules.items()
        for name in names.split()
    }
    assert [name for name in listed if not found[name]] == []
    deferred = set(listed.values()) - {f"{rules.__name__}.func"}  # also a dialect's own module
    homes = {name: rule.__module__ for name, rule in found.items() if rule}
    assert [
        name for name, home in homes.items() if home in deferred and listed.get(name) != home
    ] == []
