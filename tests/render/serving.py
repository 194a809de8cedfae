"""A server on a folder, and positions to play from."""

from pg_env import make_agent
from pg_env.web import server
from pg_env.web.folder import Folder
from pg_env.web.opponents import Opponents

MARKUP = "<img src=x onerror='window.ran=1'>"
ANN = {"person": "Ann"}
BO = {"person": "Bo"}
GREEDY = {"agent": "greedy"}
SHORT = {"overrides": {"end_cities": 3, "step2_cities": 2}}
TABLE = {
    "money": [41, 30, 55],
    "areas": ["green", "brown", "red"],
    "market": [11, 14, 15, 16, 20, 23, 26, 31],
    "round": 3,
    "phase": "resources",
    "to_move": 0,
    "plants": [[4, 10], [5, 13], [8]],
    "houses": [["Essen"], ["Hamburg", "Kiel"], ["Berlin"]],
    "fuel_market": [20, 17, 0, 4],
}


def app_in(path, *named):
    form = {"board": "germany", "seats": [{}, GREEDY, GREEDY], "seed": "1", "options": SHORT}
    folder = Folder(path, "germany")
    return server.make_app(server.Server(folder, Opponents(named), make_agent("greedy"), form, True))
