"""Puts each node in a network namespace of its own, and relays what passes between them.

Nodes bind only loopback, so the relay listens in each namespace on the other nodes' ports. A link that
is cut goes silent, as when packets are dropped, and delivers what it held once it heals. The
namespaces have no names, and vanish with the threads that made them.
"""

import contextlib
import ctypes
import itertools
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

CLONE_NEWNET = 0x40000000


class Namespace:
    """A thread that has left the process's network. Sockets and children that it makes are there."""

    def __init__(self):
        self.thread = ThreadPoolExecutor(1)
        self.run(self.enter)

    def run(self, action, *arguments, **options):
        return self.thread.submit(action, *arguments, **options).result()

    @staticmethod
    def enter():
        if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


class Network:
    def __init__(self, nodes):
        self.namespaces = {node: Namespace() for node in nodes}
        self.links = {
            frozenset(pair): threading.Event() for pair in itertools.combinations(nodes, 2)
        }
        self.listeners = []
        self.heal()
        always = threading.Event()
        always.set()
        for node, inside in self.namespaces.items():
            node.launch = partial(inside.run, subprocess.Popen)
            self.relay(socket.create_server(("127.0.0.1", node.port)), inside, always)
        for source, target in itertools.permutations(nodes, 2):
            address = ("127.0.0.1", target.peer_port)
            listener = self.namespaces[source].run(socket.create_server, address)
            self.relay(listener, self.namespaces[target], self.links[frozenset((source, target))])

    def cut(self, node, *others):
        for other in others:
            self.links[frozenset((node, other))].clear()

    def heal(self):
        for link in self.links.values():
            link.set()

    def remove(self):
        self.heal()
        for listener in self.listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        for namespace in self.namespaces.values():
            namespace.thread.shutdown()

    def relay(self, listener, destination, link):
        self.listeners.append(listener)
        address = listener.getsockname()

        def accept():
            with contextlib.suppress(OSError):
                while True:
                    in_background(join, listener.accept()[0], destination, address, link)

        in_background(accept)


def in_background(action, *arguments):
    thread = threading.Thread(target=action, args=arguments, daemon=True)
    thread.start()
    return thread


def join(near, destination, address, link):
    link.wait()
    # The namespace's thread refuses work once the network has been removed.
    with (
        contextlib.suppress(OSError, RuntimeError),
        near,
        destination.run(socket.create_connection, address) as far,
    ):
        returning = in_background(pump, far, near, link)
        pump(near, far, link)
        returning.join()


def pump(source, sink, link):
    with contextlib.suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while chunk := source.recv(1 << 16):
            link.wait()
            sink.sendall(chunk)
    link.wait()
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
