"""The torque that makes a worn joint behave as new, and the envelope that keeps it safe.

The `FrictionCompensator` turns the joints' condition into a `CorrectionModel`, a few times a
second. The `Corrector` evaluates that model for every joint state, and needs nothing but NumPy.
"""
