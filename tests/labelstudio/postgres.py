"""A throw-away PostgreSQL server on 127.0.0.1."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def postgres():
    """Gives Label Studio's settings for it."""
    debian = map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))
    if not (initdb := shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debian]))):
        pytest.skip("install PostgreSQL to run this test")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="crowdplug-") as folder:
        password = secrets.token_hex(8)
        Path(folder, "password").write_text(password)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)

        def run(program, *args):
            command = [Path(initdb).with_name(program), "-D", "data", *args]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        run("initdb", "-U", "studio", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        try:
            login = {
                "NAME": "postgres",
                "USER": "studio",
                "PASSWORD": password,
                "HOST": "127.0.0.1",
                "PORT": str(port),
            }
            yield {"DJANGO_DB": "default", **{f"POSTGRE_{name}": value for name, value in login.items()}}
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
