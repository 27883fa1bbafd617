"""Old segments on a second device, and the mistakes that an operator can make with it."""

import contextlib
import re
import shutil

import pytest

from nodes import KIB, MIB, eventually, quipu

LIMITS = {"segment": "1MiB", "archive_after": "4MiB"}
MARK = b"ancient"


def set_archives(cluster, **folders):
    cluster.configure(cluster.nodes)
    text = cluster.config.read_text()
    for name, folder in folders.items():
        text = text.replace(f'name = "{name}"\n', f'name = "{name}"\narchive_dir = "{folder}"\n')
    cluster.config.write_text(text)


def write_old(node, count=48):
    bodies = [f"{MARK.decode()}-{number}-".ljust(200 * KIB, ".") for number in range(count)]
    return [(node.append("old", body), body) for body in bodies]


def await_moved(node):
    eventually(
        lambda: node.metric("archive_bytes") > 4 * MIB >= node.metric("journal_bytes"),
        f"{node} to archive",
    )


def segments_in(folder):
    return sorted(folder.glob("journal/*.segment"))


def stores(folders, records):
    with contextlib.suppress(FileNotFoundError):
        image = b"".join(path.read_bytes() for folder in folders for path in segments_in(folder))
        return all(data[:20].encode() in image for _, data in records)
    return False


def erase_stale_copies(node, archived_file):
    """A segment that has moved may be reused as a spare, whose old bytes `stores` would count."""
    marks = re.findall(MARK + rb"-\d+-", archived_file.read_bytes())
    for path in segments_in(node.folder):
        image = path.read_bytes()
        for mark in marks:
            image = image.replace(mark, mark.upper())
        path.write_bytes(image)


def await_warning(node, words):
    eventually(lambda: words in node.log.read_text(), f"{node} to say: {words}")


def refusal(node):
    return quipu(*node.arguments, status=1).stderr


@pytest.fixture
def archived(make_cluster):
    """Makes a running cluster whose n1 has moved old records to `slow`."""

    def make(size):
        cluster = make_cluster(size, limits=LIMITS)
        set_archives(cluster, n1="slow")
        node = cluster.start()["n1"]
        records = write_old(node)
        await_moved(node)
        return cluster, node, cluster.folder / "slow", records

    return make


def test_old_segments_move_stay_readable_and_shrink_after_a_trim(archived):
    cluster, node, slow, records = archived(1)
    assert stores([slow], records[:10])
    assert segments_in(slow)[0].name < segments_in(node.folder)[0].name
    assert '"segments"' in cluster.run("actors", "n1/keeper", "--json").stdout
    node.kill()
    assert cluster.start()["n1"].read_all("old") == records
    node.kill()
    shutil.rmtree(node.folder / "tables" / "catalog")
    assert cluster.start()["n1"].read_all("old") == records
    node.post("/v1/books/old/trim", before=records[-1][0]).json()
    eventually(lambda: not segments_in(slow), "the archive to shrink")
    assert node.read_all("old") == records[-1:]


def test_a_damaged_and_a_deleted_archived_file_are_repaired(archived):
    cluster, node, slow, records = archived(3)
    node.kill()
    flipped, deleted, *_ = segments_in(slow)
    erase_stale_copies(node, flipped)
    erase_stale_copies(node, deleted)
    flipped.write_bytes(flipped.read_bytes().replace(MARK, MARK.upper()))
    deleted.unlink()
    assert not stores([node.folder, slow], records)
    cluster.start()
    await_warning(node, "missing or cut short")
    eventually(lambda: stores([node.folder, slow], records), "the frames to be mended")
    eventually(lambda: not flipped.exists(), "the damaged file to be reclaimed")
    assert node.read_all("old") == records


def test_a_node_does_not_start_without_its_archive_and_follows_it_when_it_moves(archived):
    cluster, node, slow, records = archived(1)
    node.kill()
    slow.rename(cluster.folder / "moved")
    assert "archive is not at slow" in refusal(node)
    slow.mkdir()
    assert "not mounted" in refusal(node)
    set_archives(cluster)
    assert "no archive_dir" in refusal(node)
    set_archives(cluster, n1=cluster.folder / "moved")
    assert cluster.start()["n1"].read_all("old") == records


def test_a_lost_archive_is_given_up_and_filled_again_from_other_nodes(archived):
    cluster, node, slow, records = archived(3)
    node.kill()
    shutil.rmtree(slow)
    (link,) = node.folder.glob("archive-*")
    assert f"delete {link.name}" in refusal(node)
    link.unlink()
    cluster.start()
    eventually(lambda: stores([node.folder, slow], records), "the frames to be fetched")
    await_moved(node)


def test_an_archive_is_left_alone_by_another_node_and_by_a_wiped_one(archived):
    cluster, node, slow, records = archived(3)
    cluster.kill()
    before = segments_in(slow)
    node.wipe()
    set_archives(cluster, n1="slow", n2="slow")
    cluster.start()
    await_warning(cluster["n2"], "it belongs to node n1")
    await_warning(node, "earlier archive or data folder of this node")
    assert segments_in(slow) == before
    assert stores([node.folder], records)
