"""The envs that tests share, so that each is compiled once, and marks to run over them."""

import pytest

import mjenv

HANDS = {env_id: mjenv.make(env_id) for env_id in mjenv.available_envs()}
HANDS["pgx_v1"] = mjenv.make("sparrow_mahjong", preset="pgx_v1")
MATCHES = {
    f"{env_id}-match": mjenv.make(env_id, episode="match")
    for env_id in mjenv.available_envs()
    if HANDS[env_id]._rules.has_matches
}
CHINESE = ("singapore", "zung_jung", "hong_kong", "chinese_classical", "mcr")
ALIKE = ("suzume_jong", "sanma", *CHINESE, "two_player")  # to JAX, much as Sparrow or riichi


def over(envs, thorough=()):
    """The envs named in `thorough` run only with that flag."""

    def marks(name):
        return [pytest.mark.xdist_group(name), *[pytest.mark.thorough] * (name in thorough)]

    return pytest.mark.parametrize(
        "env", [pytest.param(env, id=name, marks=marks(name)) for name, env in envs.items()]
    )


some_games = over(HANDS, thorough=("sanma", *CHINESE, "two_player"))
LONG_MATCHES = tuple(f"{name}-match" for name in CHINESE)
every_game, every_episode = over(HANDS), over(HANDS | MATCHES, thorough=LONG_MATCHES)


# Between them, these sets hold every value of every option.
HOUSES = {
    "singapore": [
        {},
        {
            **{"limit": 10, "pinghu_flowerless": 3.5, "flush_combo_bonus": 2, "min_doubles": 2},
            **{"pinghu_wait": "any", "all_green": "limit", "seven_pairs": True, "humanly": False},
            **{"payment": "shooter", "paid_as_self_draw": "all_limit_hands", "concealed": False},
            **{"final_discard": True, "dealer_on_draw": "stay", "rounds": 1, "max_hands": 6},
        },
        {
            **{"limit": 3, "pinghu_flowerless": 1, "min_doubles": 0, "all_green": "off"},
            **{"early_honour_win": True, "paid_as_self_draw": "none", "instant_payouts": False},
            **{"bao": False, "missed_discard": False, "dealer_on_draw": "pass", "rounds": 2},
        },
        {
            "scoring": "classical",
            "limit": 8,
            "seven_pairs": True,
            "early_honour_win": True,
            "rounds": 1,
        },
    ],
    "zung_jung": [
        {},
        {
            "challenge_counters": True,
            "earth_payment": "shared",
            "kong_after_claim": True,
            "rounds": 1,
            "max_hands": 12,
        },
        {"min_points": 5, "payoff": "uniform", "rounds": 2},
    ],
    "hong_kong": [
        {},
        {
            **{"min_faan": 1, "limit": 13, "concealed": "always", "flower_minimum": False},
            **{"seven_pairs": True, "spicy": "full", "payment": "discarder_double"},
            **{
                "multiple_winners": True,
                "dealer_stays": "win_or_draw",
                "rounds": 1,
                "max_hands": 6,
            },
        },
        {
            "min_faan": 0,
            "limit": 8,
            "flowers": False,
            "bao": False,
            "dealer_stays": "win",
            "rounds": 2,
        },
    ],
    "chinese_classical": [
        {},
        {
            **{"win_points": 20, "limit": 500, "claimed_kong_concealed": False, "dead_wall": 14},
            **{"own_flowers": "each", "east_double": False, "rounds": 1, "max_hands": 6},
        },
        {
            "flowers": False,
            "original_call": False,
            "bao": False,
            "losers_settle": False,
            "rounds": 2,
        },
    ],
    "mcr": [
        {},
        {
            "flowers": 0,
            "wall": "per_seat",
            "hands": 1,
            "round_wind": "S",
            "illegal_move": "penalty",
        },
        {"flowers": 0, "min_points": 0, "scoring": "green_book"},
    ],
}
