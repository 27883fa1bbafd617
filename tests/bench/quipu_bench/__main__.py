"""The command line of tests/bench/run."""

import argparse
import signal
import sys

from . import quipu, report
from .install import ROOT, Installer, cache_folder, setting
from .peers import PEERS
from .sandbox import INTERRUPTS, Failed, require_space, sandbox, say
from .scenarios import BRISK_SETS, DEFAULT_SET, SCENARIOS, SETS, Scenario, choose
from .session import Session
from .targets import TARGETS, judge

SETTINGS = """
environment:
  QUIPU              the binary to measure (default: built by deploy/run)
  QUIPU_BENCH_CACHE  where peers are installed (default: ~/.cache/quipu-bench)
  QUIPU_BENCH_DATA   where every system keeps its data (default: the cache folder)
  QUIPU_BENCH_REDIS  a redis-server, with redis-cli and redis-benchmark beside it
  QUIPU_BENCH_NATS   a nats-server
  QUIPU_BENCH_ETCD   an etcd
  QUIPU_BENCH_KAFKA  a folder of Kafka's jars

Redis is installed with micromamba, Kafka with Maven and Restate with npm; the other peers and the
load generators need Go. Restate runs in a network namespace, made with unshare, nsenter and ip.
Exits with 1 if a measurement failed, but not for a missed target or a skipped peer.
"""


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"  {scenario.name:<13} {scenario.summary}\n" for scenario in SCENARIOS)
    sets = "".join(f"  {name:<13} {' '.join(SETS[name])}\n" for name in SETS if name != "all")
    parser = argparse.ArgumentParser(
        prog="tests/bench/run",
        description="Measures Quipu and its peers, one at a time, on loopback and on one disk.",
        epilog=f"scenarios:\n{listing}\nsets ({DEFAULT_SET} is the default):\n{sets}{SETTINGS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "scenarios", nargs="*", metavar="SCENARIO", help="see below, a set, or `all`"
    )
    parser.add_argument("--peers", default=",".join(PEERS), help="some of %(default)s, or `none`")
    brisk = ", ".join(sorted(BRISK_SETS))
    parser.add_argument(
        "--seconds", type=float, help=f"length of a run (default 4, or 1.5 for {brisk})"
    )
    parser.add_argument("--runs", type=int, default=3, help="runs to take a median of (default 3)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of Markdown")
    arguments = parser.parse_intermixed_args()
    arguments.peers = [] if arguments.peers == "none" else arguments.peers.split(",")
    if arguments.seconds is None:
        arguments.seconds = 1.5 if BRISK_SETS & set(arguments.scenarios) else 4.0
    for name in set(arguments.scenarios) - {*SETS, *(scenario.name for scenario in SCENARIOS)}:
        parser.error(f"there is no scenario {name!r}; see --help")
    for name in set(arguments.peers) - set(PEERS):
        parser.error(f"there is no peer {name!r}; choose from {', '.join(PEERS)}")
    if not (0 < arguments.seconds <= 300 and arguments.runs > 0):
        parser.error("--seconds must be above 0 and at most 300, and --runs above 0")
    return arguments


def find_systems(session: Session, peers: list[str]) -> None:
    with sandbox(session.data) as box:
        session.systems.append(quipu.system(session.binary, box))
        for peer in dict.fromkeys(peers):
            say(f"preparing {peer}")
            try:
                session.systems += PEERS[peer](Installer(cache_folder(), box))
            except Failed as failure:
                say(f"skipping {peer}: {failure}")
                session.skipped[peer] = str(failure)


def benchmark(arguments: argparse.Namespace, chosen: list[Scenario]) -> Session:
    binary = setting("QUIPU") or ROOT / "build" / "quipu"
    data = setting("QUIPU_BENCH_DATA") or cache_folder()
    session = Session(binary, data, arguments.seconds, arguments.runs)
    for folder in (cache_folder(), data):
        folder.mkdir(parents=True, exist_ok=True)
    require_space(data, max(scenario.needed_bytes(session) for scenario in chosen))
    needed = {peer for scenario in chosen for peer in scenario.peers}
    find_systems(session, [peer for peer in arguments.peers if peer in needed])
    for scenario in chosen:
        scenario.run(session)
    return session


def main() -> int:
    arguments = parse_arguments()
    for interrupt in INTERRUPTS:
        signal.signal(interrupt, signal.default_int_handler)
    chosen = choose(arguments.scenarios)
    try:
        session = benchmark(arguments, chosen)
    except KeyboardInterrupt:
        say("interrupted")
        return 128 + signal.SIGINT
    except (Failed, OSError) as failure:
        say(f"error: {failure}")
        return 1
    names = {scenario.name for scenario in chosen}
    targets = [target for target in TARGETS if target.scenario in names]
    verdicts = [judge(target, session.figures, session.failures) for target in targets]
    print((report.as_json if arguments.json else report.as_markdown)(session, verdicts))
    return 1 if session.failures else 0


sys.exit(main())
