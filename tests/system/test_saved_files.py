"""Files as people and Windows save them: each reads as the clean one does, or the message names the cause."""

import codecs
import json
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
import tomli_w
import yaml
from support.process import bare_environment
from support.sandbox import Sandbox

Save = Callable[[str], str | bytes]

CONFIG, CLOUDS, SECURE = "quarterdeck.toml", "clouds.yaml", "secure.yaml"
KUBECONFIG, ALIYUN, SECRET, CA = ".kube/config", ".aliyun/config.json", "ack.secret", "cloudfleet-ca.pem"
YAML = [CLOUDS, SECURE, KUBECONFIG]
ALL = [CONFIG, *YAML, ALIYUN, SECRET, CA]


def swap(old: str, new: str) -> Save:
    return lambda text: re.sub(old, new, text, flags=re.MULTILINE)


def utf16(text: str) -> bytes:
    """What `>` writes in Windows PowerShell."""
    return codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le")


def merged(text: str) -> str:
    return "shared: &shared\n  interface: public\n" + text.replace("interface: public", "<<: *shared")


def aliased(text: str) -> str:
    return text.replace("user: deck", "user: &who deck", 1).replace("user: deck", "user: *who")


READ_THE_SAME: list[tuple[str, list[str], Save]] = [
    ("byte-order mark", ALL, lambda text: "\ufeff" + text),
    ("CRLF", ALL, swap("\n", "\r\n")),
    ("trailing blanks", ALL, swap("$", " \t")),
    ("no last line end", [CONFIG, *YAML, SECRET, CA], str.rstrip),
    ("UTF-16", YAML, utf16),
    ("tabs", [CONFIG], swap(r"^(\w+) = ", r"\t\1\t=\t")),
    ("single quotes", [CONFIG], swap('"', "'")),
    ("document markers", YAML, lambda text: f"%YAML 1.1\n---\n{text}...\n"),
    ("JSON with tabs", YAML, lambda text: json.dumps(yaml.safe_load(text), indent="\t")),
    ("merge key", [CLOUDS], merged),
    ("alias", [KUBECONFIG], aliased),
    ("mode in lower case", [ALIYUN], swap('"AK"', '"ak"')),
]

# The pattern must occur in what `check` prints.
REFUSED: list[tuple[str, list[str], Save, str]] = [
    ("UTF-16", [CONFIG, ALIYUN, SECRET, CA], utf16, "UTF-8"),
    ("Windows-1251", [CONFIG, *YAML], lambda text: f"# Облако\n{text}".encode("cp1251"), "(?i)UTF-8"),
    ("tabs", YAML, swap("^  ", "\t"), r"line \d+.*\s+.*Indent with spaces"),
    ("curly quotes", [CONFIG], swap('"magnum"', "\u201cmagnum\u201d"), r"line \d+.*quote"),
    ("curly quotes", [SECURE], swap(r"password: (.*)", "password: \u201c\\1\u201d"), "quot"),
    ("curly quotes", [ALIYUN], swap('"AK"', "\u201cAK\u201d"), r"not JSON.* line \d+"),
    ("no-break space", [CONFIG], swap("^provider ", "provider\u00a0"), r"line \d+.*space"),
    ("key in capitals", [CONFIG], swap("^refresh", "Refresh"), r"line \d+.*Refresh"),
    ("key in capitals", [CLOUDS], swap("^clouds", "Clouds"), "should start with `clouds:`"),
    ("key in capitals", [SECURE], swap("password", "Password"), "no `password`"),
    ("key in capitals", [KUBECONFIG], swap("server:", "Server:"), "server"),
    ("value in capitals", [CONFIG], swap('"magnum"', '"Magnum"'), r"line \d+.*one of: .*magnum"),
    (
        "Windows path",
        [CONFIG],
        swap('"clouds.yaml"', r'"C:\\Users\\me\\clouds.yaml"'),
        r"line \d+.*backslash",
    ),
    ("Windows path, no escape", [CONFIG], swap('"clouds.yaml"', r"'.\\clouds.yaml'"), "cannot be read"),
    ("quotes that cmd.exe's echo keeps", ["selectel.secret"], lambda text: f'"{text.strip()}" \r\n', "quot"),
    ("marker at the end", YAML, lambda text: f"---\n{text}---\n", r"line \d+.*YAML document"),
    ("two files in one", YAML, lambda text: f"{text}---\n{text}", "YAML document"),
    ("empty", [CLOUDS, KUBECONFIG, SECRET], lambda _: "", "has no clouds|has no contexts|is empty"),
]


@pytest.fixture(scope="module")
def clean(binary: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """A home directory with a file of each kind, for a running sandbox."""
    home = tmp_path_factory.mktemp("clean")
    sandbox = Sandbox(binary, home, "--clusters", "14")
    try:
        write_files(home, sandbox)
        yield home
    finally:
        sandbox.close()


def write_files(home: Path, sandbox: Sandbox) -> None:
    config, clouds = sandbox.config(), yaml.safe_load((home / CLOUDS).read_text())
    connections = config["connections"]
    password = clouds["clouds"]["science"]["auth"].pop("password")
    profile = {
        "name": "default",
        "mode": "AK",
        "region_id": "cn-hangzhou",
        "access_key_id": connections["asia"]["access_key_id"],
        "access_key_secret": (home / SECRET).read_text().strip(),
    }
    connections["cli"] = {
        "provider": "ack",
        "profile": "default",
        "endpoint": connections["asia"]["endpoint"],
    }
    connections["onprem"]["kubeconfig"] = KUBECONFIG
    for name, text in {
        CONFIG: tomli_w.dumps(config),
        CLOUDS: yaml.safe_dump(clouds),
        SECURE: yaml.safe_dump({"clouds": {"science": {"auth": {"password": password}}}}),
        KUBECONFIG: yaml.safe_dump(yaml.safe_load((home / "kubeconfig").read_text())),
        ALIYUN: json.dumps({"current": "default", "profiles": [profile]}, indent="\t"),
    }.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)


def resaved(clean: Path, home: Path, file: str, save: Save) -> Path:
    shutil.copytree(clean, home, dirs_exist_ok=True)
    saved = save((clean / file).read_text())
    (home / file).write_bytes(saved.encode() if isinstance(saved, str) else saved)
    assert (home / file).read_bytes() != (clean / file).read_bytes()
    return home


def run(binary: Path, home: Path, *args: str) -> tuple[int, str]:
    env = bare_environment(home)
    done = subprocess.run([binary, *args], cwd=home, env=env, capture_output=True, text=True, timeout=120)
    return done.returncode, (done.stdout + done.stderr).replace(str(home), "~")


def reading(binary: Path, home: Path) -> list[tuple[int, str]]:
    """What `check` and `init` make of a home directory."""
    results = [run(binary, home, "check"), run(binary, home, "init", "--config", "new.toml")]
    results.append((0, (home / "new.toml").read_text().replace(str(home), "~")))
    (home / "new.toml").unlink()
    return results


@pytest.fixture(scope="module")
def clean_reading(binary: Path, clean: Path) -> list[tuple[int, str]]:
    results = reading(binary, clean)
    assert [status for status, _ in results] == [0, 0, 0], results
    assert all(name in results[2][1] for name in ["science", "ack-default", KUBECONFIG])
    return results


@pytest.mark.parametrize(
    ("file", "save"),
    [pytest.param(file, save, id=f"{file}, {name}") for name, files, save in READ_THE_SAME for file in files],
)
def test_reads_as_the_clean_file(binary, clean, clean_reading, tmp_path, file, save):
    assert reading(binary, resaved(clean, tmp_path, file, save)) == clean_reading


@pytest.mark.parametrize(
    ("file", "save", "cause"),
    [pytest.param(file, *rest, id=f"{file}, {name}") for name, files, *rest in REFUSED for file in files],
)
def test_refusal_names_the_cause(binary, clean, tmp_path, file, save, cause):
    status, said = run(binary, resaved(clean, tmp_path, file, save), "check")
    problems = re.sub(r"(?m)^ok .*\n", "", said)
    assert status == 1
    assert re.search(cause, problems), problems
    password = yaml.safe_load((clean / SECURE).read_text())["clouds"]["science"]["auth"]["password"]
    assert password not in said and (clean / SECRET).read_text().strip() not in said
