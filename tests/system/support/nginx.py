"""nginx, running packaging/nginx.conf with nothing changed but its addresses and paths."""

import shutil
from pathlib import Path

from support.process import Process

SNIPPET = Path(__file__).parents[3] / "packaging/nginx.conf"
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


def start_nginx(directory: Path, port: int, upstream_port: int) -> Process:
    """The certificate and its key must be in `directory`."""
    assert NGINX
    snippet = SNIPPET.read_text()
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8080": f"127.0.0.1:{upstream_port}",
        "/etc/ssl/quarterdeck": str(directory),
    }.items():
        assert theirs in snippet
        snippet = snippet.replace(theirs, ours)
    scratch = "".join(
        f"{it}_temp_path nginx-{it};" for it in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    )
    # One process, so that killing it leaves no worker behind.
    main = "daemon off; master_process off; pid nginx.pid; error_log stderr info; events {}"
    (directory / "nginx.conf").write_text(f"{main}\nhttp {{ access_log off; {scratch}\n{snippet}}}")
    nginx = Process([NGINX, "-p", directory, "-c", "nginx.conf", "-e", "stderr"], directory / "nginx.log")
    # It logs this once its port is open.
    nginx.wait_for("getrlimit")
    return nginx
