import os
from unittest import mock

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module", autouse=True)
def _restore_the_environment():
    # Starting a Dask cluster sets OMP_NUM_THREADS in this process too.
    with mock.patch.dict(os.environ):
        yield
