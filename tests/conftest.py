"""What tests share: the command line, real databases, and the real data sets."""

import contextlib
import io
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from servers import MariaDB, PostgreSQL, find_program

from shelfcast_cli.main import main


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keep the tests away from the developer's own database and cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SHELFCAST_DATABASE", raising=False)
        patch.delenv("SHELFCAST_RESULTS_DATABASE", raising=False)
        patch.setenv("SHELFCAST_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shelfcast():
    """`shelfcast("train", cwd=folder)` runs the command in this process. A traceback fails the test."""

    def run(*arguments, cwd=".", env=None):
        out, err, status = io.StringIO(), io.StringIO(), 0
        with (
            contextlib.chdir(cwd),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch("sys.argv", ["shelfcast", *map(str, arguments)]),
            mock.patch.dict(os.environ, env or {}),
            mock.patch.object(logging.root, "handlers", []),  # as in a new process, so that warnings reach `err`
        ):
            try:
                main()
            except SystemExit as ending:
                status = ending.code or 0
        return Result(status, out.getvalue(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def require():
    """`require("java")` is the program's path. Without it the test is skipped, or in CI fails."""

    def find(program):
        return find_program(program) or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {program}")

    return find


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def postgres(require):
    require("initdb")
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb(require):
    require("mariadbd")
    with MariaDB() as server:
        yield server


@pytest.fixture
def sqlite_url(tmp_path):
    (tmp_path / "shop.db").touch()
    return f"sqlite:///{tmp_path / 'shop.db'}"


@pytest.fixture
def postgres_url(postgres):
    return postgres.create_database()


@pytest.fixture
def mariadb_url(mariadb):
    return mariadb.create_database()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def any_database_url(request):
    return request.getfixturevalue(f"{request.param}_url")
