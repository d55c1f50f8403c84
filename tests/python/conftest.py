import signal

import pytest
from support import CLASSIFIERS

# A shell starts background jobs with Ctrl-C ignored, and the tests of it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=CLASSIFIERS)
def make(request):
    """Makes each classifier in turn."""
    return CLASSIFIERS[request.param]
