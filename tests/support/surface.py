"""Lists the public surface. tests/stored/surface.txt is the list of the latest release."""

import dataclasses
import inspect
import json
import tomllib
from pathlib import Path
from types import SimpleNamespace

import jax

import mjenv
import mjenv.kit
import mjenv.pgx
import mjenv_agents
from mjenv import registry
from mjenv.cli.dispatch import known_commands
from mjenv.cli.records import _Report
from mjenv.core.deal import no_values
from mjenv.datasets.layout import Layout
from mjenv.records.replay import Mismatch
from mjenv.wrappers.single import SingleAgentState
from mjenv_agents import loading
from mjenv_agents.advice import Advice
from mjenv_agents.evaluation.duplicate import Standing
from mjenv_agents.networks import registry as networks
from mjenv_agents.networks.network import NetworkPolicy
from mjenv_agents.web.server import application
from mjenv_benchmarks import report
from mjenv_benchmarks.estimates.compiling import Estimate
from mjenv_benchmarks.soak.command import Result
from tests.support import json_keys

ROOT = Path(__file__).parents[2]
NAME_LISTS = "action_names", "plane_names", "pattern_names", "ending_names", "token_roles"

# The kit's classes also have members for the built-in games, which are not public.
KIT_MEMBERS = {
    "Aim": "name worth kinds chows shape",
    "FixedDealRules": "episode reward rounds max_hands flow reward_scale score settle"
    " keeps_deal new_ledger situation after_move after_passed_win after_offer after_bonus"
    " limit_turn limit_claims may_win meets_minimum choose_winners win values report"
    " own_plane_names own_planes own_kind_planes visible_ledger known_tenpai marks_discard"
    " after_resample unlikely_waits"
    " match_options hand_limit traits at_position words itemise basic_points",
    "Flag": "self_draw has_tile",
    "Flow": "seats tiles shapes reserve starting_points allows_chows bans_swap_discards"
    " final_discard orphans_rob_concealed_kongs replenishes_reserve bonus_from_front bonus_in_laps"
    " bonus_win_at declarations tiles_left kongs_from_front melds_on_empty_wall"
    " bonus_before_first_draw hides_concealed_kongs",
    "Kinds": "count any only has_wind",
    "LegalMoves": "discards kongs named",
    "Melds": "count tiles pungs kongs claimed_kongs concealed_kongs is_open",
    "Minimum": "points aims extras luck",
    "Move": "named claims_meld is_discard is_kong",
    "Patterns": "names most titles pack",
    "Reading": "is_complete is_closed is_seven_pairs is_thirteen_orphans all_chows all_pungs"
    " half_flush full_flush straight outside nine_gates kinds chows pungs concealed_pungs"
    " kongs pair terminals_and_honours true_nine_gates honour_pungs fits_pair pung_points"
    " chows_repeated held_chows held_pungs hand",
    "Shapes": "seven_pairs thirteen_orphans waits fifth_copy_waits tenpai_discards",
    "SingleHandRules": "",
    "Source": "DEAL WALL OFFER",
    "Table": "seats winners turn ending match ledger hands melds discarded num_discards drawn offer"
    " offer_from claimant seat_after nearest",
    "Traits": "match_planes flags units scoring_bonus tenpai_declaration any_hand_wins minimum"
    " declares_with_melds has_winds valued_winds",
    "Value": "points patterns doubles minipoints",
    "Win": "hand seat_wind round_wind flags bonus exhausted",
    "Words": "goal unit worth limits limit meanings conversion payments",
    "basic_points": "OF_PUNGS of_pungs adding_up_to",
    "flowers": "number seat_flowers whole_series own_by_wind planes_of end_on_all_eight",
    "liability": "pay_for_all is_one_suit as_seen_by",
    "losing_hands": "as_it_stands unfinished_reading debts each_debt",
    "packed": "one constant kinds at_least has only count size from_tiles",
    "planes": "binary of_kinds by_player binary_by_player seats_by_player",
}


def fields(kind):
    return list(getattr(kind, "__dataclass_fields__", ()))


def arguments(name, function):
    yield name
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        is_plain = isinstance(each.default, str | int | float | tuple | None)
        default = f"={each.default!r}" if is_plain else "" if each.default is each.empty else "=..."
        where = place if each.kind == each.POSITIONAL_OR_KEYWORD else each.kind.description
        if each.name != "self":
            yield f"{name}({where}: {each.name}{default})"


def members(name, kind):
    for place, each in enumerate(getattr(kind, "_fields", ())):
        yield f"{name}[{place}] is {each}"
    for member in {*fields(kind), *vars(kind)}:
        value, full_name = getattr(kind, member, None), f"{name}.{member}"
        if not member.startswith("_"):
            yield from arguments(full_name, value) if callable(value) else [full_name]


def exports():
    for package in (mjenv, mjenv.kit, mjenv_agents):
        for name in package.__all__:
            value, full_name = getattr(package, name), f"{package.__name__}.{name}"
            yield from arguments(full_name, value) if inspect.isfunction(value) else [full_name]
            if package is mjenv.kit:
                kept = set(KIT_MEMBERS.get(name, "").split())
                yield from (f"{full_name}.{each}" for each in kept & {*fields(value), *dir(value)})
            elif inspect.isclass(value):
                yield from members(full_name, value)
    for door in (mjenv.pgx, mjenv.pgx.experimental):
        yield from (f"{door.__name__}.{name}" for name in door.__all__)
    yield from (f"dataset key {name}" for name in Layout(1, 1, 1, 1, 1).dtype.names)
    yield from (f"mjenv.Dataset.{name}" for name in mjenv.Dataset.__annotations__)
    yield from arguments("mjenv.SingleAgentEnv", mjenv.SingleAgentEnv)
    yield from arguments("mjenv.MjaiClient", mjenv.MjaiClient)
    yield from arguments("mjenv_agents.NumpyAgent", mjenv_agents.NumpyAgent)
    yield from members("a single agent's state", SingleAgentState)
    yield from arguments("a trained policy.probabilities", NetworkPolicy.probabilities)


def games():
    for env_id in registry.BUILT_IN:
        env = mjenv.make(env_id)
        for names in NAME_LISTS:
            yield f"{env_id} {names}: {', '.join(getattr(env, names))}"
        yield from (f"{env_id} situation {name}" for name in env._rules.situation)
        worthless = jax.tree.map(lambda x: x[0], no_values(env._rules))
        yield from (f"json of score {env_id}: {name}" for name in env._rules.report(worthless, {}))
        yield from (f"{env_id} flag {name}" for name in env._rules.traits.flags)
        for preset in registry.presets_of(env_id):
            yield f"{env_id} preset {preset}"
            for name, value in mjenv.make(env_id, preset=preset).options.items():
                if preset == env.options["preset"] or value != env.options[name]:
                    yield f"{env_id} {preset} option {name} = {json.dumps(value)}"
    yield from (f"agent {name}" for name in loading._BY_NAME)
    yield from (f"network {name}" for name in networks._BUILT_IN)
    for name, value in mjenv_agents.Config().to_dict().items():
        yield f"config {name} = {value!r}"


def commands():
    for point in known_commands().values():
        for field in dataclasses.fields(point.load()):
            default = "" if field.default is dataclasses.MISSING else f" = {field.default!r}"
            is_positional = "Positional" in str(field.type)
            name = {"imports": "import"}.get(field.name, field.name)
            flag = name.upper() if is_positional else f"--{name.replace('_', '-')}"
            yield f"mjenv {point.name} {flag}{default}"
    outputs = {
        "replay": _Report,
        "bench results": report.Row,
        "bench stopped": report.Stop,
        "bench estimates": Estimate,
        "soak results": Result,
        "eval standings": Standing,
    }
    for what, kind in outputs.items():
        yield from (f"json of {what}: {name}" for name in fields(kind))
    for what, keys in json_keys.KEYS.items():
        yield from (f"json of {what}: {name}" for name in keys.split())
    yield from (f"json of ask moves: {name}" for name in Advice._fields)
    yield from (f"json of replay mismatches: {name}" for name in Mismatch._fields)
    game = SimpleNamespace(rules=mjenv.make("riichi")._rules)
    yield from (f"route {min(x.methods)} {x.path}" for x in application(game, "", set()).routes)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    yield from (f"extra {name}" for name in project["optional-dependencies"])


def listing():
    return sorted({*exports(), *games(), *commands()})


if __name__ == "__main__":
    print("\n".join(listing()))
