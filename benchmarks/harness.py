"""What every benchmark shares: the peers' environments, a stopwatch and the table of ratios."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PUBLIC_DATA = Path(os.environ.get("DQ_PUBLIC_DATA", HERE.parent.parent / "shared" / "data"))
BIN = Path(sys.executable).parent
DQ = BIN / "dq"
QUIET = {"DVC_NO_ANALYTICS": "1", "GX_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float = 0.0

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s" + (f", {self.peak_mb:.0f} MB" if self.peak_mb else "")


def peer_environment(name: str, *requirements: str) -> Path:
    """The `bin` folder of an environment that holds just these packages, made on first use."""
    folder = HERE / ".peers" / name
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text() != "\n".join(requirements):
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "-q", *requirements], check=True)
        installed.write_text("\n".join(requirements))
    return folder / "bin"


def time_command(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    runs: int = 1,
    exit_codes: Sequence[int] = (0,),
    before: Callable[[], object] = lambda: None,
) -> Timing:
    """Median wall time and highest peak memory of a whole process. `before` is not timed."""
    seconds, peak = [], 0
    environment = {**os.environ, **QUIET, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    for variable in ("MAKEFLAGS", "MAKELEVEL"):
        environment.pop(variable, None)
    for _ in range(runs):
        before()
        with tempfile.TemporaryFile() as log:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=cwd, env=environment, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            seconds.append(time.perf_counter() - start)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in exit_codes:
                log.seek(0)
                sys.exit(f"{command} failed:\n{log.read()[-3000:].decode(errors='replace')}")
        peak = max(peak, usage.ru_maxrss)
    # A child inherits its parent's peak, so one that stayed below it cannot be measured.
    if peak <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        peak = 0
    return Timing(statistics.median(seconds), peak / (2**20 if sys.platform == "darwin" else 2**10))


def report(case: str, ours: Timing, peer: str, theirs: Timing, target: str) -> None:
    """One row of the table in `docs/benchmarks.md`."""
    ratio = theirs.seconds / ours.seconds
    print(f"| {case} | {ours} | {peer}: {theirs} | {ratio:.1f}x | {target} |", flush=True)
