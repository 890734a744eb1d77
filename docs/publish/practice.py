"""The pages of the exercises and of the build track's stages."""

from chapters import CHAPTERS
from docstrings import fenced
from markup import contents, page_of, read, title_of, unlisted
from tinyattn.train.exercises.catalog import exercises
from tinyattn.train.track.stages import NAMES, STAGES

PRACTICE = ["stages/index", "exercises/index"]  # in the menu


def practice_pages():
    return exercise_pages() | stage_pages()


def exercise_pages():
    texts = {}
    about = (
        "Write your answer below, and press Check. Run runs the file itself. For "
        "an investigation it draws the figure here, which can take a minute. Your "
        "work stays in this browser. Download gives the file to hand in."
    )
    index = "# Exercises\n"
    for chapter in CHAPTERS:
        link = f"[{title_of(chapter)}](/{page_of(chapter)}.md)"
        chosen = [e for e in exercises().values() if e.chapter == chapter.stem]
        if chosen:
            index += f"\n## {title_of(chapter)}\n\n"
        for exercise in chosen:
            name, code = exercise.name, fenced(exercise.handout())
            editor = f'<div data-task="{name}">\n\n{code}\n</div>\n'
            body = f"{exercise.title} This belongs to chapter {link}.\n\n{about}"
            texts[f"exercises/{name}"] = unlisted(
                f"Exercise: {name}", f"{body}\n\n{editor}"
            )
            index += f"- [{name}]({name}.md). {exercise.title}\n"
    texts["exercises/index"] = index
    return texts


def stage_pages():
    texts = {}
    about = (
        "Replace each `raise NotImplementedError` with your own code, and press "
        "Check. It runs on your earlier stages, or on ours where you have not "
        "begun one. Your work stays in this browser. The demo at the end "
        "needs [the installed package](/manual/build.md)."
    )
    for number, (name, stage) in enumerate(STAGES.items(), 1):
        opening = f'<div data-task="{name}" data-stages="{" ".join(NAMES)}">'
        editor = f"{opening}\n\n{fenced(stage.handout())}\n</div>\n"
        [chapter] = [file for file in CHAPTERS if f'.md "{name}"' in read(file)]
        link = f"[{title_of(chapter)}](/{page_of(chapter)}.md)"
        body = f"{about} Chapter {link} explains it.\n\n{editor}"
        texts[f"stages/{name}"] = f"# Stage {number}: {name}\n\n{body}"
    about = "Write your own engine and models, in seventeen stages."
    texts["stages/index"] = f"# Build stages\n\n{about}\n{contents(NAMES)}"
    return texts
