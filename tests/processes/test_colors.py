"""Colors that are added and removed while the cluster runs."""

import json

import pytest

from nodes import eventually, records_of

OWN_NODE = "copies = 1\nsequencers = 1\nengines = 1\nshards = 1"


def put(node, name, settings=None):
    return node.request("PUT", f"/v1/colors/{name}", settings)


def delete(node, name, **parameters):
    return node.request("DELETE", f"/v1/colors/{name}", **parameters)


def await_known(cluster, name):
    eventually(lambda: all(node.color(name) for node in cluster.nodes), f"all to know {name}")


def nodes_of(color):
    replicas = [node for shard in color["shards"] for node in shard["replicas"]]
    return {*color["sequencers"], *color["engines"], *replicas}


@pytest.mark.parametrize("order", ["tree", "metalog"])
def test_a_color_is_added_used_removed_and_added_again_empty(cluster, order):
    node = cluster.nodes[0]
    settings = {"order": order, "owner": "leaf-n2"}
    both = {"records": [{"book": "b", "data": "both"}, {"book": "b@red", "data": "both"}]}
    assert put(node, "red", settings).json(201) == {"name": "red", "created": True}
    assert put(node, "red", settings).json(200) == {"name": "red", "created": False}
    put(node, "red", {**settings, "copies": 1}).error(409, "refused")
    assert settings.items() <= node.color("red").items()
    for _ in range(20):
        node.append("b@red", "old")
    node.post("/v1/append", both).json(201)

    assert delete(node, "red").json() == {"name": "red"}
    delete(node, "red").error(404, "absent")
    node.post("/v1/append", both).error(404, "absent")

    put(node, "red", settings).json(201)
    await_known(cluster, "red")
    reply = cluster.nodes[1].get(records_of("b@red"))
    assert reply.json()["records"] == []
    cluster.nodes[1].append("b@red", "new")
    reply = node.post("/v1/append", both)
    reply.json(201)
    assert node.read("b@red", {"Quipu-Ticket": reply.ticket}) == ["new", "both"]
    node.append("b@red", "last")

    put(node, "gone").json(201)
    delete(node, "gone", force="true").json()
    cluster.kill()
    cluster.start()
    assert [each["name"] for each in node.status()["colors"]] == ["main", "red"]
    assert node.read("b@red") == ["new", "both", "last"]
    assert node.read("b") == ["both", "both"]


@pytest.mark.parametrize(
    ("name", "settings", "mention"),
    [
        ("a%20b", None, "a b"),
        ("red", "{", "JSON"),
        ("red", {"colour": 1}, "colour"),
        ("red", {"copies": "3"}, "copies"),
        ("red", {"copies": 0}, "copies"),
        ("red", {"copies": 4}, "copies"),
        ("red", {"shards": 2**32 + 1}, "shards"),
        ("red", {"order": "random"}, "order"),
        ("red", {"owner": "twig"}, "twig"),
    ],
)
def test_bad_settings_are_named_and_add_nothing(node, name, settings, mention):
    assert mention in put(node, name, settings).error(400, "invalid")
    assert node.color("red") is None


def test_main_cannot_be_removed(node):
    assert delete(node, "main").status in {400, 409}
    node.append("still-there")


def test_the_command_line_adds_lists_and_removes(shared):
    add = ["color", "add", "teal", "--order", "tree", "--owner", "leaf-n1", "--shards", 2]
    assert "is ready" in shared.run(*add).stdout
    assert "exists already" in shared.run(*add).stdout
    shared.run("log", "append", "b@teal", "hello")
    assert ["teal", "tree", "leaf-n1"] in [
        line.split()[:3] for line in shared.run("color", "list").stdout.splitlines()
    ]
    listed = json.loads(shared.run("color", "list", "--json").stdout)["colors"]
    assert len(next(each for each in listed if each["name"] == "teal")["shards"]) == 2

    assert "--yes" in shared.run("color", "remove", "teal", status=1).stderr
    assert shared.run("log", "read", "b@teal").stdout == "hello\n"
    assert "is gone" in shared.run("color", "remove", "teal", "--yes").stdout
    assert "teal" not in shared.run("color", "list").stdout


def test_a_swap_or_a_failure_leaves_the_terms_of_other_colors_alone(make_cluster):
    cluster = make_cluster(colors=f"[color.blue]\n[color.small]\n{OWN_NODE}").start()
    node = cluster[eventually(lambda: cluster.nodes[0].color("small")["sequencer"], "a term")]

    def terms():
        return {each["name"]: each["term"] for each in node.status()["colors"]}

    before = terms()
    node.post("/v1/colors/blue/swap").json()
    put(node, "passing").json(201)
    delete(node, "passing").json()
    assert terms() == {**before, "blue": before["blue"] + 1}

    victim = next(each for each in cluster.nodes if each.name not in nodes_of(node.color("small")))
    victim.kill()
    eventually(lambda: terms()["main"] > before["main"], "main to move on")
    node.append("b@small")
    assert terms()["small"] == before["small"]
