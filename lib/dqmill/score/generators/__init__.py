"""Generators turn a portal's catalogue into a table of sources and one of publishers."""

from dqmill.score.generators.base import BaseGenerator
from dqmill.score.generators.ckan import CkanGenerator
from dqmill.score.generators.datajson import DataJsonGenerator
from dqmill.score.generators.socrata import SocrataGenerator

__all__ = ["BaseGenerator", "CkanGenerator", "DataJsonGenerator", "SocrataGenerator"]
