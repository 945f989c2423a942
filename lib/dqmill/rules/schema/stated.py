"""What a resource states of its own files: their hash, size, rows and fields."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from dqmill.core import DqError, Node, short_path
from dqmill.rules.rule import Facts, Header, Judgement, Rule, RuleSet
from dqmill.rules.sources import Source
from dqmill.tables import read_grid

_ALGORITHMS = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
_ADVICE = "Get the file again. If it was changed on purpose, correct the package."
_BLOCK_BYTES = 2**20


class Stated(RuleSet):
    """The standard lets rows repeat where there is no key."""

    structure = allows_copies = True

    def __init__(self, resource: Node, files: Sequence[Path]) -> None:
        self.name = resource.file.name if resource.file else "package"
        self.files = files
        self.is_about_files = bool(files) and states_content(resource)
        # Results are kept under one file's content, which leaves out other parts and a dialect's.
        is_alone = len(files) == 1 and not isinstance(resource["dialect"].value, str)
        self.fingerprint = resource.fingerprint() if is_alone else None
        counts: list[tuple[str, str, Callable[[Facts], int]]] = [
            ("rows", "row-count", lambda facts: facts.layout.rows),
            ("fields", "field-count", lambda facts: len(facts.layout.header.names)),
        ]
        if files:
            counts.append(("bytes", "byte-count", lambda _: sum(f.stat().st_size for f in files)))
        self._rules = [
            _rule(code, f"the file must have {number:,} {key}", number, count)
            for key, code, count in counts
            if (number := _number(_stated(resource, key))) is not None
        ]
        self._rules += [self._hash_rule(*pair) for pair in _hashes(resource) if files]

    def rules(self, header: Header) -> list[Rule]:
        return self._rules

    def _hash_rule(self, algorithm: str, wanted: str) -> Rule:
        def digest(facts: Facts) -> str:
            found = hashlib.new(algorithm, usedforsecurity=False)
            for path in self.files:
                with open(path, "rb") as file:
                    while block := file.read(_BLOCK_BYTES):
                        found.update(block)
            return found.hexdigest()

        return _rule("hash-count", f"the file's {algorithm} must be {wanted}", wanted, digest)


def states_content(resource: Node) -> bool:
    return _number(_stated(resource, "bytes")) is not None or bool(_hashes(resource))


def listing_of(stated: Stated) -> Source:
    """A resource that is no table is checked as the list of its files."""
    names = [short_path(file) for file in stated.files]
    [table] = read_grid([["file"], *([name] for name in names)], keep_all=True, header=1)
    return Source(names[0], table=table)


def _stated(resource: Node, key: str) -> Node:
    """frictionless has also written these under `stats`."""
    has_stats = isinstance(resource["stats"].value, dict)
    return resource[key] or (resource["stats"] if has_stats else resource)[key]


def _number(node: Node) -> int | None:
    """Portals put a size in quotes, or leave it empty, and some list a table's fields."""
    if node.value == "" or isinstance(node.value, list):
        return None
    is_quoted = isinstance(node.value, str) and node.value.isdecimal()
    return int(node.value) if is_quoted else node.get(int)


def _hashes(resource: Node) -> list[tuple[str, str]]:
    found = []
    for key in ("hash", "md5", "sha256"):
        if text := (node := _stated(resource, key)).get(str, "").lower():
            named, _, digest = text.rpartition(":")
            default = resource["hashing"].get(str, "md5") if key == "hash" else key
            if (algorithm := named.replace("-", "") or default) not in _ALGORITHMS:
                advice = f"Use one of {', '.join(_ALGORITHMS)}."
                raise node.error(f'The hash "{algorithm}" cannot be checked.', advice)
            found.append((algorithm, digest))
    return found


def _rule(code: str, expected: str, wanted: object, measure: Callable[[Facts], object]) -> Rule:
    def judge(facts: Facts) -> Judgement:
        try:
            found = measure(facts)
        except OSError as error:
            raise DqError(f"The file cannot be read: {error.strerror}.") from None
        shown = f"it has {found:,}" if isinstance(found, int) else f"it is {found}"
        return Judgement() if found == wanted else Judgement(False, shown)

    return Rule(code, expected, advice=_ADVICE, judge=judge)
