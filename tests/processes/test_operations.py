"""What operators do: look, swap, crash, drain and apply."""

import json

import pytest

from nodes import ORDER, eventually
from workload import Workload


def names(entries):
    return [each["name"] for each in entries]


def placed_on(color):
    replicas = [node for shard in color["shards"] for node in shard["replicas"]]
    return {*color["sequencers"], *color["engines"], *replicas}


def test_every_node_describes_the_whole_cluster(shared):
    for node in shared.nodes:
        status = node.status()
        assert (status["name"], status["node"]) == (shared.name, node.name)
        assert names(status["nodes"]) == ["n1", "n2", "n3"]
        main = node.color()
        assert (main["order"], main["copies"], main["failures_tolerated"]) == (ORDER, 3, 1)
        assert main["waiting_for"] is None
        assert main["sequencer"] == main["sequencers"][0]


def test_every_actor_gives_its_own_account_through_any_node(node):
    actors = node.get("/v1/actors").json()["actors"]
    paths = {each["path"] for each in actors}
    assert {"n3/supervisor", "n2/journal", "main/engine/n2", "blue/sequencer/0"} <= paths
    for listed in actors:
        actor = node.get(f"/v1/actors/{listed['path']}").json()
        assert (actor["role"], actor["node"]) == (listed["role"], listed["node"])
        assert actor["reachable"]
        assert isinstance(actor["state"], dict)
    node.get("/v1/actors/main/sequencer/9").error(404, "absent")


def test_metrics_count_requests_and_hold_no_names_of_users(node):
    before = node.metric("http_requests_total")
    node.append("private-name", tag="private-tag")
    assert node.metric("http_requests_total") >= before + 2
    assert node.metric("records_applied_total") > 0
    assert b"private" not in node.get("/metrics").body


def test_commands_about_things_that_do_not_exist_say_so(node):
    for path in [
        "nodes/n9/drain",
        "nodes/n9/lose-disk",
        "colors/teal/swap",
        "actors/x?action=crash",
    ]:
        node.post(f"/v1/{path}").error(404, "absent")


def test_a_mistaken_file_is_not_applied(shared, node):
    text = shared.config.read_text()
    assert "copise" in node.post("/v1/cluster/apply", f"{text}copise = 1").error(400, "invalid")
    assert node.post("/v1/cluster/apply", text).json()["plan"] == []


def test_the_actors_of_a_silent_node_are_marked(cluster):
    cluster["n3"].pause()
    actors = cluster["n1"].get("/v1/actors").json()["actors"]
    assert {each["reachable"] for each in actors if each["node"] == "n3"} == {False}
    assert next(each for each in actors if each["path"] == "n2/supervisor")["reachable"]


def test_the_sequencer_is_swapped_to_each_node_under_load(cluster):
    node = cluster["n1"]
    with Workload(cluster.nodes) as load:
        for _ in range(3):
            target = cluster.others(cluster.primary())[-1]
            swapped = node.post("/v1/colors/main/swap", to=target.name).json()
            assert swapped["sequencer"] == node.color()["sequencer"] == target.name
            load.await_progress()
        swapped = json.loads(cluster.run("sequencer", "swap", "main", "--json").stdout)
    assert swapped["sequencer"] != target.name
    assert "swap" in node.status()["reconfigurations"][-1]["cause"]
    load.check(cluster.nodes)


@pytest.mark.parametrize(
    "path",
    [
        "main/sequencer/1",
        "main/shard/0/n2",
        "main/engine/n1",
        "n1/gateway",
        "n2/journal",
        "n2/tables",
    ],
)
def test_clients_see_no_error_when_an_actor_crashes(cluster, path):
    def restarts():
        return sum(node.metric("actor_restarts_total") for node in cluster.nodes)

    with Workload(cluster.nodes) as load:
        assert cluster["n3"].post(f"/v1/actors/{path}", action="crash").json() == {"path": path}
        eventually(restarts, "the crash")
        load.await_progress()
        cluster.await_whole()
    load.check(cluster.nodes)


def test_a_drained_node_stops_without_ending_a_term(cluster):
    leaving = cluster.primary()
    witness = cluster.others(leaving)[0]
    with Workload(cluster.others(leaving)) as load:
        assert "safe to stop" in cluster.run("drain", leaving.name).stdout
        eventually(lambda: leaving.name not in placed_on(witness.color()), "the new placement")
        term = witness.color()["term"]
        leaving.kill()
        load.await_progress(30)
        assert witness.color()["term"] == term
        cluster.start()
    load.check(cluster.nodes)


def test_a_drain_can_be_cancelled(cluster):
    node = cluster["n1"]
    eventually(lambda: node.post("/v1/nodes/n2/drain").json()["safe_to_stop"], "the drain")
    node.request("DELETE", "/v1/nodes/n2/drain").json()
    eventually(lambda: "n2" in placed_on(node.color()), "n2 to take work again")


def test_a_node_that_the_cluster_needs_is_not_safe_to_stop(cluster):
    cluster["n3"].kill()
    cluster["n1"].append("book")
    reply = cluster["n1"].post("/v1/nodes/n2/drain")
    assert reply.status == 409 or (not reply.json()["safe_to_stop"] and reply.json()["waiting_for"])
    cluster["n1"].append("book")


def reshape(cluster, nodes, **shape):
    joining = [node for node in nodes if not node.running()]
    leaving = cluster.others(*nodes)
    cluster.configure(nodes, **shape)
    for node in joining:
        node.start()
        node.await_alive()
    cluster.run("apply", cluster.config, "--wait", "1m")
    for node in leaving:
        node.wipe()
    cluster.await_whole()
    assert names(nodes[0].status()["nodes"]) == [node.name for node in nodes]


def test_a_cluster_grows_and_shrinks_under_load(make_cluster):
    cluster = make_cluster(1).start()
    n1, n2, n3, n4, n5 = cluster.all_nodes[:5]
    with Workload([n1]) as load:
        for nodes in [[n1, n2, n3], [n1, n2, n3, n4, n5], [n1, n4, n5]]:
            reshape(cluster, nodes)
            load.await_progress()
            assert n1.color()["copies"] == 3
            assert placed_on(n1.color()) == {node.name for node in nodes}
    # The first node has seen it all, so the others must do without it.
    n1.wipe()
    load.check([n4, n5])


def test_shards_engines_and_colors_change_under_load(cluster):
    node = cluster["n1"]
    with Workload(cluster.nodes) as load:
        for shards, engines in [(6, 3), (1, 1), (2, 2)]:
            colors = f"[color.main]\nshards = {shards}\nengines = {engines}\n[color.blue]"
            reshape(cluster, cluster.nodes, colors=colors)
            main = node.color()
            assert (len(main["shards"]), len(main["engines"])) == (shards, engines)
            node.append("book@blue")
    load.check(cluster.nodes)


def test_a_dry_run_changes_nothing(cluster):
    node = cluster["n1"]
    cluster.configure(cluster.nodes, colors="[color.main]\nshards = 5")
    assert "shards" in cluster.run("apply", cluster.config, "--dry-run").stdout
    assert node.post("/v1/cluster/apply", cluster.config.read_text(), dry_run="true").json()["plan"]
    assert len(node.color()["shards"]) == 3


def test_a_change_to_nodes_that_are_not_there_is_refused(cluster):
    node = cluster["n1"]
    cluster.configure([node, cluster["n4"], cluster["n5"]])
    assert "n4" in node.post("/v1/cluster/apply", cluster.config.read_text()).error(409, "refused")
    node.append("book")


def test_roles_run_on_separate_nodes(make_cluster):
    roles = {f"n{number}": ["sequencer"] for number in (1, 2, 3)}
    roles |= {"n4": ["storage"], "n5": ["storage"], "n6": ["engine"], "n7": ["engine"], "n8": []}
    cluster = make_cluster(8, roles=roles).start()
    main = cluster["n8"].color()
    assert (set(main["sequencers"]), set(main["engines"])) == ({"n1", "n2", "n3"}, {"n6", "n7"})
    assert all(set(shard["replicas"]) == {"n4", "n5"} for shard in main["shards"])
    with Workload([cluster["n4"], cluster["n8"]]) as load:
        cluster.primary().kill()
    load.check(cluster.nodes[3:])


def test_nodes_find_each_other_after_their_ports_change_while_all_are_down(cluster):
    seq = cluster["n1"].append("book", b"before")
    cluster.kill()
    for node in cluster.nodes:
        node.peer_port += 20
    cluster.configure(cluster.nodes)
    cluster.start()
    assert cluster["n3"].read_all("book") == [(seq, "before")]
