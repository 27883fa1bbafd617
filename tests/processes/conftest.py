import itertools

import pytest

pytest.register_assert_rewrite("nodes", "workload")

from nodes import Cluster

BOOK_NUMBERS = itertools.count()


@pytest.fixture
def make_cluster(tmp_path, request):
    """Makes clusters that are not yet started, and removes them after the test."""
    numbers = itertools.count()

    def make(size=3, **options):
        made = Cluster(tmp_path / f"cluster-{next(numbers)}", size, **options)
        request.addfinalizer(made.remove)
        return made

    return make


@pytest.fixture
def cluster(make_cluster):
    """Three running nodes, for one test."""
    return make_cluster().start()


@pytest.fixture(scope="module")
def shared(tmp_path_factory, request):
    """Three running nodes with a second color, for the tests of a file that do them no harm."""
    made = Cluster(tmp_path_factory.mktemp("shared"), 3, colors="[color.blue]")
    request.addfinalizer(made.remove)
    return made.start()


@pytest.fixture
def node(shared):
    return shared.nodes[0]


@pytest.fixture
def book():
    """The name of a book that no other test uses."""
    return f"book-{next(BOOK_NUMBERS)}"
