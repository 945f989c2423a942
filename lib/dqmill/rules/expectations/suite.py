"""A suite of expectations: loaded from either JSON form, or built in Python."""

import ast
import inspect
import json
import operator
import os
import types
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, Self, get_args, get_origin

from dqmill.core import (
    VERSION_FIELD,
    VERSIONS,
    DqError,
    Node,
    as_node,
    choose_from,
    require_known,
    write_whole,
)
from dqmill.project import Project
from dqmill.rules.documents import load_rules, refuse_misspelt, saved_as
from dqmill.rules.expectations import (
    aggregates,
    columns,
    distribution,
    formats,
    keys,
    table,
    values,
)
from dqmill.rules.expectations.catalogue import BUILDERS, Builder
from dqmill.rules.expectations.conditions import condition
from dqmill.rules.expectations.missing import missing_words, with_missing
from dqmill.rules.expectations.result_fields import with_result_fields
from dqmill.rules.orderings import rules_for_orderings
from dqmill.rules.rule import Facts, Header, Judgement, Rule, RuleSet, fitted

# Each of these modules adds its expectations to BUILDERS. Those that go row by row take `mostly`.
_PER_ROW = (values, formats, keys, columns)
_ON_THE_WHOLE = (aggregates, distribution, table)
_SUITE_KEYS = ["expectations", "suite_parameters", "evaluation_parameters", "meta"]
_OTHER_SUITE_KEYS = ["expectation_suite_name", "data_asset_type", "ge_cloud_id"]
_ENTRY_KEYS = [
    *("type", "expectation_type", "kwargs", "severity", "meta", "notes", "description"),
    *("id", "ge_cloud_id", "expectation_context", "rendered_content", "success_on_last_run"),
]
_PARSERS = ["pandas", "spark", "great_expectations", "great_expectations__experimental__"]
_SEVERITIES = ["critical", "warning", "info"]
_COMMON = [
    *("row_condition", "condition_parser", "result_format", "severity"),
    *("catch_exceptions", "include_config", "batch_id", "meta", "notes", "description", "id"),
]
# Older suites spell these out. They are accepted where they ask for nothing.
_RETIRED = ["auto", "profiler_config", "windows"]
# A cell is always read in the kind of its bound, which is what these ask for.
_IMPLIED = ["parse_strings_as_datetimes", "allow_cross_type_comparisons"]
# This only spells the values of a result.
_IMPLIED += ["output_strftime_format"]
MISSING_VALUES = "missing_values"
_HAS_EXPECTATIONS = Rule(
    "empty-suite",
    "a suite must check something",
    advice="Add an expectation, or remove the suite.",
    judge=lambda facts: Judgement(False, "it has no expectations"),
)
KEY = "$PARAMETER"
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "now": lambda: datetime.now(UTC).replace(tzinfo=None),
    "datetime": datetime,
    "timedelta": timedelta,
    "abs": abs,
    "round": round,
    "trunc": int,
}


class Suite(RuleSet):
    """Add to it with a method named after any expectation; each returns the suite."""

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        missing_values: Sequence[str] | None = None,
    ) -> None:
        self.name = name
        self.meta: dict[str, Any] = {}
        if missing_values is not None:
            self.meta[MISSING_VALUES] = as_node(missing_values).read(list[str])
        self.parameters = dict(parameters or {})
        self.expectations: list[dict[str, Any]] = []
        self._ready: list[Rule] = []
        self._listed: dict[Rule, list[Any]] = {}

    @classmethod
    def load(
        cls, name: str | os.PathLike[str], parameters: Mapping[str, Any] | None = None
    ) -> Self:
        """From a file or, given a bare name, from the project's `checks/`."""
        path = Path(name)
        if not path.is_file() and path.suffix != ".json" and path.name == str(name):
            path = saved_as(path.name, ".json", Project.find())
        return cls.from_json(load_rules(path), parameters)

    @classmethod
    def from_json(
        cls, document: Mapping[str, Any] | Node, parameters: Mapping[str, Any] | None = None
    ) -> Self:
        node = as_node(document)
        refuse_misspelt(node, _SUITE_KEYS, _OTHER_SUITE_KEYS)
        name = (node["name"] or node["expectation_suite_name"]).get(str)
        own = (node["suite_parameters"] or node["evaluation_parameters"]).get(dict, {})
        suite = cls(
            name or (node.file.stem if node.file else "suite"), own | dict(parameters or {})
        )
        suite.meta = node["meta"].get(dict, {})
        require_known("suite", suite.meta.get(VERSION_FIELD), node.file)
        if suite.meta:
            refuse_misspelt(node["meta"], [MISSING_VALUES])
            node["meta"][MISSING_VALUES].get(list[str])
        node["expectations"].of(list)
        for entry in node["expectations"].each():
            suite._add(entry, is_loaded=True)
        return suite

    def __getattr__(self, name: str) -> Callable[..., "Suite"]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in BUILDERS:
            raise AttributeError(f'There is no expectation "{name}". {choose_from(name, BUILDERS)}')

        def add(*arguments: Any, **named: Any) -> "Suite":
            own = list(inspect.signature(BUILDERS[name]).parameters)
            if len(arguments) > len(own) or named.keys() & own[: len(arguments)]:
                raise DqError(f"{name} takes {', '.join(own)}, each once.")
            named.update(zip(own, arguments, strict=False))
            outer = {k: named.pop(k) for k in list(named) if k in ("severity", "meta", "notes")}
            self._add(as_node({"type": name, "kwargs": named, **outer}))
            return self

        return add

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *BUILDERS]

    def __repr__(self) -> str:
        return "\n".join([f"Suite {self.name}", *map(_described, self._rules)])

    @property
    def fingerprint(self) -> str | None:  # type: ignore[override]
        text = json.dumps(
            [self.expectations, self.parameters, self.meta.get(MISSING_VALUES)], default=str
        )
        if "now()" in text or any(rule.other_tables for rule in self._rules):
            return None
        return Node(text).fingerprint()

    @property
    def dated(self) -> bool:  # type: ignore[override]
        return "now()" in json.dumps(self.expectations, default=str)

    def rules(self, header: Header) -> list[Rule]:
        if not self._rules:
            return [_HAS_EXPECTATIONS]
        words = missing_words(header, self.meta.get(MISSING_VALUES))
        rules, casts = [], {}
        for given in self._rules:
            rule = formats.by_declared_type(fitted(given, header), header)
            # A word that an expectation lists is a value, or else no cell could be found to be it.
            own = [word for word in words if word not in self._listed.get(given, ())]
            rules.append(with_missing(rule, own))
            for cast in rules_for_orderings(rule, rule.where):
                casts[cast.fails, cast.warn_only] = with_missing(cast, own)
        return [*rules, *casts.values()]

    def to_json(self) -> dict[str, Any]:
        """In the 1.x form."""
        given = {"suite_parameters": as_node(self.parameters).value} if self.parameters else {}
        meta = self.meta | {VERSION_FIELD: VERSIONS["suite"]}
        return {"name": self.name, "expectations": self.expectations, "meta": meta} | given

    def save(self, path: str | os.PathLike[str] | None = None) -> Path:
        """To `checks/NAME.json`, unless a path is given."""
        file = Path(path) if path else saved_as(self.name, ".json", Project.find())
        write_whole(file, json.dumps(self.to_json(), indent=2, ensure_ascii=False) + "\n")
        return file

    @property
    def _rules(self) -> list[Rule]:
        """Entries put straight into `expectations`, as a draft's are, compile only now."""
        for entry in self.expectations[len(self._ready) :]:
            self._ready.append(self._read(as_node(entry), is_loaded=False)[0])
        return self._ready

    def _add(self, entry: Node, *, is_loaded: bool = False) -> None:
        rule, kept = self._read(entry, is_loaded=is_loaded)
        self._rules.append(rule)
        self.expectations.append(kept)

    def _read(self, entry: Node, *, is_loaded: bool) -> tuple[Rule, dict[str, Any]]:
        entry.only(_ENTRY_KEYS)
        kind = entry["expectation_type"] or entry["type"]
        kind.of(str)
        kwargs = replace(entry["kwargs"], value=entry["kwargs"].get(dict, {}))
        severity = (entry["severity"] or kwargs["severity"]).one_of(_SEVERITIES, "critical")
        with kwargs.blamed():
            given = {k: resolved(v, self.parameters) for k, v in kwargs.value.items()}
        try:
            with kwargs.blamed():
                rule = _compiled(kind, replace(kwargs, value=given))
        except DqError as error:
            # Great Expectations may know what we do not, and it too runs the rest of a suite.
            if not is_loaded:
                raise
            rule = _in_error(kind.value, error)
        else:
            rule = replace(rule, warn_only=severity != "critical")
            self._listed[rule] = given.get("value_set") or []
        kept = {k: v for k in ("severity", "meta", "notes", "description") if (v := entry[k].value)}
        return rule, {"type": kind.value, "kwargs": kwargs.value, **kept}


def _in_error(name: str, error: DqError) -> Rule:
    def judge(facts: Facts) -> Judgement:
        raise DqError(error.problem, file=error.file, line=error.line)

    advice = error.advice or "Correct the expectation, or state it another way."
    return Rule(name, "the expectation must be one that dqmill can run", advice=advice, judge=judge)


def _compiled(kind: Node, kwargs: Node) -> Rule:
    if (name := kind.value) not in BUILDERS:
        raise kind.error(f'There is no expectation "{name}".', choose_from(name, BUILDERS))
    builder = BUILDERS[name]
    per_row = inspect.getmodule(builder) in _PER_ROW
    own = [*inspect.signature(builder).parameters, *(["mostly"] if per_row else [])]
    unused = [key for key in _RETIRED if not kwargs[key].value]
    kwargs.only([*own, *_COMMON, *_IMPLIED, *unused], "argument")
    if not 0 <= (mostly := kwargs["mostly"].get(float, 1)) <= 1:
        raise kwargs["mostly"].error("mostly must lie between 0 and 1.")
    rule = replace(builder(**_arguments(builder, kwargs)), name=name)
    if per_row and mostly < 1:
        share = f", in at least {mostly * 100:g}% of rows"
        rule = replace(rule, mostly=mostly, expected=rule.expected + share)
    if (where := kwargs["row_condition"]).value not in (None, ""):
        kwargs["condition_parser"].one_of(_PARSERS, "pandas")
        words = f", where {where.value}" if isinstance(where.value, str) else ", on selected rows"
        rule = replace(rule, where=condition(where), expected=rule.expected + words)
    return with_result_fields(rule, kwargs["result_format"], per_row=per_row)


def _arguments(builder: Builder, kwargs: Node) -> dict[str, Any]:
    """Each argument is held to its parameter's annotation."""
    arguments = {}
    for key, parameter in inspect.signature(builder).parameters.items():
        hint, node = parameter.annotation, kwargs[key]
        options = get_args(hint) if isinstance(hint, types.UnionType) else [hint]
        kinds = [get_origin(option) or option for option in options]
        if not node and parameter.default is not parameter.empty:
            continue
        if Any in kinds or (not node and type(None) in kinds and key in kwargs.value):
            arguments[key] = node.value
        else:
            arguments[key] = node.of(*(kind for kind in kinds if kind is not type(None)))
        if node.value != node.value:
            raise node.error("NaN cannot be compared with anything.")
        for item in node.each() if list[str] in options else ():
            item.of(str)
    for item in kwargs["value_set"].each():
        if item and not isinstance(item.value, date):
            item.of(str, int, float, bool)
    return arguments


def _described(rule: Rule) -> str:
    return f"  {', '.join(rule.columns) or 'table'}: {rule.expected}"


def resolved(value: Any, parameters: Mapping[str, Any]) -> Any:
    """`{"$PARAMETER": ...}` is a parameter of the suite, or a sum of such values and dates."""
    if not (isinstance(value, dict) and KEY in value):
        return value
    text = str(value[KEY])
    if text in parameters:
        return parameters[text]
    if f"{KEY}.{text}" in value:
        return value[f"{KEY}.{text}"]
    try:
        return _evaluated(ast.parse(text.strip(), mode="eval").body, parameters)
    except (
        SyntaxError,
        ValueError,
        TypeError,
        KeyError,
        ArithmeticError,
        RecursionError,
        MemoryError,
    ):
        advice = 'Give it a value in the suite\'s "suite_parameters".'
        raise DqError(f'The parameter "{text:.100}" has no value.', advice=advice) from None


def _evaluated(node: ast.expr, parameters: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name(name):
            return parameters[name]
        case ast.BinOp(left, op, right):
            terms = _evaluated(left, parameters), _evaluated(right, parameters)
            if any(isinstance(term, str | list | tuple | bytes) for term in terms):
                raise TypeError
            return _ARITHMETIC[type(op)](*terms)
        case ast.Call(ast.Name(name), arguments, keywords):
            named = {str(word.arg): _evaluated(word.value, parameters) for word in keywords}
            return _FUNCTIONS[name](*(_evaluated(a, parameters) for a in arguments), **named)
    return ast.literal_eval(node)
