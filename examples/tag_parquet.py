"""Tag a folder of Parquet files with their languages, on Ray Data.

pip install "ray[data]"
python examples/tag_parquet.py crawl/ tagged/ [COLUMN]
"""

import os
import sys

import pyarrow as pa
import ray

import glotta

# Ray's workers already fill the cores. A built-in model travels to them as its name.
model = glotta.load("languages", threads=1)


def tag(batch: pa.Table, column: str) -> pa.Table:
    found = model.classify(batch[column])  # a null gets "und"
    batch = batch.append_column("language", pa.array(found.labels, pa.string()))
    return batch.append_column("language_score", pa.array(found.probabilities))


if __name__ == "__main__":
    source, target, column = [*sys.argv[1:], "text"][:3]
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(include_dashboard=False)
    records = ray.data.read_parquet(source)
    if {"language", "language_score"} & set(records.schema().names):
        sys.exit("These files already have a column language or language_score. Rename it.")
    tagged = records.map_batches(tag, fn_args=[column], batch_format="pyarrow", batch_size=10_000)
    tagged.write_parquet(target, mode=ray.data.SaveMode.ERROR)
