from dqmill.score.generators import BaseGenerator

__all__ = ["BaseGenerator"]
