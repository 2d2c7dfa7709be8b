import pytest
from support import Program


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps compiled kernels out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAYOUTFUZZ_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def lf(tmp_path):
    return Program(tmp_path)
