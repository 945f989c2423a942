"""The first DAG is the example of bq_dq_plugin, moved to Airflow 3."""

from datetime import datetime, timedelta

from airflow.sdk import DAG
from dqmill.airflow import BigQueryAggregateCheckOperator, DqCheckOperator

default_args = {
    "depends_on_past": False,
    "start_date": datetime(2019, 12, 10),
    "retries": 1,
    "retry_delay": timedelta(seconds=0),
}

with DAG(
    "plugin", schedule="@weekly", max_active_runs=15, catchup=False, default_args=default_args
) as dag:
    BigQueryAggregateCheckOperator(
        task_id="data_quality_check",
        table="`test-project.checks.trips`",
        metrics_thresholds={"count(*)": 1.5, "max(Column1)": 1.6},
        date_filter_column="DateTime",
        agg_time_period="Day",
        start_date="2019-01-01",
        end_date="2019-12-01",
        gcp_conn_id="google",
        use_legacy_sql=False,
        dag=dag,
    )

with DAG("templated", schedule=None, default_args=default_args):
    DqCheckOperator(
        task_id="today",
        conn_id="books",
        source="daily",
        history={"date_column": "day", "thresholds": {"count(nullif(note, '{{ ds }}'))": 1.5}},
    )

with DAG("general", schedule=None, default_args=default_args):
    DqCheckOperator(
        task_id="addressed",
        source="postgresql://ann:{{ 'ssap-terces' | reverse }}@127.0.0.1:{{ conn.gone.port }}/b?table=t",
        schema={"fields": [{"name": "amount"}]},
    )
    tasks = ("good", "books", 9), ("bad", "books", 1), ("quoting", "books", 1), ("lost", "gone", 9)
    for task, connection, most in tasks:
        bounds = {"column": "amount", "max_value": most}
        DqCheckOperator(
            task_id=task,
            values=task == "quoting",
            conn_id=connection,
            source="payments_{{ ds_nodash }}",
            suite={
                "expectations": [{"type": "expect_column_values_to_be_between", "kwargs": bounds}]
            },
        )
