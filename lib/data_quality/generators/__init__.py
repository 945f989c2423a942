from dqmill.portal.generators import BaseGenerator, CkanGenerator

__all__ = ["BaseGenerator", "CkanGenerator"]
