"""The program of a worker process: pickled requests on standard input, replies on standard output."""

import os
import pickle
import shutil
import sys
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

import numpy as np

from pg_env.tournament.referee import Referee
from pg_env.tournament.sources import watch_imports
from pg_env.tournament.watchdog import BEACON, describe


def read_all(stream: IO[bytes], messages: SimpleQueue[Any]) -> None:
    """Unpickle messages into the queue until the other end is gone."""
    with stream:
        try:
            while True:
                messages.put(pickle.load(stream))
        except (EOFError, OSError, pickle.UnpicklingError):
            return


def main(scratch: Path) -> None:
    """Take a plan, and then play shards of it for as long as they come."""
    # Agents get an empty standard input, and what they print goes to standard error.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            read_all(incoming, requests)
            shutil.rmtree(scratch, ignore_errors=True)
        finally:
            os._exit(1)  # also in the middle of a game: nobody is left to want it

    def reply(message: Any) -> None:
        outgoing.write(pickle.dumps(message))  # In one piece, since an agent's threads may import too.
        outgoing.flush()

    threading.Thread(target=listen, daemon=True).start()
    plan = requests.get()
    watch_imports(plan.entrants, reply)
    try:
        referee = Referee(plan, np.asarray(np.memmap(scratch / "beacon", BEACON)), scratch)
        reply((referee.digests(), referee.shard_deals()))
        while True:
            for results in referee.play(*requests.get()):
                reply(results)
    except (ValueError, OSError) as error:
        reply(ValueError(str(error)))
    except Exception as error:
        reply(ValueError(f"a worker failed outside any agent's move: {describe(error)}"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
