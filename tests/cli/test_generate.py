import json

import numpy as np
import pandas as pd
import pytest

from phasetrack_service.hmm import Generator, parse


def test_it_writes_the_librarys_stream(phasetrack):
    text = phasetrack("generate", "interrupted", "-n", 70_000, "--seed", 3).stdout
    table = np.genfromtxt(text.splitlines(), delimiter=",", names=True)
    values, states = Generator(parse("interrupted"), 3).take(70_000)
    np.testing.assert_array_equal(table["value"], values)
    np.testing.assert_array_equal(table["state"], np.where(states < 0, np.nan, states))


def test_matrices_come_from_a_file(phasetrack, tmp_path):
    source, out = tmp_path / "hmm.json", tmp_path / "out.jsonl"
    source.write_text(json.dumps({"transitions": [[0, 1], [1, 0]], "means": [5, 7]}), "utf-8-sig")
    phasetrack("generate", "--matrices", source, "-n", 3, "-o", out)
    assert pd.read_json(out, lines=True).value.tolist() == [5, 7, 5]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["AB(C"], 1, "position 5"),
        ([], 2, "either an HMM or"),
        (["--matrices", __file__], 1, "JSON is malformed"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(phasetrack, tmp_path, arguments, status, message):
    assert message in phasetrack("generate", *arguments, "-o", tmp_path / "out.csv", status=status).stderr
    assert not list(tmp_path.iterdir())
