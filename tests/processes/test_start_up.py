"""A node that cannot start says why, and leaves its data alone."""

import ctypes
import shutil
import socket
import struct

import pytest

from nodes import quipu

TWIN_MAGIC = b"QUIPUTWN"


def refusal(node):
    return quipu(*node.arguments, status=1).stderr


def contents(node):
    return {path: path.read_bytes() for path in node.files()}


@pytest.fixture
def used(make_cluster):
    """A stopped cluster of one node, with a record."""
    cluster = make_cluster(1).start()
    cluster["n1"].append("kept", "kept")
    cluster["n1"].terminate()
    return cluster


def test_a_misspelt_setting_is_named_with_its_file_and_line(make_cluster):
    cluster = make_cluster(1, colors="[color.main]\ncopise = 1")
    line = cluster.config.read_text().splitlines().index("copise = 1") + 1
    said = refusal(cluster["n1"])
    assert f"cluster.toml:{line}" in said
    assert "copise" in said
    assert not cluster["n1"].folder.exists()


def test_an_address_off_loopback_is_refused(make_cluster):
    cluster = make_cluster(1)
    cluster.config.write_text(cluster.config.read_text().replace("127.0.0.1", "0.0.0.0", 1))
    assert "loopback" in refusal(cluster["n1"])


def test_a_missing_file_or_node_is_named(make_cluster):
    cluster = make_cluster(1)
    assert "n2" in refusal(cluster["n2"])
    cluster.config.unlink()
    assert "cluster.toml" in refusal(cluster["n1"])


@pytest.mark.parametrize("which", ["port", "peer_port"])
def test_a_port_in_use_is_named(make_cluster, which):
    node = make_cluster(1)["n1"]
    port = getattr(node, which)
    with socket.create_server(("127.0.0.1", port)):
        said = refusal(node)
    assert str(port) in said
    assert "in use" in said


def test_a_folder_in_use_is_refused(make_cluster):
    first, second = make_cluster(1).start()["n1"], make_cluster(1)["n1"]
    second.folder.symlink_to(first.folder)
    assert "locked" in refusal(second)
    first.append("still", "works")


def test_a_folder_of_another_cluster_is_refused(used, make_cluster):
    stranger = make_cluster(1)["n1"]
    shutil.copytree(used["n1"].folder, stranger.folder)
    before = contents(stranger)
    assert used.name in refusal(stranger)
    assert contents(stranger) == before


def test_a_folder_of_another_node_is_refused(used):
    used.configure(used.all_nodes[:2])
    shutil.copytree(used["n1"].folder, used["n2"].folder)
    assert "n1" in refusal(used["n2"])


def raise_format(path):
    """Of one copy of a twin file, as docs/formats.md lays it out."""
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.argtypes, checksum.restype = ([ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64)
    image = bytearray(path.read_bytes())
    version, size = struct.unpack_from("<II", image, 16)
    struct.pack_into("<I", image, 16, version + 1)
    covered = bytes(image[8 : 32 + size])
    struct.pack_into("<Q", image, 0, checksum(covered, len(covered)))
    path.write_bytes(image)


def test_a_folder_of_a_newer_format_is_refused(used):
    node = used["n1"]
    twins = [path for path, image in contents(node).items() if image[8:16] == TWIN_MAGIC]
    assert twins
    for path in twins:
        raise_format(path)
    before = contents(node)
    assert "newer" in refusal(node)
    assert contents(node) == before


def test_a_node_says_what_its_first_layout_waits_for(make_cluster):
    cluster = make_cluster()
    node = cluster["n1"]
    node.start()
    node.await_alive()
    assert node.status()["layout"] == 0
    assert "n2" in node.get("/readyz").error(503, "unavailable")
    cluster.start()
