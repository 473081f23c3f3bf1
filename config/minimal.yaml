# The least that works: a name, and the joints as /joint_states names them.
# Without a URDF, a change of payload can read as friction. `twin init` writes a file like this.
robot: turntable
joints:
  table_joint:
