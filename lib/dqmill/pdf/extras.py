"""The parts of the install that are optional."""

from importlib.util import find_spec

from dqmill.core import DqError

_MODULES = {
    "ocr": ["rapidocr", "onnxruntime", "cv2"],
    "azure": ["azure.ai.documentintelligence", "azure.storage.blob", "dotenv"],
}


def installed(extra: str) -> bool:
    try:
        return all(find_spec(module) for module in _MODULES[extra])
    except ImportError:
        return False


def how_to_install(extra: str) -> str:
    return f'run pip install ".[{extra}]" in the dqmill clone'


NEEDS_OCR = f"scans need the ocr extra, so {how_to_install('ocr')}"


def require_azure() -> None:
    if not installed("azure"):
        raise DqError(f"This needs the azure extra: {how_to_install('azure')}.")
