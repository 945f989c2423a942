"""A loopback stand-in for Document Intelligence."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pypdfium2 as pdfium

KEY = "0123456789abcdef"


def custom_reply(texts):
    """Constructed from the SDK's models. Each page's text becomes a row of the field `charges`."""
    rows = []
    for number, text in enumerate(texts, 1):
        where = [{"pageNumber": number, "polygon": [1, 1, 2, 1, 2, 2, 1, 2]}]
        cells = {
            "name": {
                "type": "string",
                "content": text,
                "valueString": text,
                "boundingRegions": where,
            },
            "bond": {"type": "number"},
        }
        if text == "page 3":
            cells["held"] = {
                "type": "string",
                "content": ":selected: yes",
                "confidence": 0.4,
                "boundingRegions": where,
            }
        rows.append({"type": "object", "valueObject": cells})
    fields = {"charges": {"type": "array", "valueArray": rows}, "empty": {"type": "array"}}
    return {
        "pages": [{"pageNumber": n} for n in range(1, len(texts) + 1)],
        "documents": [{"docType": "log", "fields": fields}],
    }


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply = custom_reply
        self.page_limit = 2000
        self.model = {"modelId": "labeled_11", "createdDateTime": "2024-05-01T09:30:00Z"}
        self.faults = {"POST": [], "GET": []}
        """Answers to give first: None for the usual one, a status code, or an analysis's state."""
        self.batches, self.requests, self.files = [], [], {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def billed(self):
        return [text for batch in self.batches for text in batch]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self._faulty():
            texts = [page.get_textpage().get_text_range() for page in pdfium.PdfDocument(body)]
            self.server.batches.append(texts[: self.server.page_limit])
            model, _, query = self.path.partition(":analyze")
            location = (
                f"{self.server.url}{model}/analyzeResults/{len(self.server.batches) - 1}{query}"
            )
            self._answer(202, b"", {"Operation-Location": location, "Retry-After": "3"})

    def do_GET(self):
        if self.path in self.server.files:
            self._answer(200, self.server.files[self.path])
        elif "/analyzeResults/" not in self.path:
            is_known = self.path.startswith("/documentintelligence/documentModels/labeled_11?api-v")
            self._answer(*((200, self.server.model) if is_known else (404, {})))
        elif not self._faulty():
            batch = self.server.batches[int(self.path.partition("?")[0].rpartition("/")[2])]
            self._answer(200, {"status": "succeeded", "analyzeResult": self.server.reply(batch)})

    def _faulty(self):
        self.server.requests.append((self.command, self.path))
        faults = self.server.faults[self.command]
        fault = (
            401
            if self.headers["Ocp-Apim-Subscription-Key"] != KEY
            else faults.pop(0)
            if faults
            else None
        )
        error = {"error": {"code": "Trouble", "message": "It went wrong."}}
        if isinstance(fault, str):
            self._answer(200, {"status": fault, **(error if fault == "failed" else {})})
        elif fault:
            self._answer(fault, error, {"Retry-After": "7"} if fault == 429 else {})
        return fault is not None

    def _answer(self, status, body, headers=()):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **dict(headers),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
