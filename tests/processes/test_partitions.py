import pytest

from network import Network
from nodes import eventually, finish, records_of
from workload import Workload


@pytest.fixture
def make_network(make_cluster, request):
    def make(size, **options):
        cluster = make_cluster(size, **options)
        try:
            network = Network(cluster.nodes)
        except (PermissionError, FileNotFoundError) as refusal:
            pytest.skip(f"cannot make network namespaces here: {refusal}")
        request.addfinalizer(network.remove)
        return cluster.start(), network

    return make


def test_the_majority_goes_on_when_the_primary_is_cut_off(make_network, book):
    cluster, network = make_network(3)
    primary = cluster.primary()
    majority = cluster.others(primary)
    primary.append(book, "old")
    with Workload(majority) as load:
        network.cut(primary, *majority)
        majority[0].append(book, "new")
        read = primary.send("GET", f"/v1/books/{book}/tail")
        write = primary.send("POST", records_of("minority"), "held")
        eventually(lambda: not primary.answers("/readyz"), "the primary to notice")
        load.await_progress()
        network.heal()
        cluster.await_whole()
    load.check(cluster.nodes)
    reply = finish(read)
    assert reply.status == 503 or reply.json()["data"] == "new"
    possible = {201: [["held"]], 503: [[]], 504: [[], ["held"]]}[finish(write).status]
    assert majority[0].read("minority") in possible


def test_every_node_serves_while_one_link_is_cut(make_network):
    cluster, network = make_network(3)
    primary = cluster.primary()
    far, bridge = cluster.others(primary)
    with Workload(cluster.nodes) as load:
        network.cut(primary, far)
        load.await_progress(30)

        def term_holds():
            term = bridge.color()["term"]
            bridge.read("silent", wait="2s")
            return bridge.color()["term"] == term

        eventually(term_holds, "the nodes to stop unseating each other")
        network.heal()
        cluster.await_whole()
    load.check(cluster.nodes)


def test_five_nodes_go_on_through_one_split_after_another(make_network):
    cluster, network = make_network(5, colors="[color.main]\ncopies = 5")
    n1, n2, n3, n4, n5 = cluster.nodes
    with Workload([n3]) as load:
        for minority in [(n1, n2), (n4, n5)]:
            for node in minority:
                network.cut(node, *cluster.others(*minority))
            load.await_progress()
            network.heal()
            cluster.await_whole()
    load.check(cluster.nodes)
