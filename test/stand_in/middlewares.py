"""Makes the installed rclpy tell only what other distributions and middlewares do.

The messages still travel over real DDS. The differences are those of rclpy's `subscription.cpp` and
`executors.py`, and of `message_info_from_sample_info` in rmw_cyclonedds.
"""

import time

MIDDLEWARES = "humble-fastdds", "humble-cyclone", "jazzy-cyclone"


def pretend(name, replace=setattr):
    from rclpy.impl.implementation_singleton import rclpy_implementation as core
    from rclpy.subscription import Subscription

    take = core.Subscription.take_message

    def take_message(self, kind, raw):
        if taken := take(self, kind, raw):
            info = {key: taken[1][key] for key in ("source_timestamp", "received_timestamp")}
            if name == "humble-cyclone":
                info["received_timestamp"] = 0
            elif name == "jazzy-cyclone":
                info |= {"received_timestamp": time.time_ns(), "publication_sequence_number": None}
            return taken[0], info
        return None

    replace(core.Subscription, "take_message", take_message)
    if name.startswith("humble") and hasattr(Subscription, "CallbackType"):
        alone = property(lambda _: Subscription.CallbackType.MessageOnly, lambda *_: None)
        replace(Subscription, "_callback_type", alone)
