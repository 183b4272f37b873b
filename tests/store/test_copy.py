import pytest

from phasetrack import InvalidInputError, StoreError
from phasetrack_service.registry.copying import copy_store
from phasetrack_service.store import open_store
from phasetrack_service.store.tables import fill, settle
from tests.store import copied


def test_a_crashed_store_is_copied_into_shards_and_back_and_served(postgres, serve, phasetrack):
    source, sharded, single = serve(), postgres.database(), postgres.database()
    answers = copied.crash(source)
    assert "14 map(s) into 3 shard(s)" in phasetrack("copy", source.store, sharded, "--shards", 3).stderr
    assert copy_store(sharded, single, 1) == 14
    copied.check(serve(store=single), answers)


def test_a_copy_neither_overwrites_nor_misses_writes(postgres, tmp_path):
    source, target = str(tmp_path / "maps.db"), postgres.database()
    for absent in (source, postgres.database()):
        with pytest.raises(InvalidInputError, match="there is no store"):
            copy_store(absent, target, 1)
    served = open_store(source)
    with pytest.raises(StoreError, match="in use by another server"):
        copy_store(source, target, 1)
    served.close()
    assert copy_store(source, target, 1) == 0
    with pytest.raises(InvalidInputError, match="holds a store already"):
        copy_store(source, target, 1)


def test_a_copy_that_is_cut_short_leaves_no_store(postgres):
    def content():
        yield "maps", [("a", b"card")]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fill(target := postgres.database(), 1, content())
    with pytest.raises(InvalidInputError, match="there is no store"):
        settle(target, None)
