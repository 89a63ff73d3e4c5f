"""Puts a structured report into a few lines for a terminal."""

import re
import subprocess
from pathlib import Path

# A line of dsrdump: <contains NUM:(,,"Diameter")="13.9" (mm,UCUM,"mm")> or <... CODE:(,,"Laterality")=(7,SCT,"Left")>.
CONTENT_ITEM = re.compile(r'(?:TEXT|NUM|CODE):\(,,"([^"]*)"\)=[^"\n]*"(.*?)"(?:>|\)>| \(\S+,UCUM,)')
COLUMNS = {
    "Tracking Identifier": "",
    "Laterality": "side",
    "Diameter": "diameter, mm",
    "Volume": "volume, mm3",
    "Certainty of Finding": "certainty, %",
}


def summarise(report: Path) -> list[str]:
    """The report's comments, which begin with its conclusion, and a table of its findings."""
    dump = subprocess.run(["dsrdump", "-Ph", "+Pl", report], stdout=subprocess.PIPE, check=True).stdout
    summary, *groups = dump.decode(errors="replace").split('CONTAINER:(,,"Measurement Group")')
    lines = [value for name, value in CONTENT_ITEM.findall(summary) if name == "Comment"]
    findings = [dict(CONTENT_ITEM.findall(group)) for group in groups]
    if findings:
        lines.append("")
        lines += ["".join(f"{row.get(name, '-'):15}" for name in COLUMNS).rstrip() for row in [COLUMNS, *findings]]
    return lines
