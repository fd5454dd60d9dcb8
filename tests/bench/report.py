"""Prints results as Markdown tables."""


def cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"


def table(title, columns, rows):
    """Prints each row as soon as it is measured, and returns them all."""
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}", flush=True)
    done = []
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
        done.append(dict(zip(columns, row, strict=True)))
    return done
