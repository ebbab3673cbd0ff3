"""Real database servers for tests and benchmarks, on loopback, each in a temporary folder."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import OperationalError

START_SECONDS = 120


def find_program(name):
    """Debian keeps the servers off an ordinary user's PATH."""
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda folder: -float(folder.parent.name))
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, postgres), "/usr/sbin"]))


class Server:
    """Use it in a `with` block. Between `stop` and `start` it keeps its port and its data."""

    def __init__(self):
        # Not under pytest's own folder, which only the user who runs the tests can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="shelfcast-server-"))
        self.data = self.folder / "data"
        self.log = self.folder / "log"
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self._numbers = itertools.count(1)
        self._process = None
        self._account = {}
        if os.geteuid() == 0:  # the servers refuse to run as root
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)

    def __enter__(self):
        try:
            if self._launch(*self.install_command()).wait():
                raise RuntimeError(self.log.read_text())
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._process = self._launch(*self.serve_command())
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return self.execute("SELECT 1")
            except OperationalError:
                time.sleep(0.05)
        raise RuntimeError(self.log.read_text())

    def stop(self):
        """Stop at once, as a crash would, and drop every connection."""
        if self._process:
            self._process.send_signal(self.stop_signal)
            self._process.wait()

    def create_database(self):
        """The URL of a new, empty database, as a user would write it."""
        name = f"shop_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, database):
        return f"{self.scheme}://{self.user}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        url = self.url(self.first_database).replace("://", f"+{self.driver}://")
        with create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql(statement)

    def _launch(self, program, *arguments):
        with self.log.open("a") as log:
            command = [find_program(program), *arguments]
            return subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, **self._account)


class PostgreSQL(Server):
    scheme, driver, user, first_database = "postgresql", "psycopg2", "postgres", "postgres"
    stop_signal = signal.SIGQUIT

    def install_command(self):
        return "initdb", self.data, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"

    def serve_command(self):
        # The zone is far from UTC, so that a date taken in the server's zone shows as a wrong one.
        settings = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--timezone=Pacific/Auckland"]
        return "postgres", "-D", self.data, f"--port={self.port}", "--fsync=off", *settings


class MariaDB(Server):
    scheme, driver, user, first_database = "mariadb", "pymysql", "root", "mysql"
    stop_signal = signal.SIGKILL

    def install_command(self):
        return "mariadb-install-db", *self._storage(), "--auth-root-authentication-method=normal", "--skip-test-db"

    def serve_command(self):
        network = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder / 'socket'}"]
        return "mariadbd", *self._storage(), *network, "--character-set-server=utf8mb4", "--default-time-zone=+13:00"

    def _storage(self):
        return "--no-defaults", f"--datadir={self.data}", "--innodb-log-file-size=8M", "--debug-no-sync"
