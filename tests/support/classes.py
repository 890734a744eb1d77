"""A class's work, as Canvas and Moodle export it. The students are synthetic."""

import csv
import io
import json
import zipfile
from pathlib import Path


def write(path, content, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(
        content if isinstance(content, bytes) else content.encode(encoding)
    )
    return path


def zipped(files, days=None):
    """`days` says on which day of January some of the files were saved."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, content in files.items():
            saved = 2025, 1, (days or {}).get(name, 5), 12, 0, 0
            opened.writestr(zipfile.ZipInfo(name, saved), content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def notebook(*cells):
    listed = [{"cell_type": "markdown", "source": ["# My answers\n", "def"]}]
    listed += [{"cell_type": "code", "source": x.splitlines(True)} for x in cells]
    return json.dumps({"cells": listed, "nbformat": 4})


def canvas(students):
    """`students` maps a name to that student's files, in the order of their upload."""
    files = {}
    for n, (name, own) in enumerate(students.items()):
        for k, (file, content) in enumerate(own.items()):
            late = "LATE_" * (n % 7 == 1)
            files[f"{name}_{late}{1000 + n}_{50000 + 10 * n + k}_{file}"] = content
    return zipped(files)


def moodle(students):
    return zipped(
        {
            f"{name}_{1000 + n}_assignsubmission_file{'_' * (n % 2)}/{file}": content
            for n, (name, own) in enumerate(students.items())
            for file, content in own.items()
        }
    )


def gradebook(path="gradebook.csv", key="file"):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}


def sheet(path="gradebook-students.csv"):
    return gradebook(path, "name")
