"""Regenerates the README's picture from the real explorer. It needs Pillow and DejaVu Sans Mono.

PYTHONPATH=tests python3 tests/tui/screenshot.py
"""

import re
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from support import HIPLENS, ROOT
from tmux import Cell, Terminal

WIDTH, HEIGHT = 9, 18
BASIC = ["1c1c1c", "d75f5f", "87af5f", "d7af5f", "5f87d7", "af87d7", "5fafaf", "d0d0d0"]
Colour = tuple[int, ...]


def colour(number: int) -> Colour:
    """xterm's palette."""
    if number < 16:
        return tuple(bytes.fromhex(BASIC[number % 8]))
    if number >= 232:
        return (8 + 10 * (number - 232),) * 3
    levels = ((number - 16) // 36, (number - 16) // 6 % 6, (number - 16) % 6)
    return tuple(level and 55 + 40 * level for level in levels)


def render(rows: list[list[Cell]], path: Path) -> None:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{style}.ttf", 15) for style in ("", "-Bold")]
    image = Image.new("RGB", (WIDTH * max(map(len, rows)), HEIGHT * len(rows)), colour(0))
    draw = ImageDraw.Draw(image)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            front, back = colour(7 if cell.front is None else cell.front), colour(cell.back or 0)
            if cell.reverse:
                front, back = back, front
            left, top = x * WIDTH, y * HEIGHT
            draw.rectangle((left, top, left + WIDTH, top + HEIGHT), back)
            if cell.text in "▀▄":
                top += HEIGHT // 2 * (cell.text == "▄")
                draw.rectangle((left, top, left + WIDTH, top + HEIGHT // 2 - 1), front)
            else:
                draw.text((left, top), cell.text, front, fonts[cell.bold])
    image.quantize(256).save(path, optimize=True)


def copy_without_hints(folder: Path) -> None:
    """A shipped wrong kernel, without the comment on its fault or the branch that corrects it."""
    source = (ROOT / "configs/bugs/tile-patch.hip").read_text()
    source = re.sub(r"#if FIXED.*?#else\n|#endif\n| // BUG[^\n]*", "", source, flags=re.S)
    (folder / "sgemm.hip").write_text(source)
    config = (ROOT / "configs/bugs/tile-patch.yaml").read_text().replace("tile-patch", "sgemm")
    (folder / "sgemm.yaml").write_text(re.sub(r"(?i).*fixed.*\n", "", config))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        copy_without_hints(Path(folder))
        terminal = Terminal([HIPLENS, "--device", "emu", "sgemm.yaml"], Path(folder), (120, 30))
        try:
            terminal.type("ry")
            terminal.see("This passed")
            terminal.see("Suspects ─")
            render(terminal.cells(), ROOT / "man/explorer.png")
        finally:
            terminal.close()
