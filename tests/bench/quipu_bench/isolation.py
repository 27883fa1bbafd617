"""A network namespace with nothing but loopback, for a peer that would otherwise call home."""

from .sandbox import Sandbox

# A user namespace makes it possible without root.
UNSHARE = ("unshare", "--map-root-user", "--net")


def loopback_only(box: Sandbox) -> list[object]:
    """Makes a namespace that ends with the sandbox. Returns the words that run a command in it."""
    holder = box.serve(*UNSHARE, "sh", "-c", "ip link set lo up && echo up && exec sleep infinity")
    # Until it has spoken, the holder may still be in this process's namespace.
    box.until("a network namespace", holder.printed)
    return ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]
