"""Runs Horizon with magnum-ui on loopback until it is stopped. Use the Python that has requirements.txt."""

import argparse
import contextlib
import getpass
import gzip
import os
import secrets
import shutil
import signal
import string
import subprocess
import sys
import sysconfig
import time
import urllib.request
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGES = Path(sysconfig.get_path("purelib"))
STATIC = Path(sys.prefix) / "static"
# What gunicorn's documentation advises.
WORKERS = 2 * (os.cpu_count() or 1) + 1


class NginxConfig(string.Template):
    delimiter = "@"


def build_assets(env: dict[str, str]) -> None:
    """Enables magnum-ui, and bundles and compresses the assets, once for these settings."""
    settings, built = (HERE / "local_settings.py").read_text(), STATIC / "built-with.txt"
    if built.exists() and built.read_text() == settings:
        return
    print("Building Horizon's assets, which takes a minute", flush=True)
    local = PACKAGES / "openstack_dashboard/local"
    (local / "local_settings.py").write_text(settings)
    for panel in (PACKAGES / "magnum_ui/enabled").glob("_[0-9]*.py"):
        shutil.copy(panel, local / "enabled")
    for command in (["collectstatic", "--noinput", "--clear"], ["compress", "--force"]):
        subprocess.run([sys.executable, "-m", "django", *command, "--verbosity=0"], env=env, check=True)
    for asset in [it for it in STATIC.rglob("*") if it.suffix in (".css", ".html", ".js", ".svg", ".ttf")]:
        if asset.is_file():
            asset.with_name(f"{asset.name}.gz").write_bytes(gzip.compress(asset.read_bytes()))
    built.write_text(settings)


def write_nginx_config(state: Path, port: int) -> None:
    template = NginxConfig((HERE / "nginx.conf").read_text())
    config = template.safe_substitute(user=getpass.getuser(), port=port, static=STATIC, state=state)
    (state / "nginx.conf").write_text(config)


def wait_for(url: str, processes: list[subprocess.Popen[bytes]]) -> None:
    direct, deadline = urllib.request.build_opener(urllib.request.ProxyHandler({})), time.monotonic() + 60
    while time.monotonic() < deadline and all(process.poll() is None for process in processes):
        with contextlib.suppress(OSError), direct.open(url, timeout=60):
            return
        time.sleep(0.5)
    sys.exit("Horizon did not start")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("state", type=Path, help="a directory for sockets and temporary files")
    parser.add_argument("--keystone", metavar="URL", required=True, help="as in the Magnum lab's lab.json")
    parser.add_argument("--port", type=int, default=18210)
    options = parser.parse_args()
    state, url = options.state.resolve(), f"http://127.0.0.1:{options.port}"
    state.mkdir(parents=True, exist_ok=True)
    # No provider's variable and no proxy is inherited.
    env = {
        "PATH": f"{os.environ['PATH']}:/usr/sbin",
        "HOME": str(state),
        "DJANGO_SETTINGS_MODULE": "openstack_dashboard.settings",
        "HORIZON_SECRET_KEY": secrets.token_hex(32),
        "HORIZON_KEYSTONE": options.keystone,
        "HORIZON_MEMCACHED": f"unix:{state}/memcached.sock",
    }
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    write_nginx_config(state, options.port)
    processes: list[subprocess.Popen[bytes]] = []
    with contextlib.ExitStack() as stack:

        def start(*command: str) -> None:
            processes.append(stack.enter_context(subprocess.Popen(command, cwd=state, env=env)))
            stack.callback(processes[-1].terminate)

        # First, for without a cache Horizon silently leaves one of its bundles unbuilt.
        start("memcached", "--user", getpass.getuser(), "--unix-socket", f"{state}/memcached.sock")
        build_assets(env)
        gunicorn = [f"--workers={WORKERS}", "--preload", "--bind=unix:gunicorn.sock", "--no-control-socket"]
        start(sys.executable, "-m", "gunicorn", *gunicorn, "openstack_dashboard.wsgi")
        start("nginx", "-e", "stderr", "-p", str(state), "-c", "nginx.conf")
        wait_for(f"{url}/auth/login/", processes)
        print(f"Horizon is at {url}", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
