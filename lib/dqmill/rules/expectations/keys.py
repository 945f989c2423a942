"""A foreign key, as an expectation."""

from dqmill.rules.expectations.catalogue import expectation, rule
from dqmill.rules.expressions import column, present
from dqmill.rules.other_tables import column_of, table_name
from dqmill.rules.rule import ORPHAN_ADVICE, Parent, Rule


@expectation
def expect_column_values_to_be_present_in_other_table(
    foreign_key_column: str, foreign_table: str, foreign_table_key_column: str
) -> Rule:
    own, name, theirs = column(foreign_key_column), foreign_table, foreign_table_key_column
    return rule(
        f'each value must be in "{theirs}" of {name}',
        foreign_key_column,
        advice=ORPHAN_ADVICE,
        applies=present(own),
        key=(own,),
        parent=Parent(table_name(name), lambda header: column(column_of(name, header, theirs))),
        other_tables=(name,),
    )
