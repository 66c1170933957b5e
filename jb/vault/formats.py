"""Conversion of a file's bytes to text: Markdown, plain text, canvases and PDFs."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

MAX_NOTE_BYTES = 20_000_000
MAX_PDF_BYTES = 200_000_000
PDF_TIMEOUT_SECONDS = 60.0
BYTE_ORDER_MARK = "\ufeff"
PAGE_SEPARATOR = "\n\n"


class Document(NamedTuple):
    """The unredacted text of a file."""

    text: str
    page_lines: tuple[int, ...] = ()  # for a PDF, the index of each page's first line


class InvalidPdfError(ValueError):
    """The file has no text that can be extracted, and another attempt would give the same result."""


def is_pdf(path: str) -> bool:
    """Return whether `path` has the suffix of a PDF."""
    return path.lower().endswith(".pdf")


class DocumentParser:
    """Parses files. PDFs are parsed in a child process, so that a crash or a hang skips only one file.

    The process starts at the first PDF and runs until `close`.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def parse(self, path: str, content: bytes) -> Document:
        """Return the text of a file, with `\\n` as its line break.

        Args:
            path: The file's path, whose suffix selects the format.
            content: Its bytes.

        Raises:
            ValueError: With the reason, which quotes nothing from the file.
        """
        if is_pdf(path):
            pages = [_normalize_line_breaks(page) for page in self._extract_pages(content)]
            line_counts = ((page + PAGE_SEPARATOR).count("\n") for page in pages[:-1])
            return Document(PAGE_SEPARATOR.join(pages), (0, *accumulate(line_counts)))
        try:
            text = content.decode().removeprefix(BYTE_ORDER_MARK)
        except UnicodeDecodeError:
            raise ValueError("it is not UTF-8") from None
        if path.lower().endswith(".canvas"):
            text = _convert_canvas(text)
        return Document(_normalize_line_breaks(text))

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process:  # closes the pipes and waits
                self._process.kill()
            self._process = None

    def _extract_pages(self, content: bytes) -> list[str]:
        if self._process is None:
            command = [sys.executable, "-P", str(Path(__file__).with_name("pdf_worker.py")), str(MAX_NOTE_BYTES)]
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self._process.stdin and self._process.stdout
        timer = threading.Timer(PDF_TIMEOUT_SECONDS, self._process.kill)
        start_time = time.monotonic()
        timer.start()
        try:
            self._process.stdin.write(b"%d\n%b" % (len(content), content))
            self._process.stdin.flush()
            response = json.loads(self._process.stdout.readline())
        except OSError, ValueError:
            self.close()
            if time.monotonic() - start_time >= PDF_TIMEOUT_SECONDS:
                raise InvalidPdfError(f"parsing it exceeded the timeout of {PDF_TIMEOUT_SECONDS:g} s") from None
            raise ValueError("the PDF parser crashed") from None
        finally:
            timer.cancel()
        if "error" in response:
            raise InvalidPdfError(response["error"])
        return response["pages"]


def _normalize_line_breaks(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _convert_canvas(text: str) -> str:
    """Return the cards of a canvas as Markdown."""
    try:
        nodes = json.loads(text or "{}").get("nodes") or []
        cards = (f"[[{node['file']}]]" if "file" in node else node.get("text") or node.get("label") for node in nodes)
        return "\n\n".join(card for card in cards if card)
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise ValueError("it is not a valid canvas") from error
