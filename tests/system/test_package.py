"""The tarball that `./dev package` makes, unpacked outside the checkout."""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import httpx
import pytest
from conftest import required
from support.process import Process, bare_environment, free_port


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory) -> Path:
    directory = tmp_path_factory.mktemp("package")
    with tarfile.open(required("QUARTERDECK_PACKAGE")) as package:
        assert all(member.uid == 0 and member.mode & 0o022 == 0 for member in package)
        package.extractall(directory)
    [top] = directory.iterdir()
    return top


def test_the_demo_serves_the_console(unpacked, tmp_path, cleanup):
    address = f"127.0.0.1:{free_port()}"
    demo = Process([unpacked / "bin/quarterdeck", "demo", "--listen", address], tmp_path / "log")
    cleanup.callback(demo.kill)
    demo.wait_for("first admin")
    with httpx.Client(base_url=f"http://{address}") as browser:
        files = set(re.findall(r'"(/assets/[^"]+)"', browser.get("/").raise_for_status().text))
        # The module, the script that binds it, and the one that loads its parts.
        assert len(files) == 3 and all(browser.get(file).content for file in files)
        assert browser.get("/assets/quarterdeck-frontend_bg.wasm").content.startswith(b"\0asm")
    assert demo.stop() == 0


def test_every_setting_of_the_example_config_is_known(unpacked, tmp_path):
    example = (unpacked / "share/doc/quarterdeck/packaging/quarterdeck.example.toml").read_text()
    config = re.sub(r"^#(?=\S)", "", example, flags=re.MULTILINE).replace("/var/lib/quarterdeck/", "")
    (tmp_path / "quarterdeck.toml").write_text(config)
    # This reads the whole file, and calls no provider.
    names = re.findall(r"\[connections\.(\w+)\]", config)
    flags = [f"--connection={name}" for name in names]
    command = [unpacked / "bin/quarterdeck", "token", "create", "--name=ci", "--role=viewer", *flags]
    subprocess.run(command, cwd=tmp_path, env=bare_environment(tmp_path), check=True, capture_output=True)
    assert len(names) == 5


def test_bash_completes_a_command(unpacked):
    script = """source "$0"; COMP_WORDS=(quarterdeck ba); COMP_CWORD=1
        _quarterdeck quarterdeck ba quarterdeck; echo "${COMPREPLY[@]}" """
    completions = unpacked / "share/bash-completion/completions/quarterdeck"
    assert subprocess.check_output(["bash", "-c", script, completions], text=True) == "backup\n"


def test_systemd_takes_the_unit_and_rates_it_safe(unpacked, tmp_path):
    if not (analyze := shutil.which("systemd-analyze")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("systemd-analyze is not installed")
    unit = tmp_path / "quarterdeck.service"
    text = (unpacked / "lib/systemd/system/quarterdeck.service").read_text()
    unit.write_text(text.replace("/usr/local", str(unpacked)))
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")
    # An exposure of 2.0 in 10, at most.
    subprocess.run([analyze, "security", "--offline=true", "--threshold=20", unit], check=True)


def test_every_link_between_the_docs_leads_somewhere(unpacked):
    for page in (unpacked / "share/doc/quarterdeck").rglob("*.md"):
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w\- ]", "", one.lower()).replace(" ", "-") for one in headings]
                assert anchor in anchors, f"{page.name}: {target}#{anchor}"
