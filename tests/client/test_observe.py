"""The fixed forms for one reading say what protobuf would."""

import numpy as np
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given
from hypothesis import strategies as st

from phasetrack import InvalidInputError, observe
from phasetrack.batch import Batch
from phasetrack.observe import read_request, read_response, write_answer, write_request, write_response
from phasetrack.v1.service_pb2 import ObserveRequest, ObserveResponse
from phasetrack.v1.types_pb2 import Writer
from phasetrack.writers import Token
from tests.client.test_columns import random_answers

NAMES = st.text(st.characters(min_codepoint=32, max_codepoint=126), min_size=1, max_size=200) | st.text()
COUNTS = st.integers(0, 2**63 - 1)
TIMES = [None, [1.7e9], ["2024-03-31T02:30"]]
LABELS = st.sampled_from([[], list("abcd"), [-5, 0, 1, "0"], ["a", "b" * 50, "c", "é" * 128]])


def request_for(name, batch, sequence, **more):
    writer = Writer(id="0f" * 16, sequence=sequence).SerializeToString()
    return write_request(batch, writer, ObserveRequest(name=name, **more).SerializeToString())


def outcome(read):
    try:
        name, batch, *rest = read()
    except (DecodeError, InvalidInputError) as error:
        return type(error)
    return name, batch.values.shape, batch.values.tobytes(), batch.times.tolist(), batch.local, *rest


def by_protobuf(data):
    """Its own writer puts the fields in an order that has no fixed form."""
    return read_request(ObserveRequest.FromString(data).SerializeToString())


@given(NAMES, st.floats(-1e30, 1e30) | st.just(np.nan), st.sampled_from(TIMES), COUNTS, st.none() | COUNTS)
def test_a_request_comes_back_equal(name, value, times, sequence, steps):
    batch = Batch.of([value], times)
    data = request_for(name, batch, sequence, expected_steps=steps)
    sent = name, batch, Token("0f" * 16, sequence), steps
    assert outcome(lambda: read_request(data)) == outcome(lambda: by_protobuf(data)) == outcome(lambda: sent)


@pytest.mark.parametrize("times", TIMES)
def test_one_reading_is_read_without_protobuf(times, monkeypatch):
    monkeypatch.setattr(observe, "ObserveRequest", None)
    assert read_request(request_for("meter-1", Batch.of([-4e9], times), 1))[1].values.item() == -4e9


@pytest.mark.parametrize(("sequence", "times"), list(zip([1, 300, 2**63 - 1], TIMES, strict=True)))
def test_a_request_with_any_byte_changed_reads_as_protobuf_would(sequence, times):
    sound = request_for("meter-1", Batch.of([1.5], times), sequence)
    for place in range(len(sound)):
        for byte in range(256):
            data = sound[:place] + bytes([byte]) + sound[place + 1 :]
            assert outcome(lambda d=data: read_request(d)) == outcome(lambda d=data: by_protobuf(d))


@given(*(st.integers(1, 2),) * 3, st.integers(0, 99), LABELS, COUNTS)
def test_the_fixed_form_of_one_answer_is_the_general_one(count, channels, dimensions, seed, labels, steps):
    out = random_answers(count, channels, seed, dimensions, labels)
    data = write_response(out, steps)
    assert data.startswith(write_answer(out))
    message = ObserveResponse.FromString(data)
    assert message.steps == steps
    assert read_response(data) == read_response(message.SerializeToString()) == out
