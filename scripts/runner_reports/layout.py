"""Formats lines and tables for a terminal or as Markdown, escaping the user's text so that it can't act as markup."""

import re
from dataclasses import dataclass


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


@dataclass
class Layout:
    markdown: bool

    def text(self, text: str) -> str:
        if not self.markdown:
            return printable(text)
        # An underscore within a word isn't markup, and names are full of them, so it isn't escaped.
        return re.sub(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))

    def line(self, text: str) -> str:
        """Escapes text that starts a line or a list item, where spaces, "- " or "1. " would start another block."""
        if not self.markdown:
            return self.text(text)
        return re.sub(r"^(\d+(?=[.)]( |$))|(?=[-+=]))", r"\1\\", self.text(text).lstrip())

    def heading(self, text: str) -> str:
        return f"### {self.text(text)}" if self.markdown else self.text(text)

    def items(self, texts: list[str]) -> str:
        return "\n".join(f"{'-' if self.markdown else ' '} {self.line(text)}" for text in texts)

    def titled(self, title: str, block: str) -> str:
        return self.line(title) + ("\n\n" if self.markdown else "\n") + block

    def command(self, title: str, command: str) -> str:
        """Formats a shell command so that it can be copied as it is, from the Markdown text too."""
        if not self.markdown:
            return f"  {title} {printable(command)}"
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", command))])
        return f"{self.line(title)}\n\n{fence}sh\n{printable(command)}\n{fence}"

    def table(self, rows: list[list[str]], right: list[bool]) -> str:
        """Formats a table whose first row is the headings. `right` says which columns are aligned to the right."""
        cells = [[self.text(cell) for cell in row] for row in rows]
        if self.markdown:
            cells.insert(1, ["---:" if to_right else "---" for to_right in right])
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        formats = [f"{'>' if to_right else '<'}{width}" for to_right, width in zip(right, widths, strict=True)]
        return "\n".join("  ".join(["", *map(format, row, formats)]).rstrip() for row in cells)
