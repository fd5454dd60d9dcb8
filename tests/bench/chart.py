"""Draws the encoding table as bars: a panel for each corpus, a group for each tokenizer."""

from html import escape

from bench.peers import PEERS

SERIES = {"tokenfeed": "#1f6feb", "tokenfeed with offsets": "#8cb8f7", "fastest peer": "#9a9a9a"}
MARGIN, PANEL, BAR_ROOM, BAR, GROUP, TOP = 125, 265, 150, 11, 44, 70


def text(x, y, content, extra=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {extra}>{escape(content)}</text>'


def box(x, y, width, height, colour):
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def bars(row):
    """A speed and a note for each series."""
    speed, peer = max((row[peer], peer) for peer in PEERS if isinstance(row[peer], float))
    return [(row["tokenfeed"], ""), (row["with offsets"], ""), (speed, f" {peer}")]


def draw(rows):
    corpora = list(dict.fromkeys(row["corpus"] for row in rows))
    models = list(dict.fromkeys(row["tokenizer"] for row in rows))
    width, height = MARGIN + PANEL * max(len(corpora), 3), TOP + GROUP * len(models)
    shapes = [box(0, 0, width, height, "white"), text(10, 22, "MB/s on one thread", 'font-weight="bold"')]
    for at, (name, colour) in enumerate(SERIES.items()):
        shapes += [box(200 + 190 * at, 12, BAR, BAR, colour), text(216 + 190 * at, 22, name)]
    shapes += [text(10, TOP + GROUP * at + 20, model) for at, model in enumerate(models)]
    for panel, corpus in enumerate(corpora):
        x, own = MARGIN + PANEL * panel, [row for row in rows if row["corpus"] == corpus]
        scale = BAR_ROOM / max(speed for row in own for speed, _ in bars(row))
        shapes.append(text(x, TOP - 12, corpus, 'font-weight="bold"'))
        for group, row in enumerate(own):
            for at, ((speed, note), colour) in enumerate(zip(bars(row), SERIES.values(), strict=True)):
                y = TOP + GROUP * group + BAR * at
                shapes.append(box(x, y, speed * scale, BAR - 1, colour))
                shapes.append(text(x + speed * scale + 4, y + BAR - 2, f"{speed:.0f}{note}", 'font-size="10"'))
    attributes = f'width="{width}" height="{height}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>', *shapes, "</svg>", ""])
