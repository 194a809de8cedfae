"""All that the API reference shows has a docstring in whole sentences."""

import inspect
import re
import runpy
from pathlib import Path

API = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "public_api.py"))
NOT_A_VERB = re.compile(r"(An?|The|Each|Every\w*|One|None|Wh\w+|How|This|Its?|By|For|Of|All|Views|Copies)\b")


def public():
    for name, value in (API["exported"]() | API["returned"]()).items():
        yield name, value
        if inspect.isclass(value):
            yield from ((f"{name}.{member}", function) for member, function in API["members"](value).items())


def fault(value):
    # A dataclass or a named tuple that has no docstring is given its signature as one.
    if not value.__doc__ or value.__doc__.startswith(f"{value.__name__}("):
        return "has no docstring"
    summary = inspect.cleandoc(value.__doc__).partition("\n\n")[0]
    if not re.fullmatch(r"[A-Z`].*\.", summary, re.DOTALL):
        return "must open with a sentence"
    if inspect.isfunction(value) and NOT_A_VERB.match(summary):
        return "must open with a verb, such as Return"
    return None


def test_the_reference_reaches_what_is_exported_and_what_that_returns():
    names = dict(public())
    assert {"pg_env.Game.play", "pg_env.env.game", "Layout.split", "PowerGridEnv.step", "Agent.choose"} <= {
        *names
    }
    assert {"pg_env.analyse", "pg_env.evaluate", "ChoiceLayout.split", "Mistake", "Policy.export"} <= {*names}
    assert "pg_env.Game.raw" not in names


def test_all_that_is_public_has_a_docstring_in_whole_sentences():
    faults = [f"{name} ({value.__module__}) {fault(value)}" for name, value in public() if fault(value)]
    assert not faults, "\n".join(faults)
