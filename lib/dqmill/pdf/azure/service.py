"""Talking to the service within its rules, and without sending a page twice."""

import io
import os
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlsplit

from dqmill.core import DqError
from dqmill.notes import say
from dqmill.pdf.extras import require_azure
from dqmill.project import Project


def settings(*names: str) -> list[str]:
    require_azure()
    from dotenv import dotenv_values

    file = Project.find().root / ".env"
    try:
        written = dotenv_values(file, encoding="utf-8-sig")
    except UnicodeError:
        raise DqError("This is not UTF-8 text.", file=file, advice="Save it as UTF-8.") from None
    values = [(os.environ.get(name) or written.get(name) or "").strip() for name in names]
    if missing := [name for name, value in zip(names, values, strict=True) if not value]:
        raise DqError(f"Set {' and '.join(missing)} here, or in the environment.", file=file)
    return values


_POLL_SECONDS = 2
_BACKOFF_SECONDS = (2, 5, 13, 34, 60, 60)
_BRIEF_WAIT, _LONGEST_WAIT = 5, 300
_API_VERSION = "2024-11-30"
_LONGEST_ANALYSIS = 3600
_KEPT = "Finished pages are kept, so run the same command again."
_ADVICE = {
    401: "Check FORM_RECOGNIZER_KEY, and that it belongs to FORM_RECOGNIZER_ENDPOINT.",
    404: "Check the model's id and FORM_RECOGNIZER_ENDPOINT.",
    400: "If the request is too large (the free tier takes 4 MB), use a smaller batch size.",
}


class AnalysisLostError(DqError):
    """The analysis failed or expired, so its pages have to be sent again."""


class Service:
    def __init__(self) -> None:
        endpoint, self._key = settings("FORM_RECOGNIZER_ENDPOINT", "FORM_RECOGNIZER_KEY")
        from azure.ai.documentintelligence import DocumentIntelligenceClient
        from azure.core.credentials import AzureKeyCredential

        try:
            self._address = urlsplit(endpoint)
        except ValueError:
            raise DqError("FORM_RECOGNIZER_ENDPOINT is not an address.") from None
        local = self._address.hostname in ("localhost", "127.0.0.1", "::1")
        if self._address.scheme not in (("http", "https") if local else ("https",)):
            raise DqError("FORM_RECOGNIZER_ENDPOINT must start with https://, to protect the key.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise DqError("FORM_RECOGNIZER_KEY holds characters that no key has. Copy it again.")
        # The SDK's own retries would send again a request that may already have been billed.
        self._client = DocumentIntelligenceClient(
            endpoint.rstrip("/"),
            AzureKeyCredential(self._key),
            retry_total=0,
            permit_redirects=False,
        )
        self._ready_at = 0.0

    def submit(self, model_id: str, pdf: bytes) -> str:
        """Starts an analysis, and returns the path at which its result will be."""

        def post() -> Any:
            responses: list[Any] = []
            self._client.begin_analyze_document(
                model_id, io.BytesIO(pdf), polling=False, raw_response_hook=responses.append
            )
            return responses[-1].http_response

        response = self._patiently(post, repeatable=False)
        self._ready_at = time.monotonic() + _retry_after(response, _POLL_SECONDS)
        # Only the path is kept, so that the key goes to no other host.
        location = urlsplit(response.headers.get("Operation-Location", ""))
        if not location.path:
            raise DqError("Azure accepted the pages, but did not say where the result will be.")
        return f"{location.path}?{location.query}"

    def result(self, location: str) -> dict[str, Any]:
        from azure.core.rest import HttpRequest

        def get() -> Any:
            url = f"{self._address.scheme}://{self._address.netloc}/{location.lstrip('/')}"
            response = self._client.send_request(HttpRequest("GET", url))
            if response.status_code == 404:
                raise AnalysisLostError("Azure no longer has the result.", advice=_KEPT)
            response.raise_for_status()
            return response

        deadline = time.monotonic() + _LONGEST_ANALYSIS
        time.sleep(max(0, self._ready_at - time.monotonic()))
        while time.monotonic() < deadline:
            response = self._patiently(get, repeatable=True)
            try:
                reply = response.json()
                status = reply["status"]
                if status == "succeeded":
                    return dict(reply["analyzeResult"])
            except (ValueError, KeyError, TypeError, RecursionError):
                raise DqError("Azure's reply is not an analysis.", advice=_KEPT) from None
            if status not in ("notStarted", "running"):
                problem = f"The analysis ended as {status}. {self._described(reply)}"
                raise AnalysisLostError(problem.strip(), advice=_KEPT)
            time.sleep(_retry_after(response, _POLL_SECONDS))
        raise DqError("Azure has not finished after an hour.", advice=_KEPT)

    def trained_at(self, model_id: str) -> float | None:
        """In seconds since 1970. None if Azure does not say at once, as for a deleted model."""
        from azure.core.exceptions import AzureError
        from azure.core.rest import HttpRequest

        path = f"/documentModels/{quote(model_id, safe='')}?api-version={_API_VERSION}"
        waits: dict[str, Any] = {"connection_timeout": _BRIEF_WAIT, "read_timeout": _BRIEF_WAIT}
        try:
            created = self._client.send_request(HttpRequest("GET", path), **waits).json()
            return datetime.fromisoformat(created["createdDateTime"]).timestamp()
        except (AzureError, ValueError, KeyError, TypeError):
            return None

    def _patiently(self, request: Callable[[], Any], repeatable: bool) -> Any:
        """Waits out a 429 or a 503. Other faults are retried only where that costs nothing."""
        from azure.core.exceptions import AzureError

        for pause in (*_BACKOFF_SECONDS, None):
            try:
                return request()
            except AzureError as error:
                response = getattr(error, "response", None)
                status = response.status_code if response is not None else 0
                passing = status in (429, 503) or (repeatable and (status >= 500 or not status))
                if pause is None or not passing:
                    raise self._refusal(response, status) from None
                seconds = _retry_after(response, pause) if status else pause
                say(f"Azure answered {status or 'nothing'}; waiting {seconds} s.")
                time.sleep(seconds)

    def _refusal(self, response: Any, status: int) -> DqError:
        if not status:
            problem = f"No answer came from {self._address.hostname}."
            return DqError(problem, advice=f"Check FORM_RECOGNIZER_ENDPOINT. {_KEPT}")
        try:
            detail = self._described(response.json())
        except (ValueError, AttributeError):
            detail = ""
        return DqError(
            f"Azure answered {status}. {detail}".strip(), advice=_ADVICE.get(status, _KEPT)
        )

    def _described(self, reply: dict[str, Any]) -> str:
        error = reply.get("error")
        errors = [error, error.get("innererror")] if isinstance(error, dict) else []
        parts = [f"{e.get('code')}: {e.get('message')}" for e in errors if isinstance(e, dict)]
        return " ".join(parts).replace(self._key, "***")


def _retry_after(response: Any, least: int) -> int:
    asked = response.headers.get("Retry-After", "")
    return min(_LONGEST_WAIT, max(least, int(asked[:9]) if asked.isdecimal() else 0))
