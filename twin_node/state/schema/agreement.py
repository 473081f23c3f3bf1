"""What is stored of the checks that a joint's signals and description agree."""

from twin_node.common.signals import Array
from twin_node.state.schema.stored import Stored


class EpisodeState(Stored):
    failed: float  # Seconds, as is the next.
    calm: float
    detail: str


class BalanceState(Stored):
    moments: Array
    fingerprint: int  # Of the description and the settings that they are of.
    known: bool
    signed: bool
    weightless: bool


class JointAgreementState(Stored):
    episodes: dict[str, EpisodeState]  # By the kind of fault.
    velocity: Array
    wraps_near: float
    balance: BalanceState | None
    unfollowed: float


class AgreementState(Stored):
    joints: dict[str, JointAgreementState]
