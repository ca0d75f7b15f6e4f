"""own_races.py FOLDER: prints those of TSan's reports that are Quorate's, and fails if there are any.

Debian's gRPC is not instrumented, so TSan misses its locks and takes all that it hands between threads for a race.
A suppression matches any frame of a stack, and would hide the races of our callbacks too.
"""

import re
import sys
from pathlib import Path

FRAME = re.compile(r"^ +#\d+ .* (\S+) \(\S+\)$", re.M)
# These touch memory for whoever called them.
HELPER = re.compile(r"libsanitizer/|/usr/include/(?!grpc)|\.pb\.(cc|h):")
OURS = re.compile(r"(^|/)(src|tests)/[\w/]+\.(cc|h):")
TALLY = re.compile(r"ThreadSanitizer: reported \d+ warnings")


def is_our_access(stack: str) -> bool:
    return bool(OURS.search(next((file for file in FRAME.findall(stack) if not HELPER.search(file)), "")))


def is_ours(report: str) -> bool:
    return "ThreadSanitizer: data race" not in report or all(map(is_our_access, report.split("\n\n")[:2]))


def main(folder: str) -> int:
    parts = (part for file in Path(folder).iterdir() for part in file.read_text(errors="replace").split("=" * 18))
    reports = [part for part in parts if TALLY.sub("", part).strip()]
    ours = [report for report in reports if is_ours(report)]
    print(*ours, f"{len(ours)} of TSan's {len(reports)} reports are Quorate's.", sep="\n")
    return 1 if ours else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
