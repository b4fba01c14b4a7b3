"""The words that users choose for their variables and levels."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from pysurvstat.core.columns import label
from pysurvstat.core.errors import OptionError, suggest


class Labels:
    """Names by variable, term or coefficient, and names of levels by variable."""

    def __init__(
        self,
        names: Mapping[str, str] | None,
        levels: Mapping[str, Any] | None,
        known: Collection[str],
    ) -> None:
        self.names = {name: str(text) for name, text in (names or {}).items()}
        self.levels = {
            name: {label(level): str(text) for level, text in own.items()}
            for name, own in (levels or {}).items()
        }
        for option, given in (("labels", self.names), ("levels", self.levels)):
            for unknown in given.keys() - set(known):
                raise OptionError(
                    f"{option} names {unknown!r}, which is no term.{suggest(unknown, known)}"
                )

    def name(self, text: str) -> str:
        return self.names.get(text, text)

    def within(self, expression: str) -> str:
        """An expression such as ``log(bili)``, with each variable's label in its place."""
        if expression in self.names:
            return self.names[expression]
        return re.sub(r"`([^`]+)`|[\w.]+", lambda m: self.name(m[1] or m[0]), expression)

    def level(self, name: str, level: Any) -> str:
        return self.levels.get(name, {}).get(label(level), label(level))

    def group(self, names: Any, group: Any) -> str:
        """A combination of levels. Bare numbers would mean nothing, so they get their name."""
        parts = []
        for name, level in zip(names, group if isinstance(group, tuple) else [group]):
            bare = not isinstance(level, str) and name not in self.levels
            parts.append(f"{self.name(name)} = " * bare + self.level(name, level))
        return ", ".join(parts)
