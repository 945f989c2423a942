"""DVC: putting files under it, and getting a released table back by its md5 sum."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dqmill.build import POINTER_SUFFIX
from dqmill.core import DqError, md5_of_file, redact, write_whole
from dqmill.notes import say


class AbsentDataError(DqError):
    """A table is not on this machine: it has yet to be fetched, or built."""


def dvc_folder(root: Path) -> Path:
    for folder in (root, *root.parents):
        if (folder / ".dvc").is_dir():
            return folder / ".dvc"
        if (folder / ".git").exists():
            break
    raise DqError(
        "Released data is kept in DVC, and this project has no .dvc folder.",
        advice="Run `dvc init` (with --subdir below a repository's top), and commit what it adds.",
    )


def track(root: Path, paths: Sequence[Path]) -> None:
    """`dvc add`. Without relinking, it only reads the files."""
    from dvc import dvcfile
    from dvc.utils.serialize import dumps_yaml

    # DVC rewrites a pointer in place, so a kill or a full disk would leave half of one.
    usual = dvcfile.dump_yaml
    dvcfile.dump_yaml = lambda path, data: write_whole(path, dumps_yaml(data))
    try:
        with _repository(root) as repository:
            # It rewrites its list of locks in place too, and an empty one stops all its commands.
            locks = Path(repository.tmp_dir, "rwlock")
            if locks.exists() and not locks.stat().st_size:
                locks.unlink()
            repository.add([str(path) for path in paths], relink=False)
    finally:
        dvcfile.dump_yaml = usual


def store(root: Path, folder: Path, by_file: bool) -> list[tuple[Path, dict[str, Any]]]:
    """Put a folder's files, or else its entries, in DVC's cache. Gives their sums and sizes."""
    from dvc_data.hashfile.build import build
    from dvc_data.hashfile.transfer import transfer

    stored = []
    with _repository(root) as repository:
        cache, disk, ignore = repository.cache.local, repository.fs, repository.dvcignore
        paths = []
        for above, folders, files in ignore.walk(disk, str(folder)):
            paths += [os.path.join(above, name) for name in (files if by_file else files + folders)]
            if not by_file:
                break
        for path in sorted(paths):
            staging, meta, built = build(cache, path, disk, "md5", ignore=ignore)
            if not cache.exists(built.oid):
                transfer(staging, cache, {built.hash_info}, shallow=False, hardlink=False)
            # Only so will `dvc checkout` remove it, on a branch that lacks it.
            repository.state.save_link(path, disk)
            stored.append((Path(path), {"md5": built.oid, **meta.to_dict()}))
    return stored


def pointer_text(facts: dict[str, Any], path: str) -> bytes:
    from dvc.utils.serialize import dumps_yaml

    kept: dict[str, Any] = {key: facts[key] for key in ("md5", "size", "nfiles") if key in facts}
    pointer: dict[str, Any] = {"outs": [kept | {"hash": "md5", "path": path}]}
    return dumps_yaml(pointer).encode()


def pointer_of(path: Path) -> Path:
    return path.with_name(path.name + POINTER_SUFFIX)


def ignored_by_dvc(root: Path, paths: Iterable[str]) -> list[str]:
    with _repository(root) as repository:
        return [path for path in paths if repository.dvcignore.is_ignored_file(str(root / path))]


def stored_copy(root: Path, md5: str, label: str, download: bool) -> Path:
    """The file in DVC's cache, brought from the default remote if need be."""
    # Loading DVC takes longer than most commands, and is needed only for a cache kept elsewhere.
    if md5_of_file(usual := dvc_folder(root) / "cache/files/md5" / md5[:2] / md5[2:]) == md5:
        return usual
    from dvc_data.hashfile.hash_info import HashInfo

    advice = "Run `dvc fetch --all-commits`. Whoever released it may have yet to run `dvc push`."
    with _repository(root) as repository:
        path = Path(repository.cache.local.oid_to_path(md5))
        has_remote = repository.config["core"].get("remote")
    if download and has_remote and not path.exists():
        say(f"Fetching {label} from the DVC remote.")
        try:
            with _repository(root) as repository:
                repository.cloud.pull([HashInfo("md5", md5)])
        except DqError as error:
            advice = f"{error.problem}\n{advice}"
    found = md5_of_file(path)
    if found is None:
        raise AbsentDataError(f"The data of {label} is not on this machine.", advice=advice)
    if found != md5:
        advice = "Delete this file, and run `dvc fetch --all-commits`."
        raise AbsentDataError(f"DVC's copy of {label} is damaged.", file=path, advice=advice)
    return path


@contextmanager
def _repository(root: Path) -> Iterator[Any]:
    """DVC's library sends no analytics and looks for no update: only its command does."""
    from dvc.repo import Repo

    # DVC would advise running `git add`, on standard output.
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with Repo(str(dvc_folder(root).parent), config={"core": {"autostage": False}}) as opened:
            yield opened
    except DqError:
        raise
    except Exception as error:  # Each kind of remote raises its own library's errors.
        cause = f" ({error.__cause__})" if error.__cause__ else ""
        raise DqError(redact(f"DVC failed: {error}{cause}")) from None
    finally:
        logging.disable(level)
