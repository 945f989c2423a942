"""The one HTML renderer, with the macros, styles and scripts that every page shares."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.pages.labels import metric_label, rule_label
    from dqmill.pages.rendering import (
        assets,
        heading,
        month,
        notebook_table,
        number,
        replaceable_templates,
        share,
        template,
    )

__getattr__ = on_first_use(__name__)
