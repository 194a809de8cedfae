"""The kernels that deal, play and judge chosen rows of a batch.

Each takes the batch's `states`, `rules` and `setup_ids`. A row's rules are `rules[setup_ids[row]]`.
"""

from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.choices.prospects import guessed_money
from pg_env.encoding.rewards import ahead_and_level, forfeit, write_rewards
from pg_env.encoding.routine import routine_move
from pg_env.engine.chance import game_seed, seed_streams
from pg_env.engine.classic import state as classic
from pg_env.engine.costs import bid_limit
from pg_env.engine.families import by_family
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.outpost import state as outpost
from pg_env.engine.play import deal, determinize, is_full, play_and_log
from pg_env.engine.state import BID, BLOCKED, DEAL_STREAM, NOBODY, SHUFFLE_STREAM, Rules, State
from pg_env.support.intrinsics import prefetch
from pg_env.support.jit import entry, kernel
from pg_env.support.structs import Array

# In `guessed`, this says that the money is a searcher's own belief, which no seat's bit hides.
BELIEVED = 1 << MAX_PLAYERS


@entry
def play_rows(
    states: Array,
    rules: Array,
    setup_ids: Array,
    log: Array,
    rows: Array,
    moves: Array,
    settle: bool,
    jump_bids: bool,
) -> bool:
    """Play a choice in each game that is not over. This is a `Stepper`."""
    done = True
    for i in range(len(rows)):
        row = rows[i]
        s, r = states[row], rules[setup_ids[row]]
        prefetch(states[rows[min(i + 1, len(rows) - 1)]])
        while not s.ending:
            if moves[i] == NO_MOVE and settle:
                moves[i] = routine_move(s, r, jump_bids)
            if moves[i] == NO_MOVE:
                break
            if is_full(log, s):
                done = False
                break
            moves[i] = play_and_log(s, r, moves[i], log, row)
    return done


@entry
def forfeit_rows(states: Array, rows: Array) -> None:
    for row in rows:
        forfeit(states[row])


@entry
def deal_rows(
    states: Array, rules: Array, setup_ids: Array, rows: Array, run_seeds: Array, indexes: Array
) -> None:
    """Deal each row the game of its run and index, which then waits for a PASS to start it."""
    for i in range(len(rows)):
        deal(states[rows[i]], rules[setup_ids[rows[i]]], game_seed(run_seeds[i], indexes[i]))


@kernel
def _blocks_same_spaces(s: classic.State, r: classic.Rules, other: classic.State) -> bool:
    for city in range(r.city_count):
        if (s.owners[city] == BLOCKED) != (other.owners[city] == BLOCKED):
            return False
    return True


@kernel
def _has_same_links(s: outpost.State, r: outpost.Rules, other: outpost.State) -> bool:
    for link in range(len(s.link_cost)):
        if s.link_cost[link] != other.link_cost[link]:
            return False
    return True


_has_same_map = by_family(_blocks_same_spaces, _has_same_links)


@entry
def deal_again(states: Array, rules: Array, blanks: Array) -> bool:
    """Deal a blank state from a game's seed, with that game's shuffles. Tell whether that is its deal."""
    s = states[0]
    r = rules[0]
    blank = blanks[0]
    deal(blank, r, s.seed)
    if s.areas != blank.areas or s.dealt != blank.dealt or s.step2_cards_at or not _has_same_map(s, r, blank):
        return False
    for seat in range(r.players):
        if s.first_order[seat] != blank.first_order[seat]:
            return False
    for i in range(s.dealt):
        if s.pile[i] != blank.pile[i]:
            return False
    for i in range(s.dealt, len(s.pile)):
        blank.pile[i] = s.pile[i]
    return True


@entry
def determinize_rows(states: Array, rules: Array, setup_ids: Array, run_seed: int, first: int) -> None:
    """Deal the unseen cards anew in every row, each from a seed of its own, and guess any true money."""
    for row in range(len(states)):
        s, r = states[row], rules[setup_ids[row]]
        determinize(s, r, game_seed(run_seed, first + row))
        if not s.guessed:
            _guess_money(s, r)


@entry
def make_up_secrets(states: Array, rules: Array, setup_ids: Array, seeds: Array, keep_money: bool) -> None:
    """Deal each row's deck anew from its seed, and put the mover's guess in the place of any hidden money."""
    for row in range(len(states)):
        s, r = states[row], rules[setup_ids[row]]
        determinize(s, r, seeds[row])
        if not keep_money:
            _guess_money(s, r)


@kernel
def _guess_money(s: State, r: Rules) -> None:
    if s.ending or not r.hidden_money:
        return
    for seat in range(r.players):
        s.money[seat] = guessed_money(s, s.seat, seat)
    everyone = (1 << r.players) - 1
    s.guessed = everyone & ~(1 << s.seat)
    s.moves[s.move_count :] = 0  # What is left of a rival's moves says what it could afford.


@entry
def believe_money(states: Array, rules: Array, setup_ids: Array, money: Array) -> None:
    """Give the seats of each game that is not over a searcher's own amounts."""
    for row in range(len(states)):
        s, r = states[row], rules[setup_ids[row]]
        if not s.ending:
            for seat in range(r.players):
                s.money[seat] = money[row, seat]
            s.guessed = BELIEVED


@entry
def first_unpaid_bid(states: Array, rules: Array, setup_ids: Array, money: Array) -> int:
    """Return the first row whose high bidder could not have bid with this money, or -1."""
    for row in range(len(states)):
        s, r = states[row], rules[setup_ids[row]]
        if s.decision == BID and s.high_bidder != NOBODY:
            savings = bid_limit(s, r, s.high_bidder) - s.money[s.high_bidder]
            if money[row, s.high_bidder] + savings < s.high_bid:
                return row
    return -1


@entry
def seed_agents(states: Array, run_seed: int, first: int) -> None:
    """Give the seats of every row the streams that they have in the run's games. The cards stay."""
    for row in range(len(states)):
        s = states[row]
        seed = s.seed
        deal_stream = s.streams[DEAL_STREAM]
        shuffle_stream = s.streams[SHUFFLE_STREAM]
        seed_streams(s, game_seed(run_seed, first + row))
        s.seed = seed
        s.streams[DEAL_STREAM] = deal_stream
        s.streams[SHUFFLE_STREAM] = shuffle_stream


@entry
def reward_rows(
    states: Array,
    rules: Array,
    setup_ids: Array,
    rows: Array,
    kind: int,
    gamma: float,
    potentials: Array,
    out: Array,
) -> None:
    """Write each seat's reward since the position that `potentials` is of, and bring those up to date."""
    for i in range(len(rows)):
        write_rewards(states[rows[i]], rules[setup_ids[rows[i]]], kind, gamma, potentials[rows[i]], out[i])


@entry
def rank_rows(states: Array, rules: Array, setup_ids: Array, rows: Array, ranks: Array) -> None:
    """Write each seat's rank, from 1, in the games that are over."""
    for i in range(len(rows)):
        s, r = states[rows[i]], rules[setup_ids[rows[i]]]
        if not s.ending:
            continue
        for seat in range(r.players):
            ranks[i, seat] = 1 + ahead_and_level(s, r, seat)[0]
