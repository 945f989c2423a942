"""A Table Schema: its header, fields and keys as rules."""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

from dqmill.core import Node, as_node
from dqmill.rules.documents import load_rules, refuse_misspelt
from dqmill.rules.expressions import Expr, all_of, any_of, present, sql
from dqmill.rules.other_tables import column_of, table_name
from dqmill.rules.rule import (
    ORPHAN_ADVICE,
    Fault,
    Header,
    Layout,
    Parent,
    Rule,
    RuleSet,
    listed,
    slug,
)
from dqmill.rules.schema.fields import Field, missing_values, unique_rule
from dqmill.rules.sources import Source
from dqmill.rules.structure import line_rule

# For each `fieldsMatch`: whether order is free, extra columns are fine, and absent ones are.
_MATCHING = {
    "exact": (False, False, False),
    "equal": (True, False, False),
    "subset": (True, True, False),
    "superset": (True, False, True),
    "partial": (True, True, True),
}
_KEYS = ["fields", "fieldsMatch", "missingValues", "primaryKey", "uniqueKeys", "foreignKeys"]


class Schema(RuleSet):
    """`order_fields` lets columns come in any order, and `infer_fields` allows extra ones."""

    def __init__(
        self,
        descriptor: Mapping[str, Any] | Node,
        *,
        order_fields: bool = False,
        infer_fields: bool = False,
        structure: bool = True,
    ) -> None:
        self.node = node = as_node(descriptor)
        self.name = node.file.name if node.file else "schema"
        self.structure = structure
        # The other tables of a package, by resource name. None stands for one that is unreadable.
        self.parents: dict[str, tuple[Source, Schema] | None] = {}
        refuse_misspelt(node, _KEYS, ["tables"])
        if not node["fields"].of(list):
            raise node["fields"].error("A schema needs at least one field.")
        self._fields: dict[str, Node] = {}
        for field in node["fields"].each():
            if self._fields.setdefault(field["name"].of(str), field) is not field:
                raise field["name"].error("Two fields have this name.")
        any_order, extra, self._absent = _MATCHING[node["fieldsMatch"].one_of(_MATCHING, "exact")]
        self._any_order, self._extra = any_order or order_fields, extra or infer_fields
        self._blanks = missing_values(node, [""])
        self._primary = self.known(node["primaryKey"])
        self._keys = [self._primary, *map(self.known, node["uniqueKeys"].each())]
        self._foreign = node["foreignKeys"].each()
        for key in self._foreign:
            refuse_misspelt(key["reference"], ["resource", "fields", "package"])
            own, theirs = self.known(key["fields"]), key["reference"]["fields"]
            if not own or len(own) != len(theirs.names()):
                raise key.error("A foreign key needs as many fields as its reference has.")
        options = f"{order_fields}{infer_fields}{structure}"
        self.fingerprint = None if self._foreign else node.fingerprint() + options
        # Compiling now finds a faulty field even if no table has its column.
        self._compiled: dict[tuple[str, str, frozenset[str]], tuple[Field, list[Rule]]] = {}
        for name in self._fields:
            self._compile(name, name)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: bool) -> Self:
        return cls(load_rules(path), **options)

    def known(self, node: Node) -> list[str]:
        """The names of a key, each of which must be a field."""
        for name in node.names():
            if name not in self._fields:
                raise node.error(f'The schema has no field "{name}".')
        return node.names()

    def rules(self, header: Header) -> list[Rule]:
        columns = self._columns(header)
        rules = list(self._header_rules(header, columns))
        fields = {}
        for name, column in columns.items():
            fields[name], own = self._compile(name, column, header.types_in(column))
            rules += own
        for key in self._keys:
            if key and fields.keys() >= set(key) and not (fields[key[0]].unique and len(key) == 1):
                rules.append(unique_rule([fields[name] for name in key]))
        return rules + [rule for key in self._foreign for rule in self._foreign_key(key, header)]

    def key_for(self, names: list[str]) -> Callable[[Header], Expr | None]:
        """A key as one text, for a table that has its columns."""

        def key(header: Header) -> Expr | None:
            fields = self._bound(names, header)
            return _key_text(fields) if fields else None

        return key

    def _bound(self, names: list[str], header: Header) -> list[Field]:
        columns = self._columns(header)
        if not columns.keys() >= set(names):
            return []
        return [self._compile(n, columns[n], header.types_in(columns[n]))[0] for n in names]

    def _compile(
        self, name: str, column: str, types: frozenset[str] = frozenset()
    ) -> tuple[Field, list[Rule]]:
        if (key := (name, column, types)) not in self._compiled:
            in_key = name in self._primary
            field = Field(self._fields[name], column, self._blanks, types, in_key=in_key)
            self._compiled[key] = field, list(field.rules())
        return self._compiled[key]

    def _columns(self, header: Header) -> dict[str, str]:
        """Cells are checked under the field of their heading, wherever their column stands."""
        spare = {slug(h): h for h in reversed(header.written) if h and h not in self._fields}
        # A column goes by its heading less any spaces around it, which a field's name may keep.
        exact = dict(zip(reversed(header.written), reversed(header.names), strict=True))
        exact |= {name: name for name in header.names}
        found = {n: exact[n] if n in exact else spare.pop(slug(n), None) for n in self._fields}
        return {name: column for name, column in found.items() if column is not None}

    def _header_rules(self, header: Header, columns: dict[str, str]) -> Iterator[Rule]:
        names, written = list(self._fields), header.written
        absent: list[tuple[str, None, int | None]]
        if self._any_order:
            place = {column: number for number, column in enumerate(header.names, 1)}
            wrong = [(c, c, place[c]) for n, c in columns.items() if c != n and n not in written]
            absent = [(name, None, None) for name in names if name not in columns]
            taken = set(columns.values())
            extra = [(c, c, n) for c, n in place.items() if c not in taken]
        else:
            pairs = enumerate(zip(names, written, strict=False), 1)
            wrong = [(name, found, number) for number, (name, found) in pairs if name != found]
            absent = [(name, None, n) for n, name in enumerate(names, 1) if n > len(written)]
            extra = [(c, c, n) for n, c in enumerate(written, 1) if n > len(names)]
        order = "" if self._any_order else ", in order"
        yield _header_rule(
            "non-matching-header",
            f"the columns must be {listed(names)}{order}",
            'Rename or move the columns. "fieldsMatch": "equal" in the schema allows any order.',
            wrong,
        )
        if not self._extra:
            advice = "Remove the column, or add its field to the schema."
            yield _header_rule("extra-header", "each column must be a field", advice, extra)
        kind = "field"
        if self._absent and columns:
            kind = "required field"
            absent = [place for place in absent if self._compile(place[0], place[0])[0].required]
        advice = "Add the column, or remove its field from the schema."
        yield _header_rule("missing-header", f"each {kind} must be a column", advice, absent)

    def _foreign_key(self, key: Node, header: Header) -> Iterator[Rule]:
        reference = key["reference"]
        target = reference["resource"].get(str, "")
        own, source, schema = key["fields"].names(), None, self
        if target not in ("", "self") and not reference["package"] and not self.parents:
            with reference["resource"].blamed():
                parent = Parent(table_name(target), self._key_like(own, reference))
            if fields := self._bound(own, header):
                yield _foreign_key_rule(fields, reference, parent)
            return
        if target not in ("", "self") or reference["package"]:
            if target not in self.parents or reference["package"]:
                advice = "Check the datapackage.json that holds both tables."
                raise reference.error(f'The table "{target}" is not at hand.', advice)
            if (resource := self.parents[target]) is None:
                return
            source, schema = resource
        theirs = schema.key_for(schema.known(reference["fields"]))
        their_header = Header.of(next(source.batches())) if source else header
        fields = self._bound(own, header)
        # A column that either table lacks is reported once, as that table's header error.
        if fields and theirs(their_header) is None and schema._absent:
            raise reference.error("The table that is referred to lacks these columns.")
        if fields and theirs(their_header) is not None:
            yield _foreign_key_rule(fields, reference, Parent(source, theirs))

    def _key_like(self, own: list[str], reference: Node) -> Callable[[Header], Expr]:
        """The key of a table that has no schema here is read as the fields that refer to it."""

        def key(header: Header) -> Expr:
            table, names = reference["resource"].value, reference["fields"].names()
            columns = [column_of(table, header, name) for name in names]
            pairs = zip(own, columns, strict=True)
            return _key_text([self._compile(n, c, header.types_in(c))[0] for n, c in pairs])

        return key


def _foreign_key_rule(fields: list[Field], reference: Node, parent: Parent) -> Rule:
    sound = [sql(":x IS NOT NULL OR NOT :f", x=f.value, f=f.filled) for f in fields]
    table = reference["resource"].get(str) or "this table"
    return Rule(
        "foreign-key",
        f"each value must be in {listed(reference['fields'].names())} of {table}",
        tuple(field.name for field in fields),
        ORPHAN_ADVICE,
        applies=all_of([any_of(present(field.value) for field in fields), *sound]),
        key=(_key_text(fields),),
        parent=parent,
        after_structure=True,
    )


def _header_rule(code: str, expected: str, advice: str, places: list[Any]) -> Rule:
    def faults(layout: Layout) -> list[Fault]:
        return [Fault(layout.header_line, *place) for place in places]

    return line_rule(code, expected, advice, faults)


def _key_text(fields: list[Field]) -> Expr:
    """Each part is led by its length, so that no two keys run together as one text."""
    key = sql("CAST('' AS TEXT)")
    for field in fields:
        part = sql("COALESCE(:x, :text, '')", x=field.as_text(), text=field.text)
        key = sql("CONCAT(:key, LENGTH(:part), ':', :part)", key=key, part=part)
    return key
