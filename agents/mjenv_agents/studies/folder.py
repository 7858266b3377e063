"""The files of a study."""

import csv
import io
import json
import zipfile
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mjenv._util import outputs, plots
from mjenv._util.array_files import read_arrays
from mjenv._util.files import decode, read_bytes, require_format
from mjenv._util.outputs import Contents, OutputFolder, Signs
from mjenv._util.text import as_cell, printable
from mjenv._util.validation import InputError, require
from mjenv.env.outcome import Outcome
from mjenv_agents.evaluation.hands import Hands
from mjenv_agents.studies.config import Study
from mjenv_agents.studies.findings import Finding
from mjenv_agents.training.folder import RUN

FORMAT = 1
SUMMARY, TABLE, PICTURE, HANDS = "study.json", "study.csv", "study.png", "hands.npz"

_RUN = "runs/setting{}-seed{}"
_MAX_BYTES = 64 << 20
_FREE_TO_CHANGE = ("statistics", "seeds")


def _in_runs(files: Signs) -> dict[str, tuple[str, ...]]:
    return {f"{_RUN.format('#', '#')}/{name}": signs for name, signs in files.items()}


STUDY = Contents(
    "study",
    files={SUMMARY: ('"format"', '"study"')} | _in_runs({**RUN.files, HANDS: ("deal.npy",)}),
    plain_files={TABLE: Finding._fields[:-1], PICTURE: outputs.PICTURE} | _in_runs(RUN.plain_files),
    resumes_from=SUMMARY,
)


def require_same(file: Path, study: Study) -> None:
    """Refuses to resume another study than the one in a summary."""
    stored, wanted = _stored_study(file), json.loads(json.dumps(asdict(study)))
    for name in wanted.keys() - _FREE_TO_CHANGE:
        is_same = stored.get(name) == wanted[name]
        is_same &= name != "settings" or [*stored.get(name, ())] == [*wanted[name]]
        require(is_same, f"the study was begun with {name} = {stored.get(name)!r:.200}")


def _stored_study(file: Path) -> dict[str, Any]:
    try:
        summary = msgspec.convert(json.loads(decode(read_bytes(file, _MAX_BYTES))), dict)
        require_format(summary["format"], FORMAT)
        return msgspec.convert(summary["study"], dict)
    except (KeyError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {file}: {error}") from None


def run_folder(folder: Path, setting: int, seed: int) -> Path:
    return folder / _RUN.format(setting, seed)


def save_hands(output: OutputFolder, file: Path, hands: Hands) -> None:
    arrays = hands._asdict() | hands.outcome._asdict()
    del arrays["outcome"]
    np.savez_compressed(data := io.BytesIO(), **arrays)
    output.write(file, data.getvalue())


def load_hands(file: Path) -> Hands:
    try:
        with zipfile.ZipFile(file) as archive:
            arrays = read_arrays(archive)
        outcome = Outcome(*(arrays[name] for name in Outcome._fields))
        return Hands(*(outcome if x == "outcome" else arrays[x] for x in Hands._fields))
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{file} is damaged ({error}): delete it to play its games again"
        ) from None


def finish(output: OutputFolder, study: Study, findings: list[Finding]) -> None:
    rows = ([*map(as_cell, finding[:2]), *finding[2:-1]] for finding in findings)
    csv.writer(text := io.StringIO()).writerows([Finding._fields[:-1], *rows])
    output.write(output.path / TABLE, text.getvalue().encode())
    output.write(output.path / PICTURE, _picture(study, findings))
    output.write(output.path / SUMMARY, summary(study, [each._asdict() for each in findings]))


def summary(study: Study, findings: Any = None) -> bytes:
    fields = {"format": FORMAT, "study": asdict(study), "findings": findings}
    return json.dumps(fields, indent=1).encode()


def _picture(study: Study, findings: list[Finding]) -> bytes:
    groups = {name: list(each) for name, each in groupby(findings, lambda x: x.statistic)}
    title = (
        f"{study.env}: differences from {printable(next(iter(study.settings)))}, with 95% intervals"
    )
    figure, panels = plots.panels(title, [""] * len(groups), 0.9 + 0.35 * len(study.settings))
    for panel, (name, (base, *others)) in zip(panels, groups.items(), strict=True):
        panel.set_title(name if base.mean is None else f"{name}\n{base.mean:.4g}", parse_math=False)
        panel.axvline(0, color="grey", linewidth=1)
        for row, finding in enumerate(others):
            if finding.difference is not None:
                panel.errorbar(finding.difference, row, xerr=finding.ci95, fmt="oC0", capsize=4)
        panel.set_yticks(
            range(len(others)), [printable(x.setting) for x in others], parse_math=False
        )
        panel.set_ylim(len(others) - 0.5, -0.5)
        panel.tick_params(labelleft=panel.get_subplotspec().is_first_col())
        panel.locator_params(axis="x", nbins=5)
    return plots.as_png(figure)
