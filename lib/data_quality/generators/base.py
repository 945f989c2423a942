from dqmill.portal.generators import BaseGenerator

__all__ = ["BaseGenerator"]
