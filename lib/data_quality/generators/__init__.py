from dqmill.score.generators import BaseGenerator, CkanGenerator

__all__ = ["BaseGenerator", "CkanGenerator"]
