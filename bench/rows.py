"""The table that a benchmark prints."""

from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Row:
    measure: str
    quorate: str
    baseline: str
    ratio: float | None
    target: str
    met: bool

    def cells(self) -> list[str]:
        ratio = "-" if self.ratio is None else f"{self.ratio:.2f}"
        return [self.measure, self.quorate, self.baseline, ratio, self.target, "met" if self.met else "MISSED"]


def spread(seconds: list[float]) -> str:
    digits = 2 if median(seconds) < 2 else 1
    return f"{median(seconds):.{digits}f} s ({min(seconds):.{digits}f}-{max(seconds):.{digits}f})"


def time_row(measure: str, ours: list[float], theirs: list[float], limit: float) -> Row:
    ratio = median(ours) / median(theirs)
    return Row(measure, spread(ours), spread(theirs), ratio, f"ratio <= {limit:g}", ratio <= limit)


def table(rows: list[Row]) -> str:
    return columns([["Measure", "Quorate", "Baseline", "Ratio", "Target", ""], *(row.cells() for row in rows)])


def columns(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
