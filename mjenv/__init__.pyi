from ._devices.cores import use_all_cores as use_all_cores
from .datasets.building import dataset as dataset
from .datasets.dataset import Dataset as Dataset
from .datasets.dataset import load_dataset as load_dataset
from .env.env import Env as Env
from .env.outcome import Outcome as Outcome
from .env.state import State as State
from .env.state import save_svg_animation as save_svg_animation
from .env.tokens import Tokens as Tokens
from .positions.building import position as position
from .records.live.mjai_client import MjaiClient as MjaiClient
from .records.record import Record as Record
from .registry import available_envs as available_envs
from .registry import make as make
from .registry import register as register
from .variants.riichi.placement import placement as placement
from .wrappers.adapters import to_gymnasium as to_gymnasium
from .wrappers.adapters import to_gymnasium_vector as to_gymnasium_vector
from .wrappers.adapters import to_pettingzoo as to_pettingzoo
from .wrappers.reset import auto_reset as auto_reset
from .wrappers.rollout import Transition as Transition
from .wrappers.rollout import rollout as rollout
from .wrappers.single import SingleAgentEnv as SingleAgentEnv

__version__: str
