"""The config's keys and their values, as the program itself lists them."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass
class Group:
    place: str  # In the words of the error messages, such as "under 'fft'".
    keys: list[str]

    def below(self, path: str) -> str | None:
        """What these keys begin with, if they belong under the key at this path."""
        key = path.rpartition(".")[2]
        if self.place == f"under '{key}'" or (key == "source" and "a source" in self.place):
            return f"{path}."
        if self.place.startswith("under ") or ".source." in path:
            return None
        if " of type " in self.place or self.place == "in an output":
            listed = key == "outputs" and "an output" in self.place
        elif self.place == "in a pipeline":
            listed = path == "pipelines"
        else:
            # In "one of the 'channels' under 'detect'", only the first name is the list's.
            listed = f"'{key}'" in re.sub(r"(?<=') under '\w+'", "", self.place)
        return f"{path}.0." if listed else None


class Keys:
    def __init__(self, program: list[str]) -> None:
        names = json.loads(subprocess.check_output([*program, "names"]))
        self.groups = [Group(**group) for group in names["keys"]]
        self.values: dict[str, list[str]] = names["values"]

    def settings(self) -> dict[str, list[str]]:
        """Each key that holds a value, spelled as --set takes it, with any words that it takes."""
        top = next(group for group in self.groups if group.place == "at the top level")
        return {path: self.values_at(path) for path in self.leaves("", top)}

    def leaves(self, prefix: str, group: Group) -> Iterator[str]:
        for path in (prefix + key for key in group.keys):
            inner = [(below, other) for other in self.groups if (below := other.below(path))]
            if not inner:
                yield path
            for below, other in inner:
                yield from self.leaves(below, other)

    def values_at(self, path: str) -> list[str]:
        keys = path.replace(".0.", ".").split(".")
        return self.values.get(".".join(keys[-2:]), self.values.get(keys[-1], []))
