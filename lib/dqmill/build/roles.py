"""What a call outside the project does with a path, judged by the call's name."""

import ast
import re

from dqmill.build.syntax import last_name

READ, WRITE, FETCH = "read", "write", "fetch"
# Asks whether the file is there, which makes it an input that may be absent.
PROBE = "probe"
# The name says nothing. The graph decides from where the file lies.
UNSURE = "unsure"
# The call hands the path on, or does not touch the file.
PASSES, IGNORES = "passes", "ignores"

_WRITES = re.compile(r"(write|to_|save|dump|export|sink_|imwrite|imsave).*|.*Writer|.*[wW]orkbook")
_READS = re.compile(r"(read|load|scan|parse|from_|open_table|imread).*|.*Reader|ExcelFile|stat")
_FUSES = {"stack", "merge_clusters"}
_OUTPUT_KEYWORDS = {"dst", "dest", "destination", "out", "output", "output_path", "to"}
_COPIES = {"copy", "copy2", "copyfile", "copytree", "move", "rename", "replace", "urlretrieve"}
_OPENS = {"open", "ZipFile", "GzipFile", "File"}
_PROBES = {"exists", "is_file", "is_dir", "isfile", "isdir"}
_IGNORES = {"print", "say", "info", "debug", "warning", "mkdir", "makedirs", "dirname", "basename"}
_PASSES = {
    *("str", "Path", "fspath", "abspath", "resolve", "absolute", "as_posix", "format", "join"),
    *("expand", "glob", "iglob", "rglob", "iterdir", "joinpath", "sorted", "reversed", "next"),
    *("list", "tuple", "set", "dict", "iter", "zip", "enumerate", "items", "values", "get", "tqdm"),
}


def role_of_argument(call: ast.Call, slot: int | str, in_collection: bool) -> str:
    """The role of a path given at a position or keyword, alone or inside a list or dict."""
    name = last_name(call.func)
    if name == "fetch":
        return READ if slot in (0, "sources") else FETCH
    if name in _OPENS:
        return _role_of_mode(call, position=1)
    if name in _COPIES:
        return READ if slot in (0, "src") else WRITE
    if slot in _OUTPUT_KEYWORDS:
        return WRITE
    role = _role_of_name(name)
    return READ if role == WRITE and in_collection else role


def role_of_receiver(call: ast.Call) -> str:
    """The role of a path whose own method is called, as in `path.write_text(...)`."""
    name = last_name(call.func)
    if name == "open":
        return _role_of_mode(call, position=0)
    return WRITE if name == "touch" else _role_of_name(name)


def _role_of_name(name: str) -> str:
    for role, names in ((PASSES, _PASSES), (IGNORES, _IGNORES), (PROBE, _PROBES)):
        if name in names:
            return role
    if _READS.fullmatch(name) or name in _FUSES:
        return READ
    return WRITE if _WRITES.fullmatch(name) else UNSURE


def _role_of_mode(call: ast.Call, position: int) -> str:
    modes = [word.value for word in call.keywords if word.arg == "mode"]
    for mode in modes or call.args[position : position + 1]:
        if not isinstance(mode, ast.Constant):
            return UNSURE
        if set(str(mode.value)) & set("wax+"):
            return WRITE
    return READ
