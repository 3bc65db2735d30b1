"""The entries of the corpus's indexes, as parameters."""

import json

import pytest

from support import CORPUS, absent


def entries(*folders, keep=lambda name, entry: True):
    found = []
    for folder in folders:
        index = CORPUS / folder / "index.json"
        for name, entry in (json.loads(index.read_text()) if index.exists() else {}).items():
            if keep(name, entry):
                stem = f"{folder}/{entry.get('file', name)}"
                found.append(pytest.param({**entry, "name": name, "stem": stem}, id=name))
    return found or [absent(f"{folders[0]}/index.json")]
