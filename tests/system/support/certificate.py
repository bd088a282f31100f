"""A self-signed certificate for 127.0.0.1."""

import subprocess
from pathlib import Path


def make_certificate(directory: Path) -> dict[str, str]:
    """The paths of its two files, as the `[tls]` table takes them."""
    certificate, key = directory / "fullchain.pem", directory / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=deck"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return {"certificate": str(certificate), "key": str(key)}
