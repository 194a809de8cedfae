"""The kinds of value that boards, rule sets and records are made of, and the range of each."""

import unicodedata
from functools import lru_cache
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from pg_env.components import limits
from pg_env.support.folding import fold

MAX_NAME_LENGTH = 60

FuelName = Literal["coal", "gas", "oil", "garbage", "uranium"]
FUELS: tuple[FuelName, ...] = get_args(FuelName)


class Part(BaseModel):
    """A part of a file. It takes no unknown field, and never changes."""

    model_config = ConfigDict(extra="forbid", frozen=True)


@lru_cache(maxsize=4096)
def _tidy(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"a name has at most {MAX_NAME_LENGTH} characters")
    kinds = set(map(unicodedata.category, name))
    if kinds <= {"Cf", "Zs"} or kinds & {"Cc", "Cs"}:
        raise ValueError("a name needs a visible character, and no control characters")
    return name


def between(low: int, high: int) -> Any:
    """Bound a whole number, and take no text or truth value for one."""
    return Field(strict=True, ge=low, le=high)


AnyCase = BeforeValidator(lambda word: fold(word) if isinstance(word, str) else word)
ByKey = AfterValidator(lambda table: dict(sorted(table.items())))
Switch = Annotated[bool, Field(strict=True)]
Name = Annotated[str, AfterValidator(_tidy)]
AreaName = Annotated[Name, AnyCase]
AnyFuel = Annotated[FuelName, AnyCase]
Elektro = Annotated[int, between(0, 999)]
Number = Annotated[int, between(1, 999)]
Count = Annotated[int, between(0, limits.MAX_TOKENS)]
LinkCost = Annotated[int, between(0, limits.MAX_LINK_COST)]
