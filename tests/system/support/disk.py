"""A small file system that only the processes of one test can see."""

import errno
import shlex
import shutil
import subprocess
from pathlib import Path


class SmallDisk:
    def __init__(self, path: Path, mebibytes: int) -> None:
        """Raises OSError where a private mount is not permitted."""
        path.mkdir()
        self.path = path
        # The mount lasts as long as `cat` waits.
        script = f'mount -t tmpfs -o size={mebibytes}m tmpfs "$0" && echo mounted && exec cat'
        self._holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert self._holder.stdout
        if (said := self._holder.stdout.readline().strip()) != "mounted":
            self.close()
            raise OSError(said)
        self.from_outside = Path(f"/proc/{self._holder.pid}/root{path}")

    def launcher(self, binary: Path) -> Path:
        """A script that runs `binary` where it sees the disk."""
        enter = f"{shutil.which('nsenter')} --target {self._holder.pid} --user --mount --preserve-credentials"
        script = self.path.with_name("on-small-disk")
        script.write_text(f'#!/bin/sh\nexec {enter} {shlex.quote(str(binary))} "$@"\n')
        script.chmod(0o755)
        return script

    def fill(self) -> None:
        with (self.from_outside / "filler").open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def make_room(self) -> None:
        (self.from_outside / "filler").unlink()

    def close(self) -> None:
        self._holder.communicate()
