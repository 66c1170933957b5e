"""The child process that extracts text from PDFs. It opens no file and imports nothing from jb.

A request on stdin is a line with a byte count, then the bytes. A response on stdout is one line of JSON.
The one argument is the maximum number of characters in a document.
"""

import json
import sys
from contextlib import closing, suppress

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD

if sys.platform == "linux":
    import resource

MAX_PAGES = 10_000
MAX_MEMORY_BYTES = 2_000_000_000
HYPHENATION_MARK = "\ufffe"


def extract_pages(content: bytes, max_characters: int) -> list[str]:
    """Return the text of each page.

    Args:
        content: The PDF.
        max_characters: The limit on the text of all pages.

    Raises:
        ValueError: If the PDF has no text or exceeds a limit.
    """
    pages = []
    character_count = 0
    with closing(pypdfium2.PdfDocument(content)) as document:
        if len(document) > MAX_PAGES:
            raise ValueError(f"it has more than {MAX_PAGES:,} pages")
        for page in document:
            with closing(page):
                pages.append(page.get_textpage().get_text_range().replace(HYPHENATION_MARK, "").strip())
            character_count += len(pages[-1])
            if character_count > max_characters:
                raise ValueError(f"it has more than {max_characters:,} characters")
    if not character_count:
        raise ValueError("it is a PDF without text, such as a scan")
    return pages


def serve_requests(max_characters: int) -> None:
    """Respond to requests until stdin closes, refusing documents of more than `max_characters`."""
    while header := sys.stdin.buffer.readline():
        response: dict[str, object]
        try:
            response = {"pages": extract_pages(sys.stdin.buffer.read(int(header)), max_characters)}
        except pypdfium2.PdfiumError as error:
            is_encrypted = error.err_code == FPDF_ERR_PASSWORD
            response = {"error": "it is a password-protected PDF" if is_encrypted else "it is not a valid PDF"}
        except ValueError as error:
            response = {"error": str(error)}
        print(json.dumps(response), flush=True)


if __name__ == "__main__":
    if sys.platform == "linux":
        with suppress(ValueError):  # a lower limit is already set
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    serve_requests(int(sys.argv[1]))
