"""The bytes of stock ROS messages, turned into signals by one code path for topics and bags.

Import `Collector` from `messages.collector`. Nothing is imported here, so that the fast loop can
use `messages.fast` with NumPy alone.
"""
