"""Tables that are checked where they lie: in PostgreSQL, BigQuery or Spark."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.warehouses.checking import check_remote
    from dqmill.warehouses.drivers import connect

__getattr__ = on_first_use(__name__)
