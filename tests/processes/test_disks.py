"""Disks that are wiped, damaged and full, and space that comes back."""

import contextlib
import random
import subprocess

import pytest

from nodes import KIB, MIB, eventually, records_of
from workload import Workload

MARK = "precious"


def write_marked(node, count=40):
    bodies = [f"{MARK}-{number}".ljust(2 * KIB, ".") for number in range(count)]
    return [(node.append("marked", body), body) for body in bodies]


def flip_marked_bits(node):
    """Damages every copy of a marked record that the node has."""
    flipped = 0
    for path in node.files():
        image = path.read_bytes()
        if count := image.count(MARK.encode()):
            path.write_bytes(image.replace(MARK.encode(), MARK.capitalize().encode()))
            flipped += count
    assert flipped > 0


def holds(node, records):
    with contextlib.suppress(FileNotFoundError):
        image = b"".join(path.read_bytes() for path in node.files())
        return all(data[:20].encode() in image for _, data in records)
    return False


def disk_bytes(node):
    total = 0
    for path in node.files():
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def await_waiting(node, awaited):
    def says_so():
        color = node.color()
        return color and awaited.name in (color["waiting_for"] or "")

    node.await_alive()
    eventually(says_so, f"{node} to say that it waits for {awaited}")


def test_each_disk_in_turn_is_wiped_and_restored_unaided(cluster):
    with Workload(cluster.nodes, retries=True) as load:
        records = write_marked(cluster["n1"])
        for node in cluster.nodes:
            node.wipe()
            load.await_progress()
            cluster.start()
            assert holds(node, records)
    load.check(cluster.nodes)


def test_a_node_with_flipped_bits_serves_no_bad_bytes_and_is_mended(cluster):
    damaged = cluster.primary()
    records = write_marked(damaged)
    cluster.kill()
    flip_marked_bits(damaged)
    cluster.start()
    for node in cluster.nodes:
        assert node.read_all("marked") == records
    eventually(lambda: holds(damaged, records), "the damaged frames to be mended")


@pytest.mark.parametrize("seed", [1, 2])
def test_a_node_with_damage_in_every_file_rejoins(cluster, seed):
    chance = random.Random(seed)
    damaged = cluster["n2"]
    records = write_marked(damaged)
    damaged.terminate()
    for path in damaged.files():
        image = bytearray(path.read_bytes())
        used = len(image.rstrip(b"\0"))
        for _ in range(3 if used else 0):
            image[chance.randrange(used)] ^= 1 << chance.randrange(8)
        path.write_bytes(image)
    cluster.start()
    assert damaged.read_all("marked") == records
    eventually(lambda: holds(damaged, records), "the damaged frames to be mended")


@pytest.mark.parametrize("tear", ["zeroed", "cut"])
def test_a_node_with_a_torn_tail_restarts_unaided(cluster, tear):
    chance = random.Random(tear)
    torn = cluster["n2"]
    records = []
    for _ in range(3):
        records += write_marked(cluster["n1"], 5)
        torn.kill()
        holding = [path for path in torn.files() if MARK.encode() in path.read_bytes()]
        path = max(holding, key=lambda each: each.stat().st_mtime_ns)
        image = path.read_bytes()
        kept = image[: image.rindex(MARK.encode()) + chance.randrange(-200, 200)]
        path.write_bytes(kept.ljust(len(image), b"\0") if tear == "zeroed" else kept)
        cluster.start()
        assert torn.read_all("marked") == records


@pytest.mark.parametrize("harm", [flip_marked_bits, lambda node: node.wipe()], ids=["flip", "wipe"])
def test_damage_is_not_read_as_absence_while_the_last_good_copy_is_away(cluster, harm):
    a, b, c = cluster.nodes
    c.kill()
    records = write_marked(a, 5)
    cluster.kill()
    harm(b)
    b.start()
    c.start()
    await_waiting(c, a)
    c.get("/readyz").error(503, "unavailable")
    cluster.start()
    for node in cluster.nodes:
        assert node.read_all("marked") == records


def test_a_disk_declared_lost_ends_the_wait_for_it(cluster):
    a, b, c = cluster.nodes
    records = write_marked(a, 5)
    assert "n2" in a.post("/v1/nodes/n2/lose-disk").error(409, "refused")
    cluster.kill()
    c.wipe()
    a.start()
    b.start()
    await_waiting(a, c)
    cluster.run("disk", "lost", c.name)
    a.await_ready()
    assert a.read_all("marked") == records
    cluster.start()
    assert holds(c, records)


def test_a_trim_frees_space_among_long_lived_records_and_a_new_disk_gets_the_rest(cluster):
    node, _, replaced = cluster.nodes
    kept = []
    for number in range(80):
        kept.append((node.append("kept", str(number), tag="t"), str(number)))
        node.post(records_of("kept"), "void", if_last=0).error(412, "condition_failed")
        last = node.append("bulk", "x" * MIB)
    assert all(disk_bytes(each) > 80 * MIB for each in cluster.nodes)
    node.post("/v1/books/bulk/trim", before=last).json()
    eventually(lambda: all(disk_bytes(each) < 32 * MIB for each in cluster.nodes), "the space")
    replaced.wipe()
    cluster.start()
    assert replaced.read_all("kept") == kept
    assert replaced.read_all("bulk") == [(last, "x" * MIB)]


def test_retention_by_size_keeps_the_disk_level(make_cluster):
    (node,) = make_cluster(1).start().nodes
    node.request("PUT", "/v1/books/bulk/retention", {"max_bytes": "4MiB"}).json()
    seqs = [node.append("bulk", "x" * 512 * KIB) for _ in range(160)]
    eventually(lambda: disk_bytes(node) < 32 * MIB, "the space")
    eventually(lambda: node.get(f"{records_of('bulk')}/{seqs[-12]}").status == 410, "the trim")
    assert [seq for seq, _ in node.read_all("bulk")][-7:] == seqs[-7:]


def test_retention_by_age_works_on_an_idle_cluster(cluster):
    node = cluster["n1"]
    for book, age in [("brief", "200ms"), ("lasting", "1h")]:
        node.append(book, "x")
        node.request("PUT", f"/v1/books/{book}/retention", {"max_age": age}).json()
    eventually(lambda: node.read("brief") == [], "the record to expire")
    assert node.read("lasting") == ["x"]


@pytest.fixture
def small_disk():
    """Puts a node's folder on a file system of 48 MiB."""
    mounted = []

    def mount(node):
        node.folder.mkdir()
        command = ["mount", "-t", "tmpfs", "-o", "size=48m", "quipu-test", node.folder]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            pytest.skip(f"cannot mount a small file system here: {ran.stderr.strip()}")
        mounted.append(node)

    yield mount
    for node in mounted:
        subprocess.run(["umount", "--lazy", node.folder], check=True)


def test_a_full_disk_refuses_appends_and_a_trim_frees_it(make_cluster, small_disk):
    cluster = make_cluster(1)
    (node,) = cluster.nodes
    small_disk(node)
    cluster.start()
    records = write_marked(node, 5)
    seqs = []
    while (reply := node.post(records_of("bulk"), "x" * 256 * KIB)).status == 201:
        seqs.append(reply.json(201)["seq"])
        assert len(seqs) < 400
    reply.error(503, "no_space")
    assert [seq for seq, _ in node.read_all("bulk")] == seqs
    node.post("/v1/books/bulk/trim", before=seqs[-1]).json()
    eventually(lambda: node.post(records_of("after"), "fits").status == 201, "the space")
    node.kill()
    cluster.start()
    assert (node.read_all("marked"), node.read("after")) == (records, ["fits"])


def test_the_term_moves_away_from_a_disk_that_something_else_fills(make_cluster, small_disk):
    cluster = make_cluster()
    node, _, full = cluster.nodes
    small_disk(full)
    cluster.start()
    filler = full.folder / "filler"
    with Workload(cluster.others(full)) as load:
        with contextlib.suppress(OSError):
            filler.write_bytes(bytes(48 * MIB))
        for _ in range(16):
            node.append("bulk", "x" * MIB)
        eventually(lambda: node.status()["nodes"][2]["disk"] != "good", "the full disk to show")
        filler.unlink()
        cluster.await_whole()
    full.kill()
    cluster.start()
    load.check(cluster.nodes)
