from .tools import AgentPolicy as AgentPolicy
from .tools import BanditVecEnv as BanditVecEnv
from .tools import RegretCallback as RegretCallback
