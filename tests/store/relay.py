"""A TCP relay to PostgreSQL, which can lose the next request or its reply."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Link)
        self.target, self.lose = port, None
        self.abandoned = []
        """Connections that stay open at the database's end, as they would after a network fault."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def through(self, url):
        return url.replace(f":{self.target}/", f":{self.server_address[1]}/")

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        for connection in self.abandoned:
            connection.close()


class _Link(BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        database = socket.create_connection(("127.0.0.1", relay.target))
        with suppress(ConnectionError):
            while data := (source := select.select([client, database], [], [])[0][0]).recv(1 << 16):
                if relay.lose == ("request" if source is client else "reply"):
                    relay.lose = None
                    relay.abandoned.append(database)
                    return
                (database if source is client else client).sendall(data)
        database.close()
