"""The command line of tests/bench/run."""

import argparse
import signal
import sys

from . import quipu, report
from .install import BENCH, Installer, cache_folder, setting
from .peers import PEERS
from .sandbox import INTERRUPTS, Failed, require_space, sandbox, say
from .scenarios import SCENARIOS, Scenario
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

Redis is installed with micromamba, and Kafka with Maven; the other peers and the load generators
need Go. Exits with 1 if a measurement failed, but not for a missed target or a skipped peer.
"""


def parse_arguments() -> argparse.Namespace:
    listing = "".join(
        f"  {scenario.name:<10} {'*' if scenario.by_default else ' '} {scenario.summary}\n"
        for scenario in SCENARIOS
    )
    parser = argparse.ArgumentParser(
        prog="tests/bench/run",
        description="Measures Quipu and its peers, one at a time, on loopback and on one disk.",
        epilog=f"scenarios (* by default):\n{listing}{SETTINGS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="see below, or `all`")
    parser.add_argument("--peers", default=",".join(PEERS), help="some of %(default)s, or `none`")
    parser.add_argument("--seconds", type=float, default=4.0, help="length of a run (default 4)")
    parser.add_argument("--runs", type=int, default=3, help="runs to take a median of (default 3)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of Markdown")
    arguments = parser.parse_intermixed_args()
    arguments.peers = [] if arguments.peers == "none" else arguments.peers.split(",")
    for name in set(arguments.scenarios) - {"all", *(scenario.name for scenario in SCENARIOS)}:
        parser.error(f"there is no scenario {name!r}; see --help")
    for name in set(arguments.peers) - set(PEERS):
        parser.error(f"there is no peer {name!r}; choose from {', '.join(PEERS)}")
    if not (0 < arguments.seconds <= 300 and arguments.runs > 0):
        parser.error("--seconds must be above 0 and at most 300, and --runs above 0")
    return arguments


def chosen_scenarios(names: list[str]) -> list[Scenario]:
    if not names:
        return [scenario for scenario in SCENARIOS if scenario.by_default]
    return [scenario for scenario in SCENARIOS if scenario.name in names or "all" in names]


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


def benchmark(arguments: argparse.Namespace) -> Session:
    scenarios = chosen_scenarios(arguments.scenarios)
    binary = setting("QUIPU") or BENCH.parent.parent / "build" / "quipu"
    data = setting("QUIPU_BENCH_DATA") or cache_folder()
    session = Session(binary, data, arguments.seconds, arguments.runs)
    for folder in (cache_folder(), data):
        folder.mkdir(parents=True, exist_ok=True)
    require_space(data, max(scenario.needed_bytes(session) for scenario in scenarios))
    with_peers = any(scenario.with_peers for scenario in scenarios)
    find_systems(session, arguments.peers if with_peers else [])
    for scenario in scenarios:
        scenario.run(session)
    return session


def main() -> int:
    arguments = parse_arguments()
    for interrupt in INTERRUPTS:
        signal.signal(interrupt, signal.default_int_handler)
    try:
        session = benchmark(arguments)
    except KeyboardInterrupt:
        say("interrupted")
        return 128 + signal.SIGINT
    except (Failed, OSError) as failure:
        say(f"error: {failure}")
        return 1
    verdicts = [judge(target, session.figures, session.failures) for target in TARGETS]
    print((report.as_json if arguments.json else report.as_markdown)(session, verdicts))
    return 1 if session.failures else 0


sys.exit(main())
