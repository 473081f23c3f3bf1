"""Usage, condition and forecast of each joint, and the alerts that follow from them."""
