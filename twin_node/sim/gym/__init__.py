"""A Gymnasium environment whose joint ages. docs/policy.md is the manual.

Importing this registers it:

    env = gymnasium.make("twin_node/AgeingJoint-v0", latent="published")
    envs = gymnasium.make_vec("twin_node/AgeingJoint-v0", 1024, latent="published")
"""

import gymnasium

from twin_node.sim.gym.envs import AgeingJointEnv, AgeingJointVectorEnv
from twin_node.sim.gym.observer import Observer

__all__ = ["AgeingJointEnv", "AgeingJointVectorEnv", "Observer"]

gymnasium.register(
    "twin_node/AgeingJoint-v0",
    entry_point=f"{__name__}:AgeingJointEnv",
    vector_entry_point=f"{__name__}:AgeingJointVectorEnv",
)
