"""A simulated Kyoto: invented people and photos at real places, with the truth to score against.

It models how people behave (trips, days, stops and bursts of shots), and shares no formula with the scoring.
"""

from byway.sources.simulator.simulation import Simulation, simulate

__all__ = ["Simulation", "simulate"]
