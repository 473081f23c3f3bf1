"""Builds stock ROS messages, and writes them as bags of every form, all with rosbags.

A bag's contents are (log time in s, topic, message) triples.
"""

from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore


@cache
def types(store=Stores.ROS2_JAZZY):
    return get_typestore(store)


def message(kind, /, *fields, **named):
    """Such as `message("std_msgs/String", "hello")`."""
    return types().types[kind.replace("/", "/msg/")](*fields, **named)


def serialized(content, little_endian=True):
    return bytes(types().serialize_cdr(content, content.__msgtype__, little_endian=little_endian))


def nanoseconds(t):
    return round(t * 1e6) * 1000


def header(t, frame=""):
    stamp = message("builtin_interfaces/Time", *divmod(nanoseconds(t), 10**9))
    return message("std_msgs/Header", stamp, frame)


def joint_state(t, names, position=(), velocity=(), effort=(), frame=""):
    arrays = (np.array(values, dtype=float) for values in (position, velocity, effort))
    return message("sensor_msgs/JointState", header(t, frame), list(names), *arrays)


def temperature(t, joint, celsius):
    return message("sensor_msgs/Temperature", header(t, joint), celsius, 0.0)


def battery_state(t, volts):
    cells = np.empty(0, np.float32)
    rest = (*[0.0] * 6, 0, 0, 0, True, cells, cells, "", "")
    return message("sensor_msgs/BatteryState", header(t), volts, *rest)


def imu(t, turning, force, frame=""):
    upright = message("geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0)
    parts = upright, *(message("geometry_msgs/Vector3", *map(float, v)) for v in (turning, force))
    fields = (field for part in parts for field in (part, np.zeros(9)))
    return message("sensor_msgs/Imu", header(t, frame), *fields)


def point_cloud(t, samples, axes="xyz"):
    """`samples` is (samples, axes)."""
    points = np.ascontiguousarray(samples, dtype="<f4")
    count, width = points.shape
    fields = [message("sensor_msgs/PointField", axes[i], 4 * i, 7, 1) for i in range(width)]
    layout = (1, count, fields, False, 4 * width, points.nbytes)
    data = points.view(np.uint8).ravel()
    return message("sensor_msgs/PointCloud2", header(t), *layout, data, True)


def joint_states(names, t, position, velocity, effort, topic="/joint_states"):
    """One message for each row of these (samples, joints) arrays, logged as it is stamped."""
    for stamp, *row in zip(t, position, velocity, effort, strict=True):
        yield stamp, topic, joint_state(stamp, names, *row)


def write_bag(path, contents, storage="mcap", compression=None):
    """A ROS 2 bag's folder: `mcap` or `sqlite3`, compressed by `file`, `message` or `storage`."""
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    if compression:
        mode = rosbag2.CompressionMode[compression.upper()]
        writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    return _write(writer, path, contents, types(), serialized)


def write_ros1_bag(path, contents, compression=None):
    """A ROS 1 bag, compressed by `bz2` or `lz4`."""
    writer, noetic = rosbag1.Writer(path), types(Stores.ROS1_NOETIC)
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])

    def as_ros1(content):
        return types().cdr_to_ros1(serialized(content), content.__msgtype__)

    return _write(writer, path, contents, noetic, as_ros1)


def _write(writer, path, contents, store, serialize):
    with writer:
        connections = {}
        for t, topic, content in contents:
            key = topic, content.__msgtype__
            if key not in connections:
                connections[key] = writer.add_connection(*key, typestore=store)
            writer.write(connections[key], nanoseconds(t), serialize(content))
    return path
