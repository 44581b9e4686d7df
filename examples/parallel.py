"""One model in many processes: multiprocessing, Hugging Face datasets and Ray Data.

pip install datasets "ray[data]"
"""

import multiprocessing

import datasets
import ray

import glotta

model = glotta.load("en-fr", threads=1)
texts = [f"The train leaves at {hour} o'clock." for hour in range(1, 201)]


def add_french(batch):
    return {"fr": model.translate(list(batch["en"]))}


if __name__ == "__main__":
    expected = model.translate(texts)

    with multiprocessing.Pool() as pool:
        assert pool.map(model.translate, texts, chunksize=100) == expected

    table = datasets.Dataset.from_dict({"en": texts}).map(add_french, batched=True, num_proc=2)
    assert list(table["fr"]) == expected

    ray.init(num_cpus=2, include_dashboard=False)
    rows = ray.data.from_items([{"en": text} for text in texts]).map_batches(add_french)
    assert sorted(row["fr"] for row in rows.take_all()) == sorted(expected)
    print("All three agree:", expected[7])
