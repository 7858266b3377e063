"""The files of a study."""

import csv
import io
import json
import shutil
import zipfile
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from mjenv._util import plots
from mjenv._util.files import decode, read_bytes, require_format, write_atomically
from mjenv._util.validation import InputError, require
from mjenv.env.outcome import Outcome
from mjenv_agents.evaluation.hands import Hands
from mjenv_agents.studies.config import Study
from mjenv_agents.studies.findings import Finding

FORMAT = 1
SUMMARY, TABLE, PICTURE, RUNS, HANDS = "study.json", "study.csv", "study.png", "runs", "hands.npz"

_MAX_BYTES = 64 << 20
_FREE_TO_CHANGE = ("statistics", "seeds")


def begin(folder: Path, study: Study, resume: bool, overwrite: bool) -> None:
    """Makes the folder this study's, or refuses one that holds anything else of a study."""
    require(not (resume and overwrite), "give --resume or --overwrite, not both")
    if resume and (folder / SUMMARY).exists():
        stored, wanted = _stored_study(folder / SUMMARY), json.loads(json.dumps(asdict(study)))
        for name in wanted.keys() - _FREE_TO_CHANGE:
            is_same = stored.get(name) == wanted[name]
            is_same &= name != "settings" or [*stored.get(name, ())] == [*wanted[name]]
            require(is_same, f"the study was begun with {name} = {stored.get(name)!r:.200}")
        return
    has_study = (folder / SUMMARY).exists()
    hint = "choose another folder, or add --resume or --overwrite"
    require(overwrite or not has_study, f"{folder} already holds a study: {hint}")
    for run in (folder / RUNS).glob("setting*-seed*"):
        require(overwrite, f"{folder} already holds a study's {run.name}: {hint}")
        shutil.rmtree(run)
    for name in (TABLE, PICTURE):
        (folder / name).unlink(missing_ok=True)
    _write_summary(folder, study, None)


def _stored_study(file: Path) -> dict[str, Any]:
    try:
        summary = json.loads(decode(read_bytes(file, _MAX_BYTES)))
        require_format(summary["format"], FORMAT)
        return dict(summary["study"])
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {file}: {error}") from None


def run_folder(folder: Path, setting: int, seed: int) -> Path:
    return folder / RUNS / f"setting{setting}-seed{seed}"


def save_hands(file: Path, hands: Hands) -> None:
    arrays = hands._asdict() | hands.outcome._asdict()
    del arrays["outcome"]
    np.savez_compressed(data := io.BytesIO(), **arrays)
    write_atomically(file, data.getvalue())


def load_hands(file: Path) -> Hands:
    try:
        with np.load(file, allow_pickle=False) as arrays:
            outcome = Outcome(*(arrays[name] for name in Outcome._fields))
            return Hands(*(outcome if x == "outcome" else arrays[x] for x in Hands._fields))
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{file} is damaged ({error}): delete it to play its games again"
        ) from None


def finish(folder: Path, study: Study, findings: list[Finding]) -> None:
    table = csv.writer(text := io.StringIO())
    table.writerows([Finding._fields[:-1], *(finding[:-1] for finding in findings)])
    write_atomically(folder / TABLE, text.getvalue().encode())
    _draw(folder / PICTURE, study, findings)
    _write_summary(folder, study, [finding._asdict() for finding in findings])


def _write_summary(folder: Path, study: Study, findings: Any) -> None:
    summary = {"format": FORMAT, "study": asdict(study), "findings": findings}
    write_atomically(folder / SUMMARY, json.dumps(summary, indent=1).encode())


def _draw(file: Path, study: Study, findings: list[Finding]) -> None:
    groups = {name: list(each) for name, each in groupby(findings, lambda x: x.statistic)}
    title = f"{study.env}: differences from {next(iter(study.settings))}, with 95% intervals"
    figure, panels = plots.panels(title, [""] * len(groups), 0.9 + 0.35 * len(study.settings))
    for panel, (name, (base, *others)) in zip(panels, groups.items(), strict=True):
        panel.set_title(name if base.mean is None else f"{name}\n{base.mean:.4g}", parse_math=False)
        panel.axvline(0, color="grey", linewidth=1)
        for row, finding in enumerate(others):
            if finding.difference is not None:
                panel.errorbar(finding.difference, row, xerr=finding.ci95, fmt="oC0", capsize=4)
        panel.set_yticks(range(len(others)), [x.setting for x in others], parse_math=False)
        panel.set_ylim(len(others) - 0.5, -0.5)
        panel.tick_params(labelleft=panel.get_subplotspec().is_first_col())
        panel.locator_params(axis="x", nbins=5)
    plots.save(figure, file)
