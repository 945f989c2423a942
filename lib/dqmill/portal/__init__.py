"""A portal's catalogue, harvested into a project's tables of sources and publishers."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.portal.days import creation_days, first_of_month
    from dqmill.portal.formats import standard_format
    from dqmill.portal.generators import BaseGenerator
    from dqmill.portal.harvesting import harvest
    from dqmill.portal.layout import (
        COLUMNS,
        EVERYONE,
        FIRST_SEEN,
        HARVESTS_FILE,
        columns_of,
        declared_columns,
        load_descriptor,
        load_harvests,
        load_table,
        required_columns,
        scaffold,
        source_column,
        updated_descriptor,
    )
    from dqmill.portal.plugins import post_task
    from dqmill.portal.settings import (
        DEFAULT_CONFIG,
        FILES,
        OPTIONS,
        PIPELINE,
        Settings,
        is_encoding,
    )
    from dqmill.portal.sources import ListedFile, load_listings, sources_in

__getattr__ = on_first_use(__name__)
