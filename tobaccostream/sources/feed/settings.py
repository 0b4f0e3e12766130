"""The tuning of a live feed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    open_s: float = 8  # for an address to answer, or a caller to show its key
    first_contact_s: float = 10  # an address that never gave a feed is a mistake; one that did is waited for
    retry_s: float = 0.3
    dead_s: float = 30  # a pulled link that is silent for this long is dropped; a second is tried long before
    silent_s: float = 2  # without a packet, before the pilot is told
    quiet_s: float = 0.3  # without a packet, to show that none is queued on a link: several frames at any usual rate
    handover_s: float = 3  # a new link waits this long for the old one to empty, and is refused if that goes on
    gap_s: float = 0.5  # the shortest hole in the pictures that is a break: 2 m at the fastest advised speed
    smear_s: float = 0.15  # pictures that build on a longer run of lost ones misplace over 1% of the plants
    backlog_bytes: int = 400_000_000  # ten minutes at DJI Fly's highest bit rate


SETTINGS = Settings()
