"""What every benchmark shares: the peers' environments, a stopwatch and the table of ratios."""

import os
import statistics
import subprocess
import sys
import tempfile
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
    must_say: str = "",
    before: Callable[[], object] = lambda: None,
) -> Timing:
    """Median wall time and highest peak memory of a whole process. `before` is not timed.

    Where an exit code cannot tell a finished job from a refusal, its output `must_say` something.
    """
    seconds, peaks = [], []
    environment = {**os.environ, **QUIET, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    for variable in ("MAKEFLAGS", "MAKELEVEL"):
        environment.pop(variable, None)
    for _ in range(runs):
        before()
        with tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile("r") as result:
            timed = [sys.executable, "-IS", HERE / "stopwatch.py", result.name, *command]
            subprocess.run(timed, cwd=cwd, env=environment, stdout=log, stderr=log, check=True)
            code, time, peak = map(float, result.read().split())
            log.seek(max(log.seek(0, os.SEEK_END) - 3000, 0))
            said = log.read().decode(errors="replace")
        if code not in exit_codes or must_say not in said:
            sys.exit(f"{command} failed:\n{said}")
        seconds.append(time)
        peaks.append(peak)
    return Timing(statistics.median(seconds), max(peaks))


def report(case: str, ours: Timing, peer: str, theirs: Timing, target: str) -> None:
    """Print a case beside its target. `docs/benchmarks.md` takes the figures alone."""
    ratio = theirs.seconds / ours.seconds
    print(f"| {case} | {ours} | {peer}: {theirs} | {ratio:.1f}x | {target} |", flush=True)
