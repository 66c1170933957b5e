from copy import replace

import pytest

from jb.records import Budget


def test_replace_updates_known_fields_and_rejects_unknown_ones():
    assert replace(Budget(), batches=1) == Budget(batches=1)
    with pytest.raises(TypeError, match="Budget has no field batchs"):
        replace(Budget(), batchs=1)
