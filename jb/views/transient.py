"""HTML that is displayed but never saved with the notebook."""

from collections.abc import Callable
from typing import Any

import anywidget


class TransientHTML(anywidget.AnyWidget):
    """Displays HTML sent in custom messages. Unlike outputs and widget state, no front end stores those.

    Args:
        on_click: Receives the `data-value` of a clicked button that has that attribute.
    """

    _esm = """
    export default {
      render({ model, el }) {
        const show = (message) => { el.innerHTML = message.html; };
        model.on("msg:custom", show);
        el.addEventListener("click", (event) => {
          const button = event.target.closest("button[data-value]");
          if (button) model.send({ event: "click", value: button.dataset.value });
        });
        model.send({ event: "render" });
        return () => model.off("msg:custom", show);
      },
    };
    """

    def __init__(self, on_click: Callable[[str], None] | None = None) -> None:
        super().__init__()
        self.html = ""
        self._on_click = on_click
        self._is_rendered = False
        self.on_msg(self._handle_message)

    def set_html(self, html: str) -> None:
        """Replace the content with `html`, which must already be escaped."""
        self.html = str(html)
        if self._is_rendered:
            self.send({"html": self.html})

    def _handle_message(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        if message.get("event") == "render":
            self._is_rendered = True
            self.set_html(self.html)
        elif message.get("event") == "click" and self._on_click:
            self._on_click(str(message["value"]))
