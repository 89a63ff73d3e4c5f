"""Cables between named hosts, as TCP relays on loopback that a test can slow, stall and cut."""

import contextlib
import math
import socket
import threading
import time

from support.ports import LOOPBACK, free_port


def hang_up(*sockets):
    """Unlike close, it wakes the threads that wait on them."""
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


class Network:
    """`mbit` is the rate of each connection in each direction."""

    def __init__(self, mbit=math.inf):
        self.mbit = mbit
        self.changed = threading.Condition()
        self.doors, self.connections = [], {}
        self.cut_off = set()
        self.fuse_hosts, self.fuse_bytes, self.carried = set(), 0, {}

    def close(self):
        hang_up(*self.doors)
        for host in list(self.cut_off):
            self.mend(host, reset=True)

    def cable(self, caller, callee, port):
        """Returns the port at which `caller` reaches that port of `callee`."""
        door = socket.create_server((LOOPBACK, free_port()))
        self.doors.append(door)
        threading.Thread(target=self._accept, args=(door, {caller, callee}, port), daemon=True).start()
        return door.getsockname()[1]

    def cut(self, host):
        """Nothing reaches or leaves it, and nothing tells it so."""
        with self.changed:
            self.cut_off.add(host)

    def cut_in_transfer(self, hosts, size, seconds=60):
        """Cuts off the first of them for which one connection carries `size` more bytes, and returns it."""
        with self.changed:
            self.fuse_hosts, self.fuse_bytes, self.carried = set(hosts), size, {}
            assert self.changed.wait_for(lambda: self.cut_off, seconds), "no such transfer came"
            (host,) = self.cut_off
            return host

    def mend(self, host, reset):
        """What was held up arrives late. With `reset` it is lost with its connection, as at a firewall."""
        with self.changed:
            for sockets, ends in self.connections.items():
                if reset and host in ends:
                    hang_up(*sockets)
            self.cut_off.remove(host)
            self.changed.notify_all()

    def _accept(self, door, ends, port):
        with door, contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=(door.accept()[0], ends, port), daemon=True).start()

    def _relay(self, near, ends, port):
        with near, socket.socket() as far, contextlib.suppress(OSError):
            self._hold(near, ends, 0)
            far.connect((LOOPBACK, port))
            with self.changed:
                self.connections[near, far] = ends
            back = threading.Thread(target=self._pump, args=(far, near, ends), daemon=True)
            back.start()
            self._pump(near, far, ends)
            back.join()
            with self.changed:
                del self.connections[near, far]

    def _pump(self, source, target, ends):
        with contextlib.suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while piece := source.recv(1 << 16):
                self._hold(source, ends, len(piece))
                time.sleep(8 * len(piece) / (self.mbit * 1e6))
                target.sendall(piece)
        self._hold(source, ends, 0)
        hang_up(source, target)

    def _hold(self, source, ends, size):
        """Returns when neither end is cut off."""
        with self.changed:
            if watched := ends & self.fuse_hosts:
                self.carried[source] = self.carried.get(source, 0) + size
                if self.carried[source] > self.fuse_bytes:
                    self.cut_off.add(min(watched))
                    self.fuse_hosts = set()
                    self.changed.notify_all()
            self.changed.wait_for(lambda: not ends & self.cut_off)
