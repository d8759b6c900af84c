"""Prints the exact AUC of a CSV file of labels and scores, by pandas with scikit-learn or by DuckDB."""

import sys

RANKS = """
with scores as (select score, sum(label) as clicks, count(*) - sum(label) as others from read_csv($path) group by score),
     ranked as (select *, sum(others) over (order by score) - others / 2 as below from scores)
select sum(clicks * below) / sum(clicks) / sum(others) from ranked
"""


def by_pandas(path: str) -> float:
    import pandas
    from sklearn.metrics import roc_auc_score

    rows = pandas.read_csv(path)
    return float(roc_auc_score(rows["label"], rows["score"]))


def by_duckdb(path: str) -> float:
    import duckdb

    duckdb.execute("set enable_progress_bar = false")
    return float(duckdb.execute(RANKS, {"path": path}).fetchall()[0][0])


if __name__ == "__main__":
    print({"pandas": by_pandas, "duckdb": by_duckdb}[sys.argv[1]](sys.argv[2]))
