import itertools
import signal

import pytest

pytest.register_assert_rewrite("nodes")

from flavours import Asyncio, Plain
from nodes import PATIENCE, Cluster
from postgres import running_postgres
from servers import Server

NUMBERS = itertools.count()
SETTINGS = '[color.blue]\n[functions]\nallow = ["http://127.0.0.1:*/"]'


@pytest.fixture(autouse=True)
def no_endless_wait():
    """Many calls wait for as long as it takes, so an alarm fails a test that is stuck."""

    def give_up(*_):
        pytest.fail("gave up waiting")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(2 * PATIENCE)
    yield
    signal.alarm(0)


@pytest.fixture(scope="session")
def nodes(tmp_path_factory, request):
    made = Cluster(tmp_path_factory.mktemp("cluster"), 3, colors=SETTINGS)
    request.addfinalizer(made.remove)
    return made.start()


@pytest.fixture
def cluster(nodes):
    """Three running nodes with the colors main and blue. Those that a test kills come back."""
    return nodes if all(node.running() for node in nodes.nodes) else nodes.start()


@pytest.fixture
def urls(cluster):
    return [node.url for node in cluster.nodes]


@pytest.fixture(params=[Plain, Asyncio], ids=["blocking", "asyncio"])
def flavour(request, serve):
    """It asks for `serve` so that its workers stop before a proxy that they use does."""
    made = request.param()
    yield made
    made.close()


@pytest.fixture
def quipu(flavour, urls):
    return flavour.connect(urls)


@pytest.fixture
def name():
    """A name that no other test uses."""
    return f"name-{next(NUMBERS)}"


@pytest.fixture
def serve(request):
    """Serves `answer(request)` on loopback, and gives the URL."""

    def start(answer):
        server = Server(answer)
        request.addfinalizer(server.close)
        return server.url

    return start


@pytest.fixture(scope="session")
def postgres():
    """How to connect to a server of the tests' own."""
    with running_postgres() as address:
        yield address
