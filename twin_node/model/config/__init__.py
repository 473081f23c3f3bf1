"""`robot.yaml`: its schema, and reading it with errors that name the key."""

from twin_node.model.config.joint import JointConfig
from twin_node.model.config.loading import load_config, parse_config
from twin_node.model.config.robot import Config
from twin_node.model.config.sensors import SensorConfig

__all__ = ["Config", "JointConfig", "SensorConfig", "load_config", "parse_config"]
