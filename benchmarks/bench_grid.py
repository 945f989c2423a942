"""Every feature through make, the command line and Python, at three sizes and on awkward input.

python benchmarks/bench_grid.py [--quick] [--plain | --awkward] [FEATURE...]
"""

import argparse
import compileall
import os
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import grid_inputs
from harness import BIN, DQ, HERE, Timing, peer_environment, time_command

Feature = dict[str, Any]
FEATURES: dict[str, Feature] = tomllib.loads((HERE / "grid.toml").read_text())
IMPORTS = "from dqmill import data, expand, read, write\n"
# A peer that takes longer than this is not run at the next size.
PEER_PATIENCE_SECONDS = 3


def measure(project: Path, line: str, files: dict[str, str], says: str = "") -> Timing:
    """Time a shell line in a new copy of the project, so that nothing is cached."""
    copy = project.with_name("copy")

    def start_afresh() -> None:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(project, copy)
        for name, text in files.items():
            (copy / name).write_text(text)

    def run(runs: int) -> Timing:
        codes = (0, 1, 2) if says else (0,)
        options = {"cwd": copy, "runs": runs, "before": start_afresh, "must_say": says}
        return time_command(["sh", "-c", line], exit_codes=codes, **options)

    first = run(1)
    return first if first.seconds > 0.5 else run(3)


def through(interface: str, feature: Feature, project: Path) -> Timing | None:
    says, make = feature.get("says", ""), feature.get("make")
    if interface == "cli":
        return measure(project, feature["cli"], {}, says) if "cli" in feature else None
    if "python" not in feature or (interface == "make" and make is False):
        return None
    script = IMPORTS + feature["python"]
    if interface == "python":
        return measure(project, "python job.py", {"job.py": script}, says)
    if make is None:
        return measure(project, "make", {"fuse/job.py": script})
    files = {name: (project / source).read_text() for name, source in make.items()}
    return measure(project, "make", files, says)


def of_peer(peer: dict[str, Any], project: Path) -> Timing:
    programs = peer_environment(*peer["packages"]) if "packages" in peer else BIN
    line = f"PATH='{programs}':$PATH; {peer.get('cli', 'python peer.py')}"
    return measure(project, line, {"peer.py": peer.get("python", "")})


def rows(name: str, shape: str, sizes: list[int], interfaces: list[str]) -> None:
    feature = FEATURES[name]
    peer = feature.get("peer")
    unit = feature["unit"] if shape == "plain" else f"{grid_inputs.AWKWARD[shape][0]}, {shape}"
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(scratch, "project")
            time_command([DQ, "init", "--folder_path", project])
            getattr(grid_inputs, feature["input"])(project, size, shape)
            ours = [through(interface, feature, project) for interface in interfaces]
            theirs = of_peer(peer, project) if peer and shape not in peer.get("fails", []) else None
        cells = [name, f"{size:,} {unit}", *(str(timing or "") for timing in ours), "", ""]
        if peer and theirs:
            # The peer is a command or a script, and so is what it is compared with.
            best = next(timing for timing in reversed(ours) if timing)
            cells[-2:] = f"{peer['name']} {theirs}", f"{theirs.seconds / best.seconds:.1f}"
            peer = peer if theirs.seconds < PEER_PATIENCE_SECONDS else None
        print(f"| {' | '.join(cells)} |", flush=True)


def start_up() -> None:
    bare = time_command([sys.executable, "-c", ""], runs=21).seconds
    helping = time_command([DQ, "--help"], runs=21).seconds
    print(f"`dq --help` takes {helping:.3f} s, and a bare Python start {bare:.3f} s.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(FEATURES))
    parser.add_argument("--quick", action="store_true", help="only the smallest size")
    parser.add_argument("--plain", action="store_true", help="no awkward input")
    parser.add_argument("--awkward", action="store_true", help="only awkward input")
    options = parser.parse_args()
    names, last = options.features or list(FEATURES), 1 if options.quick else None
    # The peers run from installed bytecode, and so would an installed dqmill.
    compileall.compile_dir(HERE.parent / "lib", quiet=2)
    os.environ.update(BENCHMARKS=str(HERE), PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    if not options.awkward:
        start_up()
        print("| Feature | Size | make | Python | CLI | Peer | Ratio |\n|" + " --- |" * 7)
        for name in names:
            rows(name, "plain", FEATURES[name]["sizes"][:last], ["make", "python", "cli"])
    if not options.plain:
        print("\n| Feature | Input | dqmill | Peer | Ratio |\n|" + " --- |" * 5)
        for name in names:
            interface = "python" if "python" in FEATURES[name] else "cli"
            for shape in FEATURES[name].get("shapes", []):
                size = grid_inputs.AWKWARD[shape][1]
                larger = FEATURES[name].get("most", {}).get(shape, 10 * size)
                rows(name, shape, [size, larger][:last], [interface])


if __name__ == "__main__":
    main()
