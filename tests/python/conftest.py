import pytest
from support import CLASSIFIERS


@pytest.fixture(params=CLASSIFIERS)
def make(request):
    """Makes each classifier in turn."""
    return CLASSIFIERS[request.param]
