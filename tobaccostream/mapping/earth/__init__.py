"""Put the map in metres, and on the earth, by fitting it to the telemetry. GPS never decides who is who."""

from tobaccostream.mapping.earth.degrees import degrees_of, to_degrees, to_metres
from tobaccostream.mapping.earth.placing import place

__all__ = ["degrees_of", "place", "to_degrees", "to_metres"]
