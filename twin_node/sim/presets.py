"""Four kinds of actuator. A number marked "source" is from the source in its preset's docstring.

Every other number is assumed: a plausible value for the kind, not a measurement.
"""

import math

from twin_node.model.physics.friction import Friction
from twin_node.model.physics.gearbox import Gearbox
from twin_node.model.physics.heat import Thermal
from twin_node.model.physics.motor import Motor
from twin_node.sim.ageing import Ageing
from twin_node.sim.spec import Drive, Spec

ARCMINUTE = math.radians(1 / 60)

STRAIN_WAVE = Spec(
    gear_ratio=100.0,  # source
    rotor_inertia=0.96,  # source
    ripple=0.25,
    ripple_order=2.0,
    thinning=0.02,
    hot_drag=0.005,
    hot_drag_onset=55.0,
    friction=Friction(
        coulomb=5.6,  # source
        viscous=8.4,  # source
        stribeck=1.7,
        stribeck_speed=0.04,
        load_factor=0.08,
    ),
    transmission=Gearbox(
        backlash=0.5 * ARCMINUTE,
        stiffness=3e4,
        first_knee=14.0,
        second_knee=48.0,
        middle_ratio=1.6,
        upper_ratio=1.8,
        relaxation=1e-3,
    ),
    motor=Motor(
        torque_constant=7.66,  # source
        resistance=0.6,
        peak_current=20.0,
        derating_onset=100.0,
        winding_limit=120.0,
    ),
    thermal=Thermal(
        winding_capacity=80.0, winding_resistance=0.6, housing_capacity=900.0, housing_resistance=1
    ),
    drive=Drive(
        voltage=48.0,
        source_resistance=0.05,
        delay=2e-3,
        jitter=1e-3,
        resolution=math.tau / 2**20,
        position_noise=2e-6,
        velocity_noise=1e-3,
        torque_noise=0.2,
    ),
    ageing=Ageing(life=3e9, preload=15.0, film_speed=0.3, play=4 * ARCMINUTE),
)
"""A cobot joint. Source: the fit of an eRob80 at 100:1 by Rhoban's BAM,
github.com/Rhoban/bam, bam/params/erob80_100/m1.json."""

PLANETARY = Spec(
    gear_ratio=10.0,  # source
    rotor_inertia=0.008,
    ripple=0.06,
    ripple_order=42.0,
    thinning=0.015,
    hot_drag=0.002,
    hot_drag_onset=70.0,
    friction=Friction(
        coulomb=0.27,  # source, for the AK80-9
        load_factor=0.05,  # source, for the AK80-9: 0.049 Nm/A at about 1 Nm/A
        viscous=0.02,
        stribeck=0.1,
        stribeck_speed=0.2,
    ),
    transmission=Gearbox(
        backlash=12 * ARCMINUTE,
        stiffness=3e3,
        first_knee=2.0,
        second_knee=8.0,
        middle_ratio=1.3,
        upper_ratio=1.5,
        relaxation=5e-4,
    ),
    motor=Motor(
        torque_constant=0.95,  # source
        peak_current=25 / 0.95,  # source: 25 Nm
        resistance=0.27,
        derating_onset=90.0,
        winding_limit=110.0,
    ),
    thermal=Thermal(
        winding_capacity=40.0, winding_resistance=0.8, housing_capacity=350.0, housing_resistance=2
    ),
    drive=Drive(
        voltage=48.0,
        source_resistance=0.1,
        delay=2e-3,
        jitter=2e-3,
        resolution=math.tau / 2**14 / 10,
        position_noise=2e-5,
        velocity_noise=0.02,
        torque_noise=0.05,
    ),
    ageing=Ageing(life=3e8, preload=1.0, film_speed=2.0, play=30 * ARCMINUTE),
)
"""A 10:1 leg actuator. Source: the CubeMars AK70-10's constants and the friction fit of its 9:1
sibling in github.com/neurobionics/TMotorCANControl, src/TMotorCANControl/mit_can.py."""

HOBBY_SERVO = Spec(
    gear_ratio=345.0,
    rotor_inertia=0.023,  # source
    ripple=0.003,
    ripple_order=1.0,
    thinning=0.015,
    hot_drag=0.004,
    hot_drag_onset=50.0,
    friction=Friction(  # source, all five
        coulomb=0.052, stribeck=0.011, stribeck_speed=0.44, load_factor=0.21, viscous=0.034
    ),
    transmission=Gearbox(
        backlash=36 * ARCMINUTE,
        stiffness=150.0,
        first_knee=0.3,
        second_knee=1.0,
        middle_ratio=1.3,
        upper_ratio=1.5,
        relaxation=1e-3,
    ),
    motor=Motor(
        torque_constant=1.27,  # source
        resistance=2.47,  # source
        peak_current=2.5,
        derating_onset=80.0,
        winding_limit=100.0,
    ),
    thermal=Thermal(
        winding_capacity=4.0, winding_resistance=8.0, housing_capacity=40.0, housing_resistance=15
    ),
    drive=Drive(
        voltage=7.4,  # source
        source_resistance=0.15,
        delay=5e-3,  # source
        jitter=2e-3,
        resolution=math.tau / 4096,
        position_noise=3e-4,
        velocity_noise=0.03,
        torque_noise=0.01,
    ),
    ageing=Ageing(life=3e6, preload=0.1, film_speed=1.0, play=90 * ARCMINUTE),
)
"""A spur-geared bus servo. Source: the fit of a Feetech STS3215 by Rhoban's BAM,
github.com/Rhoban/bam, bam/params/feetech_sts3215_7_4V/m4.json."""

XL330 = Spec(
    gear_ratio=288.0,
    rotor_inertia=0.0019,  # source
    ripple=0.001,
    ripple_order=1.0,
    thinning=0.015,
    hot_drag=0.004,
    hot_drag_onset=50.0,
    friction=Friction(  # source, all of it
        coulomb=0.0097,
        stribeck=0.0,
        stribeck_speed=0.25,
        load_factor=0.244,
        viscous=0.0044,
        load_bias=0.21,
    ),
    transmission=Gearbox(
        backlash=30 * ARCMINUTE,
        stiffness=40.0,
        first_knee=0.1,
        second_knee=0.3,
        middle_ratio=1.3,
        upper_ratio=1.5,
        relaxation=1e-3,
    ),
    motor=Motor(
        torque_constant=0.38,  # source
        resistance=3.38,  # source
        peak_current=4.4,  # source: none, so what the voltage can drive
        derating_onset=100.0,
        winding_limit=120.0,
    ),
    thermal=Thermal(
        winding_capacity=2.0, winding_resistance=10, housing_capacity=15.0, housing_resistance=25
    ),
    drive=Drive(
        voltage=7.4,  # source: that of its recordings
        source_resistance=0.15,
        delay=5e-3,
        jitter=2e-3,
        resolution=math.tau / 4096,  # source
        position_noise=3e-4,
        velocity_noise=0.024,
        torque_noise=0.003,
    ),
    ageing=Ageing(life=5e5, preload=0.03, film_speed=1.0, play=90 * ARCMINUTE),
)
"""A Dynamixel XL330-M288. Source: the fit by Rhoban's BAM, as `read_bam` carries it over,
github.com/Rhoban/bam, bam/params/xl330/m3.json."""
