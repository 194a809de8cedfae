"""The digests of a folder of format 1, which tell whether the user's boards and agents are still its own."""

import json

from pg_env.engine.setup import Setup
from pg_env.tournament.entrants import Entrant, digest_of
from pg_env.tournament.plan import Plan
from pg_env.tournament.sources import Sources

# Each digest took in, for each variant, the kernels' record of the agent. It was blank for a user's.
_BLANK_RECORD = bytes(520)


def board_digest(setup: Setup) -> str:
    """Return the digest of a set-up's board."""
    return digest_of(json.dumps(setup.board.to_data()).encode())


def edited_agents(plan: Plan, stored: dict[str, str], sources: Sources) -> str:
    """Name the entrants, among those that are users' files, that do not have their stored digests."""
    blanks = [_BLANK_RECORD] * len(plan.setups)
    return ", ".join(
        entrant.name
        for entrant in plan.entrants
        if (found := [digest_of(digest.encode(), *blanks) for digest in _digests(entrant, sources)])
        and stored.get(entrant.name) not in found
    )


def _digests(entrant: Entrant, sources: Sources) -> list[str]:
    if entrant.weights:
        return [digest_of(entrant.weights[0][1], b"")]
    if entrant.spec is None or not entrant.content:
        return []
    attribute = entrant.spec.rpartition(":")[2]
    named = (entrant.content, f":{attribute}".encode()) if entrant.path else (entrant.spec.encode(),)
    files = [sources.file_of(source) for source in sources.known.values()]
    files = [file for file in files if file.is_relative_to(entrant.folder)]
    helpers = [(file, content) for file in files if (content := file.read_bytes()) != entrant.content]
    # A digest took in the files under the entrant's folder that any entrant up to it had imported.
    return [
        digest_of(digest_of(*named).encode(), entrant.content, *(text for _, text in sorted(helpers[:count])))
        for count in range(len(helpers) + 1)
    ]
