"""Generators turn a portal's catalogue into a table of sources and one of publishers."""

from dqmill.portal.generators.base import BaseGenerator
from dqmill.portal.generators.ckan import CkanGenerator
from dqmill.portal.generators.datajson import DataJsonGenerator
from dqmill.portal.generators.socrata import SocrataGenerator

__all__ = ["BaseGenerator", "CkanGenerator", "DataJsonGenerator", "SocrataGenerator"]
