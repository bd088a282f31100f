"""A certificate that is renewed, or broken, under a running server."""

import ssl
import subprocess
from pathlib import Path

from support.certificate import make_certificate
from support.process import bare_environment


def test_a_renewed_certificate_is_served_and_a_broken_one_is_not(start_server, tmp_path):
    tls = make_certificate(tmp_path)
    server = start_server({"tls": tls})
    certificate = Path(tls["certificate"])

    def served():
        return ssl.get_server_certificate(("127.0.0.1", server.port))

    first = certificate.read_text()
    assert served() == first

    # A renewal that has written the certificate, and not yet its key.
    (tmp_path / "next").mkdir()
    renewed = {name: Path(path).read_text() for name, path in make_certificate(tmp_path / "next").items()}
    certificate.write_text(renewed["certificate"])
    server.process.wait_for("is not the key of the first certificate")
    assert served() == first

    Path(tls["key"]).write_text("\ufeff" + renewed["key"].replace("\n", " \r\n"))
    server.process.wait_for("serving a new certificate")
    assert served() == renewed["certificate"]


def test_a_server_does_not_start_without_its_certificate(binary, tmp_path):
    (tmp_path / "quarterdeck.toml").write_text('[tls]\ncertificate = "gone.pem"\nkey = "key.pem"\n')
    command = [binary, "serve", "--listen", "127.0.0.1:0"]
    env = bare_environment(tmp_path)
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=30)
    assert done.returncode == 1 and "gone.pem" in done.stderr
