"""The pages of the exercises, the build track's stages, and the reader's progress.

The scripts task.js and progress.js fill in the elements that have a `data-` attribute.
"""

from functools import cache

from chapters import CHAPTERS
from docstrings import fenced
from markup import contents, page_of, read, title_of, unlisted
from tinyattn.train.exercises.catalog import exercises
from tinyattn.train.track.stages import STAGES
from weights import demo_files

PRACTICE = ["progress", "stages/index", "exercises/index", "book/talk"]  # in the menu

KEPT = "Your work is saved [in this browser](/progress.md#where-your-work-is-kept)."
EXERCISE = (
    "The file below begins with the task. Scroll down in it, write your answer, and "
    "press **Check**. **Run** {run}. **Download** gives the file to hand in."
)
PRINTS = "shows what the file prints"
DRAWS = "draws the figure, which can take a minute"
STAGE = (
    "Replace each `raise NotImplementedError` with your own code, and press **Check**. "
    "**Run** starts the demo at the end of the file. A demo that trains takes minutes. "
    "If you are stuck, press **Skip**, and your later stages will use our code."
)
PROGRESS = """# Your progress

{summaries}

## Where your work is kept

Your work is saved as you type, in this browser on this computer, and nowhere else.
A private window forgets it when you close it. <span data-persistence></span>

<div data-transfer></div>

Export gives one zip with all your code, its earlier versions and its marks. Import it
in another browser, or hand it in: [the command line](/manual/site.md#your-work) grades
it. Import also takes `.py` files, and it never deletes what you have here.

## Stages

{stages}

Two published models run on these stages: [](/book/talk.md).

## Exercises

{exercises}

## Blocks that you have changed

<div data-other-work></div>
"""


def practice_pages():
    return exercise_pages() | stage_pages() | {"progress": progress_page()}


def exercise_pages():
    texts, known = {}, exercises()
    index = f"# Exercises\n\n{summary('exercise')}\n\n{exercise_list('##')}"
    for chapter in CHAPTERS:
        for exercise in exercises_of(chapter):
            name = exercise.name
            about = f"{exercise.title} This belongs to chapter {link_to(chapter)}."
            editor = task("exercise", name, known, exercise.handout())
            run = DRAWS if exercise.title.startswith("Investigate") else PRINTS
            body = f"{about}\n\n{EXERCISE.format(run=run)} {KEPT}\n\n{editor}"
            texts[f"exercises/{name}"] = unlisted(f"Exercise: {name}", body)
    return texts | {"exercises/index": index}


def stage_pages():
    texts = {}
    for number, (name, stage) in enumerate(STAGES.items(), 1):
        [chapter] = [file for file in CHAPTERS if f'.md "{name}"' in read(file)]
        about = f"{STAGE} Chapter {link_to(chapter)} explains the ideas. {KEPT}"
        editor = task("stage", name, STAGES, stage.handout()) + demo_files(name)
        texts[f"stages/{name}"] = f"# Stage {number}: {name}\n\n{about}\n\n{editor}"
    about = (
        f"Write your own engine and models, in {len(STAGES)} stages. Each runs on "
        "your earlier stages, or on ours where you have skipped one or not begun it. "
        "The stages also work [on the command line](/manual/build.md)."
    )
    parts = ["# Build stages", about, summary("stage"), stage_list()]
    return texts | {"stages/index": "\n\n".join([*parts, contents(STAGES, ":hidden:")])}


def progress_page():
    return PROGRESS.format(
        summaries=f"{summary('stage')}\n\n{summary('exercise')}",
        stages=stage_list(),
        exercises=exercise_list("###"),
    )


def task(kind, name, names, code):
    opening = f'<div data-task="{kind}/{name}" data-names="{" ".join(names)}">'
    return f"{opening}\n\n{fenced(code)}\n</div>\n"


def stage_list():
    titles = {name: s.title[0].upper() + s.title[1:] for name, s in STAGES.items()}
    return listed("stage", titles)


def exercise_list(heading):
    parts = []
    for chapter in CHAPTERS:
        if titles := {e.name: e.title for e in exercises_of(chapter)}:
            parts += [f"{heading} {title_of(chapter)}", listed("exercise", titles)]
    return "\n\n".join(parts)


@cache
def exercises_of(chapter):
    return [e for e in exercises().values() if e.chapter == chapter.stem]


def listed(kind, titles):
    """Each task with its link, its state and its title."""
    bullet = "1." if kind == "stage" else "-"
    return "\n".join(
        f'{bullet} [{name}](/{kind}s/{name}.md) <span data-state-of="{kind}/{name}">'
        f"</span> {title}"
        for name, title in titles.items()
    )


def summary(kind):
    parts = '<span></span><a class="next" hidden></a>'
    return f'<p class="standing" data-summary-of="{kind}">{parts}</p>'


def link_to(chapter):
    return f"[{title_of(chapter)}](/{page_of(chapter)}.md)"
